//! The registers that the kernel has saved for a signal handler.

use std::mem::offset_of;

use crate::memory::Memory;
use crate::snapshot::{Head, Registers};

/// Enough of an `mcontext_t` for the general registers of either processor.
type Saved = [u64; 34];

/// Those of the code that was interrupted, given the address of a `ucontext_t`.
///
/// Another profiler's timer runs out at the same tick. The kernel then starts both handlers, one on top
/// of the other, so the first thing that one of them sees is the other's first instruction.
pub(crate) fn interrupted(memory: &Memory, mut context: u64) -> Option<Head> {
    loop {
        let start = context.checked_add(offset_of!(libc::ucontext_t, uc_mcontext) as u64)?;
        let saved: Saved = bytemuck::cast(memory.array::<{ size_of::<Saved>() }>(start)?);
        match read(&saved) {
            (_, Some(outer)) if outer > context => context = outer,
            (head, _) => return Some(head),
        }
    }
}

/// Also gives the `ucontext_t` of a handler that is about to begin, as its arguments show.
#[cfg(target_arch = "x86_64")]
fn read(saved: &Saved) -> (Head, Option<u64>) {
    use libc::{REG_R13, REG_RAX, REG_RBP, REG_RDX, REG_RIP, REG_RSI, REG_RSP};
    const KERNELS_CONTEXT_BYTES: u64 = 304;
    let [pc, sp, fp, link, shared, info, context] =
        [REG_RIP, REG_RSP, REG_RBP, REG_RAX, REG_R13, REG_RSI, REG_RDX]
            .map(|it| saved[it as usize]);
    let is_handler =
        context == sp.wrapping_add(8) && info == context.wrapping_add(KERNELS_CONTEXT_BYTES);
    let registers = Registers { pc, sp, fp };
    let head = Head { registers, link, bytecode: shared, caller_sp: shared, ..Head::default() };
    (head, is_handler.then_some(context))
}

#[cfg(target_arch = "aarch64")]
fn read(saved: &Saved) -> (Head, Option<u64>) {
    let [_fault_address, x @ .., sp, pc] = *saved;
    let is_handler = x[1] == sp && x[2] == sp.wrapping_add(size_of::<libc::siginfo_t>() as u64);
    let registers = Registers { pc, sp, fp: x[29] };
    let head =
        Head { registers, link: x[30], bytecode: x[22], caller_sp: x[19], ..Head::default() };
    (head, is_handler.then_some(x[2]))
}
