//! Tells a value that a script only shows from one that it may test. A long string is cut for the
//! first, and must be whole for the second.

use jscript_plan::LONGEST_SHOWN;

use super::Rewriter;
use crate::source::Span;
use crate::syntax::{Bracket, Kind, Token, span_of, split_at_commas};

const PRINTERS: [&str; 3] = ["print", "printf", "debug"];

impl Rewriter<'_> {
    /// Notes the values that a call of `print` or an aggregation's keys, starting here, just show.
    pub(super) fn note_shown(&mut self, tokens: &[Token]) {
        let [first, next, ..] = tokens else { return };
        let is_printer =
            |name| PRINTERS.contains(&name) && self.arities(self.module, name).count() == 0;
        let items = match &first.kind {
            Kind::Aggregation(_) => next.inside(Bracket::Square),
            Kind::Word(name) if is_printer(name) => next.inside(Bracket::Round),
            _ => None,
        };
        collect(items.unwrap_or_default(), &mut self.shown);
    }

    /// For the chain at `span`, which `after` follows.
    pub(super) fn is_only_shown(&self, span: Span, after: &[Token]) -> bool {
        // No cut string equals such a constant, or null.
        let is_short = |token: &Token| match &token.kind {
            Kind::Literal(text) => text.len() < LONGEST_SHOWN,
            _ => token.is("null") || token.inside(Bracket::Round).is_some_and(<[Token]>::is_empty),
        };
        let ends = |rest: &[Token]| {
            rest.first().is_none_or(|it| !it.is_dot() && !it.is("+") && !it.is("??"))
        };
        self.shown.contains(&span)
            || match after {
                [test, other, rest @ ..] if test.is("==") || test.is("!=") => {
                    is_short(other) && ends(rest)
                }
                [dot, method, _, rest @ ..] if dot.is_dot() && method.is("to_debug") => ends(rest),
                _ => false,
            }
    }
}

/// The items of a list, and the parts of those that are only joined or put in an array.
fn collect(list: &[Token], shown: &mut Vec<Span>) {
    let is_test = |it: &Token| ["==", "!=", "<", "<=", ">", ">=", "in"].iter().any(|op| it.is(op));
    let items = split_at_commas(list).into_iter().filter(|item| !item.iter().any(is_test));
    for part in items.flat_map(|item| item.split(|it| it.is("+") || it.is("??"))) {
        match part {
            [Token { kind: Kind::Group(Bracket::Square | Bracket::Block, inner), .. }] => {
                collect(inner, shown)
            }
            [Token { kind: Kind::Template(parts), .. }] => {
                parts.iter().for_each(|part| collect(std::slice::from_ref(part), shown))
            }
            _ => shown.extend(span_of(part)),
        }
    }
}
