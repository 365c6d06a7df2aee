//! What the engine asks of whoever reports an event.

use jscript_bus::{NameId, Words};
use jscript_plan::{Read, Root, Step, Value};

use crate::datum::Datum;
use crate::inputs::{Inputs, Primitives};

/// `inputs` tell where the values are that woven code has passed, if it has.
pub trait Event<'a> {
    /// Asked first, for every read. `None` leaves it to the thread and the clock.
    fn read(&self, inputs: &Inputs, read: &Read) -> Option<Datum<'a>>;

    /// The end of this chain if that is no object, so that a test for null need copy none.
    fn unless_object(&self, _: &Inputs, _: &Root, _: &[Step]) -> Option<Value> {
        Some(Value::Unit)
    }
}

/// The entry to, or the exit from, a woven method.
pub trait CallEvent<'a>: Event<'a> {
    fn primitives(&self) -> &Primitives {
        &Primitives::NONE
    }

    /// Appends the string among the passed objects, or a start of it. `None` if it is null.
    fn encode_string(&self, _index: usize, _is_whole: bool, _: &mut Words) -> Option<()> {
        None
    }

    /// The nanoseconds that the thread has spent on the CPU.
    fn cpu_time(&self) -> Option<u64> {
        None
    }

    /// The methods that the thread is really in, innermost first.
    fn real_stack(&self) -> Vec<NameId> {
        Vec::new()
    }
}

/// An event of which nothing is known.
impl<'a> Event<'a> for () {
    fn read(&self, _: &Inputs, _: &Read) -> Option<Datum<'a>> {
        None
    }
}

impl CallEvent<'_> for () {}
