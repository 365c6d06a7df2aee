//! "Did you mean": the names that come closest to holding a pattern's text.

use super::parse::{alternatives, dotted};

/// The best first. A name that shares less than half of the pattern's text is never offered.
pub fn nearest_names<'a>(
    pattern: &[String],
    names: impl Iterator<Item = &'a str>,
    count: usize,
) -> Vec<String> {
    let needles: Vec<Needle> =
        pattern.iter().flat_map(|text| alternatives(text)).filter_map(Needle::new).collect();
    let mut near: Vec<(usize, usize, &str)> = names
        .filter_map(|name| {
            let edits = needles.iter().filter_map(|needle| needle.edits_within(name)).min()?;
            Some((edits, name.len(), name))
        })
        .collect();
    let fewest = near.iter().map(|(edits, ..)| *edits).min().unwrap_or(0);
    near.retain(|(edits, ..)| *edits <= fewest + 1);
    near.sort_unstable();
    near.dedup();
    near.into_iter().take(count).map(|(.., name)| name.to_owned()).collect()
}

/// Up to 64 bytes to look for, as the positions at which each byte occurs.
struct Needle {
    positions: [u64; 256],
    len: usize,
}

impl Needle {
    fn new(alternative: &str) -> Option<Needle> {
        if alternative.starts_with(['!', ':']) {
            return None;
        }
        let name = dotted(alternative.trim_start_matches(['+', '@']).split('(').next()?);
        let literal = name.split('*').max_by_key(|piece| piece.len())?.as_bytes();
        let literal = &literal[literal.len().saturating_sub(64)..];
        let mut positions = [0; 256];
        for (position, &byte) in literal.iter().enumerate() {
            positions[fold(byte)] |= 1 << position;
        }
        (!literal.is_empty()).then_some(Needle { positions, len: literal.len() })
    }

    /// The fewest edits that make the needle a part of `name`, by Myers's bit-parallel search.
    fn edits_within(&self, name: &str) -> Option<usize> {
        let last = 1 << (self.len - 1);
        let (mut rises, mut falls) = (u64::MAX, 0u64);
        let (mut edits, mut fewest) = (self.len, self.len);
        for byte in name.bytes() {
            let equal = self.positions[fold(byte)];
            let level = ((equal & rises).wrapping_add(rises) ^ rises) | equal | falls;
            let (grows, shrinks) = (falls | !(level | rises), rises & level);
            edits = edits + usize::from(grows & last != 0) - usize::from(shrinks & last != 0);
            fewest = fewest.min(edits);
            rises = (shrinks << 1) | !(level | (grows << 1));
            falls = (grows << 1) & level;
        }
        (fewest * 2 < self.len).then_some(fewest)
    }
}

/// Case, and a dot for a `$`, are the commonest slips, so they cost nothing.
fn fold(byte: u8) -> usize {
    usize::from(if byte == b'$' { b'.' } else { byte.to_ascii_lowercase() })
}
