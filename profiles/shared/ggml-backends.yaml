# How to build ggml with its backends as plugins, alone or inside another project.
format: 1

upstream:
  version-variables: [GGML_VERSION_MAJOR, GGML_VERSION_MINOR, GGML_VERSION_PATCH]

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
  core-probe: CPU
  probe-source: |
    // Multiplies two matrices on the backend named, and checks every element.
    #include <cmath>
    #include <cstdio>
    #include <vector>
    #include <ggml-alloc.h>
    #include <ggml-backend.h>

    int main(int argc, char **argv) {
        ggml_backend_load_all();
        ggml_backend_reg_t backends = argc > 1 ? ggml_backend_reg_by_name(argv[1]) : nullptr;
        if (!backends || ggml_backend_reg_dev_count(backends) == 0) {
            std::puts("there is no device for this backend");
            return 77;
        }
        ggml_backend_dev_t device = ggml_backend_reg_dev_get(backends, 0);
        ggml_backend_t backend = ggml_backend_dev_init(device, nullptr);

        const int n = 64;
        ggml_context *context = ggml_init({8 * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true});
        ggml_tensor *left = ggml_new_tensor_2d(context, GGML_TYPE_F32, n, n);
        ggml_tensor *right = ggml_new_tensor_2d(context, GGML_TYPE_F32, n, n);
        ggml_tensor *product = ggml_mul_mat(context, left, right);
        ggml_cgraph *graph = ggml_new_graph(context);
        ggml_build_forward_expand(graph, product);
        ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(context, backend);

        std::vector<float> a(n * n), b(n * n), result(n * n);
        for (int i = 0; i < n * n; i++) {
            a[i] = i % 7 - 3;
            b[i] = i % 5 - 2;
        }
        ggml_backend_tensor_set(left, a.data(), 0, ggml_nbytes(left));
        ggml_backend_tensor_set(right, b.data(), 0, ggml_nbytes(right));
        int wrong = ggml_backend_graph_compute(backend, graph) != GGML_STATUS_SUCCESS;
        ggml_backend_tensor_get(product, result.data(), 0, ggml_nbytes(product));
        for (int i = 0; i < n * n; i++) {
            float expected = 0;
            for (int k = 0; k < n; k++) {
                expected += a[i % n * n + k] * b[i / n * n + k];
            }
            wrong += !(std::fabs(result[i] - expected) < 0.1f);
        }
        std::printf("%d of %d products wrong on %s\n", wrong, n * n, ggml_backend_dev_description(device));
        ggml_backend_buffer_free(buffer);
        ggml_backend_free(backend);
        return wrong != 0;
    }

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
    probe: {argument: BLAS}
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
    # Mesa's lavapipe needs no GPU, but ggml passes it over unless told.
    probe: {argument: Vulkan, needs: [mesa-vulkan-drivers], environment: {GGML_VK_VISIBLE_DEVICES: 0}}
    recommended: true
  cuda:
    title: CUDA
    description: It runs computations on NVIDIA GPUs.
    options: {GGML_CUDA: ON}
    options-if-declared: {GGML_CUDA_NCCL: OFF}
    toolchain: cuda
    files: [libggml-cuda.so]
    probe: {argument: CUDA}
  hip:
    title: HIP
    description: It runs computations on AMD GPUs through ROCm.
    options: {GGML_HIP: ON}
    toolchain: hip
    dependencies: [hipblas, rocblas]
    files: [libggml-hip.so]
    probe: {argument: ROCm}
  opencl:
    title: OpenCL
    description: It runs computations on GPUs that have an OpenCL driver.
    options: {GGML_OPENCL: ON}
    options-if-declared: {GGML_OPENCL_USE_ADRENO_KERNELS: OFF}
    dependencies: [opencl, python]
    files: [libggml-opencl.so]
