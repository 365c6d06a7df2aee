//! The `jscript` command.

mod budget;
mod cli;
mod console;
mod failure;
mod library;
mod metrics;
mod source;
mod trace;

fn main() -> std::process::ExitCode {
    cli::main()
}
