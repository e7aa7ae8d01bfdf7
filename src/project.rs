//! What `SRC` on the command line stands for: a profile, and a source to go with it.

use std::path::Path;

use anyhow::{Context as _, Result};

use crate::cache::Context;
use crate::cmake::listing::Listing;
use crate::distro::Target;
use crate::profile::{Loaded, is_profile_file};
use crate::recipe;
use crate::source::{Fetched, Location, version};
use crate::text;

/// The words that name a project.
#[derive(Clone, Debug, Default)]
pub struct Named {
    pub src: String,
    /// Replaces the profile's own upstream.
    pub source: Option<String>,
    pub version: Option<String>,
}

pub struct Project {
    pub loaded: Loaded,
    pub fetched: Fetched,
    /// Upstream's CMake files, before any patch.
    pub listing: Listing,
    /// The version that the user gave, as a package version.
    pub version: Option<String>,
    /// A built-in profile's name or a profile file's path, if there is a profile.
    pub profile_name: Option<String>,
    label: Option<String>,
}

/// The project's name, where the location surely gives it.
fn label(location: &Location) -> Option<String> {
    let file_name = location.file_name();
    match (location, version::split_name(&file_name, &Default::default())) {
        (Location::Apt { .. }, _) => Some(file_name),
        (Location::Git { .. }, (name, _)) | (_, (name, Some(_))) => Some(name.to_owned()).filter(|name| name.len() > 1),
        _ => None,
    }
}

const NO_NAMES: [&str; 8] = ["app", "demo", "example", "main", "myproject", "project", "sample", "test"];

/// Whether `project()` is absent, has a name that any project could have, or has only the initials of this name, as
/// `VVL` is for `Vulkan-ValidationLayers`.
fn says_more(name: &str, listing: &Listing) -> bool {
    let word_starts = text::pattern(r"(?:^|[^A-Za-z])([a-z])|([A-Z])");
    let initials: String = word_starts.captures_iter(name).map(|found| found.extract::<1>().1[0]).collect();
    let says_less = |own: &String| NO_NAMES.iter().chain([&initials.as_str()]).any(|it| own.eq_ignore_ascii_case(it));
    listing.project().is_none_or(|project| project.arguments.first().is_some_and(says_less))
}

impl Project {
    pub fn open(context: Context<'_>, named: &Named, target: &Target) -> Result<Self> {
        let chosen =
            if is_profile_file(&named.src) { Some(Loaded::named(&named.src)?) } else { Loaded::built_in(&named.src)? };
        let Some(loaded) = chosen else {
            anyhow::ensure!(
                named.source.is_none(),
                "--source replaces a profile's upstream, and `{}` is not a profile",
                named.src
            );
            return Self::without_profile(context, named, target);
        };
        if named.source.is_none() && Path::new(&named.src).is_dir() {
            context.reporter.note(&format!("{0} is the built-in profile; write ./{0} for the directory", named.src));
        }
        let upstream = named.source.as_ref().or(loaded.profile.upstream.git.as_ref());
        let upstream =
            upstream.with_context(|| format!("{} has no `upstream.git`; name the source with --source", named.src))?;
        let location = Location::parse(upstream)?;
        Ok(Self { profile_name: Some(named.src.clone()), ..Self::fetch(context, &location, loaded, named, target)? })
    }

    /// A bare source gets the built-in profile of its project, if there is one.
    fn without_profile(context: Context<'_>, named: &Named, target: &Target) -> Result<Self> {
        let location = Location::parse(&named.src)?;
        let mut name = label(&location).unwrap_or_default();
        if Loaded::built_in(&name)?.is_none() {
            // Only a profile can read some versions, so the user's has to wait until it is clear that there is none.
            let unversioned = Named {
                version: named.version.clone().filter(|typed| version::from_tag(typed, &Default::default()).is_some()),
                ..named.clone()
            };
            let project = Self::fetch(context, &location, Loaded::default(), &unversioned, target)?;
            name = recipe::project_name(&project.loaded.profile, &project.listing, None).unwrap_or_default();
            if Loaded::built_in(&name)?.is_none() && unversioned.version == named.version {
                return Ok(project);
            }
        }
        let loaded =
            Loaded::built_in(&name)?.inspect(|_| context.reporter.note(&format!("using the built-in profile {name}")));
        let profile_name = loaded.is_some().then_some(name);
        Ok(Self { profile_name, ..Self::fetch(context, &location, loaded.unwrap_or_default(), named, target)? })
    }

    fn fetch(
        context: Context<'_>,
        location: &Location,
        loaded: Loaded,
        named: &Named,
        target: &Target,
    ) -> Result<Self> {
        let upstream = &loaded.profile.upstream;
        let version = named.version.as_deref().map(|typed| version::from_typed(typed, upstream)).transpose()?;
        let fetched = Fetched::get(context, location, target, upstream, version.as_deref())?;
        let listing = Listing::read(&fetched.tree).with_context(|| format!("cannot read {}", location.file_name()))?;
        let label = label(location).or_else(|| Some(location.file_name()).filter(|name| says_more(name, &listing)));
        Ok(Self { loaded, fetched, listing, version, profile_name: None, label })
    }

    pub fn name(&self) -> Result<String> {
        recipe::project_name(&self.loaded.profile, &self.listing, self.label.as_deref())
    }
}

/// The CMake files of a project, or one CMake file alone.
pub fn listing(context: Context<'_>, named: &Named, target: &Target) -> Result<Listing> {
    let path = Path::new(&named.src);
    let is_cmake_file = named.src.ends_with(".cmake") || named.src.ends_with(".txt");
    let is_plain_directory = path.is_dir() && !path.join("HEAD").exists() && Loaded::built_in(&named.src)?.is_none();
    if named.source.is_none() && (is_plain_directory || (is_cmake_file && path.is_file())) {
        return Listing::read(path).with_context(|| format!("cannot read {}", named.src));
    }
    Ok(Project::open(context, named, target)?.listing)
}
