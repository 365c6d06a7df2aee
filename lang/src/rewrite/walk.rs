//! Walks the tokens, and keeps track of the script's own variables on the way.

use super::{Checked, Local, Rewriter, check_name, hints};
use crate::compiler::CallTime;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::{Bracket, Kind, Token, span_of};

const KEYWORDS: [&str; 17] = [
    "true", "false", "if", "else", "switch", "do", "while", "until", "loop", "in", "break",
    "continue", "return", "throw", "try", "catch", "_",
];

impl Rewriter<'_> {
    pub(super) fn expression(&mut self, tokens: &[Token]) -> Checked {
        let span = span_of(tokens).unwrap_or_default();
        self.out.replace("(", span);
        self.sequence(tokens, false)?;
        self.out.replace(")", tokens.last().map_or(span, |last| last.span));
        Ok(())
    }

    pub(super) fn single(&mut self, token: &Token) -> Checked {
        match &token.kind {
            Kind::Group(bracket, tokens) => {
                let (open, close) = bracket.ends();
                let Span { start, end, .. } = token.span;
                self.out.copy(open, Span { end: start + open.len(), ..token.span });
                self.sequence(tokens, *bracket == Bracket::Map)?;
                self.out.copy(close, Span { start: end - close.len(), ..token.span });
            }
            Kind::Template(parts) => parts.iter().try_for_each(|part| self.single(part))?,
            Kind::Word(text) | Kind::Literal(text) => self.out.copy(text, token.span),
            Kind::Symbol(symbol) => self.out.copy(symbol, token.span),
            Kind::Quantity(number) => self.out.copy(&number.to_string(), token.span),
            Kind::Aggregation(_) => self.aggregation(std::slice::from_ref(token)).map(drop)?,
        }
        Ok(())
    }

    /// The variables declared among these tokens end with them.
    pub(super) fn sequence(&mut self, tokens: &[Token], is_map: bool) -> Checked {
        let outer = self.locals.len();
        // A `let` takes effect after its statement, and a closure's parameters end with its body.
        let (mut declared, mut before_closure) = (None, None);
        let mut at = 0;
        while let [token, after @ ..] = &tokens[at..] {
            let previous = at.checked_sub(1).map(|before| &tokens[before]);
            let starts_item = previous.is_none_or(|it| it.is(","));
            let starts_operand = previous.is_none_or(|it| it.symbol().is_some() || it.is("return"));
            if token.is(",") || token.is(";") {
                self.locals.truncate(before_closure.take().unwrap_or(usize::MAX));
                self.locals.extend(declared.take_if(|_| token.is(";")));
            }
            if declared.is_some() && previous.is_some_and(|it| runs_into(it, token)) {
                let error = Diagnostic::at(token.span, "expected `;` before this");
                return Err(error.hint("end each statement with `;`"));
            }
            at += match (token.word(), after) {
                (Some(key), [colon, ..]) if is_map && starts_item && colon.is(":") => {
                    self.compiler.map_keys.insert(key.into());
                    self.out.replace(&format!("\"{key}\""), token.span);
                    1
                }
                (Some("let" | "const"), [name, value @ ..]) => {
                    let value = value.split(|it| it.is(";")).next().unwrap_or_default();
                    let value = value.get(1..).unwrap_or_default();
                    let (unit, time) = (self.unit_of(value), self.time_of(value));
                    let count = self.locals.len();
                    self.single(token)?;
                    self.bind(std::slice::from_ref(name))?;
                    declared =
                        self.locals.drain(count..).next().map(|it| Local { unit, time, ..it });
                    2
                }
                (Some("for"), [_, ..]) => self.binding_block(&tokens[at..])?,
                (Some("catch"), [name, ..]) if name.inside(Bracket::Round).is_some() => {
                    self.binding_block(&tokens[at..])?
                }
                _ if token.is("|") && starts_operand => {
                    let count = after.iter().position(|it| it.is("|")).map_or(1, |it| it + 2);
                    before_closure.get_or_insert(self.locals.len());
                    self.bind(&tokens[at..at + count])?;
                    count
                }
                _ => {
                    self.follow_assignment(&tokens[at..]);
                    self.step(&tokens[at..])?
                }
            };
        }
        self.locals.truncate(outer);
        Ok(())
    }

    /// Copies the tokens, and declares each name among them.
    pub(super) fn bind(&mut self, tokens: &[Token]) -> Checked {
        const MAX_LOCALS: usize = 1000;
        for token in tokens {
            match &token.kind {
                Kind::Word(_) if self.locals.len() >= MAX_LOCALS => {
                    let message = format!("more than {MAX_LOCALS} variables are in scope here");
                    return Err(Diagnostic::at(token.span, message));
                }
                Kind::Word(name) => {
                    check_name(name, token.span)?;
                    self.locals.push(Local {
                        name: name.clone(),
                        unit: None,
                        time: CallTime::None,
                    });
                    self.single(token)?;
                }
                Kind::Group(Bracket::Round, names) => {
                    self.out.replace("(", token.span);
                    self.bind(names)?;
                    self.out.replace(")", token.span);
                }
                Kind::Symbol("," | "|") => self.single(token)?,
                _ => return Err(Diagnostic::at(token.span, "expected a variable's name")),
            }
        }
        Ok(())
    }

    /// `for x in items { ... }` or `catch (x) { ... }`: only the block sees `x`.
    fn binding_block(&mut self, tokens: &[Token]) -> Checked<usize> {
        let rest = &tokens[2..];
        let is_loop = tokens[0].is("for");
        let block = rest.iter().take_while(|it| !it.is("for") && !it.is("catch"));
        let block = block.enumerate().find(|(_, it)| it.inside(Bracket::Block).is_some());
        let Some((at, block)) = block.filter(|_| !is_loop || rest[0].is("in")) else {
            let form = if is_loop { "for i in 0..10 { ... }" } else { "catch (error) { ... }" };
            let error = Diagnostic::at(tokens[0].span, "this statement is not in Rhai's form");
            return Err(error.hint(format!("write it as `{form}`")));
        };
        let outer = self.locals.len();
        self.single(&tokens[0])?;
        self.bind(&tokens[1..2])?;
        let names = self.locals.split_off(outer);
        self.sequence(&rest[..at], false)?;
        self.locals.extend(names);
        self.single(block)?;
        self.locals.truncate(outer);
        Ok(at + 3)
    }

    fn step(&mut self, tokens: &[Token]) -> Checked<usize> {
        let (token, next) = (&tokens[0], tokens.get(1));
        hints::check_habits(tokens)?;
        self.note_shown(tokens);
        match &token.kind {
            Kind::Aggregation(_) => self.aggregation(tokens),
            Kind::Word(word) if KEYWORDS.contains(&word.as_str()) => self.single(token).map(|()| 1),
            Kind::Word(_) if next.is_some_and(|it| it.is("::")) => self.qualified(tokens),
            Kind::Word(name) => match next.and_then(|it| it.inside(Bracket::Round)) {
                Some(arguments) => self.call(name, arguments, tokens),
                None => self.variable(name, tokens),
            },
            _ => match next.and_then(Token::word) {
                Some(name) if token.is_dot() => self.member(name, tokens),
                _ => self.single(token).map(|()| 1),
            },
        }
    }

    /// `.name` or `.name(...)`.
    fn member(&mut self, name: &str, tokens: &[Token]) -> Checked<usize> {
        let (dot, span) = (&tokens[0], tokens[1].span);
        if let Some(arguments) = tokens.get(2).and_then(|it| it.inside(Bracket::Round)) {
            let name = self.method_name(name, arguments, span)?;
            self.single(dot)?;
            self.out.replace(&name, span);
        } else if rhai::is_valid_function_name(name) {
            self.single(dot)?;
            self.out.replace(name, span);
        } else {
            let open = if dot.is("?.") { "?[" } else { "[" };
            self.out.replace(&format!("{open}\"{name}\"]"), span);
        }
        Ok(2)
    }
}

/// Whether a name follows a value with no operator between them.
fn runs_into(previous: &Token, token: &Token) -> bool {
    let is_keyword = |token: &Token| token.word().is_some_and(|word| KEYWORDS.contains(&word));
    let is_name = token.word().is_some() || matches!(token.kind, Kind::Aggregation(_));
    is_name && !is_keyword(token) && previous.symbol().is_none() && !is_keyword(previous)
}
