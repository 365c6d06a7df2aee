//! From text to tokens. It follows Rhai's rules for comments and strings, and adds units and `@`.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while1};
use nom::character::complete::{anychar, char, digit1, multispace1, none_of, one_of, satisfy};
use nom::combinator::{not, opt, recognize};
use nom::error::{ErrorKind, ParseError};
use nom::multi::{many0_count, many1_count};
use nom::{IResult, Parser};

use super::{Bracket, Kind, Token};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::units::parse_integer;

const MAX_NESTING: usize = 48;

/// Longest first.
const SYMBOLS: [&str; 48] = [
    "**=", "<<=", ">>=", "..=", "==", "!=", "<=", ">=", "&&", "||", "??", "?.", "::", "=>", "->",
    "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "**", "<<", ">>", "..", "+", "-",
    "*", "/", "%", "&", "|", "^", "!", "<", ">", "=", ".", ",", ";", ":", "?", "~", "#",
];

/// `None` means that another parser may try; a diagnostic is final.
#[derive(Debug)]
pub struct Stop(pub Option<Box<Diagnostic>>);

impl ParseError<&str> for Stop {
    fn from_error_kind(_: &str, _: ErrorKind) -> Self {
        Stop(None)
    }

    fn append(_: &str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

pub type Parsed<'a, T> = IResult<&'a str, T, Stop>;

pub fn fail<'a, T>(error: Diagnostic) -> Parsed<'a, T> {
    Err(nom::Err::Failure(Stop(Some(Box::new(error)))))
}

/// Knows where in which file each remainder of the text lies.
#[derive(Clone, Copy)]
pub struct Lexer {
    pub file: usize,
    pub len: usize,
}

impl Lexer {
    pub fn span(self, from: &str, to: &str) -> Span {
        Span { file: self.file, start: self.len - from.len(), end: self.len - to.len() }
    }

    /// The next character, or the end.
    pub fn here(self, input: &str) -> Span {
        self.span(input, &input[input.chars().next().map_or(0, char::len_utf8)..])
    }

    /// Skips white space and comments.
    pub fn blank(self, input: &str) -> Parsed<'_, ()> {
        let line_comment = recognize((tag("//"), take_till(|letter| letter == '\n')));
        let blank = alt((multispace1, line_comment, |input| self.block_comment(input)));
        many0_count(blank).map(drop).parse(input)
    }

    fn block_comment(self, input: &str) -> Parsed<'_, &str> {
        let (mut rest, opening) = tag("/*")(input)?;
        let mut depth = 1;
        while depth > 0 {
            let piece: Parsed<&str> = alt((tag("/*"), tag("*/"), recognize(anychar))).parse(rest);
            let Ok((after, piece)) = piece else {
                return fail(Diagnostic::at(self.here(input), "this comment never ends"));
            };
            depth += i32::from(piece == "/*") - i32::from(piece == "*/");
            rest = after;
        }
        Ok((rest, opening))
    }

