//! Records a script's events, from attaching to the file's last chunk.

use std::path::Path;
use std::process::ExitCode;

use jscript_exec::Executor;
use jscript_lang::{Program, Script};
use jscript_plan::Probe;
use jscript_recording::{Capture, Recorder, Window, Written};
use jscript_view::{Format, Output, counted, fmt_size, fmt_time};

use super::session::Session;
use super::signals::Signals;
use crate::console::tell;
use crate::failure::Failure;
use crate::source::Source;
use crate::source::live::Jvms;

/// The recorder, and what runs in the host meanwhile.
pub fn prepare(
    program: Program,
    path: &Path,
    window: Option<Window>,
) -> Result<(Recorder, Executor), Failure> {
    let mut rules = program.plan().rules.iter().zip(&program.host_rules);
    let is_run = program.mentions("exit")
        && rules.any(|(rule, in_host)| {
            in_host.is_some() && rule.probe != Probe::End && !rule.is_never_run()
        });
    let capture = Capture::new(program.plan(), is_run).map_err(Failure::Usage)?;
    let utc_offset = chrono::Local::now().offset().local_minus_utc();
    let recorder = Recorder::open(capture, path, window, utc_offset)
        .map_err(|error| Failure::Usage(format!("cannot write {}: {error}", path.display())))?;
    let idle = || {
        let options = jscript_lang::Options::default();
        jscript_lang::compile(
            Script::new("record", "BEGIN {}"),
            &[],
            options,
            &jscript_lang::no_imports,
        )
    };
    let output = Output::open(None, Some(Format::Text), &[])?;
    Ok((recorder, Executor::new(if is_run { program } else { idle()? }, output)))
}

pub async fn run(
    jvms: &mut Jvms,
    (recorder, executor): (Recorder, Executor),
    path: &Path,
    signals: &mut Signals,
) -> Result<ExitCode, Failure> {
    jvms.record(recorder);
    let mut session = Session::new(executor, jvms, None);
    session.gather(signals).await?;
    let mut executor = session.into_executor();
    executor.flush();
    let failure = match signals.received {
        Some(_) => None,
        None => signals.or_stop(jvms.failure()).await.flatten(),
    };
    jvms.release();
    let written = jvms.finish_recording(failure.is_some());
    signals.or_stop(jvms.close()).await;
    let mut summary = jvms.summary();
    summary.errors += executor.errors();
    if let Some(text) = summary.to_string().strip_suffix('\n') {
        tell(text);
    }
    let path = path.display();
    match (&written, failure) {
        (Written { error: Some(error), is_spared: true, .. }, _) => {
            Err(Failure::Target(format!("cannot write {path}: {error}")))
        }
        (Written { error: Some(error), .. }, _) => Err(Failure::Target(format!(
            "cannot write more of {path}: {error}; it is whole up to there, with {}",
            contents(&written)
        ))),
        (Written { is_spared: true, .. }, Some(failure)) => Err(Failure::Target(format!(
            "{failure} before any probe fired, so {path} is left as it was"
        ))),
        _ => {
            tell(format!("Recorded {} to {path}.", contents(&written)));
            if written.is_short {
                tell(
                    "warning: --max-size held less than --last asks for; raise it, or narrow the probes",
                );
            }
            Ok(if jvms.is_corrupt() {
                ExitCode::FAILURE
            } else {
                (executor.exit_code().unwrap_or(0) as u8).into()
            })
        }
    }
}

fn contents(Written { bytes, calls, events, span, .. }: &Written) -> String {
    let counts = match (calls, events) {
        (1.., 0) => counted(*calls, "call"),
        (1.., _) => format!("{} and {}", counted(*calls, "call"), counted(*events, "other event")),
        _ => counted(*events, "event"),
    };
    let nanos = span.as_ref().map_or(0, |span| span.end - span.start);
    format!("{counts} of {}, in {}", fmt_time(nanos as f64), fmt_size(*bytes as f64))
}
