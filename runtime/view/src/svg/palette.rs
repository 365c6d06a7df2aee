//! Colours by package.

use std::collections::BTreeMap;

use crate::names::family;

/// Each is dark enough for text on white.
const COLOURS: [&str; 9] = [
    "#1d5fb8", "#d9480f", "#0b8468", "#9c36b5", "#c2255c", "#a87400", "#0b7fa3", "#5c8a0d",
    "#7a5238",
];
const OTHER: &str = "#687385";

/// The heaviest families of packages have a colour each, and the rest share grey.
pub struct Palette {
    families: Vec<String>,
    has_others: bool,
}

impl Palette {
    pub fn new<'a>(weighted_names: impl Iterator<Item = (&'a str, f64)>) -> Self {
        let mut weights: BTreeMap<&str, f64> = BTreeMap::new();
        for (name, weight) in weighted_names {
            *weights.entry(family(name)).or_default() += weight;
        }
        let has_others = weights.remove("").is_some() || weights.len() > COLOURS.len();
        let mut ranked: Vec<_> = weights.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let families = ranked.iter().take(COLOURS.len()).map(|(name, _)| (*name).into()).collect();
        Palette { families, has_others }
    }

    pub fn colour(&self, name: &str) -> &'static str {
        if self.families.is_empty() {
            // These are no Java names. Colour then only tells neighbours apart.
            return COLOURS[name.bytes().map(usize::from).sum::<usize>() % COLOURS.len()];
        }
        let family = family(name);
        self.families.iter().position(|it| it == family).map_or(OTHER, |index| COLOURS[index])
    }

    pub fn legend(&self) -> impl Iterator<Item = (&str, &'static str)> {
        let others = (self.has_others && !self.families.is_empty()).then_some(("other", OTHER));
        self.families.iter().map(String::as_str).zip(COLOURS).chain(others)
    }
}
