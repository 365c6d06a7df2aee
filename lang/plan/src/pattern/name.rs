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
    Exact,
    /// Also in any package or outer class.
    Short,
}

impl Name {
    pub fn new(text: String, parameters: Option<Vec<String>>) -> Name {
        let reach = match text.matches('.').count() {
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
        self.matches_type(class)
            || (self.names_method(class, method.name) && self.takes(method.descriptor))
    }

    pub fn may_match_methods_of(&self, class: &str) -> bool {
        let (owner, member) = self.split();
        // A star after the last dot may itself cover the end of the class's name.
        let through_star = member.find('*').map(|star| self.text.len() - member.len() + star + 1);
        self.matches_type(class)
            || through_star.is_some_and(|end| glob_matches(&self.text[..end], class))
            || owner.map_or(self.reach == Reach::Short, |owner| self.names_class(owner, class))
    }

    pub fn covers_methods_of(&self, class: &str) -> bool {
        let all_members = self.text.strip_suffix(".*").filter(|_| self.parameters.is_none());
        self.matches_type(class) || all_members.is_some_and(|owner| glob_matches(owner, class))
    }

    pub fn spells_package_of(&self, class: &str) -> bool {
        class.rfind('.').is_some_and(|dot| self.text.starts_with(&class[..=dot]))
    }

    pub fn spells_class_initialiser(&self) -> bool {
        self.split().1 == "<clinit>"
    }

    /// Whether the name can tell a bridge from the method that it leads to.
    pub fn spells_parameters(&self) -> bool {
        self.reach != Reach::Glob && self.parameters.as_ref().is_some_and(|types| !types.is_empty())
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
            Reach::Exact => text == class,
            Reach::Short => ends_with_name(class, text),
        }
    }

    fn names_method(&self, class: &str, method: &str) -> bool {
        if self.reach == Reach::Glob {
            return glob_matches(&self.text, &[class, method].join("."));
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
