//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Packages CMake-based GPU software for Debian and RPM distributions
#[derive(Debug, Parser)]
#[command(name = "gpack", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How results are printed
    #[arg(long, global = true, value_enum, default_value_t = Format::Text, ignore_case = true)]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write the packaging, build the source and binary packages, and check them
    Build(BuildArgs),
    /// Write the packaging, without compiling
    Emit(BuildArgs),
    /// Show the packages, their files and the reasons, without compiling
    Plan(BuildArgs),
    /// List upstream's CMake options, without configuring
    Options {
        #[command(flatten)]
        source: SourceArgs,
        /// Show only what changed since this older source
        #[arg(long, value_name = "OLD")]
        diff: Option<String>,
    },
    /// List what upstream looks for and the packages that provide it, without configuring
    Deps(SourceArgs),
    Init(super::init::InitArgs),
    /// Show the facts and faults of ELF files, trees, .deb and .rpm packages
    Inspect {
        /// Files, directories and packages
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Lint, install, load and run the packages that `build` left in a directory
    Verify {
        /// The output directory of `build`
        #[arg(value_name = "DIR")]
        directory: PathBuf,
        /// Further output directories to take dependencies from, such as the core's for a backend-only build
        #[arg(long, value_name = "DIR")]
        using: Vec<PathBuf>,
        /// Do not run lintian or rpmlint
        #[arg(long)]
        no_lint: bool,
    },
    /// Move packaging to a new release, and report what has drifted
    Update(UpdateArgs),
    Publish(super::publish::PublishArgs),
    /// Work with quilt patches
    #[command(subcommand)]
    Patch(PatchCommand),
    /// Say what a finding means and how to fix it, or list the rules
    Explain {
        /// The rule's name
        rule: Option<String>,
    },
    /// Show what the cache holds, or shrink it
    Cache {
        /// Evict the least recently used entries until it is within GPACK_CACHE_LIMIT
        #[arg(long)]
        trim: bool,
        /// Remove all that can be made again
        #[arg(long, conflicts_with = "trim")]
        clear: bool,
    },
    /// Check that this host has what gpack needs
    Doctor,
    /// Print the JSON Schema of profiles
    Schema,
    Manual(super::manual::ManualArgs),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Subcommand)]
pub enum PatchCommand {
    /// Apply a series to a tree with zero fuzz, all or nothing
    Apply {
        /// The source tree to change
        #[arg(value_name = "DIR", default_value = ".")]
        tree: PathBuf,
        /// A quilt directory or a patch file [default: DIR/debian/patches]
        #[arg(long, value_name = "PATH")]
        patches: Option<PathBuf>,
        /// The subdirectory that the patches are for, where the project is bundled
        #[arg(long, value_name = "SUBDIR", default_value = "", hide_default_value = true)]
        prefix: String,
        /// Only say whether they apply
        #[arg(long)]
        check: bool,
    },
    /// Take patches to a new release by three-way merging
    Refresh(RefreshArgs),
    /// Add a patch with the changes in an edited tree
    New(NewArgs),
    /// Add a patch from a file or a commit
    Import(ImportArgs),
}

#[derive(Debug, Args)]
pub struct RefreshArgs {
    /// The quilt directory or .spec to rewrite
    #[arg(long, value_name = "PATH", default_value = "debian/patches")]
    pub patches: PathBuf,
    /// The release that the patches are for
    #[arg(long, value_name = "OLD", required_unless_present = "resume")]
    pub from: Option<String>,
    /// The release to take them to
    #[arg(long, value_name = "NEW")]
    pub to: String,
    /// Go on after editing the marked files of a conflict
    #[arg(long = "continue")]
    pub resume: bool,
    /// The subdirectory that the patches are for [default: wherever they apply]
    #[arg(long, value_name = "SUBDIR")]
    pub prefix: Option<String>,
    /// Write nothing
    #[arg(long)]
    pub check: bool,
}

#[derive(Debug, Args)]
pub struct HeaderArgs {
    /// The quilt directory to add it to
    #[arg(long, value_name = "DIR", default_value = "debian/patches")]
    pub patches: PathBuf,
    /// What the patch is for
    #[arg(long, short = 'm', value_name = "TEXT")]
    pub description: Option<String>,
    /// Where it comes from, for its Origin field
    #[arg(long, value_name = "TEXT")]
    pub origin: Option<String>,
}

#[derive(Debug, Args)]
pub struct NewArgs {
    /// The patch's file name
    pub name: String,
    /// The pristine release
    #[arg(long, value_name = "SOURCE")]
    pub from: String,
    /// That release with the series applied and your edits made
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub to: PathBuf,
    #[command(flatten)]
    pub header: HeaderArgs,
}

