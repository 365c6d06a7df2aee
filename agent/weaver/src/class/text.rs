//! The JVM's modified UTF-8: NUL takes two bytes, and each half of a surrogate pair takes three.

pub(crate) use simd_cesu8::mutf8::{decode_lossy as decode, encode};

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
        assert_eq!(decode(b"a\xed\xa0\xbdb\xe0"), "a\u{fffd}\u{fffd}\u{fffd}b\u{fffd}");
    }
}
