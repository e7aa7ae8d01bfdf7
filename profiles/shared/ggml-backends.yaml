# How to build ggml with its backends as plugins, alone or inside another project.
format: 1

requires:
  - that: {file: src/CMakeLists.txt, contains: "install(TARGETS ${backend} LIBRARY DESTINATION"}
    otherwise: >-
      this release is too old for plugins: its ggml cannot install backends as loadable modules.
      Use a release from July 2025 or later (for llama.cpp, b5873)

options:
  # Without NDEBUG, ggml logs every plugin that it passes over.
  CMAKE_BUILD_TYPE: RelWithDebInfo
  GGML_NATIVE: OFF
  GGML_BACKEND_DL: ON
options-if-declared:
  # It would use whatever cache happens to be installed on the builder.
  GGML_CCACHE: OFF
  # These are on by default, and above the baseline of loongarch64, s390x and riscv64.
  GGML_LASX: OFF
  GGML_VXE: OFF
  GGML_NNPA: OFF
  GGML_RVV: OFF
  GGML_RV_ZFH: OFF
  GGML_RV_ZVFH: OFF

plugins:
  option: GGML_BACKEND_DIR
  directory: backends
  core: ["libggml-cpu*.so"]
  cpu-variants: ["libggml-cpu-*.so"]

patches:
  - file: ggml-backend-dir.patch
    unless: {option: GGML_BACKEND_DIR}
  - file: ggml-no-backends-from-cwd.patch
    when: {file: src/ggml-backend-reg.cpp, contains: "current_path("}

features:
  cpu-variants:
    default: true
    options: {GGML_CPU_ALL_VARIANTS: ON}
    architectures: [x86_64, aarch64, ppc64le]
  blas:
    default: true
    title: BLAS
    description: It hands large matrix multiplications to the system's BLAS library.
    options: {GGML_BLAS: ON}
    distro-options:
      fedora: {GGML_BLAS_VENDOR: FlexiBLAS}
      opensuse: {GGML_BLAS_VENDOR: OpenBLAS}
    dependencies: [blas]
    files: [libggml-blas.so]
    works-with:
      debian: [libopenblas0, libblis4]
  rpc:
    default: true
    title: RPC
    description: It runs computations on other machines of a trusted network.
    options: {GGML_RPC: ON}
    options-if-declared: {GGML_RPC_RDMA: OFF}
    files: [libggml-rpc.so, "bin/*rpc-server"]
  vulkan:
    default: true
    title: Vulkan
    description: It runs computations on any GPU that has a Vulkan driver.
    options: {GGML_VULKAN: ON}
    dependencies: [vulkan, glslc, spirv-headers]
    files: [libggml-vulkan.so]
    recommended: true
  cuda:
    title: CUDA
    description: It runs computations on NVIDIA GPUs.
    options: {GGML_CUDA: ON}
    options-if-declared: {GGML_CUDA_NCCL: OFF}
    toolchain: cuda
    files: [libggml-cuda.so]
  hip:
    title: HIP
    description: It runs computations on AMD GPUs through ROCm.
    options: {GGML_HIP: ON}
    toolchain: hip
    dependencies: [hipblas, rocblas]
    files: [libggml-hip.so]
  opencl:
    title: OpenCL
    description: It runs computations on GPUs that have an OpenCL driver.
    options: {GGML_OPENCL: ON}
    options-if-declared: {GGML_OPENCL_USE_ADRENO_KERNELS: OFF}
    dependencies: [opencl, python]
    files: [libggml-opencl.so]
