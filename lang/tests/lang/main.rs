//! The compiler, from text to plan.

mod errors;
mod fuzz;
mod operators;
mod planner;
mod reference;

use jscript_lang::{Diagnostics, Options, Program, Script};

/// A module's text is its name, unless that is `missing`, `cycle` or the one that `calltree` imports.
fn try_compile(
    text: impl Into<Vec<u8>>,
    params: &[(&str, &str)],
    options: Options,
) -> Result<Program, Diagnostics> {
    let params: Vec<_> = params.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let loader = |name: &str, _: &str| match name {
        "missing" => Err("it is nowhere".into()),
        "cycle" => Ok(Script::new(name, "import \"cycle\" as again;")),
        "lib/depth" => Ok(Script::new(name, include_str!("../../../scripts/lib/depth.rhai"))),
        _ => Ok(Script::new(name, name)),
    };
    jscript_lang::compile(Script::new("test.rhai", text), &params, options, &loader)
}

fn compile(text: &str, params: &[(&str, &str)]) -> Program {
    try_compile(text, params, Options::default()).unwrap_or_else(|errors| panic!("{errors}"))
}
