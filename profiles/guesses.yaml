# What to do with upstream's switches where a profile is silent. The first match decides, in any letter case.
- {name: "(^|_)(SKIP|NO|DISABLE)_INSTALL$", value: OFF, reason: packages are made from what gets installed}
- {name: "(^|_)(SKIP|NO|DISABLE)_(TESTS?|EXAMPLES?|TUTORIALS?|REGRESSIONS?|DOCS?|WERROR)$", value: ON, reason: the packages do not need them}
- {name: "(^|_)(NO|DISABLE)_NATIVE$", value: ON, reason: packages run on other machines than the builder}
- {name: "(^|_)(SKIP|NO|NON|DISABLE|ONLY|WITHOUT|EXCLUDE)_"}
- {name: "(LOCAL|USER|FLAT|PORTABLE|RELOCATABLE|TESTS?|EXAMPLES?|SAMPLES?|DEMOS?)_INSTALL$"}
- name: "(^|_)(UNIT_?)?(TESTS?|TESTING|TEST_?SUITE|BENCHMARKS?|EXAMPLES?|SAMPLES?|DEMOS?|TUTORIALS?|FUZZERS?)$"
  value: OFF
  reason: tests and samples often download things or need a GPU
- {name: "(^|_)(DOCS?|DOCUMENTATION|DOXYGEN)$", value: OFF, reason: generated pages bundle scripts that distributions refuse}
- {name: "(WERROR|WARNINGS?_AS_ERRORS?|FATAL_WARNINGS)$", value: OFF, reason: a newer compiler's warnings must not stop the build}
- {name: "(^|_)(CLANG_(TIDY|FORMAT)|CPPCHECK|COVERAGE)$", value: OFF, reason: it is for upstream's developers}
- {name: "_NATIVE(_ARCH)?$", value: OFF, reason: packages run on other machines than the builder}
- {name: "(^|_)(DOWNLOAD|FETCH|UPDATE_DEPS|GIT_SUBMODULES?|UPDATE_SUBMODULES?)(_|$)", value: OFF, reason: builders have no network}
- {name: "(^|_)(BUILD|ENABLE|USE|WITH)_EXTERNAL$"}
- {name: "(^|_)(USE|WITH|ALLOW|PREFER)_(SYSTEM|EXTERNAL)_|(^|_)ENABLE_SYSTEM_|_EXTERNAL$", value: ON, reason: distributions use their own copy of a library}
- {name: "(^|_)(BUNDLED|VENDORED)(_|$)|(^|_)USE_(BUILT_?IN|INTERNAL)_|_INTERNAL_(\\w*LIB|\\w*BLAS|LAPACK)$", value: OFF, reason: distributions use their own copy of a library}
- {name: "(^|_)(WITH|USE|ENABLE|BUILD)_CUDA$", value: OFF, reason: "CUDA is not free software, so it needs --with cuda"}
- {name: "(REORG|BACKWARDS?)_COMPATIBILITY$", value: OFF, reason: it installs links at paths of the vendor's own packages}
- {name: "(^|_)(BUILD_)?SHARED(_LIBS?|_LIBRARY)?$", value: ON, reason: distributions ship shared libraries}
- {name: "(^|_)STATIC_LINK(ING)?$", value: OFF, reason: distributions ship shared libraries}
- {name: "(^|_)INSTALL(_(CMAKE_)?(CONFIG|EXPORTS?|HEADERS|PKG_?CONFIG))?$", value: ON, reason: packages are made from what gets installed}
