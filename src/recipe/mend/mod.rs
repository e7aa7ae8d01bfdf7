//! Patches that gpack writes itself, for what upstream's CMake fixes in place and has no switch for.

mod needed;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex, bytes};

pub use self::needed::needed;
use super::{build_flags, cpm, destdir, flags, headers, install_rules, rewrite};
use crate::cmake::fileapi::RUN_PATH_FLAG;
use crate::cmake::listing::Listing;
use crate::patch::{Patch, Tree};
use crate::profile::Mend;
use crate::text::{self, pattern};

/// `lib` as a destination, or as the value of a variable whose name suggests one.
static DESTINATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)(?<before>(?:DESTINATION | (?i:\bset\s*\(\s*\w*(?:dest|install|lib_?dir|config|cmake_?dir|pkg)\w*)) \s+ "?)
        (?<prefix>\$\{\w*PREFIX\}/)? lib (?:32|64|\$\{\w*(?:SUFFIX|POSTFIX|BIT)\w*\})? (?<after>/[^\s")]*|[\s")])"#,
    )
});
/// The directory of CMake packages or pkg-config modules, as the value of any variable.
static DESCRIPTIONS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?<before>\W*(?i:set)\s*\(\s*\w+\s+"?)lib(?:32|64)?(?<after>/(cmake|pkgconfig)\b[^\s")]*)"#)
});
/// pkg-config's directory for what is the same on every CPU.
static SHARED_MODULES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)(?<before>DESTINATION\s+"? | (?i:\bset)\s*\(\s*\w+\s+"?(\$\{\w*PREFIX\}/)?)
        (\$\{\w*PREFIX\}/)? (share|\$\{\w*DATA(ROOT)?DIR\})/pkgconfig"#,
    )
});
/// Where CMake packages lie on Windows.
static WINDOWS_PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?<before>DESTINATION\s+"?)(\$\{\w*PREFIX\}/)?(?i:cmake)/?(?<after>[\s")])"#));
/// What lives below `lib` on every CPU.
static NOT_FOR_LIBRARIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^/(udev|systemd|firmware|python|[\w-]+\.d\b|\$\{CMAKE_LIBRARY_ARCHITECTURE\})"));
static PKG_CONFIG_LIBDIR: LazyLock<bytes::Regex> =
    LazyLock::new(|| text::byte_pattern(r"(?m)^(?<before>libdir *= *[^/\s]+)/lib(?:32|64|@\w+@)?(?<after>/?\r?)$"));
/// Counts on a library directory that is one level deep.
static PKG_CONFIG_PREFIX: LazyLock<bytes::Regex> =
    LazyLock::new(|| text::byte_pattern(r"(?m)^(?<before>prefix *= *)\$\{pcfiledir\}/\.\./\.\./?(?<after>\r?)$"));
