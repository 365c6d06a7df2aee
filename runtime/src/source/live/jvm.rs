//! A running JVM, by way of the agent inside it.

mod recording;

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use jscript_attach::Connection;
use jscript_bus::control::{Match, Message, Request, Settings, TimeBudget};
use jscript_bus::{Corrupt, Tally};
use jscript_exec::Executor;
use jscript_plan::{Plan, Read, SearchStage, Value};
use jscript_recording::Recorder;
use jscript_view::Summary;

use super::channel::Channel;
use super::notes::Notes;
use super::reader::Reader;

/// How long to wait for an answer from a JVM that is stopped, as by `kill -STOP`.
const PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(2);
/// Without `--budget`, an estimated overhead above this gets a warning.
const HIGH_OVERHEAD: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Connected,
    /// Its agent has hung up, or we have given up on it. The shared memory is still to be read.
    Gone,
    /// All that it had has been read.
    Read,
}

pub struct Jvm {
    pub pid: u32,
    pub agent_path: PathBuf,
    channel: Channel,
    reader: Reader,
    pub(super) notes: Notes,
    state: State,
    /// Requests that have not been answered yet.
    pending: usize,
    answer: Option<Message>,
    is_disarming: bool,
    is_collecting: bool,
    unfinished_events: u64,
    has_warned_of_drops: bool,
    warns_of_overhead: bool,
    /// Whether it wrote something that no agent would.
    pub is_corrupt: bool,
}

impl Jvm {
    /// `is_one_of_many` puts the pid in every message about it.
    pub fn new(connection: Connection, is_one_of_many: bool) -> Result<Self, String> {
        let Connection { pid, stream, agent_path } = connection;
        let (channel, memory) = Channel::open(stream)
            .map_err(|error| format!("cannot share memory with pid {pid}: {error}"))?;
        let mut notes = Notes::default();
        notes.prefix = if is_one_of_many { format!("pid {pid}: ") } else { String::new() };
        Ok(Jvm {
            pid,
            agent_path,
            channel,
            reader: Reader::new(pid, memory),
            notes,
            state: State::Connected,
            pending: 0,
            answer: None,
            is_disarming: false,
            is_collecting: false,
            unfinished_events: 0,
            has_warned_of_drops: false,
            warns_of_overhead: false,
            is_corrupt: false,
        })
    }

    pub fn is_connected(&self) -> bool {
        self.state == State::Connected
    }

    /// Starts the weaving, which [`Jvm::expect_success`] then awaits.
    pub fn prepare(&mut self, executor: &Executor, settings: Settings) {
        self.notes.is_guarded = settings.budget == Some(TimeBudget::GUARD);
        self.warns_of_overhead = settings.budget.is_none() || self.notes.is_guarded;
        let plan = self.reader.recorder.as_ref().map_or(executor.plan(), Recorder::plan);
        self.request(&Request::Prepare(Box::new(plan.clone()), settings));
    }

    /// Attaches the eBPF programs, if the plan has kernel probes. Their events wait for [`Jvm::arm`].
    pub fn watch_kernel(mut self, plan: &Plan, utc_offset: i32) -> Result<Self, String> {
        let watching = self.reader.watch_kernel(plan, utc_offset);
        watching.map_err(|cause| format!("cannot trace pid {}: {cause}", self.pid)).map(|()| self)
    }

    /// `elapsed` is the time since tracing began, which puts all JVMs on one clock.
    pub fn arm(&mut self, elapsed: Duration) {
        self.reader.kernel.iter_mut().for_each(|kernel| kernel.arm(elapsed));
        let began = SystemTime::now() - elapsed;
        self.reader.recorder.iter().for_each(|recorder| recorder.begin(self.pid, began));
        self.request(&Request::Arm { began });
    }

    pub async fn expect_success(&mut self, executor: &mut Executor) -> Result<(), String> {
        let answer = self.await_answer(Some(executor)).await;
        self.notes.end_progress();
        match answer {
            Some(Message::Ready | Message::Done) => Ok(()),
            other => Err(self.describe_failure(other)),
        }
    }

