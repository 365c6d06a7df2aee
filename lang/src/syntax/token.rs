//! Tokens, nested by their brackets.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Word(String),
    Symbol(&'static str),
    /// A string, a character or a number that Rhai can read as it stands.
    Literal(String),
    /// A number with a unit.
    Quantity(i64),
    /// `@name`, without the `@`.
    Aggregation(String),
    Group(Bracket, Vec<Token>),
    /// A string in backticks: literals for its text, and a block for each `${...}`.
    Template(Vec<Token>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Block,
    Map,
}

impl Bracket {
    pub const ALL: [Bracket; 4] = [Bracket::Round, Bracket::Square, Bracket::Block, Bracket::Map];

    pub fn ends(self) -> (&'static str, &'static str) {
        match self {
            Bracket::Round => ("(", ")"),
            Bracket::Square => ("[", "]"),
            Bracket::Block => ("{", "}"),
            Bracket::Map => ("#{", "}"),
        }
    }
}

impl Token {
    pub fn word(&self) -> Option<&str> {
        match &self.kind {
            Kind::Word(word) => Some(word),
            _ => None,
        }
    }

    pub fn symbol(&self) -> Option<&'static str> {
        match self.kind {
            Kind::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// Whether it is this word or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.word().or(self.symbol()) == Some(text)
    }

    pub fn is_dot(&self) -> bool {
        self.is(".") || self.is("?.")
    }

    pub fn is_assignment(&self) -> bool {
        self.symbol().is_some_and(|it| it.ends_with('=') && !NOT_ASSIGNMENTS.contains(&it))
    }

    pub fn inside(&self, bracket: Bracket) -> Option<&[Token]> {
        match &self.kind {
            Kind::Group(kind, tokens) if *kind == bracket => Some(tokens),
            _ => None,
        }
    }
}

const NOT_ASSIGNMENTS: [&str; 5] = ["==", "!=", "<=", ">=", "..="];

pub fn span_of(tokens: &[Token]) -> Option<Span> {
    Some(tokens.first()?.span.to(tokens.last()?.span))
}

/// The items of a list. The commas between a closure's parameters do not end an item.
pub fn split_at_commas(mut tokens: &[Token]) -> Vec<&[Token]> {
    let mut items = Vec::new();
    while let [first, rest @ ..] = tokens {
        let parameters = if first.is("|") { rest.iter().position(|it| it.is("|")) } else { None };
        let comma = (parameters.unwrap_or(0)..tokens.len()).find(|&at| tokens[at].is(","));
        let (item, rest) = tokens.split_at(comma.unwrap_or(tokens.len()));
        items.push(item);
        tokens = rest.get(1..).unwrap_or_default();
    }
    items
}
