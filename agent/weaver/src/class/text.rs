//! The JVM's modified UTF-8: NUL takes two bytes, and each half of a surrogate pair takes three.

use std::borrow::Cow;

/// What is not valid becomes U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut units = Vec::with_capacity(bytes.len());
    let mut rest = bytes;
    loop {
        let bits = |byte: u8, mask: u8, shift: u8| u16::from(byte & mask) << shift;
        let (unit, length) = match *rest {
            [] => return Cow::Owned(String::from_utf16_lossy(&units)),
            [a @ ..0x80, ..] => (u16::from(a), 1),
            [a @ 0xc0..0xe0, b, ..] => (bits(a, 0x1f, 6) | bits(b, 0x3f, 0), 2),
            [a @ 0xe0..0xf0, b, c, ..] => {
                (bits(a, 0x0f, 12) | bits(b, 0x3f, 6) | bits(c, 0x3f, 0), 3)
            }
            _ => (0xfffd, 1),
        };
        units.push(unit);
        rest = &rest[length..];
    }
}

pub(crate) fn encode(text: &str) -> Cow<'_, [u8]> {
    if text.bytes().all(|byte| byte != 0 && byte < 0xf0) {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len() + 4);
    for unit in text.encode_utf16() {
        let tail = |shift: u8| 0x80 | (unit >> shift) as u8 & 0x3f;
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    Cow::Owned(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nul_and_supplementary_characters_round_trip() {
        let bytes = b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80";
        assert_eq!(decode(bytes), "a\0é😀");
        assert_eq!(*encode("a\0é😀"), *bytes);
    }

    #[test]
    fn broken_text_is_replaced() {
        assert_eq!(decode(b"a\xed\xa0\xbdb\xe0"), "a\u{fffd}b\u{fffd}");
    }
}
