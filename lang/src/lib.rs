//! Turns a script's text into a plan for the probe site and Rhai code for the host.
//!
//! ```
//! use jscript_lang::{Options, Script, compile, no_imports};
//!
//! let script = Script::new("-e", r#"method-entry("Shop.*") { @[name] = count(); }"#);
//! let program = compile(script, &[], Options::default(), &no_imports)?;
//! assert_eq!(program.plan().rules.len(), 1);
//! # Ok::<(), jscript_lang::Diagnostics>(())
//! ```

mod clause;
mod compiled;
mod compiler;
mod declarations;
mod diagnostic;
pub mod engine;
mod help;
pub mod intrinsics;
mod modules;
mod params;
mod planner;
mod program;
mod rewrite;
mod search;
mod source;
mod syntax;
mod units;

pub use compiler::Options;
pub use diagnostic::{Diagnostics, Problem};
pub use help::{Help, ParamHelp, help};
pub use modules::{Loader, no_imports};
pub use planner::Explanation;
pub use program::{HostRule, Input, Program};
pub use search::with_entry_points;
pub use source::{MAX_SCRIPT_BYTES, Script, Span};
pub use units::{parse_duration, parse_integer};

use compiler::Compiler;

type Pass = fn(&mut Compiler) -> Result<(), diagnostic::Errors>;

/// What follows parsing, in order.
const PASSES: [Pass; 7] = [
    declarations::name_everything,
    params::check_given,
    declarations::compile_functions,
    declarations::evaluate_constants,
    declarations::evaluate_variables,
    clause::compile_all,
    clause::check_aggregations,
];

/// `params` are the `name=value` pairs of the command line.
pub fn compile(
    script: Script,
    params: &[(String, String)],
    options: Options,
    loader: Loader,
) -> Result<Program, Diagnostics> {
    let mut compiler = Compiler::new(params, options);
    let planned = modules::load(&mut compiler, script, loader)
        .and_then(|()| PASSES.iter().try_for_each(|pass| pass(&mut compiler)))
        .and_then(|()| planner::plan(&compiler));
    let mut planned = planned.map_err(|errors| Diagnostics::new(&errors, &compiler.sources))?;
    search::complete(&mut planned.plan, loader)?;
    Ok(Program::new(compiler, planned))
}
