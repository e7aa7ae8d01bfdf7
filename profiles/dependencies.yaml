# What a profile's `dependencies` stand for. A key is a distribution or one of its releases;
# an empty list means that it has no such package.
blas:
  packages:
    debian: [libblas-dev, pkgconf]
    fedora: [flexiblas-devel, pkgconfig]
    opensuse: [openblas-devel, pkgconfig]
curl:
  packages:
    debian: [libcurl4-openssl-dev]
    fedora: [libcurl-devel]
    opensuse: [libcurl-devel]
ggml:
  packages:
    debian: [libggml-dev]
    debian:bookworm: []
    opensuse: [ggml-devel]
opencl:
  packages:
    debian: [ocl-icd-opencl-dev, opencl-headers]
    fedora: [OpenCL-ICD-Loader-devel, opencl-headers]
    epel: [ocl-icd-devel, opencl-headers]
    opensuse: [ocl-icd-devel, opencl-headers]
openssl:
  packages:
    debian: [libssl-dev]
    fedora: [openssl-devel]
    opensuse: [libopenssl-devel]
python:
  packages:
    debian: [python3]
    fedora: [python3]
    opensuse: [python3-base]
vulkan:
  packages:
    debian: [libvulkan-dev]
    fedora: [vulkan-headers, vulkan-loader-devel]
    opensuse: [pkgconfig(vulkan)]
glslc:
  packages:
    debian: [glslc]
    fedora: [glslc]
    epel:9: []
    opensuse: [shaderc]
spirv-headers:
  packages:
    debian: [spirv-headers]
    fedora: [spirv-headers-devel]
    opensuse: [spirv-headers]
hipblas:
  packages:
    debian: [libhipblas-dev]
    fedora: [hipblas-devel]
rocblas:
  packages:
    debian: [librocblas-dev]
    fedora: [rocblas-devel]
