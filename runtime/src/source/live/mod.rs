//! Running JVMs as a source.

mod channel;
mod clock;
mod connect;
mod jvm;
mod kept;
mod notes;
mod reader;
mod rounds;
mod timers;

use std::ffi::OsString;
use std::process::Child;
use std::time::{Duration, Instant, SystemTime};

use jscript_bus::control::{Settings, TimeBudget};
use jscript_exec::{Event, Executor};
use jscript_plan::{Field, Probe, Read, Value};
use jscript_recording::{Recorder, Written};
use jscript_view::{Clock, Summary, counted, fmt_time};

use super::Source;
use super::kernel::bpftrace;
use crate::budget::Budget;
use crate::console::tell;
use crate::failure::Failure;
use connect::survivors;
pub use jvm::Jvm;
pub use notes::Notes;
pub use reader::Reader;
use timers::Timers;

const DEFAULT_MEMORY: usize = 64 << 20;
/// The host looks for events this often while they come, and ever less often while they do not.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(8);

/// What the user allows a trace.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub duration: Option<Duration>,
    pub lossless: bool,
    /// `None` if the user named none.
    pub budget: Option<Budget>,
    /// The most bytes that tracing may take inside each JVM.
    pub memory: Option<usize>,
}

pub struct Jvms {
    all: Vec<Jvm>,
    /// The command that started the one JVM, if we did.
    pub launched: Option<Child>,
    limits: Limits,
    began: Instant,
    utc_offset: i32,
    timers: Timers,
    deadline: Option<Instant>,
    /// Before the next look for events; zero while they keep coming.
    pause: Duration,
}

impl Jvms {
    pub async fn attach(pids: &[u32], limits: Limits) -> Result<Self, Failure> {
        Ok(Self::new(connect::attach(pids).await?, None, limits))
    }

    pub async fn launch(command: &[OsString], limits: Limits) -> Result<Self, Failure> {
        let (jvm, child) = connect::launch(command.into()).await?;
        Ok(Self::new(vec![jvm], Some(child), limits))
    }

    fn new(all: Vec<Jvm>, launched: Option<Child>, limits: Limits) -> Self {
        let utc_offset = chrono::Local::now().offset().local_minus_utc();
        let (timers, deadline, pause) = Default::default();
        Jvms { all, launched, limits, began: Instant::now(), utc_offset, timers, deadline, pause }
    }

    /// Has the one JVM's events go to a recording.
    pub fn record(&mut self, recorder: Recorder) {
        self.all[0].record(recorder);
    }

    pub fn finish_recording(&mut self, has_target_failed: bool) -> Written {
        self.all[0].finish_recording(self.began.elapsed(), has_target_failed)
    }

    /// Waits for every JVM's answer, and goes on with those that succeeded.
    async fn await_each(&mut self, executor: &mut Executor) -> Result<(), Failure> {
        let mut outcomes = Vec::new();
        for mut jvm in std::mem::take(&mut self.all) {
            outcomes.push(jvm.expect_success(executor).await.map(|()| jvm));
        }
        self.all = survivors(outcomes)?;
        Ok(())
    }

    fn announce(&self, executor: &Executor) {
        for jvm in &self.all {
            if let Some(command) = bpftrace::command(executor.plan(), jvm.pid, &jvm.agent_path) {
                tell(format!("To read the USDT probes, run this as root:\n  {command}"));
            }
        }
        let Summary { methods, classes, .. } = self.summary();
        let pids: Vec<_> = self.all.iter().map(|jvm| jvm.pid.to_string()).collect();
        let mut line =
            format!("Tracing {} {}", if pids.len() == 1 { "pid" } else { "pids" }, pids.join(", "));
        if methods > 0 {
            line += &format!(": {} in {}", counted(methods, "method"), counted(classes, "class"));
        }
        tell(match self.limits.duration {
            Some(duration) => format!("{line}, for {}.", fmt_time(duration.as_nanos() as f64)),
            None => format!("{line}. Ctrl-C ends it."),
        });
    }

    /// Whether there is more to do right away.
    fn pump(&mut self, executor: &mut Executor) -> bool {
        let mut is_busy = false;
        for jvm in &mut self.all {
            let was_connected = jvm.is_connected();
            is_busy |= jvm.pump(executor);
            let has_exited = was_connected && !jvm.is_connected() && !jvm.is_corrupt;
            if has_exited && self.launched.is_none() {
                tell(format!("note: pid {} has exited", jvm.pid));
            }
        }
        is_busy
    }
}

impl Source for Jvms {
    async fn prepare(&mut self, executor: &mut Executor) -> Result<(), Failure> {
        let is_launch = self.launched.is_some();
        let budget = match self.limits.budget {
            Some(Budget::Share(share)) => Some(TimeBudget { share, grace: Duration::ZERO }),
            Some(Budget::Off) => None,
            None => (!is_launch).then_some(TimeBudget::GUARD),
        };
        for jvm in &mut self.all {
            let settings = Settings {
                pid: jvm.pid,
                utc_offset: self.utc_offset,
                cycle_counter: clock::best() == Clock::CycleCounter,
                is_launch,
                lossless: self.limits.lossless,
                budget,
                memory: self.limits.memory.unwrap_or(DEFAULT_MEMORY),
                spare_memory: self.limits.memory.map_or(DEFAULT_MEMORY, |_| 0),
            };
            jvm.prepare(executor, settings);
        }
        self.await_each(executor).await?;
        let watch = |jvm: Jvm| jvm.watch_kernel(executor.plan(), self.utc_offset);
        self.all = survivors(self.all.drain(..).map(watch).collect())?;
        self.began = Instant::now();
        Ok(())
    }

