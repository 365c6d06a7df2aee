//! Places the old and the new code, and writes it with its jumps corrected.
//!
//! The order is: entry calls, front trampolines, the method, back trampolines, catch-alls.
//!
//! A 16-bit jump that no longer reaches goes by a trampoline, a `goto_w` at the nearer end of the
//! method. Widening the jump in place would need a new frame; a trampoline borrows its target's.

use std::ops::Range;

use super::emit::Snippets;
use super::survey::{Survey, Zone};
use crate::bytes::Put;
use crate::code::opcode::{GOTO, GOTO_W};
use crate::code::{Body, Instruction, switch_padding};
use crate::error::{Error, Result};

const GOTO_LENGTH: usize = 3;
const TRAMPOLINE_LENGTH: usize = 5;

/// The new offsets of one instruction and of what surrounds it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// Of the calls before it: where jumps to it now lead.
    pub label: usize,
    /// Of the `Return` calls, which come last; for other instructions, the same as `at`.
    pub leaving: usize,
    pub at: usize,
    /// Of the calls after it.
    pub after: usize,
    pub end: usize,
}

#[derive(Default)]
pub(super) struct Trampolines {
    start: usize,
    /// The instructions that they lead to.
    targets: Vec<usize>,
}

impl Trampolines {
    /// The offset and the target of each.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        (self.start..).step_by(TRAMPOLINE_LENGTH).zip(self.targets.iter().copied())
    }

    fn end(&self) -> usize {
        self.start + TRAMPOLINE_LENGTH * self.targets.len()
    }
}

pub(super) struct Layout<'l> {
    pub body: &'l Body<'l>,
    snippets: &'l Snippets,
    pub places: Vec<Place>,
    pub front: Trampolines,
    pub back: Trampolines,
    /// The zone that each catch-all serves, and its offset.
    pub catch_alls: Vec<(Zone, usize)>,
    pub length: usize,
}

impl<'l> Layout<'l> {
    pub fn arrange(body: &'l Body<'l>, survey: &Survey, snippets: &'l Snippets) -> Result<Self> {
        let mut layout = Self {
            body,
            snippets,
            places: Vec::with_capacity(body.instructions.len()),
            front: Trampolines::default(),
            back: Trampolines::default(),
            catch_alls: Vec::new(),
            length: 0,
        };
        // Trampolines move the code, which can put further jumps out of reach.
        for _ in 0..8 {
            layout.place_all(survey);
            if layout.length > u16::MAX.into() {
                return Err(Error::CodeTooLarge);
            }
            if layout.length <= i16::MAX as usize || !layout.add_trampolines()? {
                return Ok(layout);
            }
        }
        Err(Error::JumpTooFar)
    }

    /// Where a jump to an instruction leads; one past the last is the end of the method's code.
    pub fn label(&self, index: usize) -> usize {
        self.places.get(index).map_or(self.back.start, |place| place.label)
    }

    /// The stretches of code that each zone's catch-all covers, in order.
    pub fn zones(&self, survey: &Survey) -> impl Iterator<Item = (Zone, Range<usize>)> {
        let stretches = self.places.iter().enumerate().flat_map(|(index, place)| {
            let end = match self.body.instructions[index].is_return() {
                true => place.leaving,
                false => place.end,
            };
            match survey.zone(index) {
                Zone::Delegation(this) => [
                    (this.map_or(Zone::Uncovered, Zone::Uninitialized), place.label..place.at),
                    (Zone::Ordinary, place.after..end),
                ],
                zone => [(zone, place.label..end), (Zone::Uncovered, end..end)],
            }
        });
        stretches.filter(|(zone, range)| *zone != Zone::Uncovered && !range.is_empty())
    }

