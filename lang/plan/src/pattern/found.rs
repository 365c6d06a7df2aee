//! The methods that `:hot` and `:entry` stand for, which change while a trace runs.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError, RwLock};

use super::{MethodFacts, parse};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodKey {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    Hot,
    Entry,
}

#[derive(Debug, Default)]
pub struct Found {
    pub hot: BTreeSet<MethodKey>,
    /// Beyond those that the script library names.
    pub entries: BTreeSet<MethodKey>,
}

/// All patterns of a trace read the same.
#[derive(Clone, Debug, Default)]
pub struct SharedFound(Arc<RwLock<Found>>);

impl SharedFound {
    /// Gives the classes that the old methods and the new ones are in.
    pub fn replace(&self, new: Found) -> BTreeSet<String> {
        let mut found = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let old = std::mem::replace(&mut *found, new);
        let all = [&old.hot, &old.entries, &found.hot, &found.entries].into_iter().flatten();
        all.map(|method| method.class.clone()).collect()
    }

    /// Whether the alias stands for this method of the class, or with `None` for any.
    pub(super) fn has(&self, alias: Alias, class: &str, method: Option<&MethodFacts>) -> bool {
        let found = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let all = if alias == Alias::Hot { &found.hot } else { &found.entries };
        let from_class = all.range(MethodKey { class: class.into(), ..MethodKey::default() }..);
        from_class.take_while(|it| it.class == class).any(|it| {
            method.is_none_or(|method| it.name == method.name && it.descriptor == method.descriptor)
        })
    }
}

/// Adds the known entry points for each string of a pattern that has `:entry`, under its exclusions.
pub fn add_entry_points(strings: &mut Vec<String>, entry_points: &[String]) {
    let mut more = Vec::new();
    for string in strings.iter().filter(|it| parse::alternatives(it).any(|it| it == ":entry")) {
        let excluded = || parse::alternatives(string).filter(|it| it.starts_with('!'));
        more.extend(entry_points.iter().map(|known| {
            let optional =
                |it: &str| if it.starts_with(['!', '?']) { it.into() } else { format!("?{it}") };
            parse::alternatives(known)
                .chain(excluded())
                .map(optional)
                .collect::<Vec<_>>()
                .join(", ")
        }));
    }
    strings.extend(more);
}
