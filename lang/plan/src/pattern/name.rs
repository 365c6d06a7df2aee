//! One name of a pattern: a glob, an exact name or a short one, perhaps with parameter types.

use super::MethodFacts;
use super::java_names::parameter_types;
use crate::ops::glob_matches;

#[derive(Clone, Debug)]
pub(super) struct Name {
    text: String,
    parameters: Option<Vec<String>>,
    reach: Reach,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reach {
    Glob,
    /// A glob that starts with a class's name: also in any package or outer class.
    ShortGlob,
    Exact,
    /// Also in any package or outer class.
    Short,
}

impl Name {
    pub fn new(text: String, parameters: Option<Vec<String>>) -> Name {
        let reach = match text.matches('.').count() {
            0 | 1 if text.contains('*') && text.starts_with(char::is_uppercase) => Reach::ShortGlob,
            _ if text.contains('*') => Reach::Glob,
            0 | 1 => Reach::Short,
            _ => Reach::Exact,
        };
        Name { text, parameters, reach }
    }

    pub fn matches_type(&self, class: &str) -> bool {
        self.parameters.is_none() && self.names_class(&self.text, class)
    }

    pub fn matches_method(&self, class: &str, method: &MethodFacts) -> bool {
        let in_kotlin = |name| {
            self.names_method(class, name)
                || companion_owner(class).is_some_and(|owner| self.names_method(owner, name))
        };
        let is_named =
            || self.names_method(class, method.name) || method.kotlin_name.is_some_and(in_kotlin);
        self.matches_type(class) || (is_named() && self.takes(method.descriptor))
    }

    pub fn may_match_methods_of(&self, class: &str) -> bool {
        let (owner, member) = self.split();
        // A star after the last dot may itself cover the end of the class's name.
        let through_star = member.find('*').map(|star| self.text.len() - member.len() + star + 1);
        self.matches_type(class)
            || through_star.is_some_and(|end| self.names_class(&self.text[..end], class))
            || companion_owner(class).is_some_and(|owner| self.may_match_methods_of(owner))
            || owner.map_or(self.reach == Reach::Short, |owner| self.names_class(owner, class))
    }

    pub fn covers_methods_of(&self, class: &str) -> bool {
        let all_members = self.text.strip_suffix(".*").filter(|_| self.parameters.is_none());
        self.matches_type(class) || all_members.is_some_and(|owner| self.names_class(owner, class))
    }

    pub fn spells_package_of(&self, class: &str) -> bool {
        class.rfind('.').is_some_and(|dot| self.text.starts_with(&class[..=dot]))
    }

    /// Whether it names this class without a wildcard, with or without a member after it.
    pub fn spells_class(&self, class: &str) -> bool {
        let spells = |text: &str| !text.contains('*') && self.names_class(text, class);
        spells(&self.text) || self.split().0.is_some_and(spells)
    }

    /// Whether a wildcard, if it has one, stands for members of one class only.
    pub fn is_narrow(&self) -> bool {
        let is_class = |owner: &str| {
            let simple = owner.rsplit('.').next().unwrap_or(owner);
            !owner.contains('*') && simple.starts_with(char::is_uppercase)
        };
        !self.text.contains('*') || self.split().0.is_some_and(is_class)
    }

    pub fn picks_members_of(&self, class: &str) -> bool {
        !self.matches_type(class) && self.split().1 != "*"
    }

    pub fn spells_class_initialiser(&self) -> bool {
        self.split().1 == "<clinit>"
    }

    /// Whether the name can tell a bridge from the method that it leads to.
    pub fn spells_bridge(&self) -> bool {
        let has_parameters = self.parameters.as_ref().is_some_and(|types| !types.is_empty());
        self.text.ends_with("$default") || (has_parameters && !self.text.contains('*'))
    }

    /// Only convention tells a class from a package or a method: it starts with a capital.
    pub fn spelled_class(&self) -> Option<&str> {
        let mut start = 0;
        let mut parts = self.text.split('.').peekable();
        while let Some(part) = parts.next() {
            if part.starts_with(char::is_uppercase) && !part.contains('*') {
                return Some(&self.text[..start + part.len()]);
            }
            if part.contains('*') || parts.peek().is_none() {
                break;
            }
            start += part.len() + 1;
        }
        Some(&self.text[..start]).filter(|package| !package.is_empty())
    }

    fn split(&self) -> (Option<&str>, &str) {
        self.text.rsplit_once('.').map_or((None, &self.text), |(owner, last)| (Some(owner), last))
    }

    fn names_class(&self, text: &str, class: &str) -> bool {
        match self.reach {
            Reach::Glob => glob_matches(text, class),
            Reach::ShortGlob => short_names(class).any(|name| glob_matches(text, name)),
            Reach::Exact => text == class,
            Reach::Short => ends_with_name(class, text),
        }
    }

    fn names_method(&self, class: &str, method: &str) -> bool {
        let fits = |class| glob_matches(&self.text, &[class, method].join("."));
        match self.reach {
            Reach::Glob => return fits(class),
            Reach::ShortGlob => return short_names(class).any(fits),
            Reach::Exact | Reach::Short => {}
        }
        let (owner, member) = self.split();
        member == method && owner.is_none_or(|owner| self.names_class(owner, class))
    }

    fn takes(&self, descriptor: &str) -> bool {
        let Some(wanted) = &self.parameters else { return true };
        let actual = parameter_types(descriptor);
        wanted.len() == actual.len()
            && wanted.iter().zip(&actual).all(|(wanted, actual)| {
                // Source code writes `Map.Entry` for `Map$Entry`.
                let (wanted, actual) = (wanted.replace('$', "."), actual.replace('$', "."));
                ends_with_name(&actual, &wanted) || glob_matches(&wanted, &actual)
            })
    }
}

fn ends_with_name(class: &str, name: &str) -> bool {
    class.strip_suffix(name).is_some_and(|outer| outer.is_empty() || outer.ends_with(['.', '$']))
}

/// `a.B$C`, `B$C` and `C`.
fn short_names(class: &str) -> impl Iterator<Item = &str> {
    let simple = class.rfind('.').map_or(class, |dot| &class[dot + 1..]);
    let inner = simple.match_indices('$').map(|(at, _)| &simple[at + 1..]);
    // What follows `$$` is a generator's mark, not a class.
    let marks = simple.find("$$").map_or(0, |at| simple.len() - at);
    [class, simple].into_iter().chain(inner.filter(move |name| name.len() > marks))
}

/// Kotlin's source calls a companion's functions by the name of its class.
fn companion_owner(class: &str) -> Option<&str> {
    class.strip_suffix("$Companion")
}
