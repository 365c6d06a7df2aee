//! Makes the agent's look-ups of method ids take turns.
//!
//! HotSpot keeps a table of ids for each class. A frame of a replaced method needs a new id, so the
//! first stack walk that meets one moves the table and frees the old one. Older JVMs read the
//! table's address before they lock it (`InstanceKlass::get_jmethod_id`, until JDK-8313332), so a
//! look-up on another thread then returns freed memory. It does not matter who replaced the method.
//! A walk inside a pause needs no turn, since no thread stops for one in the middle of a look-up.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::Tool;
use crate::jdk_version;
use jscript_bus::lock;

const FIRST_JDK_TO_MOVE_TABLES_IN_A_PAUSE: u32 = 25;
/// A turn that lasts this many waits belongs to a thread that a debugger has suspended. That thread
/// is outside the look-up, so its turn is taken from it.
const PATIENCE: (u32, Duration) = (20, Duration::from_millis(100));

static TURNS: Mutex<Turns> = Mutex::new(Turns { number: 0, is_taken: false, waiting: 0 });
static TURN_ENDED: Condvar = Condvar::new();

struct Turns {
    number: u64,
    is_taken: bool,
    waiting: usize,
}

/// While it lasts, no other thread of the agent looks up a method id.
pub(crate) struct Turn(u64);

/// Whether an id that this JVM gives out can be wrong, if another agent walks a stack just then.
pub fn look_ups_can_race() -> bool {
    jdk_version() < FIRST_JDK_TO_MOVE_TABLES_IN_A_PAUSE
}

impl Tool {
    pub(crate) fn turn_to_look_up_ids(&self) -> Option<Turn> {
        if !look_ups_can_race() {
            return None;
        }
        let (mut turns, mut waits) = (lock(&TURNS), 0);
        while turns.is_taken && waits < PATIENCE.0 {
            let awaited = turns.number;
            turns.waiting += 1;
            let woken = TURN_ENDED.wait_timeout(turns, PATIENCE.1);
            let (mut woken, wait) = woken.unwrap_or_else(PoisonError::into_inner);
            woken.waiting -= 1;
            waits = if woken.number == awaited { waits + u32::from(wait.timed_out()) } else { 0 };
            drop(woken);
            if wait.timed_out() {
                // This returns only after a pause of the JVM, so a long one counts as one wait.
                self.this_thread();
            }
            turns = lock(&TURNS);
        }
        (turns.number, turns.is_taken) = (turns.number + 1, true);
        Some(Turn(turns.number))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut turns = lock(&TURNS);
        turns.is_taken &= turns.number != self.0;
        if turns.waiting > 0 {
            TURN_ENDED.notify_one();
        }
    }
}
