//! The `jscript` command.

mod cli;
mod library;

fn main() -> std::process::ExitCode {
    cli::main()
}