    fn place_all(&mut self, survey: &Survey) {
        let snippets = self.snippets;
        let skips_trampolines = !self.front.targets.is_empty();
        self.front.start = snippets.entry.len() + if skips_trampolines { GOTO_LENGTH } else { 0 };
        let mut label = self.front.end();
        self.places.clear();
        for (instruction, [before, behind]) in self.body.instructions.iter().zip(&snippets.around) {
            let leaving = label + before.len();
            let at = leaving + if instruction.is_return() { snippets.on_return.len() } else { 0 };
            let mut after = at + instruction.bytes.len();
            if instruction.is_switch() {
                after = after + switch_padding(at) - switch_padding(instruction.offset);
            }
            let end = after + behind.len();
            self.places.push(Place { label, leaving, at, after, end });
            label = end;
        }
        self.back.start = label;
        self.length = self.back.end();
        if !snippets.unwind.is_empty() {
            let mut catch_alls: Vec<(Zone, usize)> = Vec::new();
            let mut offset = self.length;
            for (zone, _) in self.zones(survey) {
                if catch_alls.iter().all(|(served, _)| *served != zone) {
                    catch_alls.push((zone, offset));
                    offset += snippets.unwind.len();
                }
            }
            (self.catch_alls, self.length) = (catch_alls, offset);
        }
    }

    /// Tells whether any was needed.
    fn add_trampolines(&mut self) -> Result<bool> {
        let mut added = false;
        for (instruction, place) in self.body.instructions.iter().zip(&self.places) {
            let target = instruction.jump_target().filter(|_| instruction.is_short_jump());
            let Some(target) = target.map(|offset| self.body.index_from(offset)) else { continue };
            if self.short_jump(place.at, target).is_some() {
                continue;
            }
            if instruction.calls_subroutine() {
                return Err(Error::JumpTooFar);
            }
            let in_front = place.at < self.back.start / 2;
            let nearer = if in_front { &mut self.front } else { &mut self.back };
            if !nearer.targets.contains(&target) {
                nearer.targets.push(target);
                added = true;
            }
        }
        Ok(added)
    }

    /// The distance to an instruction, or else to a trampoline for it that is within reach.
    fn short_jump(&self, from: usize, target: usize) -> Option<i16> {
        let trampolines = self.front.iter().chain(self.back.iter());
        let detours = trampolines.filter(|(_, leads_to)| *leads_to == target).map(|(at, _)| at);
        let mut ways = std::iter::once(self.label(target)).chain(detours);
        ways.find_map(|to| i16::try_from(distance(from, to)).ok())
    }

    pub fn code(&self) -> Result<Vec<u8>> {
        let snippets = self.snippets;
        let snippet = |range: &Range<usize>| &snippets.code[range.clone()];
        let mut out = Vec::with_capacity(self.length);
        out.extend_from_slice(snippet(&snippets.entry));
        if !self.front.targets.is_empty() {
            let over = self.short_jump(out.len(), 0).ok_or(Error::JumpTooFar)?;
            out.push(GOTO);
            out.put_u16(over as u16);
        }
        self.write_trampolines(&self.front, &mut out);
        for (instruction, [before, after]) in self.body.instructions.iter().zip(&snippets.around) {
            out.extend_from_slice(snippet(before));
            if instruction.is_return() {
                out.extend_from_slice(snippet(&snippets.on_return));
            }
            self.write_instruction(instruction, &mut out)?;
            out.extend_from_slice(snippet(after));
        }
        self.write_trampolines(&self.back, &mut out);
        for _ in &self.catch_alls {
            out.extend_from_slice(snippet(&snippets.unwind));
        }
        Ok(out)
    }

    fn write_trampolines(&self, trampolines: &Trampolines, out: &mut Vec<u8>) {
        for (at, target) in trampolines.iter() {
            out.push(GOTO_W);
            out.put_i32(distance(at, self.label(target)));
        }
    }

    fn write_instruction(&self, instruction: &Instruction, out: &mut Vec<u8>) -> Result<()> {
        let at = out.len();
        let far_jump = |offset| distance(at, self.label(self.body.index_from(offset)));
        if instruction.is_switch() {
            out.push(instruction.opcode);
            out.resize(at + 1 + switch_padding(at), 0);
            for (word, is_jump) in instruction.switch_words() {
                out.put_i32(if is_jump { far_jump(instruction.target(word)) } else { word });
            }
        } else if let Some(target) = instruction.jump_target() {
            out.push(instruction.opcode);
            if instruction.is_short_jump() {
                let jump = self.short_jump(at, self.body.index_from(target));
                out.put_u16(jump.ok_or(Error::JumpTooFar)? as u16);
            } else {
                out.put_i32(far_jump(target));
            }
        } else {
            out.extend_from_slice(instruction.bytes);
        }
        Ok(())
    }
}

fn distance(from: usize, to: usize) -> i32 {
    to as i32 - from as i32
}
