format: 1
name: clfft
patches:
  - file: clfft.patch
