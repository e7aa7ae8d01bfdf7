# What a profile's `dependencies` stand for, and the names under which CMake files look for them.
# A key of `packages` is a distribution or one of its releases; an empty list means that it has none.
# What is not here is looked up in Debian's archive, so this table is for names that mislead.
asciidoctor:
  found-as: {package: [Asciidoctor], program: [asciidoctor]}
  packages:
    debian: [asciidoctor]
    fedora: [/usr/bin/asciidoctor]
    opensuse: [/usr/bin/asciidoctor]
blas:
  found-as: {package: [BLAS], library: [blas, cblas], header: [cblas.h], module: [blas]}
  packages:
    debian: [libblas-dev, pkgconf]
    fedora: [flexiblas-devel, pkgconfig]
    opensuse: [openblas-devel, pkgconfig]
boost:
  found-as: {package: [Boost], header: [boost/]}
  packages:
    debian: [libboost-dev]
    fedora: [boost-devel]
    opensuse: [libboost_headers-devel]
boost-log:
  found-as: {package: [boost_log_setup]}
  packages:
    debian: [libboost-log-dev]
    fedora: [boost-devel]
    opensuse: [libboost_log-devel]
boost-test:
  found-as: {package: [boost_prg_exec_monitor, boost_test_exec_monitor, boost_unit_test_framework]}
  packages:
    debian: [libboost-test-dev]
    fedora: [boost-devel]
    opensuse: [libboost_test-devel]
bzip2:
  found-as: {package: [BZip2], library: [bz2], header: [bzlib.h]}
  packages:
    debian: [libbz2-dev]
    fedora: [bzip2-devel]
    opensuse: [libbz2-devel]
cap:
  found-as: {library: [cap], header: [sys/capability.h], module: [libcap]}
  packages:
    debian: [libcap-dev]
    fedora: [pkgconfig(libcap)]
    opensuse: [pkgconfig(libcap)]
clang:
  found-as: {package: [Clang], program: [clang, clang++]}
  packages:
    debian: [clang, libclang-dev, lld, llvm-dev]
    fedora: [clang-devel, lld, llvm-devel]
    opensuse: [clang-devel, lld, llvm-devel]
cuda:
  found-as:
    package: [CUDA, CUDAToolkit]
    library: [cublas, cublasLt, cuda, cudart, cufft, curand, cusolver, cusparse, nvidia-ml, nvrtc, nvToolsExt]
    header: [cublas_v2.h, cuda.h, cuda_runtime.h, cuda_runtime_api.h, cufft.h, curand.h, cusparse.h, nvrtc.h]
    program: [nvcc]
  packages:
    debian: [nvidia-cuda-toolkit]
    fedora: [cuda-toolkit]
    opensuse: [cuda-toolkit]
curl:
  found-as: {package: [CURL], library: [curl], header: [curl/curl.h], module: [libcurl]}
  packages:
    debian: [libcurl4-openssl-dev]
    fedora: [libcurl-devel]
    opensuse: [libcurl-devel]
curses:
  found-as: {package: [Curses], library: [ncurses, ncursesw], header: [ncurses.h], module: [ncurses, ncursesw]}
  packages:
    debian: [libncurses-dev]
    fedora: [ncurses-devel]
    opensuse: [ncurses-devel]
drm:
  found-as: {library: [drm, drm_amdgpu], header: [amdgpu.h, xf86drm.h, xf86drmMode.h], module: [libdrm, libdrm_amdgpu]}
  packages:
    debian: [libdrm-dev]
    fedora: [libdrm-devel]
    opensuse: [libdrm-devel]
ecm:
  found-as: {package: [ECM]}
  packages:
    debian: [extra-cmake-modules]
    fedora: [cmake(ECM)]
    opensuse: [cmake(ECM)]
egl:
  found-as: {package: [EGL], library: [EGL], header: [EGL/], module: [egl]}
  packages:
    debian: [libegl-dev]
    fedora: [pkgconfig(egl)]
    opensuse: [pkgconfig(egl)]
eigen:
  found-as: {package: [Eigen3], header: [Eigen/, eigen3/], module: [eigen3]}
  packages:
    debian: [libeigen3-dev]
    fedora: [eigen3-devel]
    opensuse: [eigen3-devel]
elf:
  found-as: {package: [LibElf], library: [elf], header: [libelf.h], module: [libelf]}
  packages:
    debian: [libelf-dev]
    fedora: [pkgconfig(libelf)]
    opensuse: [pkgconfig(libelf)]