    pub async fn matching_methods(&mut self, pattern: Vec<String>) -> Result<Vec<Match>, String> {
        self.request(&Request::Match(pattern));
        match self.await_answer(None).await {
            Some(Message::Matches(matches)) => Ok(matches),
            other => Err(self.describe_failure(other)),
        }
    }

    fn describe_failure(&self, answer: Option<Message>) -> String {
        let cause = match answer {
            Some(Message::Refused(reason)) => reason,
            _ if self.is_connected() => "it is stopped; continue it with `kill -CONT`".into(),
            _ => "it exited, or its agent hung up, before tracing began".into(),
        };
        format!("cannot trace pid {}: {cause}", self.pid)
    }

    /// Does a short stretch of work, and tells whether there is more to do right away.
    pub fn pump(&mut self, executor: &mut Executor) -> bool {
        self.take_messages(Some(executor));
        if !self.is_connected() {
            self.read_the_rest(executor);
            return false;
        }
        if self.pending == 0 && self.reader.tally(Tally::Crowded) != 0 {
            self.request(&Request::Collect);
        }
        self.warn_of_trouble();
        let fired = match self.is_recording() {
            true => self.record_all(executor).map(|()| false),
            false => self.reader.some_events(executor),
        };
        self.check(fired).unwrap_or(false)
    }

    /// Brings the executor's aggregations up to this moment.
    pub async fn settle(&mut self, executor: &mut Executor) {
        if !self.is_connected() {
            return;
        }
        let fired = self.reader.all_events(executor);
        self.check(fired);
        if self.reader.tally(Tally::Chunks) != 0 {
            // The chunks of one collection go back before the next begins.
            self.await_answer(Some(executor)).await;
            if self.pending == 0 {
                self.request(&Request::Collect);
                self.await_answer(Some(executor)).await;
            }
        }
        let counted = self.reader.counts(executor);
        self.check(counted);
    }

    /// One value for each read, unless the JVM is gone.
    pub async fn evaluate(
        &mut self,
        reads: &[Read],
        executor: &mut Executor,
    ) -> Option<Vec<Value>> {
        self.request(&Request::Evaluate(reads.to_vec()));
        let Message::Values(words) = self.await_answer(Some(executor)).await? else { return None };
        let values = self.reader.values(&words);
        self.check(values).filter(|values| values.len() == reads.len())
    }

    /// Stops its probes, which [`Jvm::await_answer`] then awaits. Those that fire at the end may
    /// fill the tables many times over.
    pub fn disarm(&mut self) {
        self.reader.kernel.iter_mut().for_each(|kernel| kernel.disarm());
        self.request(&Request::Disarm);
        self.is_disarming = true;
    }

    /// Has its classes put back, which [`Jvm::await_answer`] then awaits.
    pub fn restore(&mut self) {
        self.request(&Request::Restore);
        self.is_disarming = false;
    }

    pub fn read_the_rest(&mut self, executor: &mut Executor) {
        if self.state == State::Read || self.is_corrupt {
            return;
        }
        let unfinished = self.reader.everything(executor);
        self.unfinished_events += self.check(unfinished).unwrap_or(0);
        if self.state == State::Gone {
            self.state = State::Read;
        }
    }

    pub fn add_to(&self, summary: &mut Summary) {
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        let tally = |tally| if self.is_corrupt { 0 } else { self.reader.tally(tally) };
        add(&mut summary.dropped, tally(Tally::Dropped).saturating_add(self.unfinished_events));
        add(&mut summary.dropped, self.reader.kernel.as_ref().map_or(0, |kernel| kernel.dropped()));
        add(&mut summary.lost, tally(Tally::Lost));
        add(&mut summary.unfollowed, tally(Tally::Unfollowed));
        add(&mut summary.open_tasks, tally(Tally::OpenTasks));
        add(&mut summary.errors, tally(Tally::Errors).saturating_sub(self.notes.errors_shown));
        add(&mut summary.classes, tally(Tally::Classes));
        add(&mut summary.methods, tally(Tally::Methods));
        summary.skipped.extend(self.notes.skipped.iter().cloned());
        summary.disarmed.extend(self.notes.disarmed.iter().cloned());
        summary.overhead = Some(summary.overhead.unwrap_or(0.0).max(self.overhead()));
    }

