//! What code calls, found without following its flow.

use super::Instruction;
use super::opcode::{INVOKEINTERFACE, INVOKEVIRTUAL};
use crate::class::Pool;
use crate::class::text::decode;

/// An instruction that calls a method. Names are in the JVM's internal form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub class: String,
    pub name: String,
    pub descriptor: String,
    /// Whether the receiver's class chooses the method.
    pub is_virtual: bool,
    pub offset: usize,
}

impl Invocation {
    pub(crate) fn of(instruction: Instruction, pool: &Pool) -> Option<Self> {
        (INVOKEVIRTUAL..=INVOKEINTERFACE).contains(&instruction.opcode).then_some(())?;
        let member = pool.member(instruction.operand()).ok()?;
        Some(Self {
            class: decode(pool.class_name(member.class).ok()?).into(),
            name: decode(member.name).into(),
            descriptor: decode(member.descriptor).into(),
            is_virtual: matches!(instruction.opcode, INVOKEVIRTUAL | INVOKEINTERFACE),
            offset: instruction.offset,
        })
    }

    pub(crate) fn all_in(code: &[u8], pool: &Pool) -> Vec<Self> {
        let at = |offset| Instruction::decode(code, offset).ok();
        let instructions = std::iter::successors(at(0), |last| at(last.offset + last.bytes.len()));
        instructions.filter_map(|instruction| Self::of(instruction, pool)).collect()
    }
}
