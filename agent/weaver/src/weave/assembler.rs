//! Writes single instructions in their shortest form.

use crate::Kind;
use crate::bytes::Put;
use crate::code::opcode::*;

pub(super) struct Assembler {
    pub code: Vec<u8>,
    /// One more than the highest slot stored to.
    pub max_locals: usize,
}

impl Assembler {
    pub fn op(&mut self, opcode: u8) {
        self.code.push(opcode);
    }

    pub fn op_with(&mut self, opcode: u8, operand: u16) {
        self.code.push(opcode);
        self.code.put_u16(operand);
    }

    pub fn short(&mut self, value: i16) {
        match value {
            -1..=5 => self.op(ICONST_0.wrapping_add(value as u8)),
            -128..=127 => self.code.extend([BIPUSH, value as u8]),
            _ => self.op_with(SIPUSH, value as u16),
        }
    }

    pub fn unsigned_short(&mut self, value: u16) {
        const I2C: u8 = 146;
        self.short(value as i16);
        if i16::try_from(value).is_err() {
            self.op(I2C);
        }
    }

    pub fn load(&mut self, kind: Kind, slot: usize) {
        self.local(ILOAD, ILOAD_0, kind, slot);
    }

    pub fn store(&mut self, kind: Kind, slot: usize) {
        self.max_locals = self.max_locals.max(slot + kind.width());
        self.local(ISTORE, ISTORE_0, kind, slot);
    }

    /// Empties a scratch slot: in an interpreted frame it would keep its object alive.
    pub fn release(&mut self, kind: Kind, slot: usize) {
        if kind == Kind::Object {
            self.op(ACONST_NULL);
            self.store(kind, slot);
        }
    }

    pub fn duplicate(&mut self, kind: Kind) {
        self.op(if kind.width() == 2 { DUP2 } else { DUP });
    }

    /// Exchanges the two values on top, given their widths.
    pub fn swap(&mut self, lower: usize, upper: usize) {
        match (lower, upper) {
            (1, 1) => self.op(SWAP),
            (1, _) => self.code.extend([DUP2_X1, POP2]),
            (_, 1) => self.code.extend([DUP_X2, POP]),
            _ => self.code.extend([DUP2_X2, POP2]),
        }
    }

    fn local(&mut self, with_operand: u8, without_operand: u8, kind: Kind, slot: usize) {
        let variant = match kind {
            Kind::Long => 1,
            Kind::Float => 2,
            Kind::Double => 3,
            Kind::Object => 4,
            _ => 0,
        };
        match slot {
            0..4 => self.op(without_operand + 4 * variant + slot as u8),
            4..256 => self.code.extend([with_operand + variant, slot as u8]),
            _ => {
                self.op(WIDE);
                self.op_with(with_operand + variant, slot as u16);
            }
        }
    }
}
