//! Stops an action that would never end, or never stop growing.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use rhai::{Dynamic, Engine};
use rustix::time::{ClockId, clock_gettime};

/// Rhai adds up all the strings inside a value, so this must hold the keys of a large `rows()`.
const MAX_TEXT_BYTES: usize = 64 << 20;
const MAX_ITEMS: usize = 8 << 20;
const MAX_STACK_BYTES: usize = 1 << 20;
const MAX_CALL_DEPTH: usize = 200;
const MAX_EXPRESSION_DEPTH: usize = 128;

/// One operation on a large array is slow, so counting operations is not enough. CPU time leaves
/// out the waits for a slow reader of the output.
const MAX_CPU_TIME: Duration = Duration::from_secs(4);
const OPERATIONS_BETWEEN_CLOCKS: u64 = 256;
/// Drawing one large view may take long, and is no runaway.
const MAX_CHARGE: Duration = Duration::from_secs(1);

/// How many of Rhai's operations one run may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Allowance {
    /// For what runs at every event, and for constants.
    #[default]
    Event = 2_000_000,
    /// For `BEGIN`, `END` and `tick`, which may walk whole aggregations.
    Report = 100_000_000,
}

#[derive(Default)]
pub struct Watchdog {
    allowance: Cell<Allowance>,
    stack_base: Cell<usize>,
    clock: Cell<Duration>,
    spent: Cell<Duration>,
}

pub fn impose(engine: &mut Engine) -> Rc<Watchdog> {
    engine.set_max_string_size(MAX_TEXT_BYTES);
    engine.set_max_array_size(MAX_ITEMS).set_max_map_size(MAX_ITEMS);
    engine.set_max_call_levels(MAX_CALL_DEPTH);
    engine.set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH);
    let watchdog = Rc::new(Watchdog::default());
    let watching = Rc::clone(&watchdog);
    engine.on_progress(move |operations| watching.objection(operations).map(Dynamic::from));
    watchdog
}

impl Watchdog {
    #[inline]
    pub fn start(&self, allowance: Allowance) {
        self.allowance.set(allowance);
        self.stack_base.set(stack_position());
    }

    #[inline]
    fn objection(&self, operations: u64) -> Option<String> {
        if self.stack_base.get().abs_diff(stack_position()) > MAX_STACK_BYTES {
            return Some("its calls nest too deeply".into());
        }
        operations.is_multiple_of(OPERATIONS_BETWEEN_CLOCKS).then(|| self.audit(operations))?
    }

    #[cold]
    fn audit(&self, operations: u64) -> Option<String> {
        let now = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        let charge = now.saturating_sub(self.clock.replace(now)).min(MAX_CHARGE);
        let is_first = operations == OPERATIONS_BETWEEN_CLOCKS;
        self.spent.set(if is_first { Duration::ZERO } else { self.spent.get() + charge });
        let allowed = self.allowance.get() as u64;
        if operations > allowed {
            return Some(format!(
                "it took {} million steps; is this loop endless?",
                allowed / 1_000_000
            ));
        }
        (self.spent.get() > MAX_CPU_TIME)
            .then(|| format!("it ran for {MAX_CPU_TIME:?}; is this loop endless?"))
    }
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}
