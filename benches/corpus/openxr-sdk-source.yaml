format: 1
name: openxr-sdk-source
patches:
  - file: openxr-sdk-source.patch
