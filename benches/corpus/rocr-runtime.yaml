format: 1
name: rocr-runtime
# Its image kernels need the device libraries of the same ROCm release.
options: {IMAGE_SUPPORT: OFF}
