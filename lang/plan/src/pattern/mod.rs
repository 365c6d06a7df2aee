//! Patterns, which choose methods and types by name, supertype or annotation.
//!
//! Matching runs in the JVM's class-load hook, so it is cheap and cannot fail. All names are
//! dotted: `a.b.C$D`, `byte[]`.

mod alternative;
mod found;
mod frames;
mod generated;
mod java_names;
mod name;
mod nearest;
mod parse;
#[cfg(test)]
mod tests;

pub use alternative::Alternative;
pub use found::{Alias, Found, MethodKey, SharedFound, add_entry_points};
pub use generated::{is_generated_helper, is_interface_proxy, proxied_class};
pub use java_names::{
    app_package, family, is_jdk_class, java_signature, java_type_name, split_package,
};
use name::Name;
pub use nearest::nearest_names;
pub use parse::PatternError;

#[derive(Clone, Copy, Debug, Default)]
pub struct TypeFacts<'a> {
    pub name: &'a str,
    /// Defined by the boot or the platform loader.
    pub in_jdk: bool,
    /// All of them, transitively. Read only if [`Pattern::needs_supertypes`].
    pub supertypes: &'a [String],
    pub annotations: &'a [String],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MethodFacts<'a> {
    pub name: &'a str,
    /// In the JVM's form: `(ILjava/lang/String;)V`.
    pub descriptor: &'a str,
    /// For a method of a Kotlin class, the name in its source.
    pub kotlin_name: Option<&'a str>,
    /// Whether the compiler made it only to pass its calls on.
    pub is_bridge: bool,
    pub annotations: &'a [String],
}

#[derive(Clone, Debug, Default)]
pub struct Pattern {
    groups: Vec<Group>,
    app_packages: Vec<String>,
    found: SharedFound,
}

/// One string of a pattern, which is as far as an exclusion reaches.
#[derive(Clone, Debug, Default)]
struct Group {
    included: Vec<Term>,
    /// Those, as they were written.
    texts: Vec<String>,
    excluded: Vec<Term>,
}

#[derive(Clone, Debug)]
enum Term {
    Named(Name),
    Subtypes(Name),
    Annotated(Name),
    App,
    Found(Alias),
}

impl Pattern {
    /// An empty string matches nothing.
    pub fn parse(strings: &[String]) -> Result<Pattern, PatternError> {
        let groups = strings.iter().map(|text| parse::group(text)).collect::<Result<_, _>>()?;
        Ok(Pattern { groups, ..Pattern::default() })
    }

    pub fn needs_supertypes(&self) -> bool {
        self.terms().any(|term| matches!(term, Term::Subtypes(_)))
    }

    pub fn needs_annotations(&self) -> bool {
        self.terms().any(|term| matches!(term, Term::Annotated(_)))
    }

    /// Whether it includes or excludes by this annotation.
    pub fn asks_for(&self, annotation: &str) -> bool {
        self.terms().any(|it| matches!(it, Term::Annotated(name) if name.matches_type(annotation)))
    }

    pub fn uses_app(&self) -> bool {
        self.terms().any(|term| matches!(term, Term::App))
    }

    pub fn uses(&self, alias: Alias) -> bool {
        self.terms().any(|term| matches!(term, Term::Found(it) if *it == alias))
    }

    /// Makes `:hot` and `:entry` stand for whatever a search puts there.
    pub fn with_found(self, found: &SharedFound) -> Pattern {
        Pattern { found: found.clone(), ..self }
    }

    /// What the pattern spells of its classes: `a.b.Shop`, a bare `Shop`, or a package with its
    /// last dot, `a.b.`. [`app_package`] takes the first and the last form.
    pub fn named_classes(&self) -> Vec<String> {
        let included = self.groups.iter().flat_map(|group| &group.included);
        included
            .filter_map(|term| match term {
                Term::Named(name) | Term::Subtypes(name) => name.spelled_class(),
                Term::Annotated(_) | Term::App | Term::Found(_) => None,
            })
            .map(str::to_owned)
            .collect()
    }

    /// Makes `:app` stand for these packages and those below them. `""` is the unnamed package.
    pub fn with_app(self, packages: &[String]) -> Pattern {
        Pattern { app_packages: packages.to_vec(), ..self }
    }

    pub fn app_packages(&self) -> &[String] {
        &self.app_packages
    }

    /// False means surely not. Does not read annotations.
    pub fn may_match_methods_of(&self, class: &TypeFacts) -> bool {
        self.may_match_methods_if(class, true)
    }