fortran:
  found-as: {program: [gfortran]}
  packages:
    debian: [gfortran]
    fedora: [gcc-gfortran]
    opensuse: [gcc-fortran]
gettext:
  found-as: {package: [Gettext], program: [msgfmt]}
  packages:
    debian: [gettext]
    fedora: [gettext]
    opensuse: [gettext-tools]
ggml:
  found-as: {package: [ggml]}
  packages:
    debian: [libggml-dev]
    opensuse: [ggml-devel]
    debian:bookworm: []
    ubuntu:jammy: []
    ubuntu:noble: []
git:
  found-as: {package: [Git], program: [git]}
  packages:
    debian: [git]
    fedora: [git-core]
    opensuse: [git-core]
glslang:
  found-as: {program: [glslang, glslangValidator]}
  packages:
    debian: [glslang-tools]
    fedora: [glslang]
    opensuse: [glslang-devel]
glslc:
  found-as: {program: [glslc]}
  packages:
    debian: [glslc]
    fedora: [glslc]
    opensuse: [shaderc]
    epel:9: []
    ubuntu:jammy: []
glu:
  found-as: {library: [GLU], header: [GL/glu.h], module: [glu]}
  packages:
    debian: [libglu1-mesa-dev]
    fedora: [pkgconfig(glu)]
    opensuse: [pkgconfig(glu)]
gtest:
  found-as: {package: [GTest], library: [gtest], header: [gtest/gtest.h], module: [gtest]}
  packages:
    debian: [libgtest-dev]
    fedora: [gtest-devel]
    opensuse: [gtest]
help2man:
  found-as: {program: [help2man]}
  packages:
    debian: [help2man]
    fedora: [help2man]
    opensuse: [help2man]
hwdata:
  found-as: {header: [pci.ids, usb.ids]}
  packages:
    debian: [hwdata]
    fedora: [hwdata]
    opensuse: [hwdata]
hdf5:
  found-as: {package: [HDF5], module: [hdf5]}
  packages:
    debian: [libhdf5-dev]
    fedora: [hdf5-devel]
    opensuse: [hdf5-devel]
hip:
  found-as: {package: [hip, hip-lang, hiprtc], library: [amdhip64, hiprtc], header: [hip/], program: [hipcc, hipconfig]}
  packages:
    debian: [hipcc, libamdhip64-dev]
    fedora: [hipcc, rocm-hip-devel]
    ubuntu:jammy: []
hipblas:
  found-as: {package: [hipblas], library: [hipblas]}
  packages:
    debian: [libhipblas-dev]
    fedora: [hipblas-devel]
    ubuntu:jammy: []
hipcub:
  found-as: {package: [hipcub]}
  packages:
    debian: [libhipcub-dev]
    fedora: [hipcub-devel]
    ubuntu:jammy: []
hipfft:
  found-as: {package: [hipfft]}
  packages:
    debian: [libhipfft-dev]
    fedora: [hipfft-devel]
    ubuntu:jammy: []
hiprand:
  found-as: {package: [hiprand]}
  packages:
    debian: [libhiprand-dev]
    fedora: [hiprand-devel]
    ubuntu:jammy: []
hipsolver:
  found-as: {package: [hipsolver]}
  packages:
    debian: [libhipsolver-dev]
    fedora: [hipsolver-devel]
    ubuntu:jammy: []
hipsparse:
  found-as: {package: [hipsparse]}
  packages:
    debian: [libhipsparse-dev]
    fedora: [hipsparse-devel]
    ubuntu:jammy: []
hsa:
  found-as: {package: [hsa-runtime64], library: [hsa-runtime64], header: [hsa.h, hsa/]}
  packages:
    debian: [libhsa-runtime-dev]
    fedora: [rocm-runtime-devel]
hwloc:
  found-as: {package: [hwloc], library: [hwloc], header: [hwloc.h], module: [hwloc]}
  packages:
    debian: [libhwloc-dev]
    fedora: [hwloc-devel]
    opensuse: [hwloc-devel]
ibverbs:
  found-as: {package: [ibverbs], library: [ibverbs, mlx5], header: [infiniband/verbs.h, infiniband/mlx5dv.h], module: [libibverbs, libmlx5]}
  packages:
    debian: [libibverbs-dev]
    fedora: [rdma-core-devel]
    opensuse: [rdma-core-devel]
java:
  found-as: {package: [Java, JNI], header: [jni.h], program: [javac]}
  packages:
    debian: [default-jdk]
    fedora: [java-devel]
    opensuse: [java-devel]
