format: 1
name: llama.cpp
guess: false
summary: inference of large language models
description: >-
  llama.cpp runs large language models in the GGUF format on CPUs and GPUs. It uses quantized
  weights to fit in little memory, and can split a model between several devices.
homepage: https://github.com/ggml-org/llama.cpp
section: science
library: llama
# The ABI changes from one build to the next under the same soname.
private: true

upstream:
  git: https://github.com/ggml-org/llama.cpp.git
  build-tag-prefix: b
  version-variables: [LLAMA_VERSION_MAJOR, LLAMA_VERSION_MINOR, LLAMA_VERSION_PATCH]
  build-number-option: LLAMA_BUILD_NUMBER
  commit-option: LLAMA_BUILD_COMMIT
  exclude:
    benches: generated reports
    examples/llama.android: prebuilt Java archive
    tools/server/public_legacy: minified JavaScript
    tools/ui/src/lib/vendors: bundled JavaScript of the web interface, which is not built

bundles:
  - {name: ggml, directory: ggml, profile: ggml-backends, replaced-by: system-ggml}

options:
  # The tests download models.
  LLAMA_BUILD_TESTS: OFF
  LLAMA_BUILD_EXAMPLES: OFF
options-if-declared:
  LLAMA_BUILD_IS_DEV: OFF
  # The server's web interface is downloaded, or built from downloads.
  LLAMA_BUILD_UI: OFF
  LLAMA_USE_PREBUILT_UI: OFF

features:
  https:
    default: true
    options: {LLAMA_OPENSSL: ON}
    dependencies: [openssl]
  curl:
    default: true
    options: {LLAMA_CURL: ON}
    dependencies: [curl]
  system-ggml:
    options: {LLAMA_USE_SYSTEM_GGML: ON}
    dependencies: [ggml]

place:
  "libllama-*-impl.so": tools
leave-out:
  "bin/*.py": needs Python modules that are not packaged

tests:
  commands: [llama-cli --version]
  consumer:
    cmake-package: llama
    cmake-target: llama
    pkg-config: llama
    source: |
      #include <cstdio>
      #include <llama.h>

      int main() {
          ggml_backend_load_all();
          llama_backend_init();
          std::puts(llama_print_system_info());
          return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU) ? 0 : 1;
      }
