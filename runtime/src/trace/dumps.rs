//! The life of a run on thread dumps: `BEGIN`, the dumps, `END`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use jscript_dumps::{Files, Item};
use jscript_exec::Executor;
use jscript_plan::Probe;
use jscript_view::{Summary, counted, printable};
use tokio::sync::mpsc;

use super::signals::Signals;
use crate::cli::{Failure, tell};
use crate::source::dumps::{Event, Moment, Replay};

/// How many dumps the reader may be ahead of the script.
const READ_AHEAD: usize = 4;
const WARNINGS_SHOWN: u64 = 20;

enum Progress {
    Dump {
        events: Vec<Event>,
        moment: Moment,
        threads: u64,
        virtual_threads: u64,
        truncated: u64,
        files: Vec<(Arc<str>, String)>,
    },
    Warning(String),
}

#[derive(Default)]
struct Seen {
    dumps: u64,
    threads: u64,
    virtual_threads: u64,
    truncated: u64,
    warnings: u64,
    moment: Moment,
}

pub async fn run(
    mut executor: Executor,
    paths: &[PathBuf],
    duration: Option<Duration>,
    signals: &mut Signals,
) -> Result<ExitCode, Failure> {
    let replay = Replay::new(executor.plan());
    if !replay.has_samples() {
        return Err(Failure::usage(
            "this script has no `sample` probe, so thread dumps tell it nothing",
        ));
    }
    let files = Files::open(paths).map_err(Failure::target)?;
    let mut seen = Seen::default();
    fire_all(&mut executor, Probe::Begin, &seen.moment);
    tell("Tracing thread dumps.");

    let reading = follow(&mut executor, read_ahead(files, replay), &mut seen);
    let within_time = tokio::time::timeout(duration.unwrap_or(Duration::MAX), reading);
    match signals.or_stop(within_time).await {
        Some(Ok(outcome)) => outcome?,
        _ => tell("warning: stopped before the end of the dumps"),
    }

    fire_all(&mut executor, Probe::End, &seen.moment);
    let (code, mut summary) = (executor.exit_code(), Summary::default());
    let written = executor.finish(&mut summary);
    tell(format!("{}{summary}", seen.report()).trim_end());
    match written {
        Ok(()) | Err(jscript_view::Error::Closed) => Ok((code.unwrap_or(0) as u8).into()),
        Err(error) => Err(error.into()),
    }
}

type Receiver = mpsc::Receiver<Result<Progress, jscript_dumps::Error>>;

/// Reads on a thread of its own, since standard input may keep it waiting through a Ctrl-C.
fn read_ahead(files: Files, mut replay: Replay) -> Receiver {
    let (sender, receiver) = mpsc::channel(READ_AHEAD);
    let mut progress = move |item| match item {
        Item::Warning(text) => Progress::Warning(text),
        Item::Dump(dump) => Progress::Dump {
            events: replay.events(&dump),
            moment: replay.moment().clone(),
            threads: dump.threads.len() as u64,
            virtual_threads: dump.virtual_threads,
            truncated: dump.threads.iter().filter(|thread| thread.is_truncated).count() as u64,
            files: dump.files,
        },
    };
    std::thread::spawn(move || {
        files.map(|item| item.map(&mut progress)).all(|it| sender.blocking_send(it).is_ok())
    });
    receiver
}

async fn follow(
    executor: &mut Executor,
    mut receiver: Receiver,
    seen: &mut Seen,
) -> Result<(), Failure> {
    while !executor.is_done()
        && let Some(progress) = receiver.recv().await
    {
        match progress.map_err(Failure::target)? {
            Progress::Warning(text) => {
                seen.warnings += 1;
                if seen.warnings <= WARNINGS_SHOWN {
                    tell(format!("warning: {}", printable(&text)));
                }
            }
            Progress::Dump { events, moment, threads, virtual_threads, truncated, files } => {
                for (method, file) in files {
                    executor.output().methods().add(&method, &file, None);
                }
                for Event { rule, thread, mut inputs } in events {
                    executor.fire(rule, thread, &mut inputs);
                }
                executor.flush();
                seen.dumps += 1;
                seen.threads += threads;
                seen.virtual_threads += virtual_threads;
                seen.truncated += truncated;
                seen.moment = moment;
            }
        }
    }
    Ok(())
}

fn fire_all(executor: &mut Executor, probe: Probe, moment: &Moment) {
    for index in 0..executor.plan().rules.len() {
        let rule = &executor.plan().rules[index];
        if rule.probe == probe {
            let mut inputs = rule.reads().into_iter().map(|read| moment.read(read)).collect();
            executor.fire(index, (0, 0), &mut inputs);
        }
    }
}

impl Seen {
    fn report(&self) -> String {
        let mut text = format!(
            "Read {} in {}.\n",
            counted(self.threads, "stack"),
            counted(self.dumps, "dump")
        );
        if self.virtual_threads > 0 {
            let left_out = counted(self.virtual_threads, "virtual thread");
            text += &format!("note: left out {left_out}, as `sample` fires for platform threads\n");
        }
        if self.truncated > 0 {
            text += &format!(
                "note: the dumps cut {} short, as `ThreadInfo.toString` does after 8 frames; \
                 `jstack` writes them whole\n",
                counted(self.truncated, "stack")
            );
        }
        if self.warnings > WARNINGS_SHOWN {
            text += &format!(
                "warning: and {}\n",
                counted(self.warnings - WARNINGS_SHOWN, "more such warning")
            );
        }
        text
    }
}