lapack:
  found-as: {package: [LAPACK], library: [lapack], module: [lapack]}
  packages:
    debian: [liblapack-dev]
    fedora: [flexiblas-devel]
    opensuse: [openblas-devel]
level-zero:
  found-as: {package: [LevelZero, level-zero], library: [ze_loader], header: [level_zero/ze_api.h, ze_api.h], module: [level-zero, libze_loader]}
  packages:
    debian: [libze-dev]
    fedora: [oneapi-level-zero-devel]
    opensuse: [level-zero-devel]
llvm:
  found-as: {package: [LLVM], program: [llvm-config]}
  packages:
    debian: [llvm-dev]
    fedora: [llvm-devel]
    opensuse: [llvm-devel]
# `17/` stands for a search that asks for that major version.
llvm-17:
  found-as: {package: [17/LLVM, 17/Clang], program: [llvm-config-17, 17/llvm-config, 17/clang, 17/clang++]}
  packages:
    debian: [clang-17, libclang-17-dev, llvm-17-dev]
    debian:bookworm: []
    debian:unstable: []
    ubuntu:jammy: []
    fedora: [clang17-devel, llvm17-devel]
    opensuse: [clang17-devel, llvm17-devel]
llvm-18:
  found-as: {package: [18/LLVM, 18/Clang], program: [llvm-config-18, 18/llvm-config, 18/clang, 18/clang++]}
  packages:
    debian: [clang-18, libclang-18-dev, llvm-18-dev]
    debian:bookworm: []
    debian:unstable: []
    ubuntu:jammy: []
    fedora: [clang18-devel, llvm18-devel]
    opensuse: [clang18-devel, llvm18-devel]
m4:
  found-as: {program: [m4]}
  packages:
    debian: [m4]
    fedora: [m4]
    opensuse: [m4]
magma:
  found-as: {package: [MAGMA], library: [magma], header: [magma.h, magma_v2.h], module: [magma]}
  packages:
    debian: [libmagma-dev]
    fedora: [magma-devel]
mpi:
  found-as: {package: [MPI], library: [mpi], header: [mpi.h], program: [mpicc, mpicxx]}
  packages:
    debian: [mpi-default-dev]
    fedora: [openmpi-devel]
    opensuse: [openmpi5-devel]
nccl:
  found-as: {package: [NCCL], library: [nccl], header: [nccl.h], module: [nccl]}
  packages:
    debian: [libnccl-dev]
    fedora: [libnccl-devel]
    opensuse: [libnccl-devel]
netlink:
  found-as: {module: [libnl-3.0]}
  packages:
    debian: [libnl-3-dev]
    fedora: [pkgconfig(libnl-3.0)]
    opensuse: [pkgconfig(libnl-3.0)]
netlink-route:
  found-as: {module: [libnl-route-3.0]}
  packages:
    debian: [libnl-route-3-dev]
    fedora: [pkgconfig(libnl-route-3.0)]
    opensuse: [pkgconfig(libnl-route-3.0)]
numa:
  found-as: {package: [NUMA], library: [numa], header: [numa.h], module: [numa]}
  packages:
    debian: [libnuma-dev]
    fedora: [numactl-devel]
    opensuse: [libnuma-devel]
numpy:
  found-as: {package: [NumPy], header: [numpy/], python-module: [numpy]}
  packages:
    debian: [python3-numpy]
    fedora: [python3-numpy]
    opensuse: [python3-numpy]
# What it takes to package an extension that is compiled against it.
numpy-packaging:
  packages:
    debian: [python3-numpy-dev]
    fedora: [python3-numpy]
    opensuse: [python3-numpy-devel]
openblas:
  found-as: {library: [openblas], module: [openblas]}
  packages:
    debian: [libopenblas-dev]
    fedora: [openblas-devel]
    opensuse: [openblas-devel]
opencl:
  found-as: {package: [OpenCL, OpenCLHeaders, OpenCLHeadersCpp], library: [OpenCL], header: [CL/cl*, CL/opencl*], module: [OpenCL]}
  packages:
    debian: [ocl-icd-opencl-dev, opencl-headers]
    fedora: [OpenCL-ICD-Loader-devel, opencl-headers]
    opensuse: [ocl-icd-devel, opencl-headers]
    epel: [ocl-icd-devel, opencl-headers]
opengl:
  found-as: {package: [OpenGL], library: [GL], header: [GL/gl.h, KHR/khrplatform.h], module: [gl]}
  packages:
    debian: [libgl-dev]
    fedora: [mesa-libGL-devel]
    opensuse: [Mesa-libGL-devel]
