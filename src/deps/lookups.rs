//! Reads the commands with which a project looks for something: `find_*`, `pkg_check_modules` and compilers.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::cmake::listing::{Listing, Place, Statement};
use crate::profile::Sought;
use crate::text;

/// The languages whose compilers do not come with the build tools.
const COMPILERS: [(&str, &str); 3] = [("CUDA", "nvcc"), ("HIP", "hipcc"), ("Fortran", "gfortran")];

pub const ROCM: &str = "rocm";

#[derive(Clone, Debug)]
pub struct Lookup {
    pub kind: Sought,
    /// Alternatives; never empty.
    pub names: Vec<String>,
    /// The variable that gets the result of a search for a file or a module.
    pub variable: Option<String>,
    pub required: bool,
    /// What tells several of one name apart: the major version that it asks for, or `rocm` if it is told to look in
    /// ROCm's own directory, which has an LLVM of its own.
    pub flavour: Option<String>,
    /// The subdirectories in which it looks too.
    pub suffixes: Vec<String>,
    pub guards: Vec<String>,
    pub place: Place,
}

impl Lookup {
    /// `X`, if this stands in the project's own `FindX.cmake`.
    pub fn module(&self) -> Option<&str> {
        text::base_name(&self.place.file).strip_circumfix("Find", ".cmake")
    }
}

const FILE_SEARCHES: [&str; 4] = ["find_file", "find_library", "find_path", "find_program"];
/// How many names of one list a search is taken to have.
const NAMES_READ: usize = 16;

fn is_keyword(word: &str) -> bool {
    let listed = [
        "COMPONENTS",
        "CONFIG",
        "CONFIGS",
        "DOC",
        "GLOBAL",
        "HINTS",
        "IMPORTED_TARGET",
        "NAMES",
        "NAMES_PER_DIR",
        "PATHS",
        "PATH_SUFFIXES",
        "QUIET",
        "REQUIRED",
    ];
    listed.contains(&word) || word.starts_with("NO_") || word.ends_with("CMAKE_FIND_ROOT_PATH")
}

/// A pkg-config module without the version that is asked of it.
fn module_name(requirement: &str) -> &str {
    requirement.split(['<', '>', '=', ' ']).next().unwrap_or_default()
}

/// What one command looks for. Names that still hold a variable are left out.
pub fn of_command(command: &str, arguments: &[&str], place: &Place) -> Vec<Lookup> {
    let Some((first, rest)) = arguments.split_first() else { return Vec::new() };
    let after = |keyword: &str| -> Vec<&str> {
        rest.iter().copied().skip_while(|word| *word != keyword).skip(1).take_while(|word| !is_keyword(word)).collect()
    };
    let major = rest.first().and_then(|version| version.split('.').next()).filter(|major| major.parse::<u32>().is_ok());
    let lookup = |kind: Sought, names: Vec<&str>, variable: Option<String>| {
        let is_spelt_out = |name: &&str| !name.is_empty() && !name.contains(['$', '@', '{', '}']);
        let names: Vec<String> = names.into_iter().filter(is_spelt_out).map(str::to_owned).collect();
        let required = arguments.contains(&"REQUIRED");
        (!names.is_empty()).then(|| Lookup {
            kind,
            names,
            variable,
            required,
            flavour: major
                .or(arguments.iter().any(|word| word.starts_with("/opt/rocm")).then_some(ROCM))
                .map(str::to_owned),
            suffixes: after("PATH_SUFFIXES")
                .into_iter()
                .chain(rest.iter().filter_map(|word| text::below(word, "/usr/include")))
                .map(str::to_owned)
                .collect(),
            guards: Vec::new(),
            place: place.clone(),
        })
    };
    let of_file = |kind: Sought| {
        let names = if rest.contains(&"NAMES") { after("NAMES") } else { rest.iter().copied().take(1).collect() };
        Vec::from_iter(lookup(kind, names, Some((*first).to_owned())))
    };
    let modules = || rest.iter().copied().filter(|word| !is_keyword(word)).map(module_name);
    let found = || Some(format!("{first}_FOUND"));
    let compilers = |languages: &[&str]| {
        let named = COMPILERS.iter().filter(|(language, _)| languages.contains(language));
        let found = named.filter_map(|(language, program)| {
            lookup(Sought::Program, vec![program], Some(format!("CMAKE_{language}_COMPILER")))
        });
        found.map(|lookup| Lookup { required: true, ..lookup }).collect()
    };
    match command {
        "find_package" | "find_dependency" => {
            Vec::from_iter(lookup(Sought::Package, [vec![*first], after("NAMES")].concat(), None))
        }
        "find_library" => of_file(Sought::Library),
        "find_path" | "find_file" => of_file(Sought::Header),
        "find_program" => of_file(Sought::Program),
        "pkg_check_modules" => modules().filter_map(|module| lookup(Sought::Module, vec![module], found())).collect(),
        "pkg_search_module" => Vec::from_iter(lookup(Sought::Module, modules().collect(), found())),
        // This one does not complain, and leaves its variable empty.
        "pkg_get_variable" => Vec::from_iter(
            lookup(Sought::Module, modules().take(1).collect(), None).map(|lookup| Lookup { required: true, ..lookup }),
        ),
        "enable_language" => compilers(arguments),
        "project" => compilers(rest),
        _ => Vec::new(),
    }
}

/// The plain words that each file puts into each variable, as in `set(BLAS_NAMES ${BLAS_NAMES} blas)`.
fn listed_words(listing: &Listing) -> BTreeMap<(&str, &str), IndexSet<&str>> {
    let mut lists = BTreeMap::<_, IndexSet<&str>>::new();
    for Statement { file, command, .. } in listing.for_linux() {
        let (variable, words) = match (command.name.as_str(), &command.arguments[..]) {
            ("set", [variable, words @ ..]) => (variable, words),
            ("list", [mode, variable, words @ ..]) if mode == "APPEND" => (variable, words),
            _ => continue,
        };
        let values = words.iter().map(String::as_str).take_while(|word| !["CACHE", "PARENT_SCOPE"].contains(word));
        let plain = values.filter(|word| text::is_plain(word, "_.+-/") && !is_keyword(word));
        lists.entry((file.as_str(), variable.as_str())).or_default().extend(plain);
    }
    lists
}

pub fn lookups(listing: &Listing) -> Vec<Lookup> {
    let (constants, lists) = (listing.constants(), LazyCell::new(|| listed_words(listing)));
    let mut found = Vec::new();
    for statement in &listing.statements {
        let command = &statement.command;
        let takes_list = FILE_SEARCHES.contains(&command.name.as_str());
        let mut spelt_out = Vec::new();
        for word in &command.arguments {
            let variable = word.strip_circumfix("${", '}').unwrap_or_default();
            let is_name = takes_list && spelt_out.last() == Some(&"NAMES");
            match (constants.get(variable), is_name.then(|| lists.get(&(&statement.file, variable))).flatten()) {
                (Some(value), _) => spelt_out.push(*value),
                (None, Some(names)) => spelt_out.extend(names.iter().take(NAMES_READ)),
                (None, None) => spelt_out.push(word),
            }
        }
        let of_it = of_command(&command.name, &spelt_out, &statement.place());
        found.extend(of_it.into_iter().map(|lookup| Lookup { guards: command.guards.clone(), ..lookup }));
    }
    found
}
