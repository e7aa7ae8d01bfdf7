# What to do with upstream's switches where a profile is silent. The first match decides.
- {name: "(^|_)(SKIP|NO|DISABLE)_INSTALL$", value: OFF, reason: packages are made from what gets installed}
- {name: "(^|_)(SKIP|NO|DISABLE)_"}
- {name: "(^|_)(TESTS?|TESTING|BENCHMARKS?|EXAMPLES?|SAMPLES?)$", value: OFF, reason: "tests and samples often download things or need a GPU"}
- {name: "(WERROR|WARNINGS?_AS_ERRORS?|FATAL_WARNINGS)$", value: OFF, reason: a newer compiler's warnings must not stop the build}
- {name: "_NATIVE$", value: OFF, reason: packages run on other machines than the builder}
- {name: "(^|_)(DOWNLOAD|FETCH|UPDATE_DEPS)(_|$)", value: OFF, reason: builders have no network}
- {name: "(^|_)USE_SYSTEM_", value: ON, reason: distributions use their own copy of a library}
- {name: "(^|_)(BUILD_)?SHARED(_LIBS?|_LIBRARY)?$", value: ON, reason: distributions ship shared libraries}
- {name: "(^|_)INSTALL$", value: ON, reason: packages are made from what gets installed}