static UNQUOTED_LIST: LazyLock<bytes::Regex> = LazyLock::new(|| {
    text::byte_pattern(
        r"(?<before>[\s(])(?<list>\$\{\w*(?:ARCHITECTURES|GPU_TARGETS)\})(?<after>\s+(?:STREQUAL|MATCHES)\s)",
    )
});
/// Unquoted, a list's further items are taken for the names and values of other properties.
static LIST_AS_PROPERTY: LazyLock<bytes::Regex> = LazyLock::new(|| {
    text::byte_pattern(
        r"(?<before>\sPROPERTIES\s(?:[^()]*\s)?(?:CUDA|HIP)_ARCHITECTURES\s+)(?<list>\$\{\w+\})(?<after>[\s)])",
    )
});
static BARE_PYTHON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?<before>(COMMAND\s+"?|&& )python)(?<after>["\s])"#));
/// nvcc's flag of the same name takes the kind of warning as its next word.
static WERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)-Werror(?<after>[";>)\r]|$|[ \t]+(?:[^a-z\s]|$))"#));
/// Other ways to make warnings fatal.
static FATAL_WARNINGS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?<flag>-W?pedantic)-errors|(?<property>COMPILE_WARNING_AS_ERROR +)(?i:on|true|yes|1)\b")
});
/// GCC refuses this beside the distributions' `-Werror=format-security`.
static NO_FORMAT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"-Wno-format(?<after>[\s";>)]|$)"#));
static VENDOR_LIBRARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:/opt/rocm|/usr/local/cuda|\$(?:ENV)?\{\w*(?:ROCM|HIP|CUDA|VULKAN|OPENCL)\w*\}/lib)[\w/.-]*/lib(?<name>[\w+-]+)\.so\b",
    )
});
static USE_LINK_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?<property>INSTALL_RPATH_USE_LINK_PATH +)"?(?i:on|true|yes|1)\b"?"#));
/// A run path that takes `lib` for the directory of the project's libraries.
static FIXED_RUN_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)(?<before>[\s";:]) (\$\{\w*PREFIX\} | \\?\$ORIGIN/\.\. | /usr(/local)?)
        /lib (32|64|\$\{\w*SUFFIX\})? /? (?<after>[\s";:)])"#,
    )
});
static OWN_PREFIX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\W*(?i:set)\s*\(\s*CMAKE_INSTALL_PREFIX\s"));
/// A destination that takes no heed of the prefix.
static BESIDE_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)(?<before>(?:(?<kind>RUNTIME|LIBRARY|ARCHIVE)\s+)? DESTINATION\s+"?) (?:\$\{\w*(?:BINARY|SOURCE)_DIR\}|/usr/local)
        (?:/(?<top>bin|include|lib|share)(?:32|64)?\b)? (?<rest>[^\s")]*)"#,
    )
});
static LTO_FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"-flto(=\w+)?(?<after>[^\w=-]|$)"));
static LTO_PROPERTY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?<property>INTERPROCEDURAL_OPTIMIZATION\w* +)("[^"]*"|[^\s")]+)"#));
static ANALYSER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?<before>[\s(])(?<setting>(CMAKE_)?(C|CXX)_(CLANG_TIDY|CPPCHECK|CPPLINT|INCLUDE_WHAT_YOU_USE)\s)")
});
/// A test for, or a use of, the environment variable that a vendor's installer sets.
pub static SDK_VARIABLE: LazyLock<bytes::Regex> = LazyLock::new(|| {
    text::byte_pattern(
        r"(?:(?<test>DEFINED[ \t]+)|\$)ENV\{(?:CUDA|HIP|OPENCL|ROCM|VULKAN)_(?:DIR|HOME|PATH|ROOT|SDK)\}",
    )
});
static OWN_HOST_COMPILER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\W*(?i:set)\s*\(\s*(CMAKE_)?CUDA_HOST_COMPILER\s"));
static HOST_COMPILER_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(-ccbin|--compiler-bindir)[= ;]+(\$\{CMAKE_C(XX)?_COMPILER\}|(/usr/bin/)?g(cc|\+\+)(-[\d.]+)?)(?<after>[\s";)])"#,
    )
});

fn below_prefix(found: &Captures<'_>) -> String {
    let [top, kind] = ["top", "kind"].map(|group| found.name(group).map(|found| found.as_str()));
    let directory = match top.or(kind) {
        Some("lib" | "LIBRARY" | "ARCHIVE") => "${CMAKE_INSTALL_LIBDIR}",
        Some("RUNTIME") => "bin",
        Some(directory) => directory,
        None => return found[0].to_owned(),
    };
    format!("{}{directory}{}", &found["before"], top.map_or("", |_| &found["rest"]))
}

