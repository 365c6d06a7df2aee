//! Runs a script from attaching to the last line of its results.

mod launched;
mod record;
mod session;
mod signals;

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jscript_bus::control::Match;
use jscript_exec::Executor;
use jscript_lang::Program;
use jscript_recording::{Recording, Window};
use jscript_view::{Format, Output};

use crate::console::tell;
use crate::failure::Failure;
use crate::metrics::Server;
use crate::source::AGENT;
use crate::source::dumps::Dumps;
use crate::source::live::{Jvm, Jvms, Limits};
use crate::source::recording::{self, Playback, Request};
use session::Session;
use signals::Signals;

/// What to trace.
#[derive(Debug)]
pub enum Target {
    /// Running JVMs: at least one, and none twice.
    Pids(Vec<u32>),
    Dumps(Vec<PathBuf>),
    Recording(Request),
    /// A command to start.
    Launch(Vec<OsString>),
}

/// How to trace it.
#[derive(Debug)]
pub struct Options {
    pub target: Target,
    pub output: Option<PathBuf>,
    pub format: Option<Format>,
    /// Folders and jars with the source that a page is to show.
    pub source: Vec<PathBuf>,
    pub limits: Limits,
    pub listen: Option<SocketAddr>,
}

pub fn run(program: Program, options: Options) -> Result<ExitCode, Failure> {
    if !matches!(options.target, Target::Recording(_)) {
        crate::source::kernel::check(program.plan())?;
    }
    block_on(async {
        let mut signals = Signals::listen().map_err(Failure::target)?;
        let mut output = Output::open(
            options.output.as_deref(),
            options.format,
            &jscript_exec::views(&program),
        )?;
        output.embed_source(&options.source)?;
        let server = listen(options.listen, &program).await?;
        let limits = options.limits;
        match &options.target {
            Target::Dumps(paths) => {
                let mut dumps = Dumps::open(paths, program.plan(), limits.duration)?;
                Session::new(Executor::new(program, output), &mut dumps, server)
                    .run(&mut signals)
                    .await
            }
            Target::Recording(request) => {
                let mut playback =
                    Playback::new(recording::open(&request.path)?, request, &program)?;
                Session::new(Executor::new(program, output), &mut playback, server)
                    .run(&mut signals)
                    .await
            }
            live => {
                let executor = Executor::new(program, output);
                let run = async |jvms: &mut Jvms, signals: &mut Signals| {
                    Session::new(executor, jvms, server).run(signals).await
                };
                with_jvms(live, limits, &mut signals, run).await
            }
        }
    })
}

/// Stores the events of the script's probes in a file.
pub fn record(
    program: Program,
    target: &Target,
    limits: Limits,
    path: &Path,
    window: Option<Window>,
) -> Result<ExitCode, Failure> {
    block_on(async {
        let mut signals = Signals::listen().map_err(Failure::target)?;
        let prepared = record::prepare(program, path, window)?;
        let run = async |jvms: &mut Jvms, signals: &mut Signals| {
            record::run(jvms, prepared, path, signals).await
        };
        with_jvms(target, limits, &mut signals, run).await
    })
}

/// Runs a script over a recording that is open already. False if a signal stopped it.
pub fn replay(
    program: Program,
    recording: Recording,
    request: &Request,
    output: Output,
) -> Result<bool, Failure> {
    block_on(async {
        let mut signals = Signals::listen().map_err(Failure::target)?;
        let mut playback = Playback::new(recording, request, &program)?;
        Session::new(Executor::new(program, output), &mut playback, None).run(&mut signals).await?;
        Ok(signals.received.is_none())
    })
}

/// Attaches or launches, and after the work sees a launched command out.
async fn with_jvms(
    target: &Target,
    limits: Limits,
    signals: &mut Signals,
    work: impl AsyncFnOnce(&mut Jvms, &mut Signals) -> Result<ExitCode, Failure>,
) -> Result<ExitCode, Failure> {
    let mut jvms = match target {
        Target::Pids(pids) => signals.or_give_up(Jvms::attach(pids, limits)).await??,
        Target::Launch(command) => signals.or_give_up(Jvms::launch(command, limits)).await??,
        Target::Dumps(_) | Target::Recording(_) => unreachable!("files have no JVM"),
    };
    let outcome = work(&mut jvms, signals).await;
    let launched = jvms.launched.take();
    // A launched JVM that was never armed waits until we hang up.
    drop(jvms);
    if let Some(child) = launched {
        launched::see_out(child, signals, outcome.is_ok()).await;
    }
    outcome
}

async fn listen(address: Option<SocketAddr>, program: &Program) -> Result<Option<Server>, Failure> {
    let Some(address) = address else { return Ok(None) };
    if program.plan().aggregations.is_empty() {
        return Err(Failure::usage("--listen serves aggregations, and this script has none"));
    }
    let refusal = |error| Failure::Usage(format!("cannot listen on {address}: {error}"));
    let server = Server::bind(address).await.map_err(refusal)?;
    tell(format!("Serving metrics at http://{}/metrics", server.address));
    Ok(Some(server))
}

/// The loaded methods that a pattern matches.
pub fn matching_methods(pid: u32, pattern: Vec<String>) -> Result<Vec<Match>, Failure> {
    let connection = jscript_attach::connect(pid, &AGENT)?;
    block_on(async {
        let mut jvm = Jvm::new(connection, false).map_err(Failure::Target)?;
        jvm.matching_methods(pattern).await.map_err(Failure::Target)
    })
}

fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Failure::target)?;
    let outcome = runtime.block_on(work);
    // An attach that Ctrl-C cut short may still be waiting for its JVM.
    runtime.shutdown_background();
    outcome
}
