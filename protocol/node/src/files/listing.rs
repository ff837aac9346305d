//! A project's files as hashes, and where several such lists differ.

use std::collections::BTreeSet;

use playsync_protocol::limits;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// The hash of a file's path, and that of its content.
pub(super) type Hashes = (u64, u64);

/// The bit of a content's hash that marks an optional file.
const OPTIONAL: u64 = 1 << 63;

/// What a [`Listing`] keeps of a file with this `hash`. An optional file is compared only if
/// another project has a file at its path that is not optional.
pub fn content(hash: u64, is_optional: bool) -> u64 {
    if is_optional { hash | OPTIONAL } else { hash & !OPTIONAL }
}

/// The files of one project.
#[derive(Debug, Default)]
pub struct Listing {
    /// In the order of their paths' hashes.
    pub(super) files: Vec<Hashes>,
    /// Their paths in the same order, or none at all.
    pub(super) paths: Vec<String>,
}

/// The files in which one project differs from the others.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Differences {
    pub paths: Vec<String>,
    /// How many more files differ: those past the limit, and those whose paths are unknown.
    pub more: u64,
}

impl Listing {
    pub(crate) fn is_empty(&self) -> bool {
        self.files.iter().all(|(_, content)| content & OPTIONAL != 0)
    }

    /// The listing of these relative paths, written with `/`, and the [`content`] of each.
    pub fn new(files: impl IntoIterator<Item = (String, u64)>) -> Self {
        let hashed = |(path, content): (String, u64)| ((xxh3_64(path.as_bytes()), content), path);
        let mut files: Vec<_> = files.into_iter().map(hashed).collect();
        files.sort_unstable();
        let (files, paths) = files.into_iter().unzip();
        Self { files, paths }
    }

    /// Equal for projects with the same files.
    pub(super) fn digest(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for (path, content) in &self.files {
            hasher.update(&path.to_le_bytes());
            hasher.update(&content.to_le_bytes());
        }
        hasher.digest()
    }

    fn find(&self, path: u64) -> Option<usize> {
        self.files.binary_search_by_key(&path, |file| file.0).ok()
    }

    /// The paths that only one of the two has, or whose contents differ.
    fn unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u64> {
        let mut ours = self.files.iter().peekable();
        let mut theirs = other.files.iter().peekable();
        std::iter::from_fn(move || {
            while ours.next_if(|file| theirs.peek() == Some(file)).is_some() {
                theirs.next();
            }
            let is_ours = ours.peek().is_some_and(|a| theirs.peek().is_none_or(|b| a < b));
            if is_ours { ours.next() } else { theirs.next() }.map(|file| file.0)
        })
    }
}

/// For each of `projects`, the files of which it does not have the version that most of them have.
pub(super) fn compare(projects: &[&Listing]) -> Vec<Differences> {
    let disputed: BTreeSet<_> =
        projects.iter().flat_map(|listing| listing.unlike(projects[0])).collect();
    let mut found = vec![(BTreeSet::new(), 0); projects.len()];
    for path in disputed {
        let places: Vec<_> =
            projects.iter().map(|listing| Some((*listing, listing.find(path)?))).collect();
        let name = places.iter().flatten().find_map(|(listing, at)| listing.paths.get(*at));
        let contents = places.iter().map(|place| place.map(|(listing, at)| listing.files[at].1));
        if contents.clone().flatten().all(|content| content & OPTIONAL != 0) {
            continue;
        }
        let versions: Vec<_> = contents.map(|content| Some(content? & !OPTIONAL)).collect();
        for (version, (names, count)) in versions.iter().zip(&mut found) {
            if 2 * versions.iter().filter(|other| *other == version).count() <= projects.len() {
                *count += 1;
                names.extend(name);
                if names.len() > limits::DIFFERS {
                    names.pop_last();
                }
            }
        }
    }
    let differences = |(names, count): (BTreeSet<&String>, usize)| Differences {
        more: (count - names.len()) as u64,
        paths: names.into_iter().cloned().collect(),
    };
    found.into_iter().map(differences).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(files: &[(&str, u64)]) -> Listing {
        Listing::new(files.iter().map(|(path, content)| (path.to_string(), *content)))
    }

    fn summary(projects: &[&Listing]) -> Vec<String> {
        compare(projects)
            .iter()
            .map(|differences| format!("{} +{}", differences.paths.join(" "), differences.more))
            .collect()
    }

    #[test]
    fn of_two_projects_both_differ_and_of_three_the_odd_one() {
        let usual = listing(&[("a.gd", 1), ("b.gd", 2), ("gone.gd", 3)]);
        let edited = listing(&[("b.gd", 5), ("a.gd", 1), ("new.gd", 3)]);
        assert_eq!(summary(&[&usual, &edited]), ["b.gd gone.gd new.gd +0"; 2]);
        assert_eq!(summary(&[&edited, &usual, &usual]), ["b.gd gone.gd new.gd +0", " +0", " +0"]);
        assert_eq!(summary(&[&usual, &usual]), [" +0"; 2]);
        assert_ne!(usual.digest(), edited.digest());
    }

    #[test]
    fn an_optional_file_counts_only_if_another_project_compares_it() {
        let committed = listing(&[("arena.obj", 1), ("hero.obj", 2)]);
        let [same, edited, log] = [1, 3, 4].map(|hash| content(hash, true));
        let copy = listing(&[("arena.obj", same), ("hero.obj", edited), ("run.log", log)]);
        assert_eq!(summary(&[&committed, &copy]), ["hero.obj +0"; 2]);
    }

    #[test]
    fn a_file_that_only_a_nameless_listing_has_is_counted() {
        let theirs = Listing { paths: Vec::new(), ..listing(&[("a.gd", 2), ("secret.gd", 1)]) };
        assert_eq!(summary(&[&listing(&[("a.gd", 1)]), &theirs]), ["a.gd +1"; 2]);
    }

    #[test]
    fn exactly_the_changed_files_are_counted_and_the_first_are_named() {
        let mut rng = fastrand::Rng::with_seed(1);
        let changed: BTreeSet<_> = (0..100).map(|_| rng.u64(..2000)).collect();
        let project = |edit: u64| {
            Listing::new(
                (0..2000).map(|n| (format!("{n:04}"), edit * u64::from(changed.contains(&n)))),
            )
        };
        let Differences { paths, more } = compare(&[&project(0), &project(1)]).remove(1);
        let first: Vec<_> =
            changed.iter().take(limits::DIFFERS).map(|n| format!("{n:04}")).collect();
        assert_eq!((paths, more as usize), (first, changed.len() - limits::DIFFERS));
    }
}
