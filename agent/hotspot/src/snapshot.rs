//! What the signal handler keeps of a thread.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

/// A platform thread of the JVM.
#[derive(Clone, Copy)]
pub struct NativeThread {
    /// The OS thread's.
    pub id: u32,
    /// Of HotSpot's `JavaThread`.
    pub address: u64,
}

/// A frame, as far as an unwinder needs it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Registers {
    pub pc: u64,
    pub sp: u64,
    pub fp: u64,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Head {
    pub thread: u64,
    pub intervals: u64,
    pub registers: Registers,
    /// Where a return address is kept while no frame holds it.
    pub link: u64,
    /// The interpreter's register for the current bytecode.
    pub bytecode: u64,
    /// Its register for the caller's stack pointer, while it builds a frame.
    pub caller_sp: u64,
    pub state: u64,
    /// The last Java frame; `sp` is 0 while Java code runs.
    pub anchor: Registers,
    pub stack_start: u64,
    pub stack_base: u64,
    /// The words that follow: first the notes, then the stack from `stack_start` on.
    pub notes_len: u64,
    pub stack_len: u64,
}

// SAFETY: it is nothing but words.
unsafe impl Zeroable for Head {}
// SAFETY: as above, so it has no padding.
unsafe impl Pod for Head {}

pub(crate) const HEAD_WORDS: usize = size_of::<Head>() / 8;

pub struct Snapshot<'b> {
    pub(crate) head: &'b Head,
    /// What [`crate::Annotate`] gave.
    pub notes: &'b [u64],
    stack: &'b [u64],
}

impl<'b> Snapshot<'b> {
    pub(crate) fn parse(record: &'b [u64]) -> Option<Self> {
        let (head, rest) = record.split_at_checked(HEAD_WORDS)?;
        let head: &Head = bytemuck::from_bytes(bytemuck::cast_slice(head));
        let (notes, stack) = rest.split_at_checked(head.notes_len as usize)?;
        Some(Snapshot { head, notes, stack: stack.get(..head.stack_len as usize)? })
    }

    /// The OS thread's id.
    pub fn thread(&self) -> u32 {
        self.head.thread as u32
    }

    /// How often its timer ran out. The kernel looks only at its own tick, so that may be several.
    pub fn intervals(&self) -> u64 {
        self.head.intervals
    }

    /// The word so many words from this address, if the copy of the stack has it.
    pub(crate) fn word(&self, address: u64, words: i64) -> Option<u64> {
        let offset = address.checked_add_signed(8 * words)?.checked_sub(self.head.stack_start)?;
        self.stack.get(offset as usize / 8).copied().filter(|_| offset % 8 == 0)
    }

    /// Whether this address is on the stack, but too near the end of the copy for a frame.
    pub(crate) fn is_cut_at(&self, address: u64) -> bool {
        let end = self.head.stack_start + 8 * self.head.stack_len;
        !self.stack.is_empty()
            && end < self.head.stack_base
            && address.saturating_add(16) > end
            && address < self.head.stack_base
    }
}