#[derive(Debug, Args)]
pub struct ImportArgs {
    /// A patch file, or a commit
    #[arg(value_name = "FILE|COMMIT")]
    pub what: String,
    /// The git repository that has the commit
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repository: PathBuf,
    /// The patch's file name [default: from the file or the commit's subject]
    #[arg(long)]
    pub name: Option<String>,
    /// How many leading components the file's paths have too many
    #[arg(short = 'p', long, value_name = "N", default_value_t = 1)]
    pub strip: usize,
    /// Move it into this subdirectory, where the project is bundled
    #[arg(long, value_name = "SUBDIR", default_value = "", hide_default_value = true)]
    pub prefix: String,
    /// Refuse it unless it applies to this release after the series
    #[arg(long, value_name = "SOURCE")]
    pub source: Option<String>,
    #[command(flatten)]
    pub header: HeaderArgs,
}

#[derive(Debug, Args)]
pub struct UpdateArgs {
    /// An --out directory, or a source tree with debian/ or a spec
    #[arg(value_name = "DIR")]
    pub directory: PathBuf,
    /// The new release: a directory, tarball, git URL[#TAG], apt:NAME[=VERSION], or the profile's name
    #[arg(long, value_name = "SRC")]
    pub to: String,
    /// The old release [default: its tarball in or beside DIR]
    #[arg(long, value_name = "SOURCE")]
    pub from: Option<String>,
    /// The release to get, or the version of a source that does not state it
    #[arg(long, value_name = "VERSION")]
    pub upstream_version: Option<String>,
    /// The profile [default: the one that the packaging was made with]
    #[arg(long, value_name = "PROFILE")]
    pub profile: Option<String>,
    /// Where upstream's code runs
    #[arg(long, value_enum, default_value_t = RootKind::Clean, ignore_case = true)]
    pub root: RootKind,
    /// Report, but write nothing
    #[arg(long)]
    pub check: bool,
    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    pub diff: bool,
}

#[derive(Debug, Args)]
pub struct SourceArgs {
    /// A built-in profile, a profile file, a directory, a tarball, a git URL[#TAG] or apt:NAME[=VERSION]
    #[arg(value_name = "SRC")]
    pub src: String,
    /// A directory, tarball, git URL[#TAG] or apt:NAME[=VERSION] in place of the profile's upstream
    #[arg(long, value_name = "SOURCE")]
    pub source: Option<String>,
    /// The release to get, or the version of a source that does not state it
    #[arg(long, value_name = "VERSION")]
    pub upstream_version: Option<String>,
    /// The distribution to package for; `build` and `emit` take several
    #[arg(long, value_name = "NAME[:RELEASE]", default_value = "debian", value_delimiter = ',')]
    pub distro: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum RootKind {
    /// A cached minimal root without a network
    Clean,
    /// This machine as it is, for pipelines that already run in a container
    Host,
}

#[derive(Debug, Args)]
pub struct BuildArgs {
    #[command(flatten)]
    pub source: SourceArgs,
    /// Where the packaging and the packages go [default: NAME-DISTRO, or NAME-packages for several targets]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Features to turn on
    #[arg(long, value_name = "FEATURES", value_delimiter = ',')]
    pub with: Vec<String>,
    /// Features to turn off
    #[arg(long, value_name = "FEATURES", value_delimiter = ',')]
    pub without: Vec<String>,
    /// Make a source package that holds this one backend
    #[arg(long, value_name = "BACKEND")]
    pub only: Option<String>,
    /// The GPUs to compile for, such as sm_86,compute_90,gfx1030
    #[arg(long, value_name = "LIST")]
    pub gpu_arch: Vec<String>,
    /// Take the GPU toolkit from its vendor's repository instead of the distribution
    #[arg(long)]
    pub vendor_sdk: bool,
    /// Set a CMake variable
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = definition)]
    pub defines: Vec<(String, String)>,
    /// A patch file or quilt directory to apply after the profile's patches
    #[arg(long, value_name = "PATH", alias = "patches")]
    pub patch: Vec<PathBuf>,
    /// Where upstream's code runs
    #[arg(long, value_enum, default_value_t = RootKind::Clean, ignore_case = true)]
    pub root: RootKind,
    /// Stop after the source package
    #[arg(long)]
    pub source_only: bool,
    /// Do not run lintian or rpmlint
    #[arg(long)]
    pub no_lint: bool,
    /// How many compiles run at once [default: as cores and memory allow]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
}

fn definition(typed: &str) -> Result<(String, String), String> {
    let (name, value) = typed.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
