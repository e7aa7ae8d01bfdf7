//! Patches that gpack writes itself, for what upstream's CMake fixes in place and has no switch for.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex, bytes};

use super::{Layout, Upstream, guess, install_rules, rewrite};
use crate::cmake::fileapi::{Configured, RUN_PATH_FLAG};
use crate::cmake::listing::{Listing, Statement};
use crate::installed::{Installed, Kind};
use crate::patch::{Patch, Tree};
use crate::profile::Mend;
use crate::text;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// `lib` as a destination, or as the value of a variable whose name suggests one.
static DESTINATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)(?<before>(?:DESTINATION | (?i:\bset\s*\(\s*\w*(?:dest|install|lib_?dir|config|cmake_?dir|pkg)\w*)) \s+ "?)
        (?<prefix>\$\{\w*PREFIX\}/)? lib (?:32|64|\$\{\w*(?:SUFFIX|POSTFIX|BIT)\w*\})? (?<after>/[^\s")]*|[\s")])"#,
    )
});
/// pkg-config's directory for what is the same on every CPU.
static SHARED_MODULES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?<before>DESTINATION\s+"?)(\$\{\w*PREFIX\}/)?(share|\$\{\w*DATA(ROOT)?DIR\})/pkgconfig"#)
});
/// What lives below `lib` on every CPU.
static NOT_FOR_LIBRARIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^/(udev|systemd|firmware|python|[\w-]+\.d\b|\$\{CMAKE_LIBRARY_ARCHITECTURE\})"));
static PKG_CONFIG_LIBDIR: LazyLock<bytes::Regex> = LazyLock::new(|| {
    bytes::Regex::new(r"(?m)^(?<before>libdir *= *[^/\s]+)/lib(?:32|64|@\w+@)?(?<after>/?\r?)$")
        .expect("a valid pattern")
});
/// Counts on a library directory that is one level deep.
static PKG_CONFIG_PREFIX: LazyLock<bytes::Regex> = LazyLock::new(|| {
    bytes::Regex::new(r"(?m)^(?<before>prefix *= *)\$\{pcfiledir\}/\.\./\.\./?(?<after>\r?)$").expect("a valid pattern")
});
static NATIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r" ?-m(arch|tune|cpu)=native\b"));
/// nvcc's flag of the same name takes the kind of warning as its next word.
static WERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)-Werror(?<after>[";>)\r]|$|[ \t]+(?:[^a-z\s]|$))"#));
static VENDOR_LIBRARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:/opt/rocm|/usr/local/cuda)[\w/.-]*/lib(?<name>[\w+-]+)\.so\b"));
static OTHER_SYSTEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(WIN32|MSVC|APPLE|ANDROID|MINGW)( AND .*)?$"));

/// The commands through which flags reach the compiler and the linker.
const TAKE_FLAGS: [&str; 11] = [
    "add_compile_options",
    "add_definitions",
    "add_link_options",
    "list",
    "set",
    "set_property",
    "set_source_files_properties",
    "set_target_properties",
    "string",
    "target_compile_options",
    "target_link_options",
];

/// [`NATIVE`], and the same flags with a variable that upstream sets to `native`.
fn native_flags(listing: &Listing) -> Regex {
    let variables = listing.commands("set").filter_map(|statement| match &statement.command.arguments[..] {
        [name, value, ..] if value == "native" => {
            Some(format!(r"| ?-m(arch|tune|cpu)=\$\{{{}\}}", regex::escape(name)))
        }
        _ => None,
    });
    Regex::new(&format!("{}{}", NATIVE.as_str(), String::from_iter(variables))).unwrap_or_else(|_| NATIVE.clone())
}

impl Mend {
    pub const ALL: [Self; 7] = [
        Self::LibraryDirectory,
        Self::PkgConfig,
        Self::NativeCode,
        Self::Werror,
        Self::VendorPaths,
        Self::InstallRules,
        Self::RunPaths,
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
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn of_patch(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mend| rewrite::patch_name(mend.name()) == name)
    }

    /// `native` matches the flags for the builder's CPU.
    fn edit(self, command: &str, written: &str, native: &Regex, is_source: &dyn Fn(&str) -> bool) -> String {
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
        // Upstream's probes of the compiler stay as they are.
        let sets_flags = TAKE_FLAGS.contains(&command) && !written.contains("CMAKE_REQUIRED_");
        // A property must keep a value.
        let without_flag = |found: &Captures<'_>| {
            let is_quoted = written[..found.get_match().start()].matches('"').count() % 2 == 1;
            if command.ends_with("properties") && !is_quoted { " \"\"" } else { "" }
        };
        match self {
            Self::LibraryDirectory => {
                let edited = SHARED_MODULES.replace_all(written, "$before$${CMAKE_INSTALL_LIBDIR}/pkgconfig");
                DESTINATION.replace_all(&edited, into_libdir).into_owned().into()
            }
            Self::RunPaths if sets_flags => RUN_PATH_FLAG.replace_all(written, without_flag),
            Self::NativeCode if sets_flags => native.replace_all(written, without_flag),
            Self::Werror if sets_flags => WERROR.replace_all(written, "-Wno-error$after"),
            Self::VendorPaths if !command.starts_with("find_") => VENDOR_LIBRARY.replace_all(written, "-l$name"),
            _ => written.into(),
        }
        .into_owned()
    }

    /// The patch for a tree, unless it has nothing of the kind. No line moves.
    pub fn patch(self, tree: &Tree, listing: &Listing) -> Result<Option<Patch>> {
        let is_built =
            |statement: &&Statement| !statement.command.guards.iter().any(|guard| OTHER_SYSTEM.is_match(guard));
        let native = if self == Self::NativeCode { native_flags(listing) } else { NATIVE.clone() };
        let rewritten = match self {
            Self::PkgConfig => rewrite::files(tree, &listing.templates, |_, template| {
                let edited = PKG_CONFIG_PREFIX.replace_all(template, b"$before@CMAKE_INSTALL_PREFIX@$after");
                PKG_CONFIG_LIBDIR.replace_all(&edited, b"$before/@CMAKE_INSTALL_LIBDIR@$after").into_owned()
            })?,
            Self::InstallRules => install_rules::append(tree, listing)?,
            _ => rewrite::statements(tree, listing.statements.iter().filter(is_built), |statement, written| {
                let is_source = |path: &str| {
                    let path = text::resolve_in_tree(text::parent(&statement.file), path);
                    tree.read(&path).is_ok_and(|found| found.is_some())
                };
                self.edit(&statement.command.name, written, &native, &is_source)
            })?,
        };
        rewrite::patch(self.name(), self.words().1, tree, rewritten)
    }
}

