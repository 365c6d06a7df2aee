//! Where the methods that results name are in their source.

use std::collections::BTreeMap;

use jscript_plan::Key;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::Aggregation;

/// Methods by their names, such as `work.Shop.checkout`.
#[derive(Default)]
pub struct Methods(FxHashMap<String, Location>);

#[derive(Debug, Serialize)]
pub struct Location {
    /// Such as `work/Shop.java`. It is relative, and no part of it is `.` or `..`.
    pub file: String,
    /// That of the first instruction; among overloads, the lowest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The line for each signature, such as `(int, java.lang.String)`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub signatures: BTreeMap<String, u32>,
    #[serde(skip)]
    is_named: bool,
}

impl Methods {
    /// `source_file` is the class's own, such as `Shop.java`. `start` is a signature and its line.
    /// Where classes of one name differ, the first to be told stands.
    pub fn add(&mut self, name: &str, source_file: &str, start: Option<(String, u32)>) {
        if !self.0.contains_key(name) {
            let Some(file) = path_of(name, source_file) else { return };
            let (line, signatures, is_named) = Default::default();
            self.0.insert(name.into(), Location { file, line, signatures, is_named });
        }
        if let Some((location, (signature, line))) = self.0.get_mut(name).zip(start) {
            location.signatures.entry(signature).or_insert(line);
            location.line = location.signatures.values().copied().min();
        }
    }

    pub fn get(&self, name: &str) -> Option<&Location> {
        self.0.get(name)
    }

    /// Notes the methods in the keys: as names, in paths, or as a class followed by a method.
    pub(crate) fn note_keys(&mut self, data: &Aggregation) {
        for row in data.unordered_rows() {
            for (at, key) in row.key.iter().enumerate() {
                match (key, row.key.get(at + 1)) {
                    (Key::Path(path), _) => path.innermost_first().for_each(|it| self.note(it)),
                    (Key::Text(text), Some(Key::Text(next))) => {
                        self.note(text);
                        self.note(&format!("{text}.{next}"));
                    }
                    (Key::Text(text), _) => self.note(text),
                    _ => {}
                }
            }
        }
    }

    /// A script may have put a signature or a line after the name.
    pub(crate) fn note(&mut self, text: &str) {
        let name = text.split(['(', ':']).next().unwrap_or(text);
        if let Some(location) = self.0.get_mut(name) {
            location.is_named = true;
        }
    }

    /// Those that were noted.
    pub(crate) fn named(&self) -> BTreeMap<&str, &Location> {
        self.0.iter().filter(|(_, it)| it.is_named).map(|(name, it)| (name.as_str(), it)).collect()
    }
}

/// The target chose both texts, so neither may lead out of a folder of sources.
fn path_of(method: &str, source_file: &str) -> Option<String> {
    // Some compilers record a whole path.
    let file = source_file.rsplit(['/', '\\']).next().filter(|it| !["", ".", ".."].contains(it))?;
    let package = method.rsplitn(3, '.').nth(2).unwrap_or_default();
    let folders = package.split(['.', '/']).filter(|folder| !folder.is_empty());
    Some(folders.chain([file]).collect::<Vec<_>>().join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_lies_in_its_package_and_never_above_it() {
        for (method, source_file, path) in [
            ("a.b.C$D.<init>", "C.java", Some("a/b/C.java")),
            ("Main.main", "Main.java", Some("Main.java")),
            ("a.ShopKt.buy", "/src/a/Shop.kt", Some("a/Shop.kt")),
            ("/../a.B.c", "..\\..\\B.java", Some("a/B.java")),
            ("a.B.c", "x/..", None),
        ] {
            assert_eq!(path_of(method, source_file).as_deref(), path, "{method}");
        }
    }
}
