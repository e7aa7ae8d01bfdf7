//! The archive's index as a root's own apt has read it. Roots with the same sources share one, since
//! reading it takes longer than installing a few packages.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::make::{self, APT};
use crate::cache::{self, Context};
use crate::{files, process};

const DIRECTORIES: [&str; 2] = ["var/lib/apt/lists", "var/cache/apt"];
/// One run may make many roots. A mirror keeps replaced packages for much longer.
const LIFETIME: Duration = Duration::from_mins(20);

/// Whether a path of a root is a part of the index, which apt replaces and never writes into.
pub fn is_shared(path: &Path) -> bool {
    DIRECTORIES.iter().any(|directory| path.starts_with(directory)) && !path.ends_with("lock")
}

fn hand_over(from: &Path, to: &Path) -> Result<()> {
    remove(to)?;
    for directory in DIRECTORIES.map(Path::new).into_iter().filter(|directory| from.join(directory).is_dir()) {
        let paths = files::names(&from.join(directory))?.into_iter().map(|name| directory.join(name));
        for path in paths.filter(|path| is_shared(path) && from.join(path).is_file()) {
            files::link_or_copy(&from.join(&path), &to.join(&path))?;
        }
    }
    Ok(())
}

/// An index from before the minimal root may lack the versions that go with that root's packages.
fn is_current(stamp: &Path, root: &Path) -> bool {
    let time = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
    cache::is_fresh(stamp, LIFETIME) && time(stamp) > time(&root.join(make::POLICY))
}

/// Gives a root the current index. `what` names the work that needs it.
pub fn bring(context: Context<'_>, root: &Path, what: &str, log: &Path) -> Result<()> {
    let sources = files::names(&root.join("etc/apt/sources.list.d"))?.concat().into_bytes();
    let main = files::Content::read(&root.join("etc/apt/sources.list"))?.bytes;
    let kept = context.hold("archives", &format!("roots-{}", files::fingerprint([main, sources])))?;
    hand_over(&kept.path, root)?;
    let stamp = kept.path.join("updated");
    if is_current(&stamp, root) {
        return Ok(());
    }
    files::remove(&stamp)?;
    // Otherwise the update discards apt's cache even if nothing is new.
    let script = format!("{APT} --error-on=any -o pkgCacheFile::Generate=false update; apt-cache gencaches");
    process::run(make::administer(root, &script, &[])?, what, log)?;
    hand_over(root, &kept.path)?;
    files::write(&stamp, &files::Content::default())
}

pub fn remove(root: &Path) -> Result<()> {
    DIRECTORIES.iter().try_for_each(|directory| files::empty_dir(&root.join(directory)))
}
