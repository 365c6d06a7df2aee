//! Checks the names in a piece of script and rewrites it as plain Rhai.
//!
//! Each read of the event, such as `args[0].id` or `path(root)`, becomes a variable, and each
//! `@name[key] = f(x)` a call. The host runs the result, and the planner reads it.

mod aggregations;
mod calls;
mod hints;
mod quantity;
mod reads;
mod shown;
mod variables;
mod walk;

use jscript_plan::Unit;
use rhai::Dynamic;

use crate::compiled::{ClauseScope, Fragment, Uses};
use crate::compiler::{CallTime, Compiler};
use crate::diagnostic::Diagnostic;
use crate::engine::{Allowance, Writer};
use crate::intrinsics;
use crate::source::Span;
use crate::syntax::{Bracket, Function, Token, span_of, split_at_commas};

type Checked<T = ()> = Result<T, Diagnostic>;

/// Where a piece of code stands, which settles the names that it sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The value of a const or a param.
    Constant,
    /// A probe's argument, or a pattern given to a function.
    Argument,
    /// The first value of a global or a `self` variable.
    FirstValue,
    Function,
    Clause,
}

struct Local {
    name: String,
    unit: Option<Unit>,
    time: CallTime,
}

/// Each method that takes `tokens` rewrites something at their start and returns how many it took.
struct Rewriter<'a> {
    compiler: &'a mut Compiler,
    module: usize,
    setting: Setting,
    /// Has no probes outside a clause.
    clause: &'a mut ClauseScope,
    locals: Vec<Local>,
    uses: Uses,
    /// The input that was written last.
    last_input: Option<(usize, Span)>,
    /// The expressions that are only printed, or are keys.
    shown: Vec<Span>,
    out: Writer,
}

pub fn function(compiler: &mut Compiler, module: usize, function: &Function) -> Checked {
    let name = compiler.function_name(module, &function.name.text);
    let span = function.name.span;
    let scope = &mut ClauseScope::default();
    let fragment = rewrite(compiler, module, Setting::Function, scope, span, |rewriter| {
        rewriter.out.replace(&format!("fn {name}"), span);
        rewriter.bind(std::slice::from_ref(&function.parameters))?;
        rewriter.single(&function.body)
    });
    fragment.map(drop)
}

pub fn evaluate(
    compiler: &mut Compiler,
    module: usize,
    setting: Setting,
    tokens: &[Token],
) -> Checked<Dynamic> {
    let span = span_of(tokens).unwrap_or_default();
    let scope = &mut ClauseScope::default();
    let fragment = rewrite(compiler, module, setting, scope, span, |it| it.expression(tokens))?;
    let value = compiler.machine.run(&fragment.code, Allowance::Event);
    value.map_err(|fault| Diagnostic::at(fault.span, fault.message))
}

pub fn condition(
    compiler: &mut Compiler,
    scope: &mut ClauseScope,
    tokens: &[Token],
) -> Checked<Fragment> {
    let span = span_of(tokens).unwrap_or_default();
    if let Some(assignment) = tokens.iter().find(|token| token.is("=")) {
        return Err(
            Diagnostic::at(assignment.span, "a predicate cannot assign").hint("compare with `==`")
        );
    }
    rewrite(compiler, compiler.main(), Setting::Clause, scope, span, |it| it.expression(tokens))
}

pub fn action(
    compiler: &mut Compiler,
    scope: &mut ClauseScope,
    block: &Token,
) -> Checked<Fragment> {
    rewrite(compiler, compiler.main(), Setting::Clause, scope, block.span, |it| it.single(block))
}

fn rewrite(
    compiler: &mut Compiler,
    module: usize,
    setting: Setting,
    clause: &mut ClauseScope,
    span: Span,
    write: impl FnOnce(&mut Rewriter) -> Checked,
) -> Checked<Fragment> {
    let (locals, uses, last_input, shown, out) = Default::default();
    let mut rewriter =
        Rewriter { compiler, module, setting, clause, locals, uses, last_input, shown, out };
    write(&mut rewriter)?;
    let code = rewriter.compiler.machine.compile(rewriter.out, span)?;
    Ok(Fragment { code, uses: rewriter.uses })
}

pub fn arity(function: &Function) -> usize {
    split_at_commas(function.parameters.inside(Bracket::Round).unwrap_or_default()).len()
}

pub fn global_name(name: &str) -> String {
    format!("{}{name}", intrinsics::GLOBAL)
}

pub fn check_name(name: &str, span: Span) -> Checked {
    let refuse = |why: &str| Err(Diagnostic::at(span, format!("`{name}` cannot be a name: {why}")));
    match name {
        "self" | "null" | "true" | "false" | "this" => refuse("it is a keyword"),
        _ if name.starts_with("__") => refuse("those that start with `__` are reserved"),
        _ if !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') => {
            refuse("use ASCII letters, digits and `_`")
        }
        _ => Ok(()),
    }
}
