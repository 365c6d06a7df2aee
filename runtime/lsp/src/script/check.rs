//! What `jscript check` says of a script, at its places.

use jscript_lang::{Problem, Program, Script, help};
use lsp_types::{CodeLens, Command, Diagnostic, DiagnosticSeverity};

use crate::Host;
use crate::document::{Document, path_of};

/// Stands in for a required param. It passes as text, as a pattern and as a field's name.
const ANY_VALUE: &str = "a.B.c";

pub fn compile(document: &Document, host: &dyn Host) -> Result<Program, Vec<Problem>> {
    let file = path_of(&document.uri);
    let name = file.as_ref().map_or(document.file_name(), |file| file.display().to_string());
    let mut script = Script::new(name, &*document.text);
    let about = help(script.clone()).unwrap_or_default();
    if about.is_module {
        // A script needs a clause, and a module has none.
        script.bytes.extend(b"\nBEGIN {}");
    }
    let required = about.params.into_iter().filter(|param| param.default.is_none());
    let params: Vec<_> = required.map(|param| (param.name, ANY_VALUE.into())).collect();
    host.check(script, file.as_deref(), &params)
}

pub fn errors(document: &Document, host: &dyn Host) -> Vec<Diagnostic> {
    let diagnostic = |problem: Problem| Diagnostic {
        range: document.range(&problem.span.unwrap_or_default()),
        severity: Some(DiagnosticSeverity::ERROR),
        source: Some("jscript".into()),
        message: problem.message,
        ..Diagnostic::default()
    };
    compile(document, host).err().into_iter().flatten().map(diagnostic).collect()
}

/// Above each probe, where its clause will run.
pub fn lenses(document: &Document, host: &dyn Host) -> Vec<CodeLens> {
    let Ok(program) = compile(document, host) else { return Vec::new() };
    let written = program.explanations().iter().filter(|it| it.span.end <= document.text.len());
    let lenses = written.map(|it| CodeLens {
        range: document.range(&it.span),
        command: it.lines.first().map(|title| Command::new(title.clone(), String::new(), None)),
        data: None,
    });
    lenses.collect()
}