impl Mend {
    pub const ALL: [Self; 22] = [
        Self::LibraryDirectory,
        Self::PkgConfig,
        Self::NativeCode,
        Self::Werror,
        Self::VendorPaths,
        Self::InstallRules,
        Self::RunPaths,
        Self::LinkPaths,
        Self::Prefix,
        Self::Headers,
        Self::Lto,
        Self::Quotes,
        Self::Analysers,
        Self::SdkVariables,
        Self::HostCompiler,
        Self::CmakeDirectory,
        Self::Destdir,
        Self::IncludeDirectory,
        Self::BuildFlags,
        Self::Cpm,
        Self::Python3,
        Self::PrivateRunPath,
    ];

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::LibraryDirectory => ("library-directory", "Install libraries into CMAKE_INSTALL_LIBDIR"),
            Self::PkgConfig => ("pkg-config", "Give pkg-config the real prefix and library directory"),
            Self::NativeCode => ("native-code", "Do not compile for the builder's own CPU"),
            Self::Werror => ("werror", "Do not let a newer compiler's warnings stop the build"),
            Self::VendorPaths => ("vendor-paths", "Link the distribution's GPU libraries"),
            Self::InstallRules => ("install-rules", "Install the project's libraries, programs and headers"),
            Self::RunPaths => ("run-paths", "Do not give the linker run paths, which nothing installed needs"),
            Self::LinkPaths => ("link-paths", "Keep the directories of other packages out of the run paths"),
            Self::Prefix => ("prefix", "Install where CMAKE_INSTALL_PREFIX says"),
            Self::Headers => ("headers", "Install the library's public headers"),
            Self::Lto => ("lto", "Put machine code into the static libraries, and not the compiler's own form"),
            Self::Quotes => ("quotes", "Let conditions and properties cope with a list of several GPU architectures"),
            Self::Analysers => ("analysers", "Compile without the static analysers of upstream's developers"),
            Self::SdkVariables => ("sdk-variables", "Take the GPU's SDK from /usr, whatever the environment says"),
            Self::HostCompiler => ("host-compiler", "Let nvcc use the host compiler that the toolkit supports"),
            Self::CmakeDirectory => ("cmake-directory", "Install the CMake package below CMAKE_INSTALL_LIBDIR"),
            Self::Destdir => ("destdir", "Write below DESTDIR while installing"),
            Self::IncludeDirectory => ("include-directory", "Keep the headers in CMAKE_INSTALL_INCLUDEDIR"),
            Self::BuildFlags => ("build-flags", "Add to the distribution's compiler and linker flags, and keep them"),
            Self::PrivateRunPath => ("private-run-path", "Look for the libraries where the packaging puts them"),
            Self::Cpm => ("cpm", "Do not load CPM.cmake, which downloads"),
            Self::Python3 => ("python3", "Run Python by the name that every distribution has"),
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn of_patch(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mend| rewrite::patch_name(mend.name()) == name)
    }

    fn edit(self, command: &str, written: &str, is_source: &dyn Fn(&str) -> bool) -> String {
        let into_libdir = |found: &Captures<'_>| match &found["after"] {
            after if NOT_FOR_LIBRARIES.is_match(after) || (command == "set" && is_source(&format!("lib{after}"))) => {
                found[0].to_owned()
            }
            // A variable may be meant as a whole path, but an export with one cannot be moved.
            after => {
                let prefix = found.name("prefix").filter(|_| command == "set").map_or("", |prefix| prefix.as_str());
                format!("{}{prefix}${{CMAKE_INSTALL_LIBDIR}}{after}", &found["before"])
            }
        };
        match self {
            Self::LibraryDirectory => {
                let edited = SHARED_MODULES.replace_all(written, "$before$${CMAKE_INSTALL_LIBDIR}/pkgconfig");
                DESCRIPTIONS.replace(&DESTINATION.replace_all(&edited, into_libdir), into_libdir).into_owned().into()
            }
            Self::CmakeDirectory => WINDOWS_PACKAGE
                .replace_all(written, "$before$${CMAKE_INSTALL_LIBDIR}/cmake/$${CMAKE_PROJECT_NAME}$after"),
            Self::RunPaths => flags::without(command, written, &RUN_PATH_FLAG).into(),
            Self::Werror if flags::are_set_by(command, written) => {
                let edited = FATAL_WARNINGS.replace_all(written, |found: &Captures<'_>| {
                    found
                        .name("flag")
                        .map_or_else(|| format!("{}OFF", &found["property"]), |flag| flag.as_str().to_owned())
                });
                let edited = NO_FORMAT.replace_all(&edited, "-Wformat$after");
                WERROR.replace_all(&edited, "-Wno-error$after").into_owned().into()
            }
            Self::VendorPaths if !command.starts_with("find_") && !written.contains("IMPORTED_LOCATION") => {
                VENDOR_LIBRARY.replace_all(written, "-l$name")
            }
            Self::Lto if flags::are_set_by(command, written) => LTO_PROPERTY
                .replace_all(&LTO_FLAG.replace_all(written, "-fno-lto$after"), "${property}OFF")
                .into_owned()
                .into(),
            Self::Lto => LTO_FLAG.replace_all(written, "-fno-lto$after"),
            Self::Analysers if command.starts_with("set") => ANALYSER.replace_all(written, "${before}UNUSED_$setting"),
            Self::HostCompiler if OWN_HOST_COMPILER.is_match(written) => rewrite::commented_out(written, "").into(),
            Self::HostCompiler => HOST_COMPILER_FLAG.replace_all(written, "$after"),
            Self::Python3 => BARE_PYTHON.replace_all(written, "${before}3$after"),
            Self::LinkPaths => USE_LINK_PATH.replace_all(written, "${property}OFF"),
            Self::PrivateRunPath if written.contains("INSTALL_RPATH") && command != "install" => {
                FIXED_RUN_PATH.replace_all(written, "$before$$CACHE{CMAKE_INSTALL_RPATH}$after")
            }
            Self::Prefix if OWN_PREFIX.is_match(written) => rewrite::commented_out(written, "").into(),
            Self::Prefix if command == "install" => BESIDE_PREFIX.replace_all(written, below_prefix),
            Self::Destdir if command == "install" => destdir::heeded(written).into(),
            _ => written.into(),
        }
        .into_owned()
    }

    /// The patch for a tree, unless it has nothing of the kind. No line moves.
    pub fn patch(self, tree: &Tree, listing: &Listing) -> Result<Option<Patch>> {
        let built = listing.for_linux();
        let files = || listing.statements.iter().map(|statement| &statement.file).collect::<BTreeSet<_>>();
        let rewritten = match self {
            Self::PkgConfig => rewrite::files(tree, &listing.templates, |_, template| {
                let edited = PKG_CONFIG_PREFIX.replace_all(template, b"$before@CMAKE_INSTALL_PREFIX@$after");
                PKG_CONFIG_LIBDIR.replace_all(&edited, b"$before/@CMAKE_INSTALL_LIBDIR@$after").into_owned()
            })?,
            Self::Quotes => rewrite::files(tree, files(), |_, written| {
                let quoted = b"$before\"$list\"$after";
                LIST_AS_PROPERTY.replace_all(&UNQUOTED_LIST.replace_all(written, quoted), quoted).into_owned()
            })?,
            Self::SdkVariables => rewrite::files(tree, files(), |_, written| {
                let answer = |found: &bytes::Captures<'_>| found.name("test").map_or("/usr", |_| "TRUE");
                SDK_VARIABLE.replace_all(written, answer).into_owned()
            })?,
            Self::IncludeDirectory => headers::follow_variable(tree, listing)?,
            Self::BuildFlags => build_flags::keep(tree, listing, built)?,
            Self::Cpm => rewrite::statements(tree, built, cpm::without)?,
            Self::Headers => install_rules::append_for_headers(tree, listing)?,
            Self::InstallRules => install_rules::append(tree, listing)?,
            Self::NativeCode => {
                let native = flags::pattern(flags::NATIVE, listing)?;
                rewrite::statements(tree, built, |statement, written| {
                    flags::without(&statement.command.name, written, &native)
                })?
            }
            _ => rewrite::statements(tree, built, |statement, written| {
                let is_source = |path: &str| {
                    let path = text::resolve_in_tree(text::parent(&statement.file), path);
                    tree.read(&path).is_ok_and(|found| found.is_some())
                };
                self.edit(&statement.command.name, written, &is_source)
            })?,
        };
        rewrite::patch(self.name(), self.words().1, tree, rewritten)
    }
}