    async fn arm(&mut self, executor: &mut Executor) -> Result<(), Failure> {
        // `object` fires as the trace ends, however soon that is.
        let mut probes = executor.plan().rules.iter().map(|rule| rule.probe);
        if !executor.is_done() || probes.any(|probe| matches!(probe, Probe::Object { .. })) {
            self.all.iter_mut().for_each(|jvm| jvm.arm(self.began.elapsed()));
            self.await_each(executor).await?;
        }
        self.announce(executor);
        let start = Instant::now();
        self.timers = Timers::start(executor.plan(), start);
        self.deadline = self.limits.duration.and_then(|duration| start.checked_add(duration));
        Ok(())
    }

    async fn advance(&mut self, executor: &mut Executor) -> Result<bool, Failure> {
        let deadline = self.deadline;
        if self.pause.is_zero() {
            tokio::task::yield_now().await;
        } else {
            let others = [self.timers.next(), deadline].into_iter().flatten();
            let wake = others.fold(Instant::now() + self.pause, Instant::min);
            tokio::time::sleep_until(wake.into()).await;
        }
        self.pause = match self.pump(executor) {
            true => Duration::ZERO,
            false if self.all.iter().any(Jvm::is_recording) => SHORTEST_PAUSE,
            false => (self.pause * 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
        };
        rounds::follow(&mut self.all, executor).await;
        let now = Instant::now();
        let due = self.timers.take_due(deadline.map_or(now, |deadline| deadline.min(now)));
        if !due.is_empty() {
            rounds::tell_script(&self.all, executor);
            self.settle(executor).await;
        }
        for rule in due {
            let inputs = self.read(&executor.reads(rule), executor).await;
            executor.fire(&mut Event::in_host(rule, inputs));
        }
        let can_go_on = self.jvms() > 0 && !self.all.iter().any(Jvm::cannot_record);
        Ok(can_go_on && deadline.is_none_or(|deadline| now < deadline))
    }

    async fn settle(&mut self, executor: &mut Executor) {
        for jvm in &mut self.all {
            jvm.settle(executor).await;
        }
    }

    fn known(&self, read: &Read) -> Value {
        match read {
            Read::Field(Field::Pid) => self.all.first().map(|jvm| i64::from(jvm.pid)).into(),
            Read::Field(Field::Ts) => Value::Int(self.began.elapsed().as_nanos() as i64),
            Read::Field(Field::Walltime) => {
                jscript_plan::walltime(SystemTime::now(), self.utc_offset)
            }
            _ => Value::Unit,
        }
    }

    /// The target's values come from the first JVM that is still there.
    async fn read(&mut self, reads: &[Read], executor: &mut Executor) -> Vec<Value> {
        let mut inputs: Vec<_> = reads.iter().map(|read| self.known(read)).collect();
        let is_of_target = |read: &Read| !matches!(read, Read::Field(_));
        let jvm = self.all.iter_mut().find(|jvm| jvm.is_connected());
        if let Some(jvm) = jvm.filter(|_| reads.iter().any(is_of_target)) {
            let values = jvm.evaluate(reads, executor).await.unwrap_or_default();
            for ((input, value), read) in inputs.iter_mut().zip(values).zip(reads) {
                if is_of_target(read) {
                    *input = value;
                }
            }
        }
        inputs
    }

    async fn disarm(&mut self, executor: &mut Executor) {
        self.all.iter_mut().for_each(Jvm::disarm);
        for jvm in &mut self.all {
            jvm.await_answer(Some(executor)).await;
            jvm.notes.end_progress();
        }
        rounds::tell_script(&self.all, executor);
    }

    fn drain(&mut self, executor: &mut Executor) {
        self.all.iter_mut().for_each(|jvm| jvm.read_the_rest(executor));
    }

    async fn failure(&mut self) -> Option<String> {
        let has_ended = self.jvms() == 0;
        let child = self.launched.as_mut().filter(|_| has_ended)?;
        loop {
            match child.try_wait().ok()? {
                Some(status) if status.success() => return None,
                Some(status) => return Some(format!("the launched command ended with {status}")),
                None => tokio::time::sleep(LONGEST_PAUSE).await,
            }
        }
    }

    fn release(&mut self) {
        self.all.iter_mut().for_each(Jvm::restore);
    }

    async fn close(&mut self) {
        for jvm in &mut self.all {
            jvm.await_answer(None).await;
        }
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary { clock: Some(clock::best()), ..Summary::default() };
        self.all.iter().for_each(|jvm| jvm.add_to(&mut summary));
        summary
    }

    fn jvms(&self) -> usize {
        self.all.iter().filter(|jvm| jvm.is_connected()).count()
    }

    fn is_corrupt(&self) -> bool {
        self.all.iter().any(|jvm| jvm.is_corrupt)
    }
}
