format: 1
name: rocm-smi-lib
patches:
  - file: rocm-smi-lib.patch
  - file: rocm-smi-lib-include.patch
