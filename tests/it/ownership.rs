//! Reads back what both emitters write, and matches it against the files as their tools would.

use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobMatcher};
use gpack::cmake::listing::Listing;
use gpack::distro::Target;
use gpack::emit::Input;
use gpack::installed::{Installed, Kind};
use gpack::license::Licensing;
use gpack::maintainer::Maintainer;
use gpack::plan::Plan;
use gpack::profile::Loaded;
use gpack::recipe::{Recipe, Request, Upstream};
use gpack::source::Release;
use proptest::prelude::*;

use crate::support::{Silent, repository, seeded};

const DIRECTORIES: [&str; 12] = [
    "/usr/bin",
    "/usr/include",
    "/usr/include/kiln",
    "/usr/share/kiln",
    "/usr/share/kiln/cmake",
    "/usr/share/doc/kiln",
    "/usr/share/man/man1",
    "/etc/kiln",
    "LIB",
    "LIB/pkgconfig",
    "LIB/kiln",
    "LIB/kiln/backends1",
];
const STEMS: [&str; 9] =
    ["kiln", "kiln-a", "kiln-b", "kiln_c", "kilned", "libkiln-cpu-x", "libkiln-x", "my 100% $file", "[odd]"];
const ENDINGS: [&str; 7] = [".h", ".1", ".a", ".la", ".py", ".cmake", ".so"];

fn installed(libdir: &str, picks: &[(usize, usize, usize)], libraries: &[(usize, u8)]) -> Vec<Installed> {
    let mut files =
        BTreeMap::from(["net", "zip"].map(|name| (format!("{libdir}/kiln/backends1/libkiln-{name}.so"), Kind::Plugin)));
    for (directory, stem, ending) in picks {
        let (directory, ending) = (DIRECTORIES[*directory].replace("LIB", libdir), ENDINGS[*ending]);
        let kind = if ending == ".so" && directory.ends_with("backends1") { Kind::Plugin } else { Kind::Other };
        files.insert(format!("{directory}/{}{ending}", STEMS[*stem]), kind);
    }
    for (stem, abi) in libraries.iter().chain([&(0, 1)]) {
        let name = format!("{libdir}/lib{}.so", STEMS[*stem]);
        let library = Kind::Library { soname: format!("lib{}.so.{abi}", STEMS[*stem]) };
        files.extend([
            (format!("{name}.{abi}"), library.clone()),
            (format!("{name}.{abi}.0"), library),
            (name, Kind::LinkerName),
        ]);
    }
    files.into_iter().map(|(path, kind)| Installed { path, kind }).collect()
}

fn recipe(distro: &str) -> (Recipe, Licensing) {
    let tree = repository().join("tests/fixtures/kiln");
    let mut loaded = Loaded::named(repository().join("tests/fixtures/profiles/kiln.yaml").to_str().unwrap()).unwrap();
    loaded.profile.leave_out.insert("*.py".to_owned(), "needs Python".to_owned());
    let listing = Listing::read(&tree).unwrap();
    let declared = gpack::cmake::options::declared(&listing);
    let upstream = Upstream { name: "kiln", tree: &tree, listing: &listing, declared: &declared, homepage: None };
    let release = Release { version: "1.2.0".to_owned(), ..Release::default() };
    let target = Target::parse(distro).unwrap();
    let recipe =
        Recipe::resolve(&loaded, &Request::default(), &target, release, &upstream, Default::default(), &Silent);
    (recipe.unwrap(), Licensing::scan(&tree, &loaded.profile, "kiln").unwrap())
}