openssl:
  found-as: {package: [OpenSSL], library: [ssl, crypto], header: [openssl/ssl.h], module: [openssl]}
  packages:
    debian: [libssl-dev]
    fedora: [openssl-devel]
    opensuse: [libopenssl-devel]
pandoc:
  found-as: {package: [pandoc], program: [pandoc]}
  packages:
    debian: [pandoc]
    fedora: [/usr/bin/pandoc]
    opensuse: [/usr/bin/pandoc]
perl:
  found-as: {package: [Perl], program: [perl]}
  packages:
    debian: [perl]
    fedora: [perl-interpreter]
    opensuse: [perl]
pkg-config:
  found-as: {package: [PkgConfig], program: [pkg-config]}
  packages:
    debian: [pkgconf]
    fedora: [pkgconfig]
    opensuse: [pkgconfig]
protobuf:
  found-as: {package: [Protobuf], library: [protobuf], header: [google/protobuf/], program: [protoc], module: [protobuf]}
  packages:
    debian: [libprotobuf-dev, protobuf-compiler]
    fedora: [protobuf-compiler, protobuf-devel]
    opensuse: [protobuf-devel]
python:
  found-as: {package: [Python, Python3, PythonInterp], program: [python, python3]}
  packages:
    debian: [python3]
    fedora: [python3]
    opensuse: [python3-base]
python-headers:
  found-as: {package: [PythonLibs], header: [Python.h]}
  packages:
    debian: [python3-dev]
    fedora: [python3-devel]
    opensuse: [python3-devel]
python-packaging:
  packages:
    debian: [dh-python, python3]
    fedora: [python3-devel]
    opensuse: [python-rpm-macros, python3-base]
qt5:
  found-as: {package: [Qt5, Qt5Core, Qt5Gui, Qt5Widgets]}
  packages:
    debian: [qtbase5-dev]
    fedora: [cmake(Qt5Widgets)]
    opensuse: [cmake(Qt5Widgets)]
qt5-translations:
  found-as: {package: [Qt5LinguistTools]}
  packages:
    debian: [qttools5-dev]
    fedora: [cmake(Qt5LinguistTools)]
    opensuse: [cmake(Qt5LinguistTools)]
qt6:
  found-as: {package: [Qt6, Qt6Core, Qt6Gui, Qt6Widgets]}
  packages:
    debian: [qt6-base-dev]
    fedora: [cmake(Qt6Widgets)]
    opensuse: [cmake(Qt6Widgets)]
rccl:
  found-as: {package: [rccl], library: [rccl], header: [rccl/rccl.h]}
  packages:
    debian: [librccl-dev]
    fedora: [rccl-devel]
    ubuntu:jammy: []
rocblas:
  found-as: {package: [rocblas], library: [rocblas]}
  packages:
    debian: [librocblas-dev]
    fedora: [rocblas-devel]
    ubuntu:jammy: []
rocfft:
  found-as: {package: [rocfft]}
  packages:
    debian: [librocfft-dev]
    fedora: [rocfft-devel]
    ubuntu:jammy: []
rocm-cmake:
  found-as: {package: [ROCM, ROCmCMakeBuildTools]}
  packages:
    debian: [rocm-cmake]
    fedora: [rocm-cmake]
rocm-device-libs:
  found-as: {package: [AMDDeviceLibs]}
  packages:
    debian:trixie: [rocm-device-libs-17]
    fedora: [rocm-device-libs]
# `rocm/` stands for a search that names /opt/rocm, or is made by a project that uses ROCm's build tools or installs there.
rocm-llvm:
  found-as: {package: [rocm/Clang, rocm/LLVM, rocm/LLD]}
  packages:
    debian:trixie: [clang-17, libclang-17-dev, lld-17, llvm-17-dev, rocm-device-libs-17]
    debian:unstable: [clang-21, libclang-21-dev, lld-21, llvm-21-dev, rocm-device-libs-21]
    fedora: [rocm-clang-devel, rocm-device-libs, rocm-lld, rocm-llvm-devel]
rocprim:
  found-as: {package: [rocprim]}
  packages:
    debian: [librocprim-dev]
    fedora: [rocprim-devel]
    ubuntu:jammy: []
rocrand:
  found-as: {package: [rocrand]}
  packages:
    debian: [librocrand-dev]
    fedora: [rocrand-devel]
    ubuntu:jammy: []
rocsolver:
  found-as: {package: [rocsolver]}
  packages:
    debian: [librocsolver-dev]
    fedora: [rocsolver-devel]
    ubuntu:jammy: []
