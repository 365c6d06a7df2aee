//! Reads a text, which names and values both hold.

use jscript_plan::Text;
use smallvec::SmallVec;

use super::tag;
use crate::Corrupt;

pub(crate) const DAMAGED: Corrupt = Corrupt("value");

pub(crate) fn take(words: &mut impl Iterator<Item = u64>) -> Result<u64, Corrupt> {
    words.next().ok_or(DAMAGED)
}

pub(crate) fn take_text(words: &mut impl Iterator<Item = u64>) -> Result<Text, Corrupt> {
    let head = take(words)?;
    if head as u8 == tag::TEXT { text_of_length(words, head >> 8) } else { Err(DAMAGED) }
}

pub(crate) fn text_of_length(
    words: &mut impl Iterator<Item = u64>,
    len: u64,
) -> Result<Text, Corrupt> {
    let mut bytes = SmallVec::<[u8; 128]>::new();
    for _ in 0..len.div_ceil(8) {
        bytes.extend_from_slice(&take(words)?.to_le_bytes());
    }
    Text::from_utf8(&bytes[..len as usize]).map_err(|_| DAMAGED)
}