    fn overhead(&self) -> f64 {
        (self.reader.tally(Tally::ProbeTime) as f64
            / self.reader.tally(Tally::BusyTime).max(1) as f64)
            .min(1.0)
    }

    fn warn_of_trouble(&mut self) {
        if !self.has_warned_of_drops && self.reader.tally(Tally::Dropped) > 0 {
            self.has_warned_of_drops = true;
            self.notes.warn(
                "events are being dropped; narrow the probes, add a predicate (`jscript check` shows what runs in \
                 the host), raise --memory if there are very many threads, or make the target wait with --lossless",
            );
        }
        // A search soon gives up what costs too much.
        let is_searching =
            self.notes.search.as_ref().is_some_and(|it| it.stage != SearchStage::Settled);
        if self.warns_of_overhead && !is_searching && self.overhead() > HIGH_OVERHEAD {
            self.warns_of_overhead = false;
            let percent = self.overhead() * 100.0;
            self.notes.warn(&format!(
                "tracing takes about {percent:.0}% of the target's time; narrow the probes, or set a --budget such as 2%"
            ));
        }
    }

    pub(super) fn request(&mut self, request: &Request) {
        if self.is_connected() {
            self.pending += 1;
            self.is_collecting |= matches!(request, Request::Collect);
            self.channel.send(request);
        }
    }

    /// The answer to the last request; `None` if the JVM is gone or stopped. Events keep flowing
    /// meanwhile, since with `--lossless` the agent may be waiting for room.
    pub async fn await_answer(&mut self, mut executor: Option<&mut Executor>) -> Option<Message> {
        let mut seen_running = Instant::now();
        loop {
            self.take_messages(executor.as_deref_mut());
            if self.pending == 0 || !self.is_connected() {
                return self
                    .answer
                    .take()
                    .filter(|answer| self.pending == 0 || matches!(answer, Message::Refused(_)));
            }
            if self.is_disarming && !self.is_collecting && self.reader.tally(Tally::Crowded) != 0 {
                self.request(&Request::Collect);
            }
            if seen_running.elapsed() > PATIENCE {
                if is_stopped(self.pid) {
                    return None;
                }
                seen_running = Instant::now();
            }
            let fired = executor.as_deref_mut().map(|executor| self.reader.some_events(executor));
            match fired.and_then(|fired| self.check(fired)) {
                Some(true) => tokio::task::yield_now().await,
                _ => self.channel.wait(PAUSE).await,
            }
        }
    }

    fn take_messages(&mut self, mut executor: Option<&mut Executor>) {
        while self.is_connected() {
            let message = self.channel.take();
            match (self.check(message).flatten(), executor.as_deref_mut()) {
                (None, _) if self.channel.is_closed() && !self.is_corrupt => {
                    self.state = State::Gone
                }
                (None, _) => return,
                (Some(Message::Note(note)), executor) => self.take_note(note, executor),
                (Some(answer), executor) => {
                    if let (Message::Collected(chunks), Some(executor)) = (&answer, executor) {
                        let merged = self.reader.rows(chunks.iter().copied(), executor);
                        self.check(merged);
                        self.channel.send(&Request::Recycle);
                        self.is_collecting = false;
                    }
                    self.pending = self.pending.saturating_sub(1);
                    self.answer = Some(answer);
                }
            }
        }
    }

    /// After damage nothing more from this JVM is believed, and hanging up ends its trace.
    fn check<T>(&mut self, outcome: Result<T, Corrupt>) -> Option<T> {
        let damage = match outcome {
            Ok(value) => return Some(value),
            Err(damage) => damage,
        };
        if !std::mem::replace(&mut self.is_corrupt, true) {
            self.notes
                .say("error", &format!("{damage}; the results hold only what was read before"));
            self.channel.hang_up();
            self.state = State::Read;
        }
        None
    }
}

fn is_stopped(pid: u32) -> bool {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
    let after_name = stat.rsplit(|&byte| byte == b')').next().unwrap_or_default();
    after_name.starts_with(b" T") || after_name.starts_with(b" t")
}
