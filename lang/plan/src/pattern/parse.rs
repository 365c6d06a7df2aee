//! From a pattern's text to its terms.

use std::fmt;

use super::{Alias, Group, Name, Term};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternError {
    pattern: String,
    problem: &'static str,
}

impl fmt::Display for PatternError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the pattern {:?} {}", self.pattern, self.problem)
    }
}

impl std::error::Error for PatternError {}

const ONLY_EXCLUDES: &str = "only excludes, and an exclusion applies within its own string; \
    put what it excludes from before it, as in \"com.acme.*, !*.toString\"";
const NO_NAME: &str =
    "has `!`, `?`, `+` or `@` without a name; write one, as in \"+java.util.List\"";
const PARAMETERS: &str = "has a broken parameter list; \
    end the name with the types alone, as in \"Shop.add(int, String)\"";
const ANNOTATION_PARAMETERS: &str = "gives arguments to an annotation; name its type alone";
const UNKNOWN_ALIAS: &str =
    "starts with a colon, but the only such names are \":app\", \":entry\" and \":hot\"";
const EXCLUDES_ENTRY: &str =
    "excludes `:entry`, which can only be included; exclude its methods by name";
const SPACE: &str = "has a space inside a name; separate alternatives with commas";
const NOT_A_GLOB: &str = "has a character that no Java name has; \
    only `*` is a wildcard, and commas separate alternatives";
const EMPTY_PART: &str = "has a dot with no name beside it; \
    write \"com.acme.*\" for a package and all below it";

pub(super) fn group(text: &str) -> Result<Group, PatternError> {
    let error = |problem| PatternError { pattern: text.to_owned(), problem };
    let mut group = Group::default();
    for alternative in alternatives(text) {
        match alternative.strip_prefix('!') {
            Some(rest) if rest.trim_start() == ":entry" => return Err(error(EXCLUDES_ENTRY)),
            Some(rest) => group.excluded.push(term(rest.trim_start()).map_err(error)?),
            None => {
                let name = alternative.strip_prefix('?').unwrap_or(alternative);
                group.included.push(term(name).map_err(error)?);
                group.texts.push(alternative.to_owned());
            }
        }
    }
    if group.included.is_empty() && !group.excluded.is_empty() {
        return Err(error(ONLY_EXCLUDES));
    }
    Ok(group)
}

/// Splits at the commas outside parentheses.
pub(super) fn alternatives(text: &str) -> impl Iterator<Item = &str> {
    let mut in_parentheses = false;
    let separates = move |letter| {
        in_parentheses = letter == '(' || (in_parentheses && letter != ')');
        letter == ',' && !in_parentheses
    };
    text.split(separates).map(str::trim).filter(|part| !part.is_empty())
}

pub(super) fn dotted(name: &str) -> String {
    name.replace("::", ".").replace(['/', '#'], ".")
}

fn term(text: &str) -> Result<Term, &'static str> {
    match text.split_at_checked(1) {
        _ if text == ":app" => Ok(Term::App),
        _ if text == ":entry" => Ok(Term::Found(Alias::Entry)),
        _ if text == ":hot" => Ok(Term::Found(Alias::Hot)),
        Some((":", _)) => Err(UNKNOWN_ALIAS),
        Some(("+", rest)) => name(rest).map(Term::Subtypes),
        Some(("@", rest)) if rest.contains('(') => Err(ANNOTATION_PARAMETERS),
        Some(("@", rest)) => name(rest).map(Term::Annotated),
        _ => name(text).map(Term::Named),
    }
}

fn name(text: &str) -> Result<Name, &'static str> {
    let (text, parameters) = match text.split_once('(') {
        Some((text, rest)) => (text, Some(parameters(rest.strip_suffix(')').ok_or(PARAMETERS)?)?)),
        None => (text, None),
    };
    let text = dotted(text.trim());
    let without_arrays = text.trim_end_matches("[]");
    if text.is_empty() {
        Err(if parameters.is_some() { PARAMETERS } else { NO_NAME })
    } else if text.contains(')') {
        Err(PARAMETERS)
    } else if text.contains(char::is_whitespace) {
        Err(SPACE)
    } else if without_arrays.contains(['?', '|', '\\', '^', '[', ']', '{', '}', ';', ':', '!', '@'])
    {
        Err(NOT_A_GLOB)
    } else if text.split('.').any(str::is_empty) {
        Err(EMPTY_PART)
    } else {
        Ok(Name::new(text, parameters))
    }
}

fn parameters(list: &str) -> Result<Vec<String>, &'static str> {
    let erased = without_type_arguments(list);
    if erased.trim().is_empty() {
        return Ok(Vec::new());
    }
    let parameter = |text: &str| {
        let text = dotted(&text.trim().replace("...", "[]"));
        let is_type = !text.is_empty() && !text.contains([' ', '(', ')', ';']);
        if is_type { Ok(text) } else { Err(PARAMETERS) }
    };
    erased.split(',').map(parameter).collect()
}

fn without_type_arguments(list: &str) -> String {
    let mut depth = 0usize;
    let is_outside = |&letter: &char| {
        depth += usize::from(letter == '<');
        let outside = depth == 0;
        depth = depth.saturating_sub(usize::from(letter == '>'));
        outside
    };
    list.chars().filter(is_outside).collect()
}
