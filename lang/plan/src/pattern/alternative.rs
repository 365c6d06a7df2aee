//! One of the things that a pattern lists, on its own.

use super::{Group, MethodFacts, Name, Pattern, Term, TypeFacts};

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
                let (app_packages, found) = (self.app_packages.clone(), self.found.clone());
                let pattern = Pattern { groups, app_packages, found };
                Alternative { text: text.clone(), pattern }
            })
        })
    }
}

impl Alternative {
    fn term(&self) -> &Term {
        &self.pattern.groups[0].included[0]
    }

    /// Whether it may well match nothing: it starts with `?`, or a search fills it later.
    pub fn is_optional(&self) -> bool {
        self.text.starts_with('?') || matches!(self.term(), Term::Found(_))
    }

    /// Whether it starts with `+`.
    pub fn is_of_subtypes(&self) -> bool {
        matches!(self.term(), Term::Subtypes(_))
    }

    /// Whether it starts with `@`.
    pub fn is_annotation(&self) -> bool {
        matches!(self.term(), Term::Annotated(_))
    }

    /// Whether it picks out methods or classes, where another takes whole packages.
    pub fn is_narrow(&self) -> bool {
        self.is_annotation() || self.term().name().is_some_and(Name::is_narrow)
    }

    /// Whether it may match this class's methods, as far as the JDK's being spared goes.
    pub fn reaches(&self, class: &TypeFacts) -> bool {
        self.term().reaches(class)
    }

    /// Whether it may mean methods that this type has, wherever their code is.
    pub fn may_name_members_of(&self, owner: &TypeFacts) -> bool {
        match self.term() {
            Term::Subtypes(name) => name.may_match_methods_of(owner.name),
            Term::Named(name) => name.spells_class(owner.name) && self.reaches(owner),
            Term::Annotated(_) | Term::App | Term::Found(_) => false,
        }
    }

    /// Whether it means this method of the type. Leaves exclusions aside.
    pub fn names_member(&self, owner: &TypeFacts, method: &MethodFacts) -> bool {
        match self.term() {
            Term::Named(name) | Term::Subtypes(name) => name.matches_method(owner.name, method),
            term => self.pattern.fits(term, owner, method),
        }
    }

    /// Whether it tells methods of this type apart, and does not just take them all.
    pub fn picks_members_of(&self, owner: &str) -> bool {
        self.term().name().is_some_and(|name| name.picks_members_of(owner))
    }

    pub fn excludes(&self, class: &TypeFacts, method: &MethodFacts) -> bool {
        self.pattern.groups[0].excluded.iter().any(|term| self.pattern.fits(term, class, method))
    }

    /// Whether it spells this `a.B.method`, be that abstract or not.
    pub fn spells(&self, full_name: &str) -> bool {
        full_name.rsplit_once('.').is_some_and(|(class, name)| {
            let class = TypeFacts { name: class, ..TypeFacts::default() };
            self.pattern.matches_method(&class, &MethodFacts { name, ..MethodFacts::default() })
        })
    }
}
