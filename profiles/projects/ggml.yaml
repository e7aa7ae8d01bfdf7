format: 1
extends: ggml-backends
name: ggml
summary: tensor library for machine learning
description: >-
  ggml is a C library for running machine learning models. It has quantised tensor types,
  automatic differentiation, and backends for CPUs and GPUs that it loads at run time.
homepage: https://github.com/ggml-org/ggml
section: science
library: ggml

upstream:
  git: https://github.com/ggml-org/ggml.git
  version-variables: [GGML_VERSION_MAJOR, GGML_VERSION_MINOR, GGML_VERSION_PATCH]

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
          for (size_t i = 0; i < ggml_backend_reg_count(); i++) {
              std::printf("backend %zu is loaded\n", i);
          }
          return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU) ? 0 : 1;
      }
