//! Thread dumps as a source.

mod cpu;
mod frames;
mod replay;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jscript_dumps::{Dump, Files, Item};
use jscript_exec::{Event, Executor};
use jscript_plan::{Plan, Read, Value};
use jscript_view::counted;
use tokio::sync::mpsc;

use super::Source;
use crate::console::tell;
use crate::failure::Failure;
use replay::{Moment, Replay};

/// How many dumps the reader may be ahead of the script.
const READ_AHEAD: usize = 4;
const WARNINGS_SHOWN: u64 = 20;

pub struct Dumps {
    receiver: mpsc::Receiver<Result<Progress, jscript_dumps::Error>>,
    deadline: Option<Instant>,
    is_exhausted: bool,
    moment: Moment,
    seen: Counts,
    warnings: u64,
}

enum Progress {
    Dump { events: Vec<Event>, moment: Moment, counts: Counts, files: Vec<(Arc<str>, String)> },
    Warning(String),
}

#[derive(Default)]
struct Counts {
    dumps: u64,
    stacks: u64,
    truncated: u64,
}

impl Counts {
    fn of(dump: &Dump) -> Self {
        Counts {
            dumps: 1,
            stacks: dump.threads.len() as u64,
            truncated: dump.threads.iter().filter(|thread| thread.is_truncated).count() as u64,
        }
    }

    fn add(&mut self, more: &Counts) {
        self.dumps += more.dumps;
        self.stacks += more.stacks;
        self.truncated += more.truncated;
    }
}

impl Dumps {
    /// Reads on a thread of its own, since standard input may keep it waiting through a Ctrl-C.
    pub fn open(
        paths: &[PathBuf],
        plan: &Plan,
        duration: Option<Duration>,
    ) -> Result<Self, Failure> {
        let mut replay = Replay::new(plan);
        if !replay.has_samples() {
            return Err(Failure::usage(
                "this script has no `sample` probe, so thread dumps tell it nothing",
            ));
        }
        let files = Files::open(paths).map_err(Failure::target)?;
        let (sender, receiver) = mpsc::channel(READ_AHEAD);
        let mut progress = move |item| match item {
            Item::Warning(text) => Progress::Warning(text),
            Item::Dump(dump) => Progress::Dump {
                events: replay.events(&dump),
                moment: replay.moment().clone(),
                counts: Counts::of(&dump),
                files: dump.files,
            },
        };
        std::thread::spawn(move || {
            files.map(|item| item.map(&mut progress)).all(|it| sender.blocking_send(it).is_ok())
        });
        let (is_exhausted, moment, seen, warnings) = Default::default();
        let deadline = duration.and_then(|duration| Instant::now().checked_add(duration));
        Ok(Dumps { receiver, deadline, is_exhausted, moment, seen, warnings })
    }
}

impl Source for Dumps {
    async fn arm(&mut self, _: &mut Executor) -> Result<(), Failure> {
        tell("Tracing thread dumps.");
        Ok(())
    }

    async fn advance(&mut self, executor: &mut Executor) -> Result<bool, Failure> {
        let next = match self.deadline {
            Some(deadline) if deadline <= Instant::now() => return Ok(false),
            None => Ok(self.receiver.recv().await),
            Some(deadline) => tokio::time::timeout_at(deadline.into(), self.receiver.recv()).await,
        };
        let Ok(next) = next else { return Ok(false) };
        match next.transpose().map_err(Failure::target)? {
            None => self.is_exhausted = true,
            Some(Progress::Warning(text)) => {
                self.warnings += 1;
                if self.warnings <= WARNINGS_SHOWN {
                    tell(format!("warning: {text}"));
                }
            }
            Some(Progress::Dump { events, moment, counts, files }) => {
                for (method, file) in files {
                    executor.output().methods().add(&method, &file, None);
                }
                events.into_iter().for_each(|mut event| executor.fire(&mut event));
                self.seen.add(&counts);
                self.moment = moment;
            }
        }
        Ok(!self.is_exhausted)
    }

    fn known(&self, read: &Read) -> Value {
        self.moment.read(read)
    }

    fn drain(&mut self, executor: &mut Executor) {
        if !self.is_exhausted && !executor.is_done() {
            tell("warning: stopped before the end of the dumps");
        }
    }

    async fn close(&mut self) {
        let Counts { dumps, stacks, truncated } = self.seen;
        tell(format!("Read {} in {}.", counted(stacks, "stack"), counted(dumps, "dump")));
        if truncated > 0 {
            tell(format!(
                "note: the dumps cut {} short, as `ThreadInfo.toString` does after 8 frames; \
                 `jstack` writes them whole",
                counted(truncated, "stack")
            ));
        }
        if self.warnings > WARNINGS_SHOWN {
            let more = counted(self.warnings - WARNINGS_SHOWN, "more such warning");
            tell(format!("warning: and {more}"));
        }
    }
}
