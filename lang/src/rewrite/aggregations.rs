//! `@name[key] = function(value)`, and `@name` as a value.

use jscript_plan::{Buckets, Function};

use super::{Checked, Rewriter, Setting, hints};
use crate::compiler::{Aggregation, CallTime, Shape};
use crate::diagnostic::Diagnostic;
use crate::intrinsics;
use crate::source::Span;
use crate::syntax::{Bracket, Kind, Token, span_of, split_at_commas};

const MAX_AGGREGATIONS: usize = 256;
const MAX_LINEAR_BUCKETS: u64 = 10_000;

pub const FUNCTIONS: [(&str, Option<Function>); 8] = [
    ("count", Some(Function::Count)),
    ("sum", Some(Function::Sum)),
    ("min", Some(Function::Min)),
    ("max", Some(Function::Max)),
    ("avg", Some(Function::Avg)),
    ("stats", Some(Function::Stats)),
    ("hist", Some(Function::Histogram(Buckets::Logarithmic))),
    ("lhist", None),
];

impl Rewriter<'_> {
    pub(super) fn aggregation(&mut self, tokens: &[Token]) -> Checked<usize> {
        let span = tokens[0].span;
        let Kind::Aggregation(name) = &tokens[0].kind else { return Ok(1) };
        if self.setting != Setting::Clause {
            return Err(self.out_of_reach(&format!("@{name}"), span));
        }
        let index = self.aggregation_index(name, span)?;
        let keys = tokens.get(1).and_then(|it| it.inside(Bracket::Square));
        let head = 1 + usize::from(keys.is_some());
        match &tokens[head..] {
            [equals, function, arguments, after @ ..]
                if equals.is("=")
                    && arguments.inside(Bracket::Round).is_some()
                    && after
                        .first()
                        .is_none_or(|it| it.symbol().is_none() || it.is(";") || it.is(",")) =>
            {
                let span = span.to(tokens[head + 2].span);
                let arguments = arguments.inside(Bracket::Round).unwrap_or_default();
                self.write(index, keys.unwrap_or_default(), function, arguments, span)?;
                Ok(head + 3)
            }
            [operator, ..] if operator.is_assignment() || operator.is("++") => Err(Diagnostic::at(
                span.to(operator.span),
                "an aggregation takes one function's call",
            )
            .hint(format!("write `@{name}[key] = count();` or `@{name}[key] = sum(x);`"))),
            _ if keys.is_some() => Err(Diagnostic::at(span, "one row cannot be read by its key")
                .hint(format!(
                    "in `tick` or `END`, go through `@{name}.rows()`; or keep an assoc()"
                ))),
            after => self.table(index, after, span).map(|()| 1),
        }
    }

    fn aggregation_index(&mut self, name: &str, first_seen: Span) -> Checked<usize> {
        let all = &mut self.compiler.aggregations;
        if let Some(index) = all.iter().position(|it| it.name == name) {
            return Ok(index);
        }
        if all.len() == MAX_AGGREGATIONS {
            let message = format!("a script may have {MAX_AGGREGATIONS} aggregations");
            return Err(Diagnostic::at(first_seen, message));
        }
        let name = name.into();
        all.push(Aggregation {
            name,
            first_seen,
            shape: None,
            unit: None,
            inclusive: false,
            is_read: false,
        });
        Ok(all.len() - 1)
    }

    fn table(&mut self, index: usize, after: &[Token], span: Span) -> Checked {
        if let Some(probe) =
            self.clause.probes.iter().find(|it| !["tick", "END"].contains(&it.name))
        {
            return Err(Diagnostic::at(
                span,
                format!("`{}` cannot read an aggregation", probe.name),
            )
            .hint("any clause may write one, but only `tick` and `END` may read it"));
        }
        let only_clears = matches!(after, [dot, method, ..] if dot.is_dot() && method.is("clear"));
        self.compiler.aggregations[index].is_read |= !only_clears;
        self.out.replace(&format!("{}({index})", intrinsics::TABLE), span);
        Ok(())
    }

    fn write(
        &mut self,
        index: usize,
        keys: &[Token],
        function: &Token,
        arguments: &[Token],
        span: Span,
    ) -> Checked {
        let (keys, arguments) = (split_at_commas(keys), split_at_commas(arguments));
        if keys.len() > intrinsics::MAX_KEYS {
            let message = format!("an aggregation may have {} keys", intrinsics::MAX_KEYS);
            return Err(Diagnostic::at(span, message));
        }
        if keys.iter().chain(&arguments).any(|tokens| tokens.is_empty()) {
            return Err(Diagnostic::at(span, "there is nothing before one of these commas"));
        }
        let function = self.aggregating_function(function, &arguments)?;
        let quote = |key: &&[Token]| self.compiler.sources.quote(span_of(key).unwrap_or(span));
        self.check_shape(index, Shape { function, keys: keys.iter().map(quote).collect(), span })?;
        let unit = arguments.first().and_then(|value| self.unit_of(value));
        let time = arguments.first().map(|value| self.time_of(value));
        let known = &mut self.compiler.aggregations[index];
        known.unit = known.unit.or(unit);
        known.inclusive |= time == Some(CallTime::WithCallees);

        self.out.replace(&format!("{}({index}", intrinsics::AGGREGATE), span);
        for (position, tokens) in keys.iter().chain(arguments.first()).enumerate() {
            self.out.replace(",", span);
            self.expression(tokens)?;
            if let Some((input, covered)) = self.last_input
                && position < keys.len()
                && Some(covered) == span_of(tokens)
            {
                self.clause.inputs[input].plain_uses -= 1;
            }
        }
        self.out.replace(")", span);
        Ok(())
    }

    fn aggregating_function(&mut self, token: &Token, given: &[&[Token]]) -> Checked<Function> {
        let (name, span) = (token.word().unwrap_or_default(), token.span);
        let Some(&(_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            let names = FUNCTIONS.map(|(name, _)| name);
            let error = Diagnostic::at(span, format!("`{name}` does not aggregate"));
            return Err(match name {
                "quantize" | "llquantize" => error.hint("write `hist(x)`"),
                "lquantize" => error.hint("write `lhist(x, low, high, step)`"),
                _ => error.suggest(name, names).or_hint(format!("use one of {}", names.join(", "))),
            });
        };
        let wanted = function.map_or(4, |function| usize::from(function != Function::Count));
        hints::check_arity(name, given.len(), vec![wanted], span)?;
        if let Some(function) = function {
            return Ok(function);
        }
        let mut bound = |at: usize| self.constant_argument(given[at], span).map(|it| it.as_int());
        match (bound(1)?, bound(2)?, bound(3)?) {
            (Ok(low), Ok(high), Ok(step @ 1..))
                if low < high && high.abs_diff(low) / step as u64 <= MAX_LINEAR_BUCKETS =>
            {
                Ok(Function::Histogram(Buckets::Linear { low, high, step }))
            }
            _ => Err(Diagnostic::at(span, "these are not the bounds of a linear histogram").hint(
                format!(
                    "give integers, with low < high and 1 to {MAX_LINEAR_BUCKETS} steps between"
                ),
            )),
        }
    }

    fn check_shape(&mut self, index: usize, shape: Shape) -> Checked {
        let aggregation = &mut self.compiler.aggregations[index];
        let Some(first) = &aggregation.shape else {
            aggregation.shape = Some(shape);
            return Ok(());
        };
        let differs = match () {
            () if first.function != shape.function => "function",
            () if first.keys.len() != shape.keys.len() => "number of keys",
            () => return Ok(()),
        };
        let sources = &self.compiler.sources;
        let (line, text) = (sources.line(first.span), sources.quote(first.span));
        Err(Diagnostic::at(shape.span, format!("`@{}` must keep one {differs}", aggregation.name))
            .hint(format!("line {line} has `{text}`; give one of the two another name")))
    }
}
