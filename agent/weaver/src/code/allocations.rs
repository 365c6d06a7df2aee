//! What code allocates, found without following its flow.

use super::opcode::{ANEWARRAY, MULTIANEWARRAY, NEW, NEWARRAY};
use super::{Instruction, Invocation};
use crate::SourceMap;
use crate::class::Pool;
use crate::class::text::decode;
use crate::error::Result;

/// As in [`crate::Point::Allocation`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Allocation {
    pub class: String,
    pub dimensions: u8,
}

impl Allocation {
    pub(crate) fn of(instruction: &Instruction, pool: &Pool) -> Option<Self> {
        let named = || pool.class_name(instruction.operand()).ok().map(decode);
        let (class, dimensions) = match instruction.opcode {
            NEW => (named()?.into_owned(), 0),
            NEWARRAY => {
                let element = b"ZCFDBSIJ".get(usize::from(instruction.last_byte().wrapping_sub(4)));
                (format!("[{}", char::from(*element?)), 1)
            }
            ANEWARRAY => match named()? {
                array if array.starts_with('[') => (format!("[{array}"), 1),
                class => (format!("[L{class};"), 1),
            },
            MULTIANEWARRAY => (named()?.into_owned(), instruction.last_byte()),
            _ => return None,
        };
        Some(Self { class, dimensions })
    }

    pub(crate) fn all_in(code: &[u8], pool: &Pool) -> Vec<Self> {
        let at = |offset| Instruction::decode(code, offset).ok();
        let instructions = std::iter::successors(at(0), |last| at(last.offset + last.bytes.len()));
        instructions.filter_map(|instruction| Self::of(&instruction, pool)).collect()
    }
}

/// The constant pool of a loaded class, as JVMTI gives it: the entries alone.
pub struct LoadedPool<'a>(pub(super) Pool<'a>);

impl<'a> LoadedPool<'a> {
    pub fn parse(entries: &'a [u8]) -> Result<Self> {
        Pool::parse_entries(entries).map(Self)
    }

    /// Those in the bytecode of one of the class's methods.
    pub fn allocations(&self, code: &[u8]) -> Vec<Allocation> {
        Allocation::all_in(code, &self.0)
    }

    /// The same for its calls.
    pub fn invocations(&self, code: &[u8]) -> Vec<Invocation> {
        Invocation::all_in(code, &self.0)
    }

    pub fn has_text(&self, wanted: &str) -> bool {
        self.0.texts().any(|(text, _)| text == wanted.as_bytes())
    }

    /// Kotlin marks each inlined function with a local variable.
    pub fn has_inlined_code(&self) -> bool {
        self.0.texts().any(|(text, _)| text.starts_with(b"$i$"))
    }

    pub fn source_map(&self) -> Option<SourceMap> {
        SourceMap::in_pool(&self.0)
    }
}
