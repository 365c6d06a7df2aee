//! Matches a script's patterns against a recording, which has no classes to look at.
//!
//! A string that the recording was made with means what the agent found. Any other goes by names, and
//! only if the recording has all that it could mean. That is tried on witnesses: made-up names, each
//! as unlike the recorded patterns as the string allows.

use std::rc::Rc;

use jscript_plan::{Alternative, Pattern};
use rustc_hash::FxHashSet;

use crate::reading::catalog::Catalog;
use crate::reading::stretch::Method;

/// No real name has it.
const ANY: &str = "§";

/// A pattern's strings, each with its parsed form unless the agent has matched it.
pub struct Matcher(Vec<(String, Option<Pattern>)>);

pub fn parse(catalog: &Catalog, text: &str) -> Pattern {
    Pattern::parse(&[text.into()]).unwrap_or_default().with_app(&catalog.about.app)
}

impl Matcher {
    pub fn of_calls(catalog: &Catalog, strings: &[String]) -> Self {
        let is_recorded = |text| {
            catalog.about.probes.iter().any(|it| it.is_on_calls() && it.pattern().contains(text))
        };
        let by_name = |text| (!is_recorded(text)).then(|| parse(catalog, text));
        Matcher(strings.iter().map(|text| (text.clone(), by_name(text))).collect())
    }

    pub fn by_name(catalog: &Catalog, strings: &[String]) -> Self {
        Matcher(strings.iter().map(|text| (text.clone(), Some(parse(catalog, text)))).collect())
    }

    pub fn matches(&self, method: &Method) -> bool {
        self.0.iter().any(|(text, pattern)| match pattern {
            Some(pattern) => method.fits(pattern),
            None => method.patterns.contains(text),
        })
    }
}

/// What a recording has of some kind of event.
pub struct Holdings<'c> {
    pub catalog: &'c Catalog,
    /// The strings of the patterns that it was made with.
    pub recorded: Vec<&'c String>,
    /// The methods or the classes that its events are about.
    pub seen: &'c FxHashSet<Rc<Method>>,
    pub is_of_types: bool,
}

impl Holdings<'_> {
    pub fn cover(&self, wanted: &String) -> bool {
        let pattern = parse(self.catalog, wanted);
        let is_by_name = !pattern.needs_supertypes() && !pattern.needs_annotations();
        self.recorded.contains(&wanted)
            || is_by_name && pattern.alternatives().all(|it| self.cover_alternative(&it))
    }

    fn cover_alternative(&self, wanted: &Alternative) -> bool {
        let is_wanted =
            |it: &Method| it.name.is_empty() == self.is_of_types && it.fits(&wanted.pattern);
        let seen: Vec<_> = self.seen.iter().map(|it| &**it).filter(|it| is_wanted(it)).collect();
        if self.catalog.is_foreign && !self.is_of_types {
            return !seen.is_empty() && !self.recorded.is_empty();
        }
        let recorded: Vec<_> = self.recorded.iter().map(|text| parse(self.catalog, text)).collect();
        let is_recorded = |it: &Method| {
            it.patterns.iter().any(|text| self.recorded.contains(&text))
                || recorded.iter().any(|pattern| it.fits(pattern))
        };
        let witnesses: Vec<_> = self.witnesses(&wanted.text, &seen).filter(is_wanted).collect();
        let mut all = witnesses.iter().chain(seen).peekable();
        all.peek().is_some() && all.all(is_recorded)
    }

    /// A name without a package stands for those of the recorded classes that it fits.
    fn witnesses(&self, wanted: &str, seen: &[&Method]) -> impl Iterator<Item = Method> + use<> {
        let (class, member) = split(wanted);
        let mut classes: Vec<String> = match wanted.trim_start_matches('?') {
            ":app" => {
                let in_package = |it: &String| format!("{it}.{ANY}").trim_start_matches('.').into();
                self.catalog.about.app.iter().map(in_package).collect()
            }
            _ if has_package(&class) => vec![class.clone(), class.replace(ANY, "§.§")],
            _ => Vec::new(),
        };
        let (own, mut members) = (classes.clone(), vec![member]);
        let alternatives = self.recorded.iter().flat_map(|text| text.split(','));
        for (class, member) in alternatives.filter_map(|it| it.trim().strip_prefix('!')).map(split)
        {
            classes.extend(
                own.iter()
                    .filter(|outer| outer.ends_with(ANY))
                    .map(|outer| format!("{outer}.{class}"))
                    .chain([class.clone()].into_iter().filter(|it| has_package(it))),
            );
            members.push(member);
        }
        classes.extend(FxHashSet::from_iter(seen.iter().map(|it| it.class.clone())));
        if self.is_of_types {
            members = vec![String::new()];
        }
        classes.into_iter().flat_map(move |class| {
            let descriptor = || format!("(L{ANY};)V");
            let of =
                |name: &String| Method { descriptor: descriptor(), ..Method::named(&class, name) };
            Vec::from_iter(members.iter().map(of))
        })
    }
}

