# GPU toolchains: how each is called, and what each distribution has of it.
cuda:
  title: CUDA
  language: CUDA
  compiler: nvcc
  cpus: [x86_64, aarch64]
  version-variables: [CUDAToolkit_VERSION, CMAKE_CUDA_COMPILER_VERSION]
  # Without this, nvcc puts the names of temporary files into its objects.
  flags: [--objdir-as-tempdir]
  host-flag-prefix: -Xcompiler=
  # LTO merges the objects' assembly, and with it their fatbinData symbols.
  breaks-lto: true
  mib-per-job: 2048
  drivers: [libcuda.so.1, libnvidia-ml.so.1]
  driver-packages:
    debian: [libcuda1, libcuda.so.1]
    fedora: [nvidia-driver-cuda-libs, xorg-x11-drv-nvidia-cuda-libs]
  runtimes: [libcuda, libcublas, libcufft, libcurand, libcusolver, libcusparse, libnccl, libnvrtc, libnvidia-]
  sdks:
    # nvcc refuses a newer GCC than the one named here.
    debian:trixie: &debian-12-4
      version: "12.4"
      non-free: true
      packages: [g++-13, nvidia-cuda-toolkit]
      environment: {CUDACXX: /usr/bin/nvcc, CUDAHOSTCXX: /usr/bin/g++-13}
    debian:unstable: *debian-12-4
    debian:bookworm:
      version: "11.8"
      non-free: true
      packages: [g++-11, nvidia-cuda-toolkit]
      environment: {CUDACXX: /usr/bin/nvcc, CUDAHOSTCXX: /usr/bin/g++-11}
    ubuntu:resolute: *debian-12-4
    ubuntu:noble:
      version: "12.0"
      non-free: true
      packages: [g++-12, nvidia-cuda-toolkit]
      environment: {CUDACXX: /usr/bin/nvcc, CUDAHOSTCXX: /usr/bin/g++-12}
    ubuntu:jammy:
      version: "11.5"
      non-free: true
      packages: [g++-10, nvidia-cuda-toolkit]
      environment: {CUDACXX: /usr/bin/nvcc, CUDAHOSTCXX: /usr/bin/g++-10}
    # From NVIDIA's repository, which the builder must have.
    fedora: &nvidia-rpm
      version: "13.0"
      non-free: true
      packages: [cuda-toolkit-13-0]
      environment: {CUDACXX: /usr/local/cuda-13.0/bin/nvcc}
    opensuse: *nvidia-rpm
  vendor-sdks:
    debian:trixie:
      version: "13.1"
      non-free: true
      repository:
        url: https://developer.download.nvidia.com/compute/cuda/repos/debian13/x86_64/
        key: https://developer.download.nvidia.com/compute/cuda/repos/debian13/x86_64/cuda-archive-keyring.gpg
      packages: [cuda-cudart-dev-13-1, cuda-driver-dev-13-1, cuda-nvcc-13-1, libcublas-dev-13-1]
      environment: {CUDACXX: /usr/local/cuda-13.1/bin/nvcc}
      libraries:
        libcublas.so.13: libcublas-13-1
        libcublasLt.so.13: libcublas-13-1
        libcudart.so.13: cuda-cudart-13-1
    fedora: *nvidia-rpm
    opensuse: *nvidia-rpm
  # By the first version that they hold for. A default has machine code for each generation in
  # wide use, and PTX of the newest for GPUs to come.
  architectures:
    "11.5":
      supported: sm_35 sm_37 sm_50 sm_52 sm_53 sm_60 sm_61 sm_62 sm_70 sm_72 sm_75 sm_80 sm_86 sm_87
      default: sm_61 sm_70 sm_75 sm_80 sm_86 compute_86
    "11.8":
      supported: sm_35 sm_37 sm_50 sm_52 sm_53 sm_60 sm_61 sm_62 sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_89 sm_90
      default: sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_90
    "12.0":
      supported: sm_50 sm_52 sm_53 sm_60 sm_61 sm_62 sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 sm_90a
      default: sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_90
    "13.0":
      supported: >-
        sm_75 sm_80 sm_86 sm_87 sm_88 sm_89 sm_90 sm_90a sm_100 sm_100a sm_103 sm_103a sm_110 sm_110a
        sm_120 sm_120a sm_121 sm_121a
      default: sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120a compute_90
  generations:
    Maxwell: sm_50 sm_52
    Pascal: sm_60 sm_61
    Volta: sm_70
    Turing: sm_75
    Ampere: sm_80 sm_86
    Ada: sm_89
    Hopper: sm_90
    Blackwell: sm_100 sm_120

hip:
  title: HIP
  language: HIP
  compiler: hipcc
  architecture-variables: [AMDGPU_TARGETS, GPU_TARGETS]
  cpus: [x86_64]
  version-variables: [hip_VERSION, HIP_VERSION]
  # The device pass rejects these, or would fill the fat binary with debug data that no tool strips.
  host-flag-prefix: "-Xarch_host "
  host-only-flags: [-g, -fstack-*, -fcf-protection*, -mbranch-protection*, -mtls-dialect*]
  options: {CMAKE_HIP_FLAGS_RELWITHDEBINFO: -DNDEBUG}
  # Clang's LTO objects do not mix with GCC's, and dwz cannot read its DWARF 5.
  breaks-lto: true
  breaks-dwz: true
  mib-per-job: 2048
  runtimes: [libamdhip64, libhsa-runtime, libhip, libroc, librccl]
  sdks:
    debian:trixie:
      version: "5.7"
      packages: [hipcc, libamdhip64-dev]
      environment: {HIPCXX: /usr/bin/clang++-17, HIP_PLATFORM: amd}
    debian:unstable:
      version: "6.4"
      packages: [hipcc, libamdhip64-dev]
      environment: {HIPCXX: /usr/bin/clang++-21, HIP_PLATFORM: amd}
    ubuntu:resolute:
      version: "7.1"
      packages: [hipcc, libamdhip64-dev]
      environment: {HIP_PLATFORM: amd}
    ubuntu:noble:
      version: "5.7"
      packages: [hipcc, libamdhip64-dev]
      environment: {HIPCXX: /usr/bin/clang++-17, HIP_PLATFORM: amd}
    fedora:
      version: "7.1"
      packages: [hipcc, rocm-comgr-devel, rocm-hip-devel, rocm-runtime-devel]
      environment: {HIP_PLATFORM: amd}
    epel:9: ~
  architectures:
    "5.7":
      supported: >-
        gfx803 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx940 gfx941 gfx942 gfx1010 gfx1011 gfx1012
        gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1100 gfx1101 gfx1102 gfx1103
      default: gfx900 gfx906 gfx908 gfx90a gfx1010 gfx1030 gfx1100 gfx1101 gfx1102
    "6.4":
      supported: >-
        gfx900 gfx906 gfx908 gfx90a gfx90c gfx942 gfx950 gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 gfx1032 gfx1033
        gfx1034 gfx1035 gfx1036 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201
        gfx9-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic
      default: gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1101 gfx1102 gfx1151 gfx1200 gfx1201
  generations:
    GCN 5: gfx900 gfx906
    CDNA: gfx908
    CDNA 2: gfx90a
    CDNA 3: gfx942
    RDNA: gfx1010
    RDNA 2: gfx1030
    RDNA 3: gfx1100 gfx1101 gfx1102
    RDNA 4: gfx1200 gfx1201