/// What a configured build shows the need for. `commands` are those that it would run.
pub fn needed(layout: &Layout, upstream: &Upstream<'_>, configured: &Configured, commands: &str) -> Result<Vec<Mend>> {
    let installed = &configured.installed;
    let is_misfiled = |(path, source): &(String, PathBuf)| {
        let names_libdir = |written: String| written.contains(text::base_name(&layout.libdir));
        path.starts_with("/usr/share/pkgconfig/") && text::read_unless_link(source).is_some_and(names_libdir)
    };
    let has_wrong_template = installed.iter().any(|file| file.path.ends_with(".pc"))
        && Mend::PkgConfig.patch(&Tree::new(upstream.tree), upstream.listing)?.is_some();
    let is_astray = |file: &Installed| {
        let is_for_linker = matches!(file.kind, Kind::Library { .. } | Kind::Plugin | Kind::Compiled)
            || ["/cmake/", "/pkgconfig/"].iter().any(|directory| file.path.contains(directory));
        let is_in_lib = ["/usr/lib/", "/usr/lib32/", "/usr/lib64/"].iter().any(|top| file.path.starts_with(top));
        is_for_linker && is_in_lib && text::below(&file.path, &layout.library_directory()).is_none()
    };
    let is_needed = |mend: &Mend| match mend {
        Mend::LibraryDirectory => installed.iter().any(is_astray) || configured.origins.iter().any(is_misfiled),
        Mend::RunPaths => configured.has_run_path_flags && !layout.needs_run_paths(installed),
        Mend::PkgConfig => has_wrong_template,
        Mend::InstallRules => installed.is_empty(),
        Mend::NativeCode => NATIVE.is_match(commands),
        Mend::Werror => WERROR.is_match(commands),
        Mend::VendorPaths => guess::VENDOR_PREFIXES.iter().any(|prefix| commands.contains(prefix)),
    };
    Ok(Mend::ALL.into_iter().filter(is_needed).collect())
}