fn has_package(class: &str) -> bool {
    class.contains('.') && class.starts_with(char::is_lowercase)
}

/// A class and a method that the alternative matches. Only a capital tells a class from the rest.
fn split(alternative: &str) -> (String, String) {
    let name =
        alternative.trim_start_matches(['?', '+', '@', ' ']).split('(').next().unwrap_or_default();
    let name = name.trim().replace("::", ".").replace(['/', '#'], ".").replace('*', ANY);
    let is_class = |part: &str| part.starts_with(char::is_uppercase);
    let (owner, last) = name.rsplit_once('.').unwrap_or(("", &name));
    let before = owner.rsplit('.').next().unwrap_or_default();
    let is_member = match before {
        "" => !last.contains(ANY),
        _ => is_class(before) || before.contains(ANY),
    };
    if is_member && !is_class(last) {
        (owner.into(), last.into())
    } else {
        (name.clone(), ANY.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stored::about::About;

    #[test]
    fn a_pattern_is_covered_only_if_all_that_it_could_mean_was_recorded() {
        let about = About { app: vec!["work".into()], ..About::default() };
        let catalog = Catalog { about, ..Catalog::default() };
        let checkout =
            Method { descriptor: "(I)V".into(), ..Method::named("work.Shop", "checkout") };
        let seen = FxHashSet::from_iter([Rc::new(checkout)]);
        for (recorded, covered, others) in [
            (
                ":app",
                "work.*; work.db.*; work.Idle.run; Shop; Shop.*; checkout; *.checkout; Sh*; checkout(int); :app, !*.toString; ",
                "org.h2.*; Statement.execute; +Shop.checkout; @Timed; java.util.HashMap.put; Shop, org.h2.Driver",
            ),
            ("work.*", ":app; work.Shop::checkout", "workers.*"),
            (
                "work.Shop",
                "Shop.*; work.Shop.*; Shop.checkout",
                ":app; work.*; work.Shop*; work.Cart",
            ),
            (
                "Shop.checkout",
                "checkout; work.Shop.checkout",
                "Shop; Shop.*; Shop.c*; Shop.audit; *",
            ),
            ("Shop.checkout(int)", "work.Shop.checkout(int)", "Shop.checkout"),
            ("work.*, !*.toString", "Shop.checkout; work.*, !toString", "Shop.*; :app"),
            ("work.*, !Cart", "Shop; work.Shop.*", "work.*; work.Cart.add"),
            ("work.*, !work.gen.*", "work.db.*", ":app; work.gen.Parser"),
        ] {
            let recorded = recorded.to_owned();
            let holdings = Holdings {
                catalog: &catalog,
                recorded: vec![&recorded],
                seen: &seen,
                is_of_types: false,
            };
            for (list, expected) in [(covered, true), (others, false)] {
                for wanted in list.split("; ") {
                    assert_eq!(holdings.cover(&wanted.into()), expected, "{wanted} by {recorded}");
                }
            }
        }
    }
}
