//! A recording as a source. An engine in this process runs the rules, and the host reads its results
//! as it would a JVM's.

mod span;

use std::ops::Range;
use std::path::{Path, PathBuf};

use jscript_bus::{Corrupt, Mapping, Tally, create_memory};
use jscript_exec::{Event, Executor};
use jscript_lang::Program;
use jscript_plan::{Field, Probe, Read, Value, java_signature};
use jscript_recording::{Lack, Pause, Recording, Replay};
use jscript_view::{Skipped, Summary, counted, fmt_count};

use super::Source;
use super::live::{Notes, Reader};
use crate::console::tell;
use crate::failure::Failure;

const DAMAGE_SHOWN: usize = 10;

#[derive(Debug)]
pub struct Request {
    pub path: PathBuf,
    pub since: Option<String>,
    pub until: Option<String>,
    /// The script and its params, for a shell.
    pub words: String,
}

pub struct Playback {
    replay: Replay,
    reader: Reader,
    notes: Notes,
    path: PathBuf,
    /// It ends no later than the recording.
    span: Range<u64>,
    /// Each `tick` rule, with its period and when it is next due.
    ticks: Vec<(usize, u64, u64)>,
    is_exhausted: bool,
    /// Events that the timeline had no room for.
    dropped: u64,
}

pub fn open(path: &Path) -> Result<Recording, Failure> {
    Recording::open(path)
        .map_err(|why| Failure::Target(format!("cannot read {}: {why}", path.display())))
}

impl Playback {
    pub fn new(
        recording: Recording,
        request: &Request,
        program: &Program,
    ) -> Result<Self, Failure> {
        let (since, until, plan) =
            (request.since.as_deref(), request.until.as_deref(), program.plan());
        if plan.search.is_some() {
            return Err(Failure::usage(
                "`:hot` searches a live JVM; over a recording, run `calltree`",
            ));
        }
        let wanted = span::choose(&recording, since, until).map_err(Failure::Usage)?;
        let span = wanted.start..wanted.end.min(recording.span().end);
        let memory = create_memory().map_err(Failure::target)?;
        let reader = Reader::new(recording.pid(), Mapping::new(&memory).map_err(Failure::target)?);
        let replay =
            Replay::new(recording, (plan, !program.thread_variables.is_empty()), wanted, memory);
        let replay = replay.map_err(|lack| refusal(request, &lack))?.map_err(Failure::target)?;
        let ticks =
            plan.rules.iter().enumerate().filter_map(|(rule, planned)| match planned.probe {
                Probe::Tick { every } => Some((rule, every, span.start.saturating_add(every))),
                _ => None,
            });
        let (ticks, notes, path) = (ticks.collect(), Notes::default(), request.path.clone());
        Ok(Playback { replay, reader, notes, path, span, ticks, is_exhausted: false, dropped: 0 })
    }

    fn take(&mut self, executor: &mut Executor, is_forced: bool) -> Result<(), Corrupt> {
        self.reader.all_events(executor)?;
        if let Some(chunks) = self.replay.collect(is_forced) {
            self.reader.rows(chunks.iter().copied(), executor)?;
            self.replay.recycle(chunks);
        }
        if is_forced { self.reader.counts(executor) } else { Ok(()) }
    }

    fn take_notes(&mut self, executor: &mut Executor) {
        while let Some(note) = self.replay.take_note() {
            self.notes.take(note, Some(executor));
        }
    }

    fn tick(&mut self, time: u64, executor: &mut Executor) -> Result<(), Corrupt> {
        self.take(executor, true)?;
        self.replay.set_time(time);
        for at in (0..self.ticks.len()).filter(|&at| self.ticks[at].2 == time).collect::<Vec<_>>() {
            let (rule, every, _) = self.ticks[at];
            self.ticks[at].2 = time.saturating_add(every);
            let inputs = executor.reads(rule).iter().map(|read| self.known(read)).collect();
            executor.fire(&mut Event::in_host(rule, inputs));
        }
        Ok(())
    }

    /// Plays for a moment. False once nothing is left.
    fn play(&mut self, executor: &mut Executor) -> Result<bool, Corrupt> {
        const PAUSES: usize = 1024;
        for _ in 0..PAUSES {
            let due =
                self.ticks.iter().map(|&(.., due)| due).min().filter(|&due| due <= self.span.end);
            match (self.replay.play(due.unwrap_or(u64::MAX)), due) {
                (Pause::Sent, _) => self.take(executor, false)?,
                (Pause::Rest, _) => break,
                (Pause::Reached | Pause::Ended, Some(due)) => self.tick(due, executor)?,
                (Pause::Reached | Pause::Ended, None) => {
                    self.replay.set_time(self.span.end);
                    return Ok(false);
                }
            }
            if executor.is_done() {
                break;
            }
        }
        Ok(true)
    }

