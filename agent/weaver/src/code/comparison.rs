//! Tells whether a loaded method has the code that a class file gives it. The JVM renumbers
//! constants when it merges pools, and widens `ldc` for that, so the bytes may differ.

use super::opcode::*;
use super::{Code, Instruction, LoadedPool};
use crate::bytes::Put;
use crate::class::{ClassFile, Method, Pool};
use crate::error::Result;

const LDC: u8 = LDC_W - 1;
const LDC2_W: u8 = LDC_W + 1;
const CHECKCAST: u8 = 192;
const INSTANCEOF: u8 = 193;

impl<'a> ClassFile<'a> {
    /// `loaded` is the method's bytecode as JVMTI gives it, which is without its handlers' table.
    pub fn has_same_code(&self, method: &Method<'a>, loaded: &[u8], pool: &LoadedPool) -> bool {
        let Some(code) = self.code(method) else { return loaded.is_empty() };
        let own = Code::parse(code.body, &self.pool).and_then(|it| spell(it.bytes, &self.pool));
        matches!((own, spell(loaded, &pool.0)), (Ok(own), Ok(loaded)) if own == loaded)
    }
}

/// The code with its constants in full, and with instructions' numbers in place of their offsets.
fn spell(code: &[u8], pool: &Pool) -> Result<Vec<u8>> {
    let (mut instructions, mut offset) = (Vec::new(), 0);
    while offset < code.len() {
        let instruction = Instruction::decode(code, offset)?;
        offset += instruction.bytes.len();
        instructions.push(instruction);
    }
    let number = |target: usize| instructions.partition_point(|it| it.offset < target) as i32;
    let mut out = Vec::new();
    for instruction in &instructions {
        out.push(match instruction.opcode {
            LDC => LDC_W,
            GOTO_W => GOTO,
            JSR_W => JSR,
            other => other,
        });
        match instruction.opcode {
            LDC => pool.spell(instruction.last_byte().into(), &mut out)?,
            LDC_W
            | LDC2_W
            | GETSTATIC..=NEW
            | ANEWARRAY
            | CHECKCAST
            | INSTANCEOF
            | MULTIANEWARRAY => {
                pool.spell(instruction.operand(), &mut out)?;
                out.extend(&instruction.bytes[3..]);
            }
            _ if instruction.targets().next().is_some() => {
                let cases = instruction.switch_words().filter(|(_, is_jump)| !is_jump);
                cases.for_each(|(case, _)| out.put_i32(case));
                instruction.targets().for_each(|target| out.put_i32(number(target)));
            }
            _ => out.extend(instruction.bytes),
        }
    }
    Ok(out)
}
