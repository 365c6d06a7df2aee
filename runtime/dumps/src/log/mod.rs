//! What a log wraps a dump in: prefixes, JSON records, and the lines of other processes.

pub mod origin;
pub mod prefixed;
pub mod record;

use std::borrow::Cow;

/// A log's prefix is no longer.
pub const LONGEST_PREFIX: usize = 256;

/// What follows the first words of a line.
pub fn without_words(mut line: &[u8], words: usize) -> &[u8] {
    for _ in 0..words {
        line = line.trim_ascii_start();
        line = &line[line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len())..];
    }
    line.trim_ascii_start()
}

/// Without a terminal's colours, and with spaces for the no-break spaces of a web page.
pub fn plain(line: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr2(0x1b, 0xc2, line).is_none() {
        return line.into();
    }
    let (mut plain, mut rest) = (Vec::with_capacity(line.len()), line);
    loop {
        rest = match rest {
            [] => return plain.into(),
            [0xc2, 0xa0, rest @ ..] => {
                plain.push(b' ');
                rest
            }
            [first, others @ ..] => after_colour(rest).unwrap_or_else(|| {
                plain.push(*first);
                others
            }),
        }
    }
}

fn after_colour(text: &[u8]) -> Option<&[u8]> {
    let codes = text.strip_prefix(b"\x1b[")?;
    let end = codes.iter().position(|&byte| !byte.is_ascii_digit() && byte != b';')?;
    codes[end..].strip_prefix(b"m")
}
