//! One instruction.

use super::opcode::{self, *};
use crate::Kind;
use crate::bytes::Reader;
use crate::error::{Error, Result};

/// The order of the typed variants of loads and stores.
const LOCAL_KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Object];

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub offset: usize,
    /// For `wide`, the opcode that it widens.
    pub opcode: u8,
    /// All of it; its length suits its opcode.
    pub bytes: &'a [u8],
}

/// The bytes between a switch's opcode at `offset` and its operands, which are aligned.
pub(crate) fn switch_padding(offset: usize) -> usize {
    3 - offset % 4
}

impl<'a> Instruction<'a> {
    pub fn decode(code: &'a [u8], offset: usize) -> Result<Self> {
        const BAD: Error = Error::Malformed("a bad instruction");
        let mut reader = Reader::at(code, offset);
        let mut opcode = reader.u8()?;
        let length = match opcode {
            WIDE => {
                opcode = reader.u8()?;
                match opcode {
                    IINC => 6,
                    ILOAD..=ALOAD | ISTORE..=ASTORE | RET => 4,
                    _ => return Err(BAD),
                }
            }
            TABLESWITCH | LOOKUPSWITCH => {
                reader.take(switch_padding(offset) + 4)?;
                let first = i64::from(reader.i32()?);
                let words = match opcode {
                    TABLESWITCH => i64::from(reader.i32()?) - first + 1,
                    _ => 2 * first,
                };
                reader.position() - offset + 4 * usize::from(u16::try_from(words).or(Err(BAD))?)
            }
            _ => opcode::length(opcode).ok_or(BAD)?,
        };
        Ok(Self { offset, opcode, bytes: Reader::at(code, offset).take(length)? })
    }

    /// The 16-bit operand right after the opcode.
    pub fn operand(&self) -> u16 {
        Reader::at(self.bytes, 1).u16().unwrap_or_default()
    }

    pub fn last_byte(&self) -> u8 {
        self.bytes.last().copied().unwrap_or_default()
    }

    pub fn is_return(&self) -> bool {
        matches!(self.opcode, IRETURN..=RETURN)
    }

    pub fn is_invocation(&self) -> bool {
        matches!(self.opcode, INVOKEVIRTUAL..=INVOKEINTERFACE)
    }

    pub fn is_switch(&self) -> bool {
        matches!(self.opcode, TABLESWITCH | LOOKUPSWITCH)
    }

    pub fn is_short_jump(&self) -> bool {
        matches!(self.opcode, IFEQ..=JSR | IFNULL | IFNONNULL)
    }

    pub fn calls_subroutine(&self) -> bool {
        matches!(self.opcode, JSR | JSR_W)
    }

    /// Whether the next instruction can follow it; a subroutine is taken to return.
    pub fn continues(&self) -> bool {
        !matches!(self.opcode, GOTO | RET..=RETURN | ATHROW | GOTO_W)
    }

    /// A switch's aligned 32-bit operands, each with whether it is a jump.
    pub fn switch_words(&self) -> impl Iterator<Item = (i32, bool)> + use<'a> {
        let start = if self.is_switch() { 1 + switch_padding(self.offset) } else { usize::MAX };
        let mut reader = Reader::at(self.bytes, start);
        let table = self.opcode == TABLESWITCH;
        (0..).map_while(move |index| {
            let is_jump = index == 0 || index >= 3 && (table || index % 2 == 1);
            Some((reader.i32().ok()?, is_jump))
        })
    }

    /// The offset that a jump by `distance` leads to. It may lie outside the code.
    pub fn target(&self, distance: i32) -> usize {
        self.offset.wrapping_add_signed(distance as isize)
    }

    /// Where it jumps to, unless it is a switch.
    pub fn jump_target(&self) -> Option<usize> {
        match self.opcode {
            GOTO_W | JSR_W => Some(self.target(Reader::at(self.bytes, 1).i32().ok()?)),
            _ if self.is_short_jump() => Some(self.target((self.operand() as i16).into())),
            _ => None,
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = usize> {
        let cases = self.switch_words().filter(|(_, is_jump)| *is_jump);
        self.jump_target().into_iter().chain(cases.map(|(distance, _)| self.target(distance)))
    }

    /// The local that it loads.
    pub fn load(&self) -> Option<(Kind, usize)> {
        self.local(ILOAD, ILOAD_0).filter(|_| matches!(self.opcode, ILOAD..=ALOAD_3))
    }

    /// The local that it stores to.
    pub fn store(&self) -> Option<(Kind, usize)> {
        self.local(ISTORE, ISTORE_0).filter(|_| matches!(self.opcode, ISTORE..=ASTORE_3))
    }

    fn local(&self, with_operand: u8, without_operand: u8) -> Option<(Kind, usize)> {
        let (variant, slot) = match *self.bytes {
            [opcode] => opcode.checked_sub(without_operand).map(|n| (n / 4, u16::from(n % 4)))?,
            [opcode, slot] => (opcode.checked_sub(with_operand)?, slot.into()),
            [WIDE, opcode, high, low] => {
                (opcode.checked_sub(with_operand)?, u16::from_be_bytes([high, low]))
            }
            _ => return None,
        };
        Some((*LOCAL_KINDS.get(usize::from(variant))?, slot.into()))
    }
}
