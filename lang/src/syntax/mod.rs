//! The top level of a script. Predicates and actions stay trees of tokens here.

mod items;
mod lexer;
mod token;

pub use items::parse;
pub use token::{Bracket, Kind, Token, span_of, split_at_commas};

use crate::source::Span;

#[derive(Debug, Default)]
pub struct File {
    /// The `//!` lines at the top.
    pub help: Vec<String>,
    pub imports: Vec<Import>,
    pub functions: Vec<Function>,
    pub declarations: Vec<Declaration>,
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Import {
    pub module: Name,
    pub alias: Name,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Token,
    pub body: Token,
}

#[derive(Debug)]
pub struct Declaration {
    pub kind: Declared,
    pub name: Name,
    /// Empty for a param without a default.
    pub value: Vec<Token>,
    pub help: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Param,
    Const,
    Global,
    ThreadVariable,
}

#[derive(Debug)]
pub struct Clause {
    pub probes: Vec<ProbeCall>,
    /// Empty if there is none.
    pub predicate: Vec<Token>,
    pub action: Token,
}

#[derive(Debug)]
pub struct ProbeCall {
    pub name: Name,
    pub arguments: Vec<Token>,
    pub span: Span,
}
