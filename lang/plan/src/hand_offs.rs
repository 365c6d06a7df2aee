//! How a row tells which of its calls were handed off, so that a view can keep their time apart from
//! their callers'.

use crate::{Context, Field, Plan, Probe, Read, Rule, Stmt};

/// The probe site adds up a row's hand-offs in two more rows with the same key, which it marks in
/// the high bits of the aggregation's number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowPart {
    Whole,
    HandedOff,
    Queued,
}

const PART_SHIFT: u32 = 14;

impl RowPart {
    pub fn of(self, aggregation: usize) -> usize {
        (self as usize) << PART_SHIFT | aggregation
    }

    /// The reverse of [`Self::of`].
    pub fn split(number: usize) -> (RowPart, usize) {
        match number >> PART_SHIFT {
            1 => (RowPart::HandedOff, number - RowPart::HandedOff.of(0)),
            2 => (RowPart::Queued, number - RowPart::Queued.of(0)),
            _ => (RowPart::Whole, number),
        }
    }
}

impl Rule {
    /// Whether rows that it keys by a path say which of their calls were handed off.
    pub fn tells_hand_offs(&self, plan: &Plan) -> bool {
        matches!(self.probe, Probe::MethodReturn { .. }) && plan.needs.stack.follows
    }

    /// Whether its events end with a wait, which no clause has asked for, so that the host can too.
    pub fn sends_wait(&self) -> bool {
        let ends_with_it = |reads: &[Read]| reads.last() == Some(&Read::Field(Field::Queued));
        matches!((self.probe, &self.action[..]), (Probe::MethodReturn { .. }, [Stmt::Send(reads)]) if ends_with_it(reads))
    }
}

impl Plan {
    /// See [`Rule::sends_wait`].
    pub fn add_waits(&mut self) {
        let is_path = |read: &Read| matches!(read, Read::Context(Context::Path(_)));
        for at in 0..self.rules.len() {
            if self.rules[at].tells_hand_offs(self)
                && let [Stmt::Send(reads)] = &mut self.rules[at].action[..]
                && reads.iter().any(is_path)
            {
                reads.push(Read::Field(Field::Queued));
            }
        }
    }
}
