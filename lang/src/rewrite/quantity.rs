//! What a value measures, followed through arithmetic, branches and variables: its unit, and
//! whether it holds the time of a call's callees.

use jscript_plan::{Field, Unit};

use super::Rewriter;
use crate::compiler::CallTime;
use crate::syntax::{Bracket, Kind, Token, split_at_commas};

const TESTS: [&str; 10] = ["==", "!=", "<", "<=", ">", ">=", "&&", "||", "!", "in"];

/// The variables that a block within the value declares, innermost last.
type Inner<'t> = Vec<(&'t str, CallTime)>;

impl Rewriter<'_> {
    /// A sum or a difference has the unit of its terms. Any other arithmetic may have scaled it.
    pub(super) fn unit_of(&self, tokens: &[Token]) -> Option<Unit> {
        let mut terms = tokens.split(|it| it.is("+") || it.is("-") || it.is("??"));
        terms.find_map(|term| match term {
            [Token { kind: Kind::Group(Bracket::Round, inner), .. }] => self.unit_of(inner),
            [Token { kind: Kind::Word(name), .. }] => {
                match self.locals.iter().rfind(|local| local.name == *name) {
                    Some(local) => local.unit,
                    None => Field::named(name).filter(|_| !self.is_hidden(name))?.unit(),
                }
            }
            _ => None,
        })
    }

    pub(super) fn time_of(&self, tokens: &[Token]) -> CallTime {
        self.time_of_block(tokens, &mut Vec::new())
    }

    /// If the tokens begin with an assignment, its variable takes on what the value measures.
    pub(super) fn follow_assignment(&mut self, tokens: &[Token]) {
        let Some((name, rest)) = variable_at(tokens) else { return };
        let Some((operator, rest)) = rest.split_first().filter(|it| it.0.is_assignment()) else {
            return;
        };
        let value = rest.split(|it| it.is(";")).next().unwrap_or_default();
        let (unit, time) = (self.unit_of(value), self.time_of(value));
        let (known_unit, known) = match self.locals.iter_mut().rfind(|local| local.name == name) {
            Some(local) => (&mut local.unit, &mut local.time),
            None => (&mut None, self.compiler.assigned.entry(name).or_default()),
        };
        *known_unit = match operator.symbol() {
            Some("=") if time != CallTime::None => unit,
            Some("=" | "+=" | "-=") => unit.or(*known_unit),
            _ => None,
        };
        *known = match operator.symbol() {
            // Any other value may be that of one branch only, as in `if failed { t = 0; }`.
            Some("=") if time != CallTime::None => time,
            Some("/=") if time != CallTime::None => CallTime::None,
            _ => time.max(*known),
        };
    }

    /// That of its last statement.
    fn time_of_block<'t>(&self, tokens: &'t [Token], inner: &mut Inner<'t>) -> CallTime {
        let (outer, mut last) = (inner.len(), CallTime::None);
        for statement in tokens.split(|it| it.is(";")).filter(|it| !it.is_empty()) {
            match statement {
                [keyword, name, _, value @ ..] if keyword.is("let") || keyword.is("const") => {
                    let time = self.time_of_value(value, inner);
                    inner.push((name.word().unwrap_or_default(), time));
                }
                value => last = self.time_of_value(value, inner),
            }
        }
        inner.truncate(outer);
        last
    }

    fn time_of_value<'t>(&self, tokens: &'t [Token], inner: &mut Inner<'t>) -> CallTime {
        // Only a choice's branches count, not its conditions.
        let choice = tokens.iter().position(|it| it.is("if") || it.is("switch"));
        let last_block = tokens.iter().rposition(|it| it.inside(Bracket::Block).is_some());
        let is_condition = |at: usize| {
            choice.zip(last_block).is_some_and(|(first, last)| (first..last).contains(&at))
                && tokens[at].inside(Bracket::Block).is_none()
        };
        let tokens: Vec<&Token> =
            (0..tokens.len()).filter(|&at| !is_condition(at)).map(|at| &tokens[at]).collect();
        if tokens.iter().any(|token| TESTS.iter().any(|test| token.is(test))) {
            return CallTime::None;
        }
        let terms = tokens.split(|it| it.is("+") || it.is("-") || it.is("??"));
        terms.map(|term| self.time_of_term(term, inner)).max().unwrap_or_default()
    }

    /// Scaling keeps a time what it is. A ratio of two times is none.
    fn time_of_term<'t>(&self, term: &[&'t Token], inner: &mut Inner<'t>) -> CallTime {
        let (mut time, mut divides) = (CallTime::None, false);
        for (at, token) in term.iter().enumerate() {
            let before = |distance: usize| Some(term[at.checked_sub(distance)?]);
            let is_call = term.get(at + 1).is_some_and(|it| it.inside(Bracket::Round).is_some());
            let factor = match &token.kind {
                Kind::Symbol("%") => return CallTime::None,
                Kind::Symbol(operator @ ("*" | "/")) => {
                    divides = *operator == "/";
                    continue;
                }
                Kind::Word(name) if before(2).is_some_and(|it| it.is("self")) => {
                    self.time_of_variable(&format!("self.{name}"), inner)
                }
                Kind::Word(_) if is_call || before(1).is_some_and(Token::is_dot) => continue,
                Kind::Word(name) => self.time_of_variable(name, inner),
                // An index only chooses.
                Kind::Group(Bracket::Square, _) if before(1).is_some_and(is_operand) => continue,
                // A block, the arms of a `switch`, or a function's arguments.
                Kind::Group(_, inside) => {
                    let values = split_at_commas(inside).into_iter().map(|item| {
                        let value = item.rsplit(|it| it.is("=>")).next().unwrap_or_default();
                        self.time_of_block(value, inner)
                    });
                    values.max().unwrap_or_default()
                }
                _ => continue,
            };
            if divides && factor != CallTime::None {
                return CallTime::None;
            }
            time = time.max(factor);
        }
        time
    }

    fn time_of_variable(&self, name: &str, inner: &Inner) -> CallTime {
        let declared = inner.iter().rfind(|(known, _)| *known == name).map(|(_, time)| *time);
        let local = || self.locals.iter().rfind(|local| local.name == name).map(|it| it.time);
        let is_on_return = self.clause.probes.iter().all(|it| it.name == "method-return");
        let field = Field::named(name).filter(|_| is_on_return && !self.is_hidden(name));
        declared.or_else(local).unwrap_or_else(|| match field {
            // `ts` counts for `ts - self.start`.
            Some(Field::Duration | Field::CpuTime | Field::Ts) => CallTime::WithCallees,
            Some(Field::SelfTime) => CallTime::Own,
            _ => self.compiler.assigned.get(name).copied().unwrap_or_default(),
        })
    }
}

fn is_operand(token: &Token) -> bool {
    token.symbol().is_none()
}

/// `name` or `self.name`, and what follows it.
fn variable_at(tokens: &[Token]) -> Option<(String, &[Token])> {
    match tokens {
        [first, dot, name, rest @ ..] if first.is("self") && dot.is(".") => {
            Some((format!("self.{}", name.word()?), rest))
        }
        _ => Some((tokens.first()?.word()?.into(), &tokens[1..])),
    }
}
