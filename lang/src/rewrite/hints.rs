//! Help for those who come from D, bpftrace or Java.

use super::Checked;
use super::aggregations::FUNCTIONS;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::{Bracket, Token};

/// Refuses syntax that other languages have and Rhai lacks, if `tokens` start with it.
pub fn check_habits(tokens: &[Token]) -> Checked {
    let Some(token) = tokens.first() else { return Ok(()) };
    let is_safe_index =
        |next: &Token| next.inside(Bracket::Square).is_some() && next.span.start == token.span.end;
    let (message, hint) = match token.word().or(token.symbol()) {
        Some("++") => ("Rhai has no `++`", "write `x += 1`"),
        Some("--") => ("Rhai has no `--`", "write `x -= 1`"),
        Some("?") if !tokens.get(1).is_some_and(is_safe_index) => {
            ("Rhai has no `?:`", "write `if a { b } else { c }`, which has a value")
        }
        Some("->") => (
            "Rhai has no `->`",
            "write `self.x` for `self->x`, `let x` for `this->x`, and `a.b` for a field",
        ),
        Some("~") => {
            ("Rhai has no `~`", "to test text against a glob, write `matches(text, \"a*\")`")
        }
        Some("fn" | "import" | "export") => {
            ("this belongs at the top level", "move it out of the braces")
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::at(token.span, message).hint(hint))
}

pub fn for_variable(name: &str) -> Option<String> {
    if let Some(index) = name.strip_prefix("arg").filter(|it| it.parse::<u8>().is_ok()) {
        return Some(format!("write `args[{index}]`"));
    }
    let meant = match name {
        "timestamp" | "nsecs" => "`ts`; in `method-return`, `duration` is the call's time",
        "elapsed" | "cost" | "latency" => "`duration`, in `method-return`",
        "vtimestamp" => "`cpu_time`, in `method-return`",
        "walltimestamp" => "`walltime`",
        "probefunc" | "func" => "`name`, or `method` for its last part",
        "probemod" => "`class`",
        "probename" => "`probe`",
        "execname" | "comm" | "curthread" | "thread" => "`thread_name` or `tid`",
        "params" => "`args`",
        "target" => "`receiver`",
        "returnObj" | "result" => "`retval`",
        "throwExp" => "`thrown`",
        "ustack" | "jstack" | "stack" => "`stack()`",
        "stackdepth" | "depth" => "`depth()`",
        "path" => "`path()`",
        "NULL" | "nil" | "None" => "`null`",
        "int" | "long" | "string" | "String" | "var" => "`let`; variables have no declared type",
        _ if name.starts_with('$') => {
            "`param name = default;` or `let name = value;`, without a `$`"
        }
        _ => return None,
    };
    Some(format!("write {meant}"))
}

pub fn unknown_function<'a>(
    name: &str,
    is_method: bool,
    known: impl Iterator<Item = &'a str>,
    span: Span,
) -> Diagnostic {
    let error = Diagnostic::at(span, format!("unknown function `{name}`"));
    error.clone().hint(match name {
        "eval" | "sleep" | "system" => "a script cannot run other code, or wait".into(),
        "printa" => "write `table(@name)`".into(),
        "trace" | "println" => "write `print(x)`".into(),
        "ustack" | "jstack" => "write `stack()`".into(),
        "copyinstr" | "stringof" | "str" => {
            "a Java string arrives as a string; use it as it is".into()
        }
        "strlen" | "size" | "length" => "write `len(x)`".into(),
        "equals" => "compare with `==`".into(),
        "getClass" => "write `class_of(x)`".into(),
        "trunc" => "write `@name.top(n)` or `@name.clear()`".into(),
        _ if FUNCTIONS.iter().any(|(function, _)| *function == name) => {
            format!("it only aggregates, as in `@name[key] = {name}(...);`")
        }
        _ if is_method => {
            let why = "the target's methods never run for a probe; \
                read a field instead, as `args[0].id` for `args[0].getId()`";
            return error.suggest(name, known).hint(why);
        }
        _ => return error.suggest(name, known).or_hint(format!("define it with `fn {name}(...)`")),
    })
}

pub fn check_arity(name: &str, given: usize, mut arities: Vec<usize>, span: Span) -> Checked {
    if arities.contains(&given) {
        return Ok(());
    }
    arities.sort_unstable();
    arities.dedup();
    let wanted = match arities.as_slice() {
        [0] => "no arguments".into(),
        [1] => "1 argument".into(),
        [only] => format!("{only} arguments"),
        [least, most] => format!("{least} or {most} arguments"),
        [least, .., most] => format!("{least} to {most} arguments"),
        [] => "other arguments".into(),
    };
    let error = Diagnostic::at(span, format!("`{name}` takes {wanted}, not {given}"));
    Err(match name {
        "print" => error.hint("write print(`${a} ${b}`) or printf(\"%s %s\", a, b)"),
        _ => error,
    })
}
