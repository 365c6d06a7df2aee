//! Where a call can go without unbalancing a method's monitors.
//!
//! HotSpot compiles a method only if every instruction that can throw hands its handlers the
//! monitors they expect, and leaves the method holding none. An inserted call can throw.

use super::opcode::{MONITORENTER, MONITOREXIT};
use super::{Body, Instruction};

pub(crate) struct Monitors {
    /// How many are held before each instruction; empty if the method takes none.
    held: Vec<Option<u16>>,
}

impl Monitors {
    pub fn of(body: &Body) -> Self {
        if !body.instructions.iter().any(|instruction| instruction.opcode == MONITORENTER) {
            return Self { held: Vec::new() };
        }
        let mut held = vec![None; body.instructions.len()];
        let mut pending = vec![(0, 0_u16)];
        while let Some((index, before)) = pending.pop() {
            let Some(unknown @ None) = held.get_mut(index) else { continue };
            *unknown = Some(before);
            let instruction = &body.instructions[index];
            let after = held_after(instruction.opcode, before);
            // A handler expects what is held where the first of its ranges starts.
            let first_range = |target| {
                let ranges = body.handlers.iter().filter(|handler| handler.target == target);
                ranges.map(|handler| handler.covers.start).min()
            };
            for handler in body.handlers.iter().filter(|handler| handler.covers.start == index) {
                if first_range(handler.target) == Some(index) {
                    pending.push((handler.target, before));
                }
            }
            pending.extend(body.targets(index).map(|target| (target, after)));
            pending.extend(instruction.continues().then_some((index + 1, after)));
        }
        Self { held }
    }

    pub fn allow_calls_at(&self, body: &Body, index: usize) -> bool {
        let Some(&Some(held)) = self.held.get(index) else { return true };
        for handler in body.handlers.iter().filter(|handler| handler.covers_calls_at(index)) {
            if self.held[handler.target] != Some(held) {
                return false;
            }
            if handler.catch_type == 0 {
                return true;
            }
        }
        held == 0
    }
}

/// Whether the instruction at this offset is inside a `synchronized` block, by the bytecode alone. A
/// handler, which that does not show, holds what the code before it does.
pub fn holds_monitor_at(code: &[u8], offset: usize) -> bool {
    let (mut held, mut pending) = (vec![None; code.len()], vec![(0, 0_u16)]);
    while let Some((at, before)) = pending.pop() {
        let Some(unknown @ None) = held.get_mut(at) else { continue };
        let Ok(instruction) = Instruction::decode(code, at) else { continue };
        let after = held_after(instruction.opcode, before);
        *unknown = Some(before.min(after));
        pending.extend(instruction.targets().map(|target| (target, after)));
        pending.extend(instruction.continues().then_some((at + instruction.bytes.len(), after)));
    }
    held.iter().take(offset + 1).flatten().next_back().is_some_and(|&held| held > 0)
}

fn held_after(opcode: u8, before: u16) -> u16 {
    match opcode {
        MONITORENTER => before.saturating_add(1),
        MONITOREXIT => before.saturating_sub(1),
        _ => before,
    }
}
