//! A list of names that shares its beginning with other such lists.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Names, outermost first. Cloning, hashing and adding a name take constant time, so a call tree
/// costs memory in proportion to its nodes rather than to the sum of their depths.
#[derive(Clone, Default)]
pub struct Path(Option<Arc<Link>>);

struct Link {
    parent: Path,
    name: Arc<str>,
    len: usize,
    hash: u64,
}

impl Path {
    pub fn child(&self, name: impl Into<Arc<str>>) -> Path {
        let name = name.into();
        let hash = FxBuildHasher.hash_one((self.hash_code(), &*name));
        Path(Some(Arc::new(Link { parent: self.clone(), name, len: self.len() + 1, hash })))
    }

    /// The innermost name, and the path that leads to it.
    pub fn split_last(&self) -> Option<(&Arc<str>, &Path)> {
        self.0.as_ref().map(|link| (&link.name, &link.parent))
    }

    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.len)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn innermost_first(&self) -> impl Iterator<Item = &Arc<str>> {
        std::iter::successors(self.split_last(), |(_, parent)| parent.split_last())
            .map(|(name, _)| name)
    }

    /// The names, outermost first.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.innermost_first().map(|name| &**name).collect();
        names.reverse();
        names
    }

    fn hash_code(&self) -> u64 {
        self.0.as_ref().map_or(0, |link| link.hash)
    }
}

/// Frees link by link: the default would recurse once for each frame of a stack overflow.
impl Drop for Link {
    fn drop(&mut self) {
        let mut next = self.parent.0.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.parent.0.take();
        }
    }
}

impl<S: Into<Arc<str>>> FromIterator<S> for Path {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        names.into_iter().fold(Path::default(), |path, name| path.child(name))
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        let (mut left, mut right) = (self, other);
        loop {
            match (&left.0, &right.0) {
                (None, None) => return true,
                (Some(a), Some(b)) if Arc::ptr_eq(a, b) => return true,
                (Some(a), Some(b)) if a.hash == b.hash && a.name == b.name => {
                    (left, right) = (&a.parent, &b.parent);
                }
                _ => return false,
            }
        }
    }
}

impl Eq for Path {}

impl Hash for Path {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash_code());
    }
}

impl Ord for Path {
    fn cmp(&self, other: &Self) -> Ordering {
        self.names().cmp(&other.names())
    }
}

impl PartialOrd for Path {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names().fmt(f)
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.names().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_built_apart_are_equal_and_ordered_by_name() {
        let path = |names: &[&str]| names.iter().copied().collect::<Path>();
        assert_eq!(path(&["a", "b"]), path(&["a"]).child("b"));
        assert_ne!(path(&["a", "b"]), path(&["b"]));
        assert!(path(&["a"]) < path(&["a", "z"]) && path(&["a", "z"]) < path(&["b"]));
    }

    #[test]
    fn a_very_deep_path_is_freed_without_recursion() {
        let path: Path = std::iter::repeat_n("dive", 500_000).collect();
        assert_eq!(path.len(), 500_000);
    }
}
