//! Compiles each clause: its probes, the conditions of its predicate, and its action.

use jscript_plan::table::{PROBES, Parameter, ProbeInfo};
use jscript_plan::{Probe, Unit};

use crate::compiled::{Clause, ClauseScope};
use crate::compiler::Compiler;
use crate::diagnostic::{Diagnostic, Errors};
use crate::rewrite::{self, Setting};
use crate::source::Span;
use crate::syntax::{self, ProbeCall, Token, span_of, split_at_commas};

pub fn compile_all(compiler: &mut Compiler) -> Result<(), Errors> {
    let file = compiler.main_file();
    if file.clauses.is_empty() {
        let error = Diagnostic::nowhere(format!("{} has no clauses", compiler.sources.0[0].name));
        return Err(error.hint("add one, such as `BEGIN { print(\"hello\"); exit(); }`").into());
    }
    compiler.clauses = Errors::collect(file.clauses.iter().map(|it| compile(compiler, it)))?;
    Ok(())
}

pub fn check_aggregations(compiler: &mut Compiler) -> Result<(), Errors> {
    let (written, unwritten): (Vec<_>, Vec<_>) =
        compiler.aggregations.iter().partition(|it| it.shape.is_some());
    let errors = unwritten.into_iter().map(|it| {
        Err(Diagnostic::at(it.first_seen, format!("nothing writes to `@{}`", it.name))
            .suggest(&it.name, written.iter().map(|it| it.name.as_str()))
            .or_hint(format!("write to it in a clause, as in `@{}[name] = count();`", it.name)))
    });
    Errors::collect::<()>(errors).map(drop)
}

fn compile(compiler: &mut Compiler, clause: &syntax::Clause) -> Result<Clause, Diagnostic> {
    let is_off = is_switched_off(compiler, clause);
    let probes = clause.probes.iter().map(|it| Ok((probe(compiler, it, is_off)?, it.span)));
    let probes: Vec<(Probe, Span)> = probes.collect::<Result<_, Diagnostic>>()?;
    let mut scope = ClauseScope::new(probes.iter().map(|(probe, _)| probe.info()).collect());
    let conditions = split_conditions(&clause.predicate).into_iter();
    let conditions = conditions.map(|tokens| rewrite::condition(compiler, &mut scope, tokens));
    let conditions = conditions.collect::<Result<_, _>>()?;
    let action = rewrite::action(compiler, &mut scope, &clause.action)?;
    Ok(Clause { probes, conditions, action, scope, is_off })
}

/// Samples cost something whatever their predicate says, so a constant can switch them off.
fn is_switched_off(compiler: &mut Compiler, clause: &syntax::Clause) -> bool {
    let main = compiler.main();
    let is_false = |tokens: &&[Token]| {
        let value = rewrite::evaluate(compiler, main, Setting::Argument, tokens);
        value.is_ok_and(|value| value.as_bool() == Ok(false))
    };
    clause.probes.iter().all(|call| ["sample", "cpu-sample"].contains(&&*call.name.text))
        && split_conditions(&clause.predicate).first().is_some_and(is_false)
}

/// Splits at `&&`, unless something beside it binds as loosely or takes a condition of its own.
fn split_conditions(predicate: &[Token]) -> Vec<&[Token]> {
    const LOOSE: [&str; 8] = ["||", "|", "^", "&", "if", "switch", "while", "do"];
    let parts: Vec<&[Token]> = predicate.split(|token| token.is("&&")).collect();
    if predicate.is_empty() {
        Vec::new()
    } else if parts.iter().any(|part| part.is_empty())
        || predicate.iter().any(|token| LOOSE.iter().any(|loose| token.is(loose)))
    {
        vec![predicate]
    } else {
        parts
    }
}

