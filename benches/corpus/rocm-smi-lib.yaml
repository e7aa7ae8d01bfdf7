format: 1
name: rocm-smi-lib
patches:
  - file: rocm-smi-lib.patch
