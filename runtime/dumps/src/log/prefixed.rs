//! A JSON document whose every line a log has put some words before.

use std::io::{self, Read};

/// The number of words before the first that opens an object or an array.
pub fn words_before_json(line: &[u8]) -> Option<usize> {
    memchr::memchr2(b'{', b'[', line)?;
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.position(|word| word.starts_with(b"{") || word.starts_with(b"[{") || word == b"[")
}

/// Leaves out the first words of each line, and reads no further than it is asked to.
pub struct Unprefixed<R> {
    input: R,
    words: usize,
    /// The words still to leave out of this line.
    left: usize,
    is_in_word: bool,
}

impl<R> Unprefixed<R> {
    pub fn new(input: R, words: usize) -> Self {
        Unprefixed { input, words, left: words, is_in_word: false }
    }
}

impl<R: Read> Read for Unprefixed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(byte) = buffer.first_mut() else { return Ok(0) };
        while self.input.read(std::slice::from_mut(byte))? == 1 {
            let was_in_word = std::mem::replace(&mut self.is_in_word, !byte.is_ascii_whitespace());
            match (*byte, self.left) {
                (b'\n' | b'\r', _) => self.left = self.words,
                (_, 0) => {}
                _ => {
                    self.left -= usize::from(was_in_word && !self.is_in_word);
                    continue;
                }
            }
            return Ok(1);
        }
        Ok(0)
    }
}
