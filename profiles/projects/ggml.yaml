format: 1
extends: ggml-backends
name: ggml
guess: false
summary: tensor library for machine learning
description: >-
  ggml is a C library for running machine learning models. It has quantized tensor types,
  automatic differentiation, and backends for CPUs and GPUs that it loads at run time.
homepage: https://github.com/ggml-org/ggml
section: science
library: ggml

upstream:
  git: https://github.com/ggml-org/ggml.git

options:
  # The tests link the CPU backend directly, which a plugin does not allow.
  GGML_BUILD_TESTS: OFF
  GGML_BUILD_EXAMPLES: OFF

tests:
  consumer:
    cmake-package: ggml
    cmake-target: ggml::ggml
    pkg-config: ggml
    source: |
      #include <cstdio>
      #include <ggml-backend.h>

      int main() {
          ggml_backend_load_all();
          std::printf("%zu backends are loaded\n", ggml_backend_reg_count());
          return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU) ? 0 : 1;
      }