fn probe(compiler: &mut Compiler, call: &ProbeCall, is_off: bool) -> Result<Probe, Diagnostic> {
    let name = &call.name.text;
    let info = ProbeInfo::named(name).ok_or_else(|| unknown_probe(call))?;
    if compiler.options.dumps && !is_off && !["BEGIN", "END", "sample", "tick"].contains(&info.name)
    {
        return Err(Diagnostic::at(call.span, format!("`{name}` needs a live JVM"))
            .hint("thread dumps fire only `sample` and `tick`, between `BEGIN` and `END`"));
    }
    let arguments = split_at_commas(&call.arguments);
    let miscounted = |what: &str| {
        Diagnostic::at(call.span, format!("too {what} arguments for `{name}`"))
            .hint(format!("write it as `{}`", example(info)))
    };
    if arguments.len() > info.parameters.len() {
        return Err(miscounted("many"));
    }
    let mut numbers = Vec::new();
    for (position, parameter) in info.parameters.iter().enumerate() {
        let tokens = without_label(arguments.get(position).copied().unwrap_or_default(), parameter);
        let span = span_of(tokens).unwrap_or(call.span);
        let value = match (tokens, *parameter) {
            ([], Parameter::Pattern { default: Some(text), .. }) => text.into(),
            ([], Parameter::Quantity { default: Some(number), .. }) => (number as i64).into(),
            ([], _) => return Err(miscounted("few")),
            _ => rewrite::evaluate(compiler, compiler.main(), Setting::Argument, tokens)?,
        };
        numbers.push(match *parameter {
            Parameter::Pattern { .. } => compiler.pattern(&value, span)? as u64,
            Parameter::Quantity { unit, least, example, .. } => {
                let number = value.as_int().ok().and_then(|number| u64::try_from(number).ok());
                number.filter(|number| *number >= least).ok_or_else(|| {
                    let wanted = match unit {
                        Unit::Nanoseconds => format!("a time of at least {}ms", least / 1_000_000),
                        Unit::Bytes => "a positive size".into(),
                    };
                    Diagnostic::at(span, format!("`{name}` takes {wanted}, not {value:?}"))
                        .hint(format!("give the number a unit, as in `{example}`"))
                })?
            }
        });
    }
    let probe = (info.build)(&numbers);
    if let Probe::TaskEnd { methods } = probe {
        compiler.context(methods, call.span)?;
    }
    Ok(probe)
}

/// The reference writes `alloc(types, makers = "*")`, so a script may too.
fn without_label<'a>(tokens: &'a [Token], parameter: &Parameter) -> &'a [Token] {
    match (tokens, parameter) {
        ([label, equals, value @ ..], Parameter::Pattern { name, .. })
            if label.is(name) && equals.is("=") =>
        {
            value
        }
        _ => tokens,
    }
}

fn example(info: &ProbeInfo) -> String {
    match info.parameters.first() {
        None => info.name.into(),
        Some(Parameter::Pattern { name: "names", .. }) => format!("{}(\"write\")", info.name),
        Some(Parameter::Pattern { .. }) => format!("{}(\"com.acme.*\")", info.name),
        Some(Parameter::Quantity { example, .. }) => format!("{}({example})", info.name),
    }
}

fn unknown_probe(call: &ProbeCall) -> Diagnostic {
    let name = call.name.text.as_str();
    let error = Diagnostic::at(call.name.span, format!("unknown probe `{name}`"));
    let meant = match name.split('-').next() {
        Some("entry") => Some("method-entry"),
        Some("return" | "exit") => Some("method-return"),
        _ if name == "method-exit" => Some("method-return"),
        Some("tick" | "interval") => Some("tick"),
        Some("profile" | "cpu") => Some("cpu-sample"),
        _ => None,
    };
    let names: Vec<&str> = PROBES.iter().map(|info| info.name).collect();
    match meant.and_then(ProbeInfo::named) {
        Some(info) => error.hint(format!("did you mean `{}`?", example(info))),
        None => (error.suggest(name, names.iter().copied()))
            .or_hint(format!("the probes are {}", names.join(", "))),
    }
}
