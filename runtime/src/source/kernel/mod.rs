//! `syscall` and `off-cpu`: one JVM's events from the kernel, each with its Java call context.

pub mod bpftrace;
mod rules;

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, SystemTime};

use jscript_bus::{Bus, Corrupt, Decoder, KernelOffsets, NO_ANSWER, Tally};
use jscript_exec::{Event, Executor};
use jscript_plan::{Context, Field, Form, Path, Plan, Read, Value};
use jscript_usdt::kernel::{Event as KernelEvent, Places, Watcher, What};
use rustix::time::{ClockId, clock_gettime};

use crate::console::tell;
use crate::failure::Failure;
use rules::Rules;

/// Events taken from the kernel's ring at one go.
const BATCH: usize = 1024;

/// Fails, before any JVM is touched, if the plan has kernel probes that cannot work.
pub fn check(plan: &Plan) -> Result<(), Failure> {
    if plan.kernel_rules().next().is_some() {
        check_names(plan)?;
        Watcher::check().map_err(Failure::target)?;
    }
    Ok(())
}

/// The part of [`check`] that depends only on the script.
pub fn check_names(plan: &Plan) -> Result<(), Failure> {
    Rules::new(plan).map(drop).map_err(Failure::Usage)
}

pub struct Kernel {
    pid: u32,
    utc_offset: i32,
    rules: Rules,
    watcher: Watcher,
    waiting: VecDeque<KernelEvent>,
    /// The monotonic clock when tracing began, once it has.
    origin: Option<u64>,
    /// Events whose path the agent had no room for.
    without_path: u64,
    has_warned_of_drops: bool,
}

impl Kernel {
    /// For a JVM whose agent is prepared. `None` if the plan has no kernel probe.
    pub fn watch(plan: &Plan, pid: u32, utc_offset: i32, bus: Bus) -> Result<Option<Self>, String> {
        if plan.kernel_rules().next().is_none() {
            return Ok(None);
        }
        let rules = Rules::new(plan)?;
        let mut watcher = Watcher::load(pid, rules.filter()).map_err(|error| error.to_string())?;
        let base = bus.tally(Tally::BusAddress).load(Acquire);
        let address = |offset: usize| base.wrapping_add(offset as u64);
        let places = Places {
            slots: base,
            os_threads: address(KernelOffsets::OS_THREADS),
            ring_ends: KernelOffsets::RING_ENDS.map(address),
        };
        watcher.attach(places).map_err(|error| error.to_string())?;
        Ok(Some(Kernel {
            pid,
            utc_offset,
            rules,
            watcher,
            waiting: VecDeque::new(),
            origin: None,
            without_path: 0,
            has_warned_of_drops: false,
        }))
    }

    /// Lets events through. Tracing began this long ago.
    pub fn arm(&mut self, elapsed: Duration) {
        self.origin = Some(monotonic_time().saturating_sub(elapsed.as_nanos() as u64));
    }

    pub fn disarm(&mut self) {
        self.watcher.detach();
    }

    pub fn dropped(&self) -> u64 {
        self.watcher.dropped() + self.without_path
    }

    /// The oldest event that has not been fired.
    pub fn peek(&mut self) -> Option<&KernelEvent> {
        self.origin?;
        if self.waiting.is_empty() {
            self.watcher.read(BATCH, &mut self.waiting);
            if self.waiting.len() == BATCH && !self.has_warned_of_drops && self.dropped() > 0 {
                self.has_warned_of_drops = true;
                tell(
                    "warning: the kernel is dropping events, and cannot wait for the host; name \
                     fewer system calls, ask for longer waits, or start the predicate with `within`",
                );
            }
        }
        self.waiting.front()
    }

    /// Fires the event that [`Kernel::peek`] gave.
    pub fn fire_next(
        &mut self,
        bus: Bus,
        decoder: &mut Decoder,
        executor: &mut Executor,
    ) -> Result<(), Corrupt> {
        let Some(event) = self.waiting.pop_front() else { return Ok(()) };
        let Some(ts) = self.origin.and_then(|origin| event.ended.checked_sub(origin)) else {
            return Ok(());
        };
        if event.context.answers.contains(&NO_ANSWER) {
            self.without_path += 1;
            return Ok(());
        }
        let mut fired = Event { thread: (self.pid, event.context.tid), ..Event::default() };
        for rule in self.rules.fired_by(&event) {
            fired.rule = rule.index;
            for read in &rule.reads {
                match self.word(&event, read) {
                    0 => fired.inputs.push(self.value(&event, ts, read)),
                    word => decoder.values(bus, &[word], &mut fired.inputs)?,
                }
            }
            executor.fire(&mut fired);
        }
        Ok(())
    }

    /// What the agent encoded for this read, or 0.
    fn word(&self, event: &KernelEvent, read: &Read) -> u64 {
        match read {
            Read::Field(Field::ThreadName) => event.context.name,
            Read::Context(asked) => {
                let at = self.rules.questions.iter().position(|question| question == asked);
                at.map_or(0, |at| event.context.answers[at])
            }
            _ => 0,
        }
    }

    fn value(&self, event: &KernelEvent, ts: u64, read: &Read) -> Value {
        let context = &event.context;
        match (read, event.what) {
            (Read::Field(Field::Name), What::Syscall { number, .. }) => {
                Value::Text(rules::syscall_name(number))
            }
            (
                Read::Target { steps, form: Form::Copy | Form::Whole, .. },
                What::Syscall { result, .. },
            ) if steps.is_empty() => Value::Int(result),
            (Read::Field(Field::Duration), _) => Value::Int(event.duration as i64),
            (Read::Field(Field::Pid), _) => Value::Int(self.pid.into()),
            (Read::Field(Field::Ts), _) => Value::Int(ts as i64),
            (Read::Field(Field::Walltime), _) => {
                let age = Duration::from_nanos(monotonic_time().saturating_sub(event.ended));
                jscript_plan::walltime(SystemTime::now() - age, self.utc_offset)
            }
            (Read::Field(Field::Tid), _) if context.tid > 0 => Value::Int(context.tid),
            (Read::Field(Field::ThreadName), _) => {
                let name = context.comm.split(|&byte| byte == 0).next().unwrap_or_default();
                Value::Text(String::from_utf8_lossy(name).into())
            }
            (Read::Context(Context::Within(at)), _) => Value::Bool(context.gate >> at & 1 != 0),
            (Read::Context(Context::Depth(_) | Context::Task(_)), _) => Value::Int(0),
            (Read::Context(Context::Path(_)), _) => Value::Path(Path::default()),
            (Read::Context(Context::Caller), _) => "".into(),
            _ => Value::Unit,
        }
    }
}

pub fn monotonic_time() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
