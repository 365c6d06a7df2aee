//! What a script says of itself.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Script, Sources};
use crate::syntax::{self, Declared, span_of};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Help {
    /// The first `//!` line.
    pub summary: String,
    /// The `//!` lines after it.
    pub text: String,
    pub params: Vec<ParamHelp>,
    /// Whether it has no clauses, and so is only there to be imported.
    pub is_module: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParamHelp {
    pub name: String,
    /// As the script wrote it. A param without one is required.
    pub default: Option<String>,
    pub help: String,
}

/// Only parses, so it needs neither the params' values nor the imports.
pub fn help(script: Script) -> Result<Help, Diagnostics> {
    let mut sources = Sources::default();
    read(script, &mut sources).map_err(|error| Diagnostics::new(&error.into(), &sources))
}

fn read(script: Script, sources: &mut Sources) -> Result<Help, Diagnostic> {
    let index = sources.add(script)?;
    let file = syntax::parse(index, &sources.0[index].text)?;
    let params = file.declarations.into_iter().filter(|it| it.kind == Declared::Param);
    let params = params.map(|param| ParamHelp {
        name: param.name.text,
        default: span_of(&param.value).map(|span| sources.text(span).into()),
        help: param.help,
    });
    Ok(Help {
        summary: file.help.first().cloned().unwrap_or_default(),
        text: file.help.get(1..).unwrap_or_default().join("\n").trim_matches('\n').into(),
        params: params.collect(),
        is_module: file.clauses.is_empty(),
    })
}
