//! The command line, as typed declarations. The manual page and the completions are made from them.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use jscript_view::Format;

use crate::budget::Budget;

const EXAMPLES: &str = "\
Examples:
  jscript ps                                          Find a JVM
  jscript run calltree --pid 4242 --for 10s           Who calls whom, how often, for how long?
  jscript run callgraph root=checkout --pid 4242 -o calls.dot
  jscript run latency methods='com.acme.*' --name '*shop*'
  jscript run wordcloud --dumps threads-*.txt -o cloud.svg
  jscript run calltree -- java -jar app.jar           Trace a program from its start
  jscript run --pid 4242 -e 'method-entry(\"com.acme.*\") { @[name] = count(); }'
  jscript record calltree --pid 4242 --for 1m -o run.jfr
  jscript run slow over=50ms --from run.jfr           Ask later, on any machine
  jscript list                                        See what else the bundled scripts answer";

const RUN_EXAMPLES: &str = "\
Examples:
  jscript run calltree root=checkout depth=5 --pid 4242 --for 10s
  jscript run ./mine.rhai --pid 4242,4243 -o result.json
  jscript run --name '*shop*' --listen 9464 -e 'gc { @pause = hist(duration); }'
  jscript run calltree -- java -jar app.jar";

const RECORD_EXAMPLES: &str = "\
Examples:
  jscript record calltree --pid 4242 --for 1m -o run.jfr
  jscript record sql -o run.jfr -- java -jar app.jar
  jscript record --pid 4242 --last 60s -o fault.jfr \\
      -e 'method-return(\":app\") /duration > 2s/ { exit(); }'";

const DIFF_EXAMPLES: &str = "\
Examples:
  jscript diff before.jfr after.jfr -o changes.svg
  jscript diff before.jfr after.jfr calltree root=checkout
  jscript diff main.json branch.json --fail-over 10%";

const EXIT_STATUS: &str = "Exit status: 0; 1 for a target that cannot be traced; 2 for a wrong call or script; \
                           or the code given to exit().";

const EXAMPLES_FIRST: &str =
    "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

/// DTrace for the JVM: exact answers from a running JVM, with no restart and no flags
#[derive(Parser)]
#[command(name = "jscript", version, before_help = EXAMPLES, after_help = EXIT_STATUS, help_template = EXAMPLES_FIRST)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a script on JVMs, on a recording, or on thread dumps
    #[command(
        before_help = RUN_EXAMPLES,
        after_help = EXIT_STATUS,
        help_template = EXAMPLES_FIRST,
        override_usage = "jscript run SCRIPT [name=value ...] TARGET [options]\n       \
                          jscript run -e CLAUSES [name=value ...] TARGET [options]"
    )]
    Run(Box<RunArgs>),
    /// Store every event of a script's probes, for `run --from` to ask about later
    #[command(
        before_help = RECORD_EXAMPLES,
        after_help = EXIT_STATUS,
        help_template = EXAMPLES_FIRST,
        override_usage = "jscript record SCRIPT [name=value ...] TARGET -o FILE [options]"
    )]
    Record(Box<RecordArgs>),
    /// Compare two recordings, or two results in JSON
    #[command(
        before_help = DIFF_EXAMPLES,
        after_help = "Exit status: 0; 1 for a file that cannot be read; 2 for a wrong call; 3 for --fail-over.",
        help_template = EXAMPLES_FIRST
    )]
    Diff(Box<DiffArgs>),
    /// Show a script's errors, and where each clause will run and why; needs no JVM
    Check {
        #[command(flatten)]
        script: ScriptArgs,
        /// Also show what it takes of the JVM: what is woven, kept and read
        #[arg(long)]
        needs: bool,
    },
    /// List the JVMs that can be traced
    Ps,
    /// List the methods that a pattern matches, and their jars
    Probes {
        /// The JVM
        #[arg(long, value_name = "N", value_parser = pid)]
        pid: u32,
        /// Such as 'com.acme.*' or 'Shop.checkout'
        pattern: String,
    },
    /// List the scripts that can be run by name
    List,
    /// Show a script's help, params and text
    Show {
        /// A file, or a name from `jscript list`
        #[arg(value_hint = ValueHint::FilePath)]
        script: String,
    },
    /// Add scripts to your library, or update them
    Add {
        /// A git URL, a folder or a file
        #[arg(value_hint = ValueHint::AnyPath)]
        source: String,
        /// The branch, tag or commit to take from a git repository
        #[arg(long, value_name = "REVISION")]
        rev: Option<String>,
    },
    /// Remove what `jscript add` added
    Remove {
        /// The name that `jscript list` shows it under
        name: String,
    },
    /// Serve an editor: help with scripts, and results beside Java and Kotlin
    Lsp,
    /// Print the path of the agent library, for -agentpath
    AgentPath,
}