rocsparse:
  found-as: {package: [rocsparse]}
  packages:
    debian: [librocsparse-dev]
    fedora: [rocsparse-devel]
    ubuntu:jammy: []
rocthrust:
  found-as: {package: [rocthrust]}
  packages:
    debian: [librocthrust-dev]
    fedora: [rocthrust-devel]
    ubuntu:jammy: []
rst2man:
  found-as: {package: [rst2man], program: [rst2man, rst2man.py]}
  packages:
    debian: [python3-docutils]
    fedora: [/usr/bin/rst2man]
    opensuse: [/usr/bin/rst2man]
scdoc:
  found-as: {program: [scdoc], module: [scdoc]}
  packages:
    debian: [scdoc]
    fedora: [scdoc]
    opensuse: [scdoc]
shaderc:
  found-as: {library: [shaderc, shaderc_combined, shaderc_shared], header: [shaderc/], module: [shaderc]}
  packages:
    debian: [libshaderc-dev]
    fedora: [pkgconfig(shaderc)]
    opensuse: [pkgconfig(shaderc)]
spirv-headers:
  found-as: {package: [SPIRV-Headers], header: [spirv/unified1/spirv.hpp]}
  packages:
    debian: [spirv-headers]
    fedora: [spirv-headers-devel]
    opensuse: [spirv-headers]
spirv-programs:
  found-as: {program: [spirv-as, spirv-dis, spirv-link, spirv-opt, spirv-val]}
  packages:
    debian: [spirv-tools]
    fedora: [spirv-tools]
    opensuse: [spirv-tools]
systemd:
  found-as: {package: [Systemd], library: [systemd], header: [systemd/sd-bus.h], module: [libsystemd]}
  packages:
    debian: [libsystemd-dev]
    fedora: [systemd-devel]
    opensuse: [pkgconfig(libsystemd)]
udev:
  found-as: {package: [UDev], library: [udev], header: [libudev.h], module: [libudev]}
  packages:
    debian: [libudev-dev]
    fedora: [systemd-devel]
    opensuse: [pkgconfig(libudev)]
vma:
  found-as: {package: [VulkanMemoryAllocator], header: [vk_mem_alloc.h]}
  packages:
    debian: [libvulkan-memory-allocator-dev]
    fedora: [cmake(VulkanMemoryAllocator)]
vulkan:
  found-as: {package: [Vulkan, VulkanHeaders], library: [vulkan], header: [vulkan/vulkan.h, vulkan/vulkan.hpp, vulkan/vulkan_core.h, vulkan/vulkan_hpp_macros.hpp, vulkan/vulkan_raii.hpp], module: [vulkan]}
  packages:
    debian: [libvulkan-dev]
    fedora: [vulkan-headers, vulkan-loader-devel]
    opensuse: [pkgconfig(vulkan)]
wayland:
  found-as: {program: [wayland-scanner], module: [wayland-client, wayland-scanner]}
  packages:
    debian: [libwayland-dev]
    fedora: [pkgconfig(wayland-client)]
    opensuse: [pkgconfig(wayland-client)]
x11:
  found-as: {package: [X11], library: [X11], header: [X11/Xlib.h], module: [x11]}
  packages:
    debian: [libx11-dev]
    fedora: [libX11-devel]
    opensuse: [libX11-devel]
xcb:
  found-as: {library: [xcb], header: [xcb/xcb.h], module: [xcb]}
  packages:
    debian: [libxcb1-dev]
    fedora: [pkgconfig(xcb)]
    opensuse: [pkgconfig(xcb)]
xrandr:
  found-as: {library: [Xrandr], module: [xrandr]}
  packages:
    debian: [libxrandr-dev]
    fedora: [pkgconfig(xrandr)]
    opensuse: [pkgconfig(xrandr)]
xi:
  found-as: {library: [Xi], header: [X11/extensions/XInput.h, X11/extensions/XInput2.h], module: [xi]}
  packages:
    debian: [libxi-dev]
    fedora: [libXi-devel]
    opensuse: [libXi-devel]
zlib:
  found-as: {package: [ZLIB], library: [z], header: [zlib.h], module: [zlib]}
  packages:
    debian: [zlib1g-dev]
    fedora: [zlib-devel]
    opensuse: [zlib-devel]
# These come with the compiler.
compiler:
  found-as: {package: [OpenMP, Threads], library: [dl, gomp, m, pthread, rt, stdc++fs], header: [omp.h]}
  packages:
    debian: [build-essential]
    fedora: [gcc]
    opensuse: [gcc]
