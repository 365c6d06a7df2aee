//! One of the things that a pattern lists, on its own.

use super::{Group, MethodFacts, Pattern, TypeFacts};

/// It keeps the exclusions of its string.
#[derive(Clone, Debug)]
pub struct Alternative {
    /// As it was written.
    pub text: String,
    pub pattern: Pattern,
}

impl Pattern {
    pub fn alternatives(&self) -> impl Iterator<Item = Alternative> {
        self.groups.iter().flat_map(move |group| {
            group.included.iter().zip(&group.texts).map(move |(term, text)| {
                let (included, texts) = (vec![term.clone()], vec![text.clone()]);
                let groups = vec![Group { included, texts, excluded: group.excluded.clone() }];
                let pattern = Pattern { groups, app_packages: self.app_packages.clone() };
                Alternative { text: text.clone(), pattern }
            })
        })
    }
}

impl Alternative {
    /// Whether it spells this `a.B.method`, be that abstract or not.
    pub fn spells(&self, full_name: &str) -> bool {
        full_name.rsplit_once('.').is_some_and(|(class, name)| {
            let class = TypeFacts { name: class, ..TypeFacts::default() };
            self.pattern.matches_method(&class, &MethodFacts { name, ..MethodFacts::default() })
        })
    }
}