/// Each package's patterns, as its file list has them.
fn patterns(plan: &Plan, licensing: &Licensing) -> BTreeMap<String, Vec<GlobMatcher>> {
    let maintainer = Maintainer { name: "Tests".to_owned(), address: "tests@example.org".to_owned() };
    let input = Input {
        plan,
        licensing,
        built_directories: &[],
        documents: &[],
        maintainer: &maintainer,
        changelog: "",
        takeovers: &BTreeSet::new(),
    };
    let files = gpack::build::packager(&plan.recipe.target).emit(&input).unwrap();
    let mut lines = Vec::new();
    for (name, content) in &files {
        let text = String::from_utf8(content.bytes.clone()).unwrap();
        if let Some(package) = name.strip_prefix("debian/").and_then(|name| name.strip_suffix(".install")) {
            let text = text
                .replace("${DEB_HOST_MULTIARCH}", plan.recipe.target.cpu.triplet())
                .replace("${Space}", " ")
                .replace("${Dollar}", "$");
            lines.extend(text.lines().map(|line| (package.to_owned(), format!("/{line}"))));
        }
        for section in
            text.split("\n%changelog").next().unwrap().split("\n%files").skip(1).filter(|_| name.ends_with(".spec"))
        {
            let (argument, list) = section.split_once('\n').unwrap();
            let package =
                argument.strip_prefix(" -n ").map_or(format!("kiln{}", argument.replace(' ', "-")), str::to_owned);
            let macros = [
                ("libdir", "/usr/lib64"),
                ("bindir", "/usr/bin"),
                ("includedir", "/usr/include"),
                ("mandir", "/usr/share/man"),
                ("datadir", "/usr/share"),
                ("sysconfdir", "/etc"),
            ];
            let list = macros.iter().fold(list.replace("%config(noreplace) ", ""), |list, (name, path)| {
                list.replace(&format!("%{{_{name}}}"), path)
            });
            lines.extend(
                list.lines()
                    .filter(|line| line.starts_with('/'))
                    .map(|line| (package.clone(), line.trim_end_matches('/').to_owned())),
            );
        }
    }
    let mut patterns = BTreeMap::<String, Vec<GlobMatcher>>::new();
    for (package, line) in lines {
        patterns
            .entry(package)
            .or_default()
            .push(GlobBuilder::new(&line).literal_separator(true).build().unwrap().compile_matcher());
    }
    patterns
}

#[test]
fn both_emitters_give_each_file_exactly_one_owner_in_matching_packages() {
    let recipes = ["debian", "fedora", "opensuse"].map(recipe);
    let picks = prop::collection::vec((0..DIRECTORIES.len(), 0..STEMS.len(), 0..ENDINGS.len()), 0..120);
    proptest!(seeded(150), |(picks in picks, libraries in prop::collection::vec((1..5usize, 1..3u8), 0..4))| {
        let mut divisions = BTreeSet::new();
        for (recipe, licensing) in &recipes {
            let libdir = &recipe.layout.libdir;
            let files = installed(libdir, &picks, &libraries);
            let plan = Plan::make(recipe, &files, None).unwrap();
            let (packager, patterns) = (gpack::build::packager(&recipe.target), patterns(&plan, licensing));
            prop_assert_eq!(patterns.len(), plan.packages.len(), "two packages have one name");
            let mut division = BTreeMap::new();
            for file in &files {
                let takes = |glob: &&GlobMatcher| std::path::Path::new(&file.path).ancestors().any(|path| glob.is_match(path));
                let owners = patterns.iter().flat_map(|(package, globs)| globs.iter().filter(takes).map(move |_| package.clone()));
                let planned = plan.files().find(|(_, planned)| planned.path == file.path).map(|(package, _)| package.role.clone());
                prop_assert_eq!(planned.is_none(), plan.left_out.iter().any(|out| out.path == file.path));
                let expected: Vec<String> = planned.iter().map(|role| packager.package_name(&plan, role)).collect();
                prop_assert_eq!(owners.collect::<Vec<_>>(), expected, "{} for {}", file.path, recipe.target.label());
                division.insert(file.path.replace(libdir, "LIB"), planned);
            }
            divisions.insert(division);
        }
        prop_assert_eq!(divisions.len(), 1);
    });
}
