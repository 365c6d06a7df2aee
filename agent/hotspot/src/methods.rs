//! Methods, by the address of HotSpot's `Method`.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::layout::{Found, MethodLayout, SourceIndex};
use crate::memory::Memory;

const FIRST_JDK_WITHOUT_ZERO_BYTES: u32 = 20;
const HAS_LINES: u64 = 1;
/// Besides its texts.
const ENTRY_BYTES: usize = 300;

pub struct Method {
    /// In the JVM's form.
    pub class: String,
    pub name: String,
    pub descriptor: String,
    pub source_file: Option<String>,
    /// For the caller: its own number for this method, if it shows it.
    pub number: OnceLock<Option<u32>>,
    pub(crate) bytecode: Range<u64>,
    has_lines: bool,
}

#[derive(Clone)]
pub struct Frame {
    pub method: Arc<Method>,
    /// The bytecode's offset.
    pub location: u32,
}

struct Entry {
    method: Arc<Method>,
    identity: Identity,
    /// The batch in which it was last found to be there.
    checked: u64,
}

/// What tells a method from the next one at its address.
#[derive(PartialEq)]
struct Identity {
    const_method: u64,
    pool: u64,
    class: u64,
    class_name: u64,
    /// The indexes of its name and its descriptor.
    symbols: [u64; 2],
    code_size: u64,
    flags: u64,
}

pub(crate) struct Methods {
    memory: Arc<Memory>,
    layout: MethodLayout,
    /// What each byte of a compressed number has had added.
    excess: u32,
    known: FxHashMap<u64, Entry>,
    batch: u64,
    pub bytes: usize,
}

impl Methods {
    pub fn new(memory: Arc<Memory>, jdk: u32) -> Found<Self> {
        let (layout, excess) =
            (MethodLayout::find()?, (jdk >= FIRST_JDK_WITHOUT_ZERO_BYTES).into());
        Ok(Methods { memory, layout, excess, known: FxHashMap::default(), batch: 0, bytes: 0 })
    }

    /// Classes may have been unloaded, so each method is checked again before its next use.
    pub fn doubt(&mut self) {
        self.batch += 1;
    }

    pub fn clear(&mut self) {
        (self.known, self.bytes) = Default::default();
    }

    /// `None` if no method is there.
    pub fn at(&mut self, address: u64) -> Option<Arc<Method>> {
        if let Some(entry) = self.known.get(&address).filter(|entry| entry.checked == self.batch) {
            return Some(entry.method.clone());
        }
        let identity = self.identify(address)?;
        let method = match self.known.remove(&address).filter(|it| it.identity == identity) {
            Some(entry) => entry.method,
            None => {
                let method = self.read(&identity)?;
                self.bytes += ENTRY_BYTES + method.class.len() + method.descriptor.len();
                Arc::new(method)
            }
        };
        self.known.insert(address, Entry { method: method.clone(), identity, checked: self.batch });
        Some(method)
    }

    fn identify(&self, address: u64) -> Option<Identity> {
        let (memory, layout) = (&self.memory, &self.layout);
        let const_method = memory.field(address, layout.const_method)?;
        let copy = memory.bytes(const_method, layout.const_method_size)?;
        let pool = layout.constants.of(&copy)?;
        let class = memory.field(pool, layout.holder)?;
        Some(Identity {
            const_method,
            pool,
            class,
            class_name: memory.field(class, layout.class_name)?,
            symbols: [layout.name_index.of(&copy)?, layout.signature_index.of(&copy)?],
            code_size: layout.code_size.of(&copy)?,
            flags: layout.flags.of(&copy)?,
        })
    }

    fn read(&self, identity: &Identity) -> Option<Method> {
        let (memory, layout) = (&self.memory, &self.layout);
        let constant = |index: u64| {
            let entry = identity.pool + layout.pool_size + 8 * index;
            self.symbol((index != 0).then(|| memory.word(entry))??)
        };
        let source = match layout.source_index {
            SourceIndex::InPool(field) => memory.field(identity.pool, field),
            SourceIndex::InClass(field) => memory.field(identity.class, field),
        };
        let start = identity.const_method + layout.const_method_size;
        Some(Method {
            descriptor: constant(identity.symbols[1]).filter(|it| it.starts_with('('))?,
            name: constant(identity.symbols[0])?,
            class: self.symbol(identity.class_name)?,
            source_file: source.and_then(constant),
            number: OnceLock::new(),
            bytecode: start..start + identity.code_size,
            has_lines: identity.flags & HAS_LINES != 0,
        })
    }

    fn symbol(&self, address: u64) -> Option<String> {
        let len = self.memory.field(address, self.layout.symbol_len).filter(|&len| len != 0)?;
        let bytes = self.memory.bytes(address + self.layout.symbol_body, len)?;
        // Modified UTF-8 has no zero, and freed memory has many.
        (!bytes.contains(&0)).then(|| simd_cesu8::mutf8::decode_lossy(&bytes).into_owned())
    }

    /// One of HotSpot's compressed numbers: up to five bytes, of which the last is below 192.
    pub fn number(&self, bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
        let mut sum = 0u32;
        for place in 0..5 {
            let byte = u32::from(bytes.next()?);
            sum = sum.wrapping_add(byte.checked_sub(self.excess)? << (6 * place));
            if byte < 192 {
                break;
            }
        }
        Some(sum)
    }

    pub fn line(&self, frame: &Frame) -> Option<u32> {
        let method = Some(&frame.method).filter(|method| method.has_lines)?;
        // The table follows the bytecode. Each entry is a step in offset and in line.
        let (mut bytes, mut at, mut line) = (self.memory.stream(method.bytecode.end), 0u32, 0u32);
        let entries = std::iter::from_fn(|| {
            let signed = |number: u32| (number >> 1) ^ (number & 1).wrapping_neg();
            let step = match bytes.next()? {
                0 => return None,
                0xFF => (signed(self.number(&mut bytes)?), signed(self.number(&mut bytes)?)),
                both => (u32::from(both >> 3), u32::from(both & 7)),
            };
            (at, line) = (at.wrapping_add(step.0), line.wrapping_add(step.1));
            Some((at, line))
        });
        let begun = entries.filter(|&(at, _)| at <= frame.location);
        begun.max_by_key(|&(at, _)| at).map(|(_, line)| line)
    }
}