    /// Reads tokens up to a closing bracket, the text's end, or wherever `is_end` says.
    pub fn tokens<'a>(
        self,
        mut input: &'a str,
        depth: usize,
        is_end: &dyn Fn(&str) -> bool,
    ) -> Parsed<'a, Vec<Token>> {
        let mut tokens = Vec::new();
        loop {
            (input, ()) = self.blank(input)?;
            if input.is_empty() || input.starts_with([')', ']', '}']) || is_end(input) {
                return Ok((input, tokens));
            }
            let (rest, token) = self.token(input, depth)?;
            tokens.push(token);
            input = rest;
        }
    }

    pub fn token(self, input: &str, depth: usize) -> Parsed<'_, Token> {
        let (rest, kind) = alt((
            |input| self.group(input, depth),
            |input| self.template(input, depth),
            |input| self.quoted(input),
            |input| self.number(input),
            word.map(|word| Kind::Word(word.into())),
            (char('@'), opt(word)).map(|(_, name)| Kind::Aggregation(name.unwrap_or("").into())),
            |input| self.symbol(input),
        ))
        .parse(input)?;
        Ok((rest, Token { kind, span: self.span(input, rest) }))
    }

    fn group(self, input: &str, depth: usize) -> Parsed<'_, Kind> {
        let bracket = Bracket::ALL.into_iter().find(|it| input.starts_with(it.ends().0));
        let bracket = bracket.ok_or(nom::Err::Error(Stop(None)))?;
        let (open, close) = bracket.ends();
        if depth >= MAX_NESTING {
            let message = format!("brackets are nested more than {MAX_NESTING} deep");
            return fail(Diagnostic::at(self.here(input), message).hint("split it up with `let`"));
        }
        let (rest, tokens) = self.tokens(&input[open.len()..], depth + 1, &|_| false)?;
        match rest.strip_prefix(close) {
            Some(rest) => Ok((rest, Kind::Group(bracket, tokens))),
            None => {
                let error =
                    Diagnostic::at(self.here(input), format!("this `{open}` is not closed"));
                fail(error.hint(match rest.chars().next() {
                    Some(found) => format!("a `{found}` comes before its `{close}`"),
                    None => format!("add its `{close}`"),
                }))
            }
        }
    }

    fn template(self, input: &str, depth: usize) -> Parsed<'_, Kind> {
        let (mut rest, _) = char('`')(input)?;
        let (mut start, mut parts) = (input, Vec::new());
        loop {
            let plain = recognize((not(tag("${")), none_of("`")));
            let (after, _) = many0_count(alt((tag("``"), tag("\\${"), plain))).parse(rest)?;
            if after.is_empty() {
                return fail(Diagnostic::at(self.here(input), "this string never ends"));
            }
            let text = Kind::Literal(start[..=start.len() - after.len()].into());
            parts.push(Token { kind: text, span: self.span(start, &after[1..]) });
            if let Some(rest) = after.strip_prefix('`') {
                return Ok((rest, Kind::Template(parts)));
            }
            let (after, block) = self.token(&after[1..], depth)?;
            parts.push(block);
            (start, rest) = (after, after);
        }
    }

    fn quoted(self, input: &str) -> Parsed<'_, Kind> {
        let escape = || recognize((char('\\'), anychar));
        let never_ends = || Diagnostic::at(self.here(input), "this string never ends");
        let (rest, (hashes, quote)) = (take_while(|it| it == '#'), one_of("\"'")).parse(input)?;
        let rest = if quote == '\'' {
            let long_escape = recognize((escape(), take_while(|it: char| it.is_ascii_hexdigit())));
            let letter = (alt((long_escape, recognize(none_of("'\n")))), char('\'')).parse(rest);
            let Ok::<_, nom::Err<Stop>>((rest, _)) = letter else {
                let error = Diagnostic::at(self.here(input), "single quotes hold one character");
                return fail(error.hint("write a string in double quotes"));
            };
            rest
        } else if hashes.is_empty() {
            let piece = alt((tag("\"\""), escape(), recognize(none_of("\"\n"))));
            let (rest, _) = many0_count(piece).parse(rest)?;
            let Some(rest) = rest.strip_prefix('"') else {
                return fail(never_ends().hint("close it with a straight `\"` on the same line"));
            };
            rest
        } else {
            let Some((_, rest)) = rest.split_once(&format!("\"{hashes}")) else {
                return fail(never_ends());
            };
            rest
        };
        Ok((rest, Kind::Literal(input[..input.len() - rest.len()].into())))
    }

    fn number(self, input: &str) -> Parsed<'_, Kind> {
        let digits = || (digit1, take_while(|it: char| it.is_ascii_digit() || it == '_'));
        let radix = recognize((char('0'), one_of("xob"), take_while1(is_word_part)));
        let exponent = (char('e'), opt(one_of("+-")), digit1);
        let decimal = recognize((digits(), opt((char('.'), digits())), opt(exponent)));
        let (rest, (number, unit)) =
            (alt((radix, decimal)), take_while(is_word_part)).parse(input)?;
        if unit.is_empty() {
            return Ok((rest, Kind::Literal(number.into())));
        }
        match parse_integer(&input[..input.len() - rest.len()]) {
            Ok(value) => Ok((rest, Kind::Quantity(value))),
            Err(message) => fail(Diagnostic::at(self.span(input, rest), message)),
        }
    }

    fn symbol(self, input: &str) -> Parsed<'_, Kind> {
        if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| input.starts_with(symbol)) {
            return Ok((&input[symbol.len()..], Kind::Symbol(symbol)));
        }
        let (_, found) = anychar(input)?;
        let shown = format!("`{}` (U+{:04X})", found.escape_debug(), u32::from(found));
        let error = Diagnostic::at(self.here(input), format!("unexpected character {shown}"));
        fail(match found {
            '“' | '”' | '„' | '‘' | '’' | '«' | '»' => {
                error.hint("this is a curly quote, as word processors make; type a straight `\"`")
            }
            '–' | '—' | '−' | '‑' => {
                error.hint("this is a typographic dash; type a plain `-`")
            }
            _ if found.is_whitespace() => error.hint("replace it with a plain space"),
            _ => error,
        })
    }
}

/// A Rhai or Java name.
pub fn word(input: &str) -> Parsed<'_, &str> {
    let digit = satisfy(|letter| letter.is_numeric());
    recognize((not(digit), many1_count(satisfy(is_word_part)))).parse(input)
}

fn is_word_part(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}