#[derive(Args)]
pub struct ScriptArgs {
    /// The script (a file, or a name from `jscript list`) and its params
    #[arg(value_name = "SCRIPT | name=value", value_hint = ValueHint::FilePath)]
    pub words: Vec<String>,
    /// The script's text, in place of SCRIPT
    #[arg(short = 'e', value_name = "CLAUSES")]
    pub inline: Option<String>,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub script: ScriptArgs,
    /// Stop after that long, such as 10s or 5m; otherwise at Ctrl-C, exit() or the target's end
    #[arg(long = "for", value_name = "TIME", value_parser = duration, allow_hyphen_values = true)]
    pub duration: Option<Duration>,
    /// Write the results to a file, in the format of its extension
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// text, json, csv, dot, svg, folded, pprof, html or perfetto
    #[arg(long)]
    pub format: Option<Format>,
    /// Put the source from this folder or source jar into the HTML page; may be repeated
    #[arg(long, value_name = "DIR", value_hint = ValueHint::AnyPath)]
    pub source: Vec<PathBuf>,
    /// Make the target wait rather than drop an event
    #[arg(long)]
    pub lossless: bool,
    /// Run every clause in the host
    #[arg(long)]
    pub no_pushdown: bool,
    /// Keep each call context on its thread, rather than follow work that is handed off
    #[arg(long)]
    pub same_thread: bool,
    /// Trace fewer tasks or methods when tracing costs more than that, such as 2%, or `off`. Without
    /// it, a JVM that was already running is cut back once tracing has cost over 25% for 10s
    #[arg(long, value_name = "PERCENT", value_parser = budget, conflicts_with = "dumps")]
    pub budget: Option<Budget>,
    /// The most memory that tracing may take inside the JVM. Without it, 64MiB, or twice that once
    /// tasks have some 40,000 virtual threads at a time
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<usize>,
    /// Serve the aggregations as Prometheus metrics; a bare port binds loopback
    #[arg(long, value_name = "ADDR", value_parser = address, conflicts_with = "dumps")]
    pub listen: Option<SocketAddr>,
    /// Start so long into the recording, such as 10s; before its end, such as -30s; or at 14:05:09
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub since: Option<String>,
    /// Stop there; takes the same forms
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub until: Option<String>,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Args)]
pub struct RecordArgs {
    #[command(flatten)]
    pub script: ScriptArgs,
    /// The recording, such as run.jfr; only its owner can read it
    #[arg(short, value_name = "FILE")]
    pub output: PathBuf,
    /// Stop after that long, such as 10s or 5m; otherwise at Ctrl-C, exit() or the target's end
    #[arg(long = "for", value_name = "TIME", value_parser = duration, allow_hyphen_values = true)]
    pub duration: Option<Duration>,
    /// Keep only the last so long, in memory, and write it when the trace ends
    #[arg(long, value_name = "TIME", value_parser = window, allow_hyphen_values = true)]
    pub last: Option<Duration>,
    /// The most that --last keeps
    #[arg(long, value_name = "SIZE", value_parser = size, default_value = "256MiB", requires = "last")]
    pub max_size: usize,
    /// Make the target wait rather than drop an event
    #[arg(long)]
    pub lossless: bool,
    /// Leave out the work that threads hand to each other
    #[arg(long)]
    pub same_thread: bool,
    /// As for `run`: trace less when recording costs more than that, or `off`
    #[arg(long, value_name = "PERCENT", value_parser = budget)]
    pub budget: Option<Budget>,
    /// The most memory that recording may take inside the JVM. Without it, 64MiB, or twice that once
    /// tasks have some 40,000 virtual threads at a time
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<usize>,
    #[command(flatten)]
    pub target: JvmArgs,
}

