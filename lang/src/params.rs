//! The values of params, from the command line or from their defaults.

use rhai::{Array, Dynamic};

use crate::compiler::Compiler;
use crate::diagnostic::{Diagnostic, Errors};
use crate::syntax::{Declaration, Declared};
use crate::units::parse_integer;

pub fn check_given(compiler: &mut Compiler) -> Result<(), Errors> {
    let file = compiler.main_file();
    let params = file.declarations.iter().filter(|it| it.kind == Declared::Param);
    let known: Vec<&str> = params.map(|param| param.name.text.as_str()).collect();
    let script = &compiler.sources.0[0].name;
    let check = |(name, _): &(String, String)| {
        if known.contains(&name.as_str()) {
            return Ok(());
        }
        let error = Diagnostic::nowhere(format!("{script} has no param `{name}`"));
        Err(error.suggest(name, known.iter().copied()).hint(match known.as_slice() {
            [] => "it takes no params".into(),
            _ => format!("its params are {}", known.join(", ")),
        }))
    };
    Errors::collect(compiler.given_params.iter().map(check)).map(drop)
}

pub fn value_of(
    compiler: &Compiler,
    param: &Declaration,
    default: Option<Dynamic>,
) -> Result<Dynamic, Diagnostic> {
    let (name, span) = (&param.name.text, param.name.span);
    let given = compiler.given_params.iter().rfind(|(given, _)| given == name);
    match (given, default) {
        (None, Some(default)) => Ok(default),
        (None, None) => Err(Diagnostic::at(span, format!("the param `{name}` is required"))
            .hint(format!("add `{name}=...` to the command line"))),
        (Some((_, text)), default) => parse_like(&default.unwrap_or_default(), text)
            .map_err(|why| Diagnostic::at(span, format!("wrong value for `{name}`: {why}"))),
    }
}

fn parse_like(default: &Dynamic, text: &str) -> Result<Dynamic, String> {
    let wrong = |wanted: &str| format!("`{text}` is not {wanted}");
    if default.is_int() {
        parse_integer(text).map(Dynamic::from)
    } else if default.is_float() {
        text.parse().map(Dynamic::from_float).map_err(|_| wrong("a number"))
    } else if default.is_bool() {
        text.parse().map(Dynamic::from_bool).map_err(|_| wrong("`true` or `false`"))
    } else if default.is_char() {
        text.parse().map(Dynamic::from_char).map_err(|_| wrong("one character"))
    } else if let Ok(items) = default.as_array_ref() {
        let like = items.first().cloned().unwrap_or_default();
        let items = split_list(text).into_iter().map(|item| parse_like(&like, item));
        items.collect::<Result<Array, _>>().map(Dynamic::from_array)
    } else if default.is_string() || default.is_unit() {
        Ok(text.into())
    } else {
        Err("only numbers, bools, strings and arrays can be set on the command line".into())
    }
}

/// Splits at commas, unless that would break a pattern's exclusion or parameter list.
fn split_list(text: &str) -> Vec<&str> {
    match text {
        "" => Vec::new(),
        _ if text.contains(['!', '(']) => vec![text],
        _ => text.split(',').map(str::trim).collect(),
    }
}
