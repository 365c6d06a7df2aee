//! The methods that a Java or Kotlin file declares, under the names that the JVM gives them.

mod java;
mod kotlin;

use jscript_plan::ops::glob_matches;
use rustc_hash::FxHashMap;

use crate::document::{Document, Language, Span};
use crate::tokens::Tokens;

#[derive(Clone, Debug)]
pub struct Declaration {
    /// Such as `work.Shop$Cart.add`. A `*` stands where the compiler numbers an anonymous or local
    /// class.
    pub name: String,
    pub name_span: Span,
    /// From its first annotation or modifier to its end.
    pub span: Span,
    pub has_body: bool,
    /// For a Kotlin `internal` method, whose name gets `$module` after it: the other words that may
    /// stand there, which are those of its local functions.
    pub not_modules: Option<Vec<String>>,
}

impl Declaration {
    /// Whether the compiler may have given it this name in place of its own.
    pub fn may_become(&self, method: &str) -> bool {
        let Some(added) = method.strip_prefix(&self.name) else {
            return glob_matches(&self.name, method);
        };
        let (hash, module) = added.split_once('$').map_or((added, None), |(a, b)| (a, Some(b)));
        // A function that takes a value class gets a hash.
        match (module, &self.not_modules) {
            (None, _) => hash.starts_with('-'),
            (Some(module), Some(others)) => {
                (hash.is_empty() || hash.starts_with('-'))
                    && !module.contains('$')
                    && !others.iter().any(|other| other == module)
            }
            (Some(_), None) => false,
        }
    }

    /// What traces it; without a body, its implementations.
    pub fn pattern(&self) -> String {
        format!("{}{}", if self.has_body { "" } else { "+" }, self.name)
    }
}

pub struct Outline {
    /// Such as `work.`, or empty.
    pub package: String,
    pub methods: Vec<Declaration>,
}

impl Outline {
    pub fn of(document: &Document) -> Self {
        let (tokens, file) = (Tokens::of(document), document.file_name());
        let stem = file.rsplit_once('.').map_or(&*file, |(stem, _)| stem);
        let classes = Classes { package: package(&tokens), bodies: FxHashMap::default() };
        let package = classes.package.clone();
        let methods = match document.language {
            Language::Java => java::methods(&tokens, classes, stem),
            Language::Kotlin => kotlin::methods(&tokens, classes, stem, &document.text),
            Language::Script => Vec::new(),
        };
        Outline { package, methods }
    }

    /// The innermost method around this offset.
    pub fn at(&self, offset: usize) -> Option<&Declaration> {
        self.methods.iter().rfind(|it| (it.span.start..=it.span.end).contains(&offset))
    }
}

fn package(tokens: &Tokens) -> String {
    let Some(keyword) = tokens.siblings(0).find(|&at| tokens.text(at) == "package") else {
        return String::new();
    };
    let parts = (keyword + 1..).step_by(2);
    let parts = parts.take_while(|&at| at == keyword + 1 || tokens.before(at, 1) == ".");
    parts.map(|at| format!("{}.", tokens.text(at).trim_matches('`'))).collect()
}

/// The classes met so far in a file.
struct Classes {
    package: String,
    /// Each one's name, by the brace that opens its body.
    bodies: FxHashMap<usize, String>,
}

impl Classes {
    /// The class that this token stands in directly.
    fn owner(&self, tokens: &Tokens, at: usize) -> Option<&String> {
        self.bodies.get(&tokens.all[at].parent?)
    }

    /// `name` is empty for an anonymous class. `file_class` holds what stands in no other.
    fn add(&mut self, tokens: &Tokens, body: usize, name: &str, file_class: &str) {
        let full = match (self.owner(tokens, body), tokens.all[body].parent) {
            (Some(outer), _) if !name.is_empty() => format!("{outer}${name}"),
            (_, None) if !name.is_empty() => format!("{}{name}", self.package),
            _ => {
                let mut around = std::iter::successors(Some(body), |&at| tokens.all[at].parent);
                let outer = around.find_map(|at| self.bodies.get(&at));
                format!("{}$*{name}", outer.map_or(file_class, String::as_str))
            }
        };
        self.bodies.insert(body, full);
    }
}

#[cfg(test)]
fn patterns(file: &str, text: &str) -> Vec<String> {
    Outline::of(&Document::sample(file, text)).methods.iter().map(Declaration::pattern).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_half_typed_text_gives_spans_within_it() {
        let pieces: Vec<_> =
            "class enum record fun object companion constructor new throws package \
             A b ( ) { } [ ] < > ; = . : @ , \" ' ` ${ \"\"\" /* */ // \\ é \n"
                .split(' ')
                .collect();
        let mut random = fastrand::Rng::with_seed(1);
        for file in ["A.java", "A.kt"].repeat(3000) {
            let mut piece =
                || [pieces[random.usize(..pieces.len())], [" ", ""][random.usize(..4) / 3]];
            let text: String = (0..30).flat_map(|_| piece()).collect();
            for method in Outline::of(&Document::sample(file, &text)).methods {
                let (name, whole) = (method.name_span, method.span);
                assert!(whole.start <= name.start && name.end <= whole.end, "{text}");
                assert!(text.get(whole).is_some(), "{text}");
            }
        }
    }
}
