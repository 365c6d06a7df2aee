//! How complete a trace's results are.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::escape::one_line;
use crate::units::{counted, fmt_count};

/// Its `Display` is the lines for standard error, each ended, and is empty when there is nothing
/// to tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// Events that did not fit a ring.
    pub dropped: u64,
    /// Calls whose exit the JVM hid.
    pub lost: u64,
    /// Hand-offs that found no room in the JVM.
    pub unfollowed: u64,
    /// Tasks for which `task-end` had not fired by the end.
    pub open_tasks: u64,
    /// Run-time errors of the script.
    pub errors: u64,
    pub classes: u64,
    pub methods: u64,
    pub skipped: Vec<Skipped>,
    /// The methods whose probes `--budget` turned off.
    pub disarmed: Vec<String>,
    /// Only if a budget has allowed fewer than all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Tasks>,
    /// Updates that were counted under an overflow row.
    pub overflowed: u64,
    /// The estimated cost of tracing, as a share of the target's CPU time: 0.02 is 2%.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overhead: Option<f64>,
    /// The bytes of a recording that could not be read.
    #[serde(skip_serializing_if = "is_zero")]
    pub damaged: u64,
    /// What timed the calls, in a live JVM.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    CycleCounter,
    Monotonic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tasks {
    pub traced: u64,
    pub begun: u64,
}

impl Display for Tasks {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (traced, begun) = (fmt_count(self.traced), counted(self.begun, "task"));
        write!(f, "To keep the budget, {traced} of {begun} were traced; nothing is scaled up.")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

const NAMES_SHOWN: usize = 10;

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.methods > 0 {
            let (methods, classes) = (self.methods, self.classes);
            writeln!(f, "Traced {} in {}.", counted(methods, "method"), counted(classes, "class"))?;
            if self.clock == Some(Clock::Monotonic) {
                writeln!(f, "Used the system's clock, which costs more than the cycle counter.")?;
            }
        }
        if let Some(share) = self.overhead {
            writeln!(f, "Estimated overhead: {:.1}%.", share * 100.0)?;
        }
        self.tasks.iter().try_for_each(|tasks| writeln!(f, "{tasks}"))?;
        if self.open_tasks > 0 {
            writeln!(f, "{} had not ended.", counted(self.open_tasks, "task"))?;
        }
        let warnings = [
            (
                self.dropped,
                "event",
                "dropped: narrow the probes, add a predicate or use --lossless",
            ),
            (self.lost, "return", "lost: the JVM hid the exit from the method"),
            (self.unfollowed, "hand-off", "not followed, for lack of room: raise --memory"),
            (self.overflowed, "update", "counted under (overflow): use fewer distinct keys"),
            (self.errors, "run-time error", "in the script"),
        ];
        for (count, noun, rest) in warnings.into_iter().filter(|(count, ..)| *count > 0) {
            writeln!(f, "warning: {} {rest}", counted(count, noun))?;
        }
        let skipped = self.skipped.iter().map(|it| format!("{}: {}", it.name, it.reason));
        list(f, "matched but could not be traced", skipped)?;
        let disarmed = self.disarmed.iter().cloned();
        list(f, "disarmed to keep the budget, so the counts are incomplete", disarmed)
    }
}

fn list(
    f: &mut Formatter<'_>,
    what: &str,
    lines: impl ExactSizeIterator<Item = String>,
) -> fmt::Result {
    let count = lines.len();
    if count > 0 {
        writeln!(f, "warning: {count} {what}:")?;
    }
    for line in lines.take(NAMES_SHOWN) {
        writeln!(f, "  {}", one_line(&line))?;
    }
    if count > NAMES_SHOWN {
        writeln!(f, "  … and {} more; --format json lists them all", count - NAMES_SHOWN)?;
    }
    Ok(())
}
