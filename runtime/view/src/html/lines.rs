//! Which rows of an aggregation belong to a line of a method, whichever probe they came from.

use std::collections::BTreeMap;

use jscript_plan::Key;

use crate::{Aggregation, Measure, Row};

/// The keys that are a method and a line in it. Every probe's `line` is one of its `name` or `site`.
pub fn place_keys(data: &Aggregation) -> Option<(usize, usize)> {
    let key = |wanted: &[&str]| data.keys.iter().position(|key| wanted.contains(&key.as_str()));
    key(&["name", "site"]).zip(key(&["line"]))
}

/// `a.Shop.add` and 42, of `a.Shop.add:42`.
pub fn split_line(text: &str) -> Option<(&str, u32)> {
    text.rsplit_once(':').and_then(|(name, line)| Some((name, line.parse().ok()?)))
}

/// The rows of each line of each file, merged over their other keys.
pub fn by_line(
    data: &Aggregation,
    file_of: impl Fn(&str) -> Option<usize>,
) -> BTreeMap<(usize, u32), Measure> {
    let keys = place_keys(data);
    let mut lines = BTreeMap::<_, Measure>::new();
    for Row { key, measure } in data.unordered_rows() {
        let place = match keys.map(|(method, line)| (&key[method], &key[line])) {
            Some((Key::Text(name), &Key::Int(line))) => {
                Some(name.as_str()).zip(line.try_into().ok())
            }
            _ => key.iter().find_map(|key| split_line(innermost(key)?)),
        };
        let Some(place) = place.and_then(|(name, line)| Some((file_of(name)?, line))) else {
            continue;
        };
        let merge = |sum: &mut Measure| sum.stats.merge(&measure.stats);
        lines.entry(place).and_modify(merge).or_insert_with(|| measure.clone());
    }
    lines
}

fn innermost(key: &Key) -> Option<&str> {
    match key {
        Key::Text(text) => Some(text),
        Key::Path(path) => path.split_last().map(|(name, _)| &**name),
        Key::Unit | Key::Bool(_) | Key::Int(_) | Key::Float(_) | Key::Overflow => None,
    }
}
