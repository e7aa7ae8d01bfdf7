# The findings of `gpack inspect` and `gpack build`. `gpack explain` prints these texts.
damaged-object:
  severity: error
  summary: a file begins like compiled code but cannot be read
  harm: It has been cut off or overwritten, and will fail to load.
  fix: Build or download it again. Test data that is damaged on purpose can be left out with `leave-out`.
soname-missing:
  severity: error
  summary: a library in the public directory has no soname, or one without a version
  harm: >-
    Programs cannot tell which ABI they were linked against, and the package manager cannot work out
    dependencies on it.
  fix: Set the target's SOVERSION in a patch, or put `private` in the profile to use a private directory.
soname-mismatch:
  severity: error
  summary: no file under a library's soname leads to it
  harm: The loader looks for the soname, not the file's name, so programs linked against it do not start.
  fix: Install the library with `install(TARGETS)`, which makes the link, and do not rename it afterwards.
broken-link:
  severity: error
  summary: a symbolic link leads nowhere
  harm: Whatever uses the link fails. In packages this is a warning, since another package may hold the target.
  fix: Correct the install rule, or leave the link out with `leave-out`.
library-misplaced:
  severity: error
  summary: a shared library lies outside the library directory
  harm: The loader does not find it, or builds for two CPU architectures overwrite each other.
  fix: Make upstream honour CMAKE_INSTALL_LIBDIR, through one of its options or a patch.
plugin-misplaced:
  severity: error
  summary: a plugin lies among the programs or libraries, or outside the plugin directory
  harm: Another project loads it against the wrong core, or its own core never finds it.
  fix: Name upstream's option for the plugin directory under `plugins` in the profile.
plugin-directory-mismatch:
  severity: error
  summary: the plugins are not in the directory that was compiled into the core
  harm: The backends install without complaint and are never loaded.
  fix: Make the install rule and the loader use the same CMake variable.
bad-runpath:
  severity: error
  summary: a run path is empty, relative, a standard directory, or outside the system's library directories
  harm: >-
    An empty or relative entry loads libraries from the current directory. A build or vendor directory does
    not exist on the user's machine, or belongs to someone else. A standard one overrides the administrator.
  fix: >-
    Look for CMAKE_INSTALL_RPATH, INSTALL_RPATH and CMAKE_INSTALL_RPATH_USE_LINK_PATH in upstream's CMake.
    A project with no private libraries can set CMAKE_SKIP_INSTALL_RPATH.
stub-in-search-path:
  severity: error
  summary: a run path names a toolkit's stubs directory
  harm: The stub is loaded in place of the driver, and no GPU is ever found.
  fix: Turn CMAKE_INSTALL_RPATH_USE_LINK_PATH off. Stubs are for linking only.
unresolved-library:
  severity: error
  summary: a needed library is not where the loader would look
  harm: >-
    The program does not start, or the plugin is passed over in silence. For a file inspected alone this is
    a warning, since its surroundings are unknown.
  fix: Install the library, or give the file a run path to its private directory.
undefined-symbol:
  severity: warning
  summary: a built library uses a symbol that none of the libraries it links defines
  harm: Programs fail to link against it or to start, unless they happen to bring that symbol themselves.
  fix: >-
    Name the library that has it under `edit.linked-libraries`, or link the project's own with a patch. Use `allow` if
    programs are meant to define it.
cpu-above-baseline:
  severity: error
  summary: code is compiled for more than the distribution's baseline CPU
  harm: >-
    It dies of an illegal instruction on older machines. Where only some sources have the flags this is a
    warning, since they may be chosen at run time.
  fix: Turn upstream's native and SIMD options off, or list run-time variants under `plugins.cpu-variants`.
driver-shipped:
  severity: error
  summary: a GPU driver's library, or its stub, is among the files
  harm: It hides the library that matches the user's kernel module.
  fix: Leave it out with `leave-out`. The driver comes from the user's system.
gpu-runtime-in-core:
  severity: error
  summary: a file outside the backends needs a GPU runtime
  harm: Every user would have to install gigabytes of one vendor's libraries.
  fix: Build the backend as a plugin, or add the file to the backend's `files`.
gpu-architecture-mismatch:
  severity: error
  summary: a backend does not hold the architectures that were asked for
  harm: Some GPUs find no kernel to run, or the package is larger than it says.
  fix: Look for where upstream's CMake overrides the architecture list, and set that option or patch it.
fat-binary-size:
  severity: warning
  summary: the GPU code in one file is close to 2 GB
  harm: Past 2 GB the link fails with truncated relocations.
  fix: List fewer architectures, or compress with `-Xfatbin=-compress-all` or `--offload-compress`.
dlopen-library:
  severity: info
  summary: a library may be opened at run time
  harm: The package manager does not see the dependency.
  fix: >-
    If the feature matters, have the package recommend that library. Where gpack guesses, it does so for those in the
    build's root.
dlopen-unversioned:
  severity: warning
  summary: a library may be opened at run time by a name without a version
  harm: Only the development package has that name, so it works on the builder and not for users.
  fix: Patch upstream to try the soname first.
config-names-missing-file:
  severity: error
  summary: a CMake or pkg-config file names a file or directory that is not installed
  harm: Projects that use it fail to configure or to link.
  fix: Correct upstream's template. It often assumes that the library directory is `lib`.
config-names-other-package:
  severity: error
  summary: a CMake or pkg-config file names a file of a package that its own does not depend on
  harm: "`find_package` fails unless that package happens to be installed, too."
  fix: Take plugins out of upstream's export set in a patch, since nothing links against them.
build-path:
  severity: warning
  summary: an installed file holds the path of the build
  harm: The package differs from one builder to the next, and may look for files that users do not have.
  fix: Look for `configure_file` or a definition that uses CMAKE_SOURCE_DIR or CMAKE_BINARY_DIR.
package-differs-from-plan:
  severity: warning
  summary: a built package lacks a file that the plan gave it
  harm: The packaging does something other than what `gpack plan` shows.
  fix: Nothing, if a hand edit of the packaging moved the file on purpose.
symbols-removed:
  severity: error
  summary: a public library lacks symbols that the last build of the same soname exported
  harm: Programs that were linked against the earlier package stop starting.
  fix: >-
    Restore the symbols, or raise the soname. If they were never part of the interface, delete
    NAME.gpack-abi.json in the output directory to take this build as the new baseline.
gpu-architectures-lost:
  severity: error
  summary: a file lacks GPU architectures that the last build had
  harm: An upgrade leaves the owners of those GPUs without a kernel to run.
  fix: >-
    List them with --gpu-arch. If dropping them is intended, delete NAME.gpack-abi.json in the output
    directory to take this build as the new baseline.
