//! Rhai's errors, in the terms and at the places of the user's script.

use rhai::{EvalAltResult, ParseError, ParseErrorType};

use super::SourceMap;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// A run-time error.
#[derive(Debug)]
pub struct Fault {
    pub message: String,
    pub span: Span,
    /// It reached a limit, so running it again would be slow.
    pub is_runaway: bool,
}

impl Fault {
    #[cold]
    pub(super) fn new(mut error: &EvalAltResult, map: &SourceMap, mut span: Span) -> Self {
        loop {
            span = map.span(error.position()).unwrap_or(span);
            match error {
                EvalAltResult::ErrorInFunctionCall(_, _, inner, _) => error = inner,
                _ => break,
            }
        }
        let stopped = |why: &str| (format!("the action was stopped: {why}"), true);
        let (message, is_runaway) = match error {
            EvalAltResult::ErrorTerminated(why, _) => stopped(&why.to_string()),
            EvalAltResult::ErrorStackOverflow(_) => stopped("its calls nest too deeply"),
            EvalAltResult::ErrorDataTooLarge(what, _) if what.contains("string") => {
                stopped("a string grew too long")
            }
            EvalAltResult::ErrorDataTooLarge(..) => stopped("an array or a map grew too large"),
            other => (plain_message(other), false),
        };
        Fault { message, span, is_runaway }
    }
}

fn plain_message(error: &EvalAltResult) -> String {
    match error {
        EvalAltResult::ErrorRuntime(value, _) => value.to_string(),
        EvalAltResult::ErrorFunctionNotFound(signature, _) => match signature.split_once(" (") {
            Some((name, types)) => {
                let types = types.strip_suffix(')').unwrap_or(types).split(", ").map(type_name);
                format!("`{name}` does not work on {}", types.collect::<Vec<_>>().join(" and "))
            }
            None => format!("unknown function `{signature}`"),
        },
        EvalAltResult::ErrorMismatchDataType(wanted, found, _) => {
            format!("expected {}, not {}", type_name(wanted), type_name(found))
        }
        EvalAltResult::ErrorVariableNotFound(name, _) => {
            format!("`{}` is used before it is declared", name.trim_start_matches("__g_"))
        }
        other => {
            let text = other.to_string();
            let position = format!(" ({})", other.position());
            lowercase_first(text.strip_suffix(&position).unwrap_or(&text))
        }
    }
}

pub(super) fn type_name(rhai_name: &str) -> &str {
    match rhai_name {
        "()" => "null",
        "i64" => "an integer",
        "f64" => "a float",
        "bool" => "a bool",
        "char" => "a char",
        "array" => "an array",
        "map" => "a map",
        _ if rhai_name.ends_with("Incomplete") || rhai_name == "incomplete" => {
            "a value that could not be copied whole"
        }
        _ if rhai_name.to_lowercase().contains("string") => "a string",
        _ if rhai_name.ends_with("Object") || rhai_name == "object" => "an object",
        _ if rhai_name.ends_with("Assoc") || rhai_name == "assoc" => "an assoc()",
        other => other.rsplit("::").next().unwrap_or(other),
    }
}

pub(super) fn syntax_error(error: &ParseError, map: &SourceMap, whole: Span) -> Diagnostic {
    let at = |message: String| Diagnostic::at(map.span(error.1).unwrap_or(whole), message);
    match &*error.0 {
        ParseErrorType::MissingToken(token, _) if token == ";" => {
            at("expected `;` before this".into()).hint("end each statement with `;`")
        }
        ParseErrorType::MissingToken(token, why) => at(format!("expected `{token}` {why}")),
        ParseErrorType::ExprTooDeep => {
            at("this expression is too long or too deep".into()).hint("split it up with `let`")
        }
        ParseErrorType::Reserved(word) => {
            at(format!("`{word}` is reserved in Rhai")).hint("choose another name")
        }
        other => at(lowercase_first(other.to_string().trim_start_matches("Syntax error: "))),
    }
}

fn lowercase_first(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
