//! The grammar of clauses and declarations.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till};
use nom::character::complete::{char, multispace0, space0};
use nom::combinator::{opt, peek, recognize, value, verify};
use nom::multi::{many0, separated_list0, separated_list1};
use nom::sequence::preceded;

use super::lexer::{Lexer, Parsed, Stop, fail, word};
use super::{
    Bracket, Clause, Declaration, Declared, File, Function, Import, Kind, Name, ProbeCall, Token,
};
use crate::diagnostic::Diagnostic;

const MAX_ITEMS: usize = 1000;

enum Item {
    Import(Import),
    Function(Function),
    Declaration(Declaration),
    Clause(Clause),
}

pub fn parse(file: usize, text: &str) -> Result<File, Diagnostic> {
    let lexer = Lexer { file, len: text.len() };
    match lexer.file(text) {
        Ok((_, file)) => Ok(file),
        Err(nom::Err::Failure(Stop(Some(error)))) => Err(*error),
        Err(_) => Err(Diagnostic::at(lexer.here(text), "this is not a script")),
    }
}

impl Lexer {
    fn file(self, input: &str) -> Parsed<'_, File> {
        let (input, _) = opt((tag("#!"), rest_of_line)).parse(input)?;
        let (mut input, help) =
            many0(preceded((multispace0, tag("//!")), doc_line)).parse(input)?;
        let mut file = File { help, ..File::default() };
        for _ in 0..=MAX_ITEMS {
            (input, ()) = self.blank(input)?;
            if input.is_empty() {
                return Ok((input, file));
            }
            let (rest, item) = self.item(input)?;
            match item {
                Item::Import(import) => file.imports.push(import),
                Item::Function(function) => file.functions.push(function),
                Item::Declaration(declaration) => file.declarations.push(declaration),
                Item::Clause(clause) => file.clauses.push(clause),
            }
            (input, _) = opt(self.mark(";")).parse(rest)?;
        }
        let message = format!("a script may have {MAX_ITEMS} clauses and declarations");
        fail(Diagnostic::at(self.here(input), message))
    }

    fn item(self, input: &str) -> Parsed<'_, Item> {
        let (input, _) =
            opt(alt((self.keyword("export"), self.keyword("private")))).parse(input)?;
        let item = alt((
            preceded(self.keyword("import"), |input| self.import(input)).map(Item::Import),
            preceded(self.keyword("fn"), |input| self.function(input)).map(Item::Function),
            (|input| self.declaration(input)).map(Item::Declaration),
            (|input| self.clause(input)).map(Item::Clause),
        ));
        self.expect("a clause, such as `method-entry(\"Shop.*\") { ... }`", item, input)
    }

    fn import(self, input: &str) -> Parsed<'_, Import> {
        let string = (|input| self.next_token(input)).map_opt(|token| match &token.kind {
            Kind::Literal(text) => {
                let text = text.strip_prefix('"')?.strip_suffix('"')?.into();
                Some(Name { text, span: token.span })
            }
            _ => None,
        });
        let (input, module) = self.expect("a module's name in quotes", string, input)?;
        let alias = preceded(self.keyword("as"), |input| self.name(input));
        let (input, alias) = self.expect("`as` and a name for the module", alias, input)?;
        Ok((input, Import { module, alias }))
    }

    fn function(self, input: &str) -> Parsed<'_, Function> {
        let (input, name) = self.expect("the function's name", |input| self.name(input), input)?;
        let (input, parameters) = self.expect("`(`", self.bracketed(Bracket::Round), input)?;
        let (input, body) = self.expect("`{`", self.bracketed(Bracket::Block), input)?;
        Ok((input, Function { name, parameters, body }))
    }

    fn declaration(self, input: &str) -> Parsed<'_, Declaration> {
        let (input, kind) = alt((
            value(Declared::Param, self.keyword("param")),
            value(Declared::Const, self.keyword("const")),
            value(Declared::Global, self.keyword("let")),
            value(Declared::ThreadVariable, self.keyword("self")),
        ))
        .parse(input)?;
        let (input, ()) = match kind {
            Declared::ThreadVariable => {
                self.expect("`.`, as in `self.x = 0;`", self.mark("."), input)?
            }
            _ => (input, ()),
        };
        let (input, name) = self.expect("a name", |input| self.name(input), input)?;
        let (input, value) = match self.mark("=").parse(input) {
            Ok((input, ())) => {
                let tokens = |input| self.tokens(input, 0, &|rest| rest.starts_with(';'));
                self.expect("a value", verify(tokens, |it: &[Token]| !it.is_empty()), input)?
            }
            Err(_) if kind == Declared::Param => (input, Vec::new()),
            Err(_) => return self.expected("`=` and a first value", input),
        };
        let Ok((input, ())) = self.mark(";").parse(input) else {
            let error = Diagnostic::at(name.span, "this declaration never ends");
            return fail(error.hint("put a `;` after it"));
        };
        let help_line = preceded((space0, tag("///")), doc_line);
        let (input, _) = opt((space0, char('\n'), peek((space0, tag("///"))))).parse(input)?;
        let (input, help) = separated_list0(char('\n'), help_line).parse(input)?;
        Ok((input, Declaration { kind, name, value, help: help.join(" ") }))
    }

    fn clause(self, input: &str) -> Parsed<'_, Clause> {
        let (input, probes) = separated_list1(self.mark(","), |it| self.probe(it)).parse(input)?;
        let (input, predicate) = opt(|input| self.predicate(input)).parse(input)?;
        let (input, ()) = self.blank(input)?;
        if input.starts_with([':', '$', '.', '-']) {
            let error = Diagnostic::at(self.here(input), "a probe takes its argument in brackets");
            return fail(error.hint("write it as `method-entry(\"com.acme.*\")` or `tick(1s)`"));
        }
        if input.starts_with('=') {
            let error = Diagnostic::at(self.here(input), "a statement must be in an action");
            return fail(error.hint("declare a global with `let`, or put this in `BEGIN { ... }`"));
        }
        let action = self.bracketed(Bracket::Block);
        let (input, action) = self.expect("an action in braces: `{ ... }`", action, input)?;
        Ok((input, Clause { probes, predicate: predicate.unwrap_or_default(), action }))
    }

    fn probe(self, input: &str) -> Parsed<'_, ProbeCall> {
        let (input, ()) = self.blank(input)?;
        let (rest, name) = recognize((word, many0((char('-'), word)))).parse(input)?;
        let name = Name { text: name.into(), span: self.span(input, rest) };
        let (rest, group) = opt(self.bracketed(Bracket::Round)).parse(rest)?;
        let arguments = group.as_ref().and_then(|it| it.inside(Bracket::Round)).unwrap_or_default();
        Ok((rest, ProbeCall { name, arguments: arguments.into(), span: self.span(input, rest) }))
    }

    fn predicate(self, input: &str) -> Parsed<'_, Vec<Token>> {
        let (input, ()) = self.blank(input)?;
        let (rest, _) = char('/')(input)?;
        let is_end = |rest: &str| (char('/'), self.mark("{")).parse(rest).is_ok();
        let (rest, tokens) = self.tokens(rest, 0, &is_end)?;
        match rest.strip_prefix('/') {
            Some(_) if tokens.is_empty() => self.expected("a condition", rest),
            Some(rest) => Ok((rest, tokens)),
            None => fail(
                Diagnostic::at(self.here(input), "this predicate never ends")
                    .hint("close it with `/`, followed by the action: `/x > 0/ { ... }`"),
            ),
        }
    }

    fn next_token(self, input: &str) -> Parsed<'_, Token> {
        self.token(self.blank(input)?.0, 0)
    }

    fn name(self, input: &str) -> Parsed<'_, Name> {
        let (input, ()) = self.blank(input)?;
        let (rest, text) = word(input)?;
        Ok((rest, Name { text: text.into(), span: self.span(input, rest) }))
    }

    fn keyword<'a>(self, wanted: &'static str) -> impl Parser<&'a str, Output = (), Error = Stop> {
        verify(move |input| self.name(input), move |name: &Name| name.text == wanted).map(drop)
    }

    fn mark<'a>(self, wanted: &'static str) -> impl Parser<&'a str, Output = (), Error = Stop> {
        (move |input| self.blank(input), tag(wanted)).map(drop)
    }

    fn bracketed<'a>(self, bracket: Bracket) -> impl Parser<&'a str, Output = Token, Error = Stop> {
        preceded(peek(self.mark(bracket.ends().0)), move |input| self.next_token(input))
    }

    /// Turns the parser's refusal into a final error.
    fn expect<'a, T>(
        self,
        what: &str,
        mut parser: impl Parser<&'a str, Output = T, Error = Stop>,
        input: &'a str,
    ) -> Parsed<'a, T> {
        match parser.parse(input) {
            Err(nom::Err::Error(_)) => self.expected(what, input),
            other => other,
        }
    }

    fn expected<'a, T>(self, what: &str, input: &'a str) -> Parsed<'a, T> {
        let (input, ()) = self.blank(input)?;
        // A character that no token starts with has an error of its own, with a better hint.
        let span = match self.token(input, 0) {
            Ok((_, Token { kind: Kind::Word(_), span })) => span,
            Err(failure @ nom::Err::Failure(_)) if !input.starts_with([')', ']', '}']) => {
                return Err(failure);
            }
            _ => self.here(input),
        };
        fail(Diagnostic::at(span, format!("expected {what}")))
    }
}

fn rest_of_line(input: &str) -> Parsed<'_, &str> {
    take_till(|letter| letter == '\n')(input)
}

fn doc_line(input: &str) -> Parsed<'_, String> {
    preceded(opt(char(' ')), rest_of_line).map(|line| line.trim_end().into()).parse(input)
}
