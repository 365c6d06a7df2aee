//! The layout of HotSpot's performance counters. The host reads a copy of the file
//! `/tmp/hsperfdata_<user>/<pid>`, and the agent the memory that the JVM keeps changing.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
/// Offsets in the prologue.
const FIRST_ENTRY: usize = 24;
const ENTRY_COUNT: usize = 28;
/// Offsets in an entry.
const LENGTH: usize = 0;
const NAME: usize = 4;
const VALUE: usize = 16;

/// A byte of a copy, or of live memory.
pub trait Byte {
    fn get(&self) -> u8;
}

impl Byte for u8 {
    fn get(&self) -> u8 {
        *self
    }
}

impl Byte for AtomicU8 {
    fn get(&self) -> u8 {
        self.load(Relaxed)
    }
}

/// Each counter's name and the bytes of its value, as far as the entries are whole.
pub fn counters<B: Byte>(memory: &[B]) -> impl Iterator<Item = (String, &[B])> {
    let count = word(memory, ENTRY_COUNT).filter(|_| bytes(memory, 0) == Some(MAGIC));
    let mut rest = word(memory, FIRST_ENTRY).and_then(|first| memory.get(first..));
    (0..count.unwrap_or(0)).map_while(move |_| {
        let (entry, after) = rest?.split_at_checked(word(rest?, LENGTH)?)?;
        rest = Some(after);
        let part = |at| entry.get(word(entry, at)?..);
        Some((text(part(NAME)?), part(VALUE)?))
    })
}

/// The value of a counter that is a string.
pub fn text<B: Byte>(value: &[B]) -> String {
    let bytes: Vec<u8> = value.iter().map(B::get).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

fn word<B: Byte>(memory: &[B], at: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(bytes(memory, at)?) as usize)
}

fn bytes<B: Byte>(memory: &[B], at: usize) -> Option<[u8; 4]> {
    Some(memory.get(at..)?.first_chunk()?.each_ref().map(B::get))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(counters: &[(&str, &[u8])]) -> Vec<u8> {
        let words = |words: &[usize]| {
            words.iter().flat_map(|&word| (word as u32).to_ne_bytes()).collect::<Vec<_>>()
        };
        let mut bytes = [&MAGIC[..], &words(&[0, 0, 0, 0, 0, 32, counters.len()])].concat();
        for (name, value) in counters {
            let value_at = 20 + name.len() + 1;
            bytes.extend(words(&[value_at + value.len(), 20, 0, 0, value_at]));
            bytes.extend([name.as_bytes(), &[0], value].concat());
        }
        bytes
    }

    #[test]
    fn a_copy_and_live_memory_read_alike() {
        let copy = file(&[("a", "größe\0junk".as_bytes()), ("b", b"x\0")]);
        let live: Vec<AtomicU8> = copy.iter().copied().map(AtomicU8::new).collect();
        let expected = ["a=größe", "b=x"];
        assert!(counters(&copy).map(|(name, it)| name + "=" + &text(it)).eq(expected));
        assert!(counters(&live).map(|(name, it)| name + "=" + &text(it)).eq(expected));
    }

    #[test]
    fn damage_never_panics_or_loops() {
        let good = file(&[("a", b"text\0"), ("b", &[0; 8])]);
        for at in 0..good.len() {
            assert!(counters(&good[..at]).count() < 2);
            for byte in [0, 1, 0x7f, 0xff] {
                let mut bad = good.clone();
                bad[at] = byte;
                assert!(counters(&bad).count() <= 2);
            }
        }
    }
}
