//! Finds what a call refers to: the script's own functions hide the built-in ones.

use jscript_plan::Form;

use super::reads::{READERS, form_named};
use super::{Checked, Rewriter, Setting, arity, hints};
use crate::compiler::intern;
use crate::diagnostic::Diagnostic;
use crate::engine::printf;
use crate::intrinsics;
use crate::source::Span;
use crate::syntax::{Kind, Token, split_at_commas};

const VIEWS: [&str; 6] = ["table", "tree", "graph", "flame", "cloud", "timeline"];

/// The functions that exist only while tracing, with the least and the most arguments.
const ACTIONS: [(&str, usize, usize); 15] = [
    ("print", 0, 1),
    ("debug", 0, 1),
    ("printf", 1, 1 + intrinsics::MAX_PRINTF_VALUES),
    ("fmt_time", 1, 1),
    ("fmt_size", 1, 1),
    ("exit", 0, 1),
    ("search", 0, 0),
    ("table", 1, 2),
    ("tree", 1, 2),
    ("graph", 1, 2),
    ("flame", 1, 2),
    ("cloud", 1, 2),
    ("timeline", 0, 1),
    ("keep", 0, 0),
    ("usdt", 0, 0),
];

/// The methods of aggregations, and what Rhai treats as syntax rather than as functions.
const OTHERS: [(&str, usize, usize); 10] = [
    ("rows", 1, 1),
    ("top", 2, 2),
    ("prune", 2, 2),
    ("id", 1, 1),
    ("type_of", 1, 1),
    ("Fn", 1, 1),
    ("call", 1, 32),
    ("curry", 1, 32),
    ("is_shared", 1, 1),
    ("is_def_fn", 2, 3),
];

impl Rewriter<'_> {
    /// How many parameters the module's own functions of this name have.
    pub(super) fn arities(&self, module: usize, name: &str) -> impl Iterator<Item = usize> {
        let functions = self.compiler.modules[module].file.functions.iter();
        functions.filter(move |function| function.name.text == name).map(arity)
    }

    pub(super) fn call(
        &mut self,
        name: &str,
        inside: &[Token],
        tokens: &[Token],
    ) -> Checked<usize> {
        let (span, whole) = (tokens[0].span, tokens[0].span.to(tokens[1].span));
        let given = split_at_commas(inside);
        if self.arities(self.module, name).any(|arity| arity == given.len()) {
            self.out.replace(&self.compiler.function_name(self.module, name), span);
            return Ok(1);
        }
        self.check_built_in(name, given.len(), 0, span)?;
        if READERS.iter().any(|(reader, ..)| *reader == name) {
            return self.reader(name, &given, tokens);
        }
        match (name, given.as_slice()) {
            (_, [argument]) if form_named(name).is_some() => {
                let form = form_named(name).unwrap_or(Form::Len);
                if self.measure(form, argument, whole)? {
                    return Ok(2);
                } else if form == Form::Id {
                    return Err(id_needs_a_chain(whole));
                }
            }
            ("keep" | "usdt", _) => {
                if self.setting != Setting::Clause {
                    return Err(self.out_of_reach(&format!("{name}()"), whole));
                }
                self.require_function(name, whole)?;
                self.uses.site_only = Some(whole);
                let call = if name == "keep" { intrinsics::KEEP } else { intrinsics::USDT };
                self.out.replace(&format!("{call}()"), whole);
                return Ok(2);
            }
            ("print", [[Token { kind: Kind::Aggregation(_), .. }]]) => {
                intern(&mut self.compiler.views, "table");
                self.out.replace("table", span);
                return Ok(1);
            }
            ("printf", [format, values @ ..]) if self.is_constant(format) => {
                let text = self.constant_argument(format, whole)?.to_string();
                printf::check(&text, values.len()).map_err(|why| Diagnostic::at(whole, why))?;
            }
            _ => {}
        }
        self.out.replace(name, span);
        Ok(1)
    }

    /// What Rhai calls the function in `x.name(...)`.
    pub(super) fn method_name(
        &mut self,
        name: &str,
        inside: &[Token],
        span: Span,
    ) -> Checked<String> {
        let count = split_at_commas(inside).len();
        if self.arities(self.module, name).any(|arity| arity == count) {
            return Ok(self.compiler.function_name(self.module, name));
        }
        if name == "id" {
            return Err(id_needs_a_chain(span));
        }
        if READERS.iter().any(|(reader, ..)| *reader == name) || ["keep", "usdt"].contains(&name) {
            let error = Diagnostic::at(span, format!("`{name}` is not a method"));
            return Err(error.hint(format!("call it as `{name}(...)`")));
        }
        if !self.compiler.map_keys.contains(name) {
            self.check_built_in(name, count, 1, span)?;
        }
        Ok(name.into())
    }

    /// `receivers` is 1 for a method's call, whose receiver is the function's first argument.
    fn check_built_in(
        &mut self,
        name: &str,
        count: usize,
        receivers: usize,
        span: Span,
    ) -> Checked {
        let listed = || READERS.iter().chain(&ACTIONS).chain(&OTHERS);
        let natives = self.compiler.natives.iter().filter(|(native, _)| {
            !native.starts_with("__") && native != "sleep" && rhai::is_valid_function_name(native)
        });
        let arities: Vec<usize> = match listed().find(|(known, ..)| *known == name) {
            Some(&(_, least, most)) => (least..=most).collect(),
            None => natives.clone().filter(|(it, _)| it == name).map(|(_, it)| *it).collect(),
        };
        let arities = arities.into_iter().filter_map(|arity| arity.checked_sub(receivers));
        let arities: Vec<usize> = arities.chain(self.arities(self.module, name)).collect();
        if arities.is_empty() {
            let own = self.compiler.modules[self.module].file.functions.iter();
            let known = own.map(|it| it.name.text.as_str()).chain(listed().map(|(it, ..)| *it));
            let known = known.chain(natives.map(|(it, _)| it.as_str()));
            return Err(hints::unknown_function(name, receivers > 0, known, span));
        }
        hints::check_arity(name, count, arities, span)?;
        let is_early = !matches!(self.setting, Setting::Clause | Setting::Function);
        if is_early && ACTIONS.iter().any(|(action, ..)| *action == name) {
            return Err(self.out_of_reach(&format!("{name}()"), span));
        }
        if let Some(view) = VIEWS.into_iter().find(|view| *view == name) {
            intern(&mut self.compiler.views, view);
        }
        Ok(())
    }
}

fn id_needs_a_chain(span: Span) -> Diagnostic {
    Diagnostic::at(span, "`id` needs the target's own object, not a copy")
        .hint("give it a field or a chain on one, as in `id(receiver)` or `id(args[0].owner)`")
}