#[derive(Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Target")]
pub struct JvmArgs {
    /// A running JVM, by process id
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = pid)]
    pub pid: Vec<u32>,
    /// The running JVM whose main class or jar matches
    #[arg(long, value_name = "GLOB")]
    pub name: Option<String>,
    /// A command to start and record from its first class
    #[arg(last = true, value_name = "java")]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct DiffArgs {
    /// A recording, or what `jscript run --format json` wrote
    #[arg(value_hint = ValueHint::FilePath)]
    pub before: PathBuf,
    /// Another
    #[arg(value_hint = ValueHint::FilePath)]
    pub after: PathBuf,
    #[command(flatten)]
    pub script: ScriptArgs,
    /// Write the comparison to a file, in the format of its extension
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// text, json, dot for a graph or svg for a flame graph
    #[arg(long)]
    pub format: Option<Format>,
    /// What orders the changes, colours them and is tested by --fail-over
    #[arg(long, value_enum, default_value = "calls")]
    pub by: Measure,
    /// Exit with status 3 if a row is new, or grew by more than that, such as 10%
    #[arg(long, value_name = "PERCENT", value_parser = growth)]
    pub fail_over: Option<f64>,
    /// How many changes text and graphs show; 0 for all
    #[arg(long, value_name = "N", default_value = "30")]
    pub top: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Measure {
    /// The number of calls, or of other events
    Calls,
    /// Their time, or whatever else was measured
    Time,
}

#[derive(Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// Running JVMs, by process id
    #[arg(long, value_name = "N[,N...]", value_delimiter = ',', value_parser = pid)]
    pub pid: Vec<u32>,
    /// Every running JVM whose main class or jar matches
    #[arg(long, value_name = "GLOB")]
    pub name: Option<String>,
    /// A recording, in place of a JVM: jscript's, the JDK's or async-profiler's
    #[arg(long, value_name = "FILE", conflicts_with_all = ["duration", "budget", "listen"])]
    pub from: Option<PathBuf>,
    /// Thread dumps, in place of a JVM
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub dumps: Vec<PathBuf>,
    /// A command to start and trace from its first class
    #[arg(last = true, value_name = "java")]
    pub command: Vec<OsString>,
}

fn pid(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|&pid| pid > 0)
        .ok_or("a pid is a positive number; `jscript ps` lists the JVMs")
}

fn duration(text: &str) -> Result<Duration, String> {
    let duration = jscript_lang::parse_duration(text)?;
    if duration.is_zero() {
        Err("give a time above 0, or leave --for out to trace until Ctrl-C".into())
    } else {
        Ok(duration)
    }
}

fn window(text: &str) -> Result<Duration, String> {
    let window = Some(jscript_lang::parse_duration(text)?).filter(|it| !it.is_zero());
    window.ok_or("give a time above 0, or leave --last out to keep everything".into())
}

fn growth(text: &str) -> Result<f64, &'static str> {
    let percent = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    percent
        .filter(|it| (0.0..f64::INFINITY).contains(it))
        .ok_or("give a percentage, such as 10% or 0%")
}

fn size(text: &str) -> Result<usize, &'static str> {
    let bytes = text.ends_with('B').then(|| jscript_lang::parse_integer(text).ok()).flatten();
    bytes.and_then(|bytes| bytes.try_into().ok()).ok_or("give a size with its unit, such as 128MiB")
}

/// A percentage, as a fraction of 1.
fn budget(text: &str) -> Result<Budget, &'static str> {
    if text == "off" {
        return Ok(Budget::Off);
    }
    let percent = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    let plausible = percent.filter(|&percent| percent > 0.0 && percent <= 100.0);
    plausible
        .map(|percent| Budget::Share(percent / 100.0))
        .ok_or("give a percentage above 0 and up to 100, such as 2%, or `off`")
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let resolved = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    resolved.ok_or(
        "give a port for loopback, such as 9464, or an address and a port, such as 0.0.0.0:9464",
    )
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_declarations_are_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn values_need_their_units() {
        assert_eq!(duration("1.5s"), Ok(Duration::from_millis(1500)));
        assert!(["10", "0s", "-1s"].iter().all(|text| duration(text).is_err()));
        assert!(matches!(
            [budget("2%"), budget("off")],
            [Ok(Budget::Share(0.02)), Ok(Budget::Off)]
        ));
        assert!(["2", "0%", "101%", "NaN%"].iter().all(|text| budget(text).is_err()));
        assert_eq!(address("9464").unwrap().to_string(), "127.0.0.1:9464");
        assert_eq!(address("[::1]:80").unwrap().to_string(), "[::1]:80");
        assert!(address("70000").is_err());
    }
}