    fn finish(&mut self, executor: &mut Executor) -> Result<u64, Corrupt> {
        while !self.replay.flush() {
            self.reader.all_events(executor)?;
        }
        self.take(executor, true)?;
        self.replay.stop();
        self.reader.everything(executor)
    }
}

fn refusal(Request { path, words, .. }: &Request, Lack { missing, held }: &Lack) -> Failure {
    let list = |lines: &[String]| String::from_iter(lines.iter().map(|line| format!("\n  {line}")));
    let held =
        if held.is_empty() { "\n  no events that a probe stands for".into() } else { list(held) };
    Failure::Usage(format!(
        "{} lacks what this script needs:{}\nIt has:{held}\nTo record all that the script needs:\n  \
         jscript record {words} --pid N -o new.jfr",
        path.display(),
        list(missing)
    ))
}

impl Source for Playback {
    async fn arm(&mut self, executor: &mut Executor) -> Result<(), Failure> {
        let recording = &self.replay.recording;
        for (name, descriptor, file, line) in recording.sources() {
            executor.output().methods().add(
                &name,
                file,
                line.map(|it| (java_signature(descriptor), it)),
            );
        }
        self.replay.remarks.iter().for_each(|remark| tell(format!("note: {remark}")));
        tell(format!(
            "Tracing {}: {}.",
            self.path.display(),
            span::describe(recording, &self.span)
        ));
        Ok(())
    }

    async fn advance(&mut self, executor: &mut Executor) -> Result<bool, Failure> {
        tokio::task::yield_now().await;
        self.is_exhausted = !self.play(executor).map_err(Failure::target)?;
        self.take_notes(executor);
        Ok(!self.is_exhausted)
    }

    fn known(&self, read: &Read) -> Value {
        match read {
            Read::Field(Field::Pid) => Value::Int(self.replay.recording.pid().into()),
            Read::Field(Field::Ts) => {
                Value::Int(self.replay.time().saturating_sub(self.span.start) as i64)
            }
            Read::Field(Field::Walltime) => self.replay.walltime(),
            _ => Value::Unit,
        }
    }

    fn drain(&mut self, executor: &mut Executor) {
        self.is_exhausted |= executor.is_done();
        if !self.is_exhausted {
            tell("warning: stopped before the end of the recording");
        }
        self.dropped = self.finish(executor).expect("this process wrote all of that memory");
        self.take_notes(executor);
    }

    async fn close(&mut self) {
        let (Recording { damage, .. }, path) = (&self.replay.recording, self.path.display());
        for it in damage.iter().take(DAMAGE_SHOWN) {
            let [start, end] = [it.bytes.start, it.bytes.end].map(fmt_count);
            tell(format!(
                "warning: bytes {start} to {end} of {path} cannot be read: {}",
                it.reason
            ));
        }
        if damage.len() > DAMAGE_SHOWN {
            tell(format!(
                "warning: and {}",
                counted((damage.len() - DAMAGE_SHOWN) as u64, "more such part")
            ));
        }
        if damage.is_empty() && !self.replay.recording.is_closed() {
            tell(format!(
                "note: {path} was not closed, so it ends up to a second before its recorder did"
            ));
        }
    }

    fn summary(&self) -> Summary {
        let (recording, tally) = (&self.replay.recording, |tally| self.reader.tally(tally));
        let stored = recording.tallies().clone();
        let skipped = stored.skipped.into_iter().map(|(name, reason)| Skipped { name, reason });
        Summary {
            dropped: stored.dropped.saturating_add(tally(Tally::Dropped) + self.dropped),
            lost: tally(Tally::Lost),
            open_tasks: tally(Tally::OpenTasks),
            unfollowed: stored.unfollowed.saturating_add(tally(Tally::Unfollowed)),
            errors: tally(Tally::Errors).saturating_sub(self.notes.errors_shown),
            skipped: skipped.chain(self.notes.skipped.iter().cloned()).collect(),
            disarmed: stored.disarmed,
            damaged: recording.damage.iter().map(|it| it.bytes.end - it.bytes.start).sum(),
            ..Summary::default()
        }
    }
}