    /// The same, given whether the class or its methods may have an annotation that it asks for.
    pub fn may_match_methods_if(&self, class: &TypeFacts, may_be_annotated: bool) -> bool {
        self.selects(
            |term| {
                term.reaches(class)
                    && match term {
                        Term::Named(name) => name.may_match_methods_of(class.name),
                        Term::Subtypes(name) => {
                            class.lineage().any(|owner| name.may_match_methods_of(owner))
                        }
                        Term::Annotated(_) => may_be_annotated,
                        Term::App => self.is_app(class),
                        Term::Found(alias) => self.found.has(*alias, class.name, None),
                    }
            },
            |term| match term {
                Term::Named(name) | Term::Subtypes(name) => name.covers_methods_of(class.name),
                Term::Annotated(_) | Term::Found(_) => false,
                Term::App => self.is_app(class),
            },
        )
    }

    /// Takes any method of a subtype for an override if its name fits.
    pub fn matches_method(&self, class: &TypeFacts, method: &MethodFacts) -> bool {
        let fits = |term: &Term| self.fits(term, class, method);
        self.selects(|term| term.reaches(class) && term.admits(method) && fits(term), fits)
    }

    fn fits(&self, term: &Term, class: &TypeFacts, method: &MethodFacts) -> bool {
        match term {
            Term::Named(name) => name.matches_method(class.name, method),
            Term::Subtypes(name) => {
                let inherited = |owner: &String| name.matches_method(owner, method);
                name.matches_method(class.name, method)
                    || (method.can_override() && class.supertypes.iter().any(inherited))
            }
            Term::Annotated(name) => {
                class.annotations.iter().chain(method.annotations).any(|a| name.matches_type(a))
            }
            Term::App => self.is_app(class) && !generated::is_helper_method(method.name),
            Term::Found(alias) => self.found.has(*alias, class.name, Some(method)),
        }
    }

    pub fn matches_type(&self, class: &TypeFacts) -> bool {
        let fits = |term: &Term| match term {
            Term::Named(name) => name.matches_type(class.name),
            Term::Subtypes(name) => class.lineage().any(|owner| name.matches_type(owner)),
            Term::Annotated(name) => class.annotations.iter().any(|a| name.matches_type(a)),
            Term::App => self.is_app(class),
            Term::Found(_) => false,
        };
        self.selects(fits, fits)
    }

    fn selects(&self, includes: impl Fn(&Term) -> bool, excludes: impl Fn(&Term) -> bool) -> bool {
        self.groups.iter().any(|group| {
            group.included.iter().any(&includes) && !group.excluded.iter().any(&excludes)
        })
    }

    fn terms(&self) -> impl Iterator<Item = &Term> {
        self.groups.iter().flat_map(|group| group.included.iter().chain(&group.excluded))
    }

    fn is_app(&self, class: &TypeFacts) -> bool {
        let holds_class = |package: &String| match class.name.strip_prefix(package.as_str()) {
            Some(name) if package.is_empty() => !name.contains('.'),
            Some(rest) => rest.starts_with('.'),
            None => false,
        };
        !class.in_jdk
            && self.app_packages.iter().any(holds_class)
            && !generated::is_helper_class(class.name)
    }
}

impl Term {
    fn name(&self) -> Option<&Name> {
        match self {
            Term::Named(name) | Term::Subtypes(name) => Some(name),
            Term::Annotated(_) | Term::App | Term::Found(_) => None,
        }
    }

    /// The JDK's methods are chosen only on purpose.
    fn reaches(&self, class: &TypeFacts) -> bool {
        !class.in_jdk || self.name().is_some_and(|name| name.spells_package_of(class.name))
    }

    /// So are class initialisers, and bridges, which would count a call twice.
    fn admits(&self, method: &MethodFacts) -> bool {
        if method.name == "<clinit>" {
            self.name().is_some_and(Name::spells_class_initialiser)
        } else {
            !method.is_bridge || matches!(self, Term::Named(name) if name.spells_bridge())
        }
    }
}

impl<'a> TypeFacts<'a> {
    fn lineage(&self) -> impl Iterator<Item = &'a str> {
        std::iter::once(self.name).chain(self.supertypes.iter().map(String::as_str))
    }
}

impl MethodFacts<'_> {
    fn can_override(&self) -> bool {
        !self.name.starts_with('<') && !self.name.starts_with("lambda$")
    }
}
