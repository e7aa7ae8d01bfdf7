format: 1
name: clfft
patches:
  - file: clfft.patch
options: {BUILD_CLIENT: ON}
