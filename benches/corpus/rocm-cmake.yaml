format: 1
name: rocm-cmake
# Its tests build whole projects with git, Sphinx and clang-tidy.
tests: {ctest: false}
