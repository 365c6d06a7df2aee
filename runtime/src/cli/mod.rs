//! The command line: one function for each subcommand.

mod args;
mod diff;
mod library;
mod lsp;
mod ps;
mod record;
mod run;
mod script;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use jscript_view::printable;

use args::{Cli, Command};

use crate::console::tell;
use crate::failure::Failure;

pub fn main() -> ExitCode {
    dispatch(Cli::parse().command).unwrap_or_else(Failure::report)
}

fn dispatch(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Run(args) => return run::run(*args),
        Command::Record(args) => return record::record(*args),
        Command::Diff(args) => return diff::diff(*args),
        Command::Check { script, needs } => script::check(&script, needs),
        Command::Ps => ps::ps(),
        Command::Probes { pid, pattern } => run::probes(pid, &pattern),
        Command::List => library::list(),
        Command::Show { script } => library::show(&script),
        Command::Add { source, rev } => library::add(&source, rev.as_deref()),
        Command::Remove { name } => library::remove(&name),
        Command::Lsp => lsp::lsp(),
        Command::AgentPath => {
            print(&format!("{}\n", jscript_attach::install(&crate::source::AGENT)?.display()))
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Writes to standard output. Control characters are spelled out, since the text may be a stranger's.
fn print(text: &str) -> Result<(), Failure> {
    io::stdout().write_all(printable(text).as_bytes()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::Closed,
        _ => Failure::Target(format!("cannot write to standard output: {error}")),
    })
}

/// Aligns rows, each on one line after `indent`.
fn columns<const N: usize>(indent: &str, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let one_line = |cell: String| printable(&cell).replace(['\n', '\t'], " ");
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(one_line)).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        // `format!` cannot pad beyond 65,535 characters, which a command line can pass.
        let pad = |(cell, width): (&String, usize)| {
            format!("{cell}{}", " ".repeat(width + 2 - cell.chars().count()))
        };
        format!("{indent}{}\n", row.iter().zip(widths).map(pad).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
