//! The code cache: which blob an address is in, and which Java frames it stands for.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::layout::{BlobLayout, Found, HeapLayout, Heaps};
use crate::memory::Memory;
use crate::methods::{Frame, Methods};
use crate::structs::Field;

const FREE_SEGMENT: u8 = 0xFF;
/// Far more than a compiler inlines. It ends a chain that is garbage.
const DEEPEST_INLINING: usize = 256;
/// A few instructions, in bytes.
const NEAR: u64 = 12;
const BLOB_BYTES: usize = 300;
const SCOPE_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Blob {
    start: u64,
    end: u64,
    pub kind: Kind,
    pub code: u64,
    /// In bytes, with the return address. 0 if the blob has no frame of its own size.
    pub frame_size: u64,
    /// The end of the code that builds the frame.
    pub frame_complete: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Compiled(Compiled),
    /// What a frame returns to if its callers lie elsewhere: in the heap, for a virtual thread that
    /// was resumed, or beyond native code that has called back.
    Gateway,
    Stub,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Compiled {
    id: u64,
    method: u64,
    /// A deoptimised frame returns to here or beyond.
    pub stubs: u64,
    /// Where in such a frame its old return address is.
    pub original_pc: u64,
    pcs: [u64; 2],
    scopes: u64,
    metadata: u64,
}

struct Heap {
    addresses: Range<u64>,
    segment_map: u64,
    log2_segment: u64,
}

struct Entry {
    blob: Blob,
    /// The batch in which it was last found to be there.
    checked: u64,
    /// By address.
    scopes: FxHashMap<u64, Scope>,
}

/// What an address in compiled code stands for.
#[derive(Clone)]
pub(crate) struct Scope {
    /// The compiled method, after those that are inlined into it there.
    pub frames: Arc<[Frame]>,
    /// They are those of a safepoint further on, since the compiler noted nothing nearer.
    pub is_rough: bool,
}

pub(crate) struct Code {
    memory: Arc<Memory>,
    layout: BlobLayout,
    heaps: Vec<Heap>,
    /// By their starts.
    known: BTreeMap<u64, Entry>,
    /// By their addresses, which are those of literals.
    names: FxHashMap<u64, String>,
    batch: u64,
    pub bytes: usize,
}

impl Code {
    pub fn new(memory: Arc<Memory>) -> Found<Self> {
        let heaps = heaps(&memory, &HeapLayout::find()?).ok_or("CodeHeap")?;
        let (known, names) = Default::default();
        Ok(Code { memory, layout: BlobLayout::find()?, heaps, known, names, batch: 0, bytes: 0 })
    }

    /// Code may have been freed, so each blob is checked again before its next use.
    pub fn doubt(&mut self) {
        self.batch += 1;
    }

    pub fn clear(&mut self) {
        (self.known, self.names, self.bytes) = Default::default();
    }

    pub fn contains(&self, pc: u64) -> bool {
        self.heaps.iter().any(|heap| heap.addresses.contains(&pc))
    }

    pub fn blob(&mut self, pc: u64) -> Option<Blob> {
        let nearest = self.known.range(..=pc).next_back().filter(|(_, it)| pc < it.blob.end);
        let start = match nearest.map(|(_, entry)| (entry.blob, entry.checked == self.batch)) {
            Some((blob, true)) => return Some(blob).filter(|blob| blob.code <= pc),
            Some((blob, false)) if self.read(blob.start) == Some(blob) => blob.start,
            stale => {
                stale.map(|(blob, _)| self.known.remove(&blob.start));
                let blob = self.read(self.start_of(pc)?)?;
                let entry = Entry { blob, checked: self.batch, scopes: FxHashMap::default() };
                self.known.insert(blob.start, entry);
                self.bytes += BLOB_BYTES;
                blob.start
            }
        };
        let entry = self.known.get_mut(&start)?;
        entry.checked = self.batch;
        Some(entry.blob).filter(|blob| (blob.code..blob.end).contains(&pc))
    }

    /// Each segment's byte in the map says how far to go back towards the start of its block.
    fn start_of(&self, pc: u64) -> Option<u64> {
        let heap = self.heaps.iter().find(|heap| heap.addresses.contains(&pc))?;
        let mut segment = (pc - heap.addresses.start) >> heap.log2_segment;
        loop {
            match self.memory.array(heap.segment_map + segment)? {
                [0] => break,
                [FREE_SEGMENT] => return None,
                [back] => segment = segment.checked_sub(back.into())?,
            }
        }
        Some(heap.addresses.start + (segment << heap.log2_segment) + self.layout.block_size)
    }

    fn read(&mut self, start: u64) -> Option<Blob> {
        let (memory, layout) = (&self.memory, &self.layout);
        let block =
            memory.bytes(start - layout.block_size, layout.block_size + layout.header_size)?;
        layout.is_used.of(&block).filter(|&is_used| is_used == 1)?;
        let header = &block[layout.block_size as usize..];
        let name = layout.name.of(header)?;
        let read_name = || String::from_utf8_lossy(&memory.c_string(name)).to_lowercase();
        let kind = match &**self.names.entry(name).or_insert_with(read_name) {
            "nmethod" | "native nmethod" => Kind::Compiled(Compiled {
                id: layout.compile_id.of(header)?,
                method: layout.method.of(header)?,
                stubs: layout.stubs.address(start, header)?,
                original_pc: layout.original_pc.of(header)?,
                pcs: [layout.pcs[0].address(start, header)?, layout.pcs[1].address(start, header)?],
                scopes: layout.scopes.address(start, header)?,
                metadata: layout.metadata.address(start, header)?,
            }),
            name if name.contains("(continuation") || name.contains("upcall") => Kind::Gateway,
            _ => Kind::Stub,
        };
        let code = layout.code.address(start, header)?;
        Some(Blob {
            start,
            end: start + layout.size.of(header)?,
            kind,
            code,
            frame_size: 8 * positive(layout.frame_size, header)?,
            frame_complete: code.checked_add(positive(layout.frame_complete, header)?)?,
        })
    }

    pub fn scope(&mut self, methods: &mut Methods, blob: Blob, pc: u64) -> Option<Scope> {
        let Kind::Compiled(compiled) = blob.kind else { return None };
        if let Some(known) = self.known.get(&blob.start)?.scopes.get(&pc) {
            return Some(known.clone());
        }
        let (mut at, distance) = if pc < blob.frame_complete {
            (0, 0)
        } else {
            self.next_note(compiled, pc - blob.code)?
        };
        let (mut frames, mut is_safepoint) = (Vec::new(), false);
        while at != 0 {
            (frames.len() < DEEPEST_INLINING).then_some(())?;
            let mut bytes = self.memory.stream(compiled.scopes.checked_add(at)?);
            let mut next = || methods.number(&mut bytes);
            // Methods count from 1, and offsets from the -1 that stands for a method's entry.
            let (caller, index, location) = (next()?, next()?.checked_sub(1)?, next()?);
            // Only a safepoint tells where the local variables are.
            is_safepoint |= next()? != 0;
            let method = self.memory.word(compiled.metadata.checked_add(8 * u64::from(index))?)?;
            frames
                .push(Frame { method: methods.at(method)?, location: location.saturating_sub(1) });
            at = caller.into();
        }
        if frames.is_empty() {
            frames.push(Frame { method: methods.at(compiled.method)?, location: 0 });
        }
        self.bytes += SCOPE_BYTES + size_of_val(&*frames);
        let scope = Scope { frames: frames.into(), is_rough: is_safepoint && distance > NEAR };
        self.known.get_mut(&blob.start)?.scopes.insert(pc, scope.clone());
        Some(scope)
    }

    /// The compiler's notes are each about the instructions that end at its offset. Gives where that
    /// note's frames are, or 0 if it has none, and how far on it is.
    fn next_note(&self, compiled: Compiled, offset: u64) -> Option<(u64, u64)> {
        let (layout, [start, end]) = (&self.layout, compiled.pcs);
        let table = self.memory.bytes(start, end.checked_sub(start)?)?;
        let if_next = |note| {
            let distance = positive(layout.pc_offset, note)?.checked_sub(offset.max(1))?;
            Some((layout.pc_scope.of(note)?, distance))
        };
        Some(table.chunks(layout.pc_size).find_map(if_next).unwrap_or_default())
    }
}

/// A signed field, or 0 where it holds the -1 that stands for none.
fn positive(field: Field, copy: &[u8]) -> Option<u64> {
    field.of(copy).map(|value| if value >> (8 * field.width - 1) == 0 { value } else { 0 })
}

fn heaps(memory: &Memory, layout: &HeapLayout) -> Option<Vec<Heap>> {
    let heap = |address: Option<u64>| {
        let (code, map) = (address? + layout.memory, address? + layout.segment_map);
        Some(Heap {
            addresses: memory.field(code, layout.low)?..memory.field(code, layout.high_boundary)?,
            segment_map: memory.field(map, layout.low)?,
            log2_segment: memory.field(address?, layout.log2_segment)?,
        })
    };
    match layout.heaps {
        Heaps::One(only) => Some(vec![heap(memory.field(0, only))?]),
        Heaps::Array { array, len, data } => {
            let array = memory.field(0, array)?;
            let data = memory.field(array, data)?;
            (0..memory.field(array, len)?).map(|at| heap(memory.word(data + 8 * at))).collect()
        }
    }
}
