//! Writes the manual pages and shell completions below the folder given, as in `/usr/share`.

#[path = "../runtime/src/cli/args.rs"]
mod args;
#[path = "../runtime/src/budget.rs"]
#[allow(dead_code)]
mod budget;

use std::path::PathBuf;
use std::{env, fs, io};

use clap::CommandFactory;
use clap_complete::Shell;

fn main() -> io::Result<()> {
    let share = PathBuf::from(env::args_os().nth(1).ok_or(io::Error::other("give a folder"))?);
    let folder = |name: &str| fs::create_dir_all(share.join(name)).map(|()| share.join(name));

    let command = with_examples_as_description(args::Cli::command());
    let command = ["run", "record", "diff"]
        .iter()
        .fold(command, |command, name| command.mut_subcommand(name, with_examples_as_description));
    clap_mangen::generate_to(command, folder("man/man1")?)?;
    for (shell, place, name) in [
        (Shell::Bash, "bash-completion/completions", "jscript"),
        (Shell::Fish, "fish/vendor_completions.d", "jscript.fish"),
        (Shell::Zsh, "zsh/vendor-completions", "_jscript"),
    ] {
        let mut file = fs::File::create(folder(place)?.join(name))?;
        clap_complete::generate(shell, &mut args::Cli::command(), "jscript", &mut file);
    }
    Ok(())
}

/// A manual page has no place for what `--help` shows before the usage.
fn with_examples_as_description(command: clap::Command) -> clap::Command {
    let parts = [command.get_about(), command.get_before_help()];
    let description: Vec<_> = parts.into_iter().flatten().map(ToString::to_string).collect();
    command.long_about(description.join("\n\n"))
}
