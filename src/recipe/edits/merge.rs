//! Adds one `edit` to another, or takes it away.

use std::collections::{BTreeMap, BTreeSet};

use crate::profile::Edits;

#[derive(Clone, Copy)]
enum Way {
    Add,
    Remove,
}

fn names(own: &mut BTreeSet<String>, other: &BTreeSet<String>, way: Way) {
    *own = match way {
        Way::Add => &*own | other,
        Way::Remove => &*own - other,
    };
}

fn pairs(own: &mut BTreeMap<String, String>, other: &BTreeMap<String, String>, way: Way) {
    match way {
        Way::Add => *own = other.clone().into_iter().chain(std::mem::take(own)).collect(),
        Way::Remove => own.retain(|key, _| !other.contains_key(key)),
    }
}

fn lists<K: Clone + Ord>(own: &mut BTreeMap<K, BTreeSet<String>>, other: &BTreeMap<K, BTreeSet<String>>, way: Way) {
    match way {
        Way::Add => other.iter().for_each(|(key, list)| names(own.entry(key.clone()).or_default(), list, way)),
        Way::Remove => own.retain(|key, list| other.get(key) != Some(list)),
    }
}

impl Edits {
    fn merge(&mut self, other: &Self, way: Way) {
        // Without `..`, so that a new key cannot be forgotten here.
        let Self {
            subdirectories,
            checks,
            aliases,
            downloads,
            cpm_packages,
            from_git,
            targets,
            static_libraries,
            merged,
            uninstalled,
            copied_files,
            includes,
            dropped_flags,
            added_flags,
            linked_libraries,
            oldest_cuda_architecture: oldest,
        } = self;
        pairs(subdirectories, &other.subdirectories, way);
        pairs(checks, &other.checks, way);
        pairs(aliases, &other.aliases, way);
        pairs(downloads, &other.downloads, way);
        pairs(cpm_packages, &other.cpm_packages, way);
        pairs(copied_files, &other.copied_files, way);
        names(from_git, &other.from_git, way);
        names(targets, &other.targets, way);
        names(static_libraries, &other.static_libraries, way);
        names(uninstalled, &other.uninstalled, way);
        names(dropped_flags, &other.dropped_flags, way);
        names(linked_libraries, &other.linked_libraries, way);
        lists(merged, &other.merged, way);
        lists(includes, &other.includes, way);
        lists(added_flags, &other.added_flags, way);
        *oldest = match way {
            Way::Add => other.oldest_cuda_architecture.max(*oldest),
            Way::Remove => oldest.filter(|own| other.oldest_cuda_architecture != Some(*own)),
        };
    }

    /// Its own entries win.
    pub fn absorb(&mut self, other: &Self) {
        self.merge(other, Way::Add);
    }

    /// What it has that `given` has not.
    pub fn beyond(&self, given: &Self) -> Self {
        let mut rest = self.clone();
        rest.merge(given, Way::Remove);
        rest
    }
}
