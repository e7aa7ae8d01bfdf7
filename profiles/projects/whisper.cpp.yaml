format: 1
name: whisper.cpp
guess: false
summary: speech recognition with Whisper models
description: >-
  whisper.cpp transcribes and translates speech with Whisper models on CPUs and GPUs,
  without a network connection.
homepage: https://github.com/ggml-org/whisper.cpp
section: sound
library: whisper
# Its libraries expose the types of the ggml that it bundles.
private: true

upstream:
  git: https://github.com/ggml-org/whisper.cpp.git
  version-variables: [WHISPER_VERSION_MAJOR, WHISPER_VERSION_MINOR, WHISPER_VERSION_PATCH]
  exclude:
    bindings/java: prebuilt Java archive
    bindings/javascript/*.js: generated JavaScript
    examples/wchess/wchess.wasm: minified JavaScript
    examples/whisper.android*: prebuilt Java archive

bundles:
  - {name: ggml, directory: ggml, profile: ggml-backends, replaced-by: system-ggml}

options:
  # The tests need models that have to be downloaded.
  WHISPER_BUILD_TESTS: OFF
options-if-declared:
  WHISPER_BUILD_IS_DEV: OFF

features:
  system-ggml:
    options: {WHISPER_USE_SYSTEM_GGML: ON}
    dependencies: [ggml]

tests:
  commands: [whisper-cli --help]
  consumer:
    cmake-package: whisper
    cmake-target: whisper
    pkg-config: whisper
    source: |
      #include <cstdio>
      #include <ggml-backend.h>
      #include <whisper.h>

      int main() {
          ggml_backend_load_all();
          std::puts(whisper_print_system_info());
          return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU) ? 0 : 1;
      }
