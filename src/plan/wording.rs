//! The summary and description of each package.

use super::{PlannedFile, Role};
use crate::installed::Kind;
use crate::recipe::Recipe;
use crate::text;

/// More programs than this are counted, not named.
const PROGRAMS_NAMED: usize = 6;

fn programs(files: &[PlannedFile], roles: &[Role]) -> String {
    let names: Vec<&str> = files
        .iter()
        .filter(|file| text::parent(&file.path).ends_with("bin"))
        .map(|file| text::base_name(&file.path))
        .collect();
    match &names[..] {
        [] if roles == [Role::Tools] => "all of its files".to_owned(),
        [] => "the programs".to_owned(),
        [only] => format!("the {only} program"),
        [first @ .., last] if names.len() <= PROGRAMS_NAMED => format!("the programs {} and {last}", text::list(first)),
        _ => "the command-line programs".to_owned(),
    }
}

pub fn describe(recipe: &Recipe, role: &Role, files: &[PlannedFile], roles: &[Role]) -> (String, String) {
    let name = &recipe.name;
    let (label, contents) = match role {
        Role::Tools => ("programs".to_owned(), format!("This package contains {}.", programs(files, roles))),
        Role::Library { name: library, .. } if roles.iter().filter(|role| role.is_library()).count() > 1 => {
            (format!("lib{library}"), format!("This package contains the shared library lib{library}."))
        }
        Role::Library { .. } => {
            let plugins = if files.iter().any(|file| file.kind == Kind::Plugin) {
                " and the plugins that they cannot work without"
            } else {
                ""
            };
            let private = match (recipe.layout.private, roles.contains(&Role::Development)) {
                (true, true) => " They lie in a private directory, since their ABI is not stable.",
                (true, false) => " They lie in a private directory, since they are not for other software.",
                (false, _) => "",
            };
            ("shared libraries".to_owned(), format!("This package contains the shared libraries{plugins}.{private}"))
        }
        Role::Development => (
            "development files".to_owned(),
            format!("This package contains the files needed to build software that uses {name}."),
        ),
        Role::Backend(backend) => {
            let feature = recipe.feature(backend);
            let title = feature.map_or(backend, |feature| &feature.title);
            let purpose = feature.and_then(|feature| feature.description.as_deref()).unwrap_or_default();
            let gpu = feature.and_then(|feature| feature.gpu.as_ref());
            let architectures =
                gpu.map(|gpu| format!("It is compiled for {}.", text::list(&gpu.architectures))).unwrap_or_default();
            (
                format!("{title} backend"),
                format!("This package contains the {title} backend. {purpose} {architectures}"),
            )
        }
        Role::Python(module) => {
            ("Python module".to_owned(), format!("This package contains the module {module} for Python 3."))
        }
        Role::Data => (
            "common files".to_owned(),
            "This package contains the files that are the same for every version of the libraries.".to_owned(),
        ),
        Role::Documentation => ("documentation".to_owned(), "This package contains the documentation.".to_owned()),
    };
    let is_whole = roles == [Role::Tools];
    let summary = if is_whole { recipe.summary.clone() } else { format!("{} - {label}", recipe.summary) };
    // A description must not begin by repeating the summary.
    let is_repeated = text::letters(&recipe.description) == text::letters(&summary);
    (summary, if is_repeated { contents } else { format!("{}\n\n{contents}", recipe.description) })
}
