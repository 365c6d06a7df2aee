//! From a file's bytes to UTF-8: through gzip and UTF-16 where their first bytes say so.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::read::MultiGzDecoder;

pub type Input<'a> = Box<dyn Read + Send + 'a>;

const ARCHIVES: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "zip"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\xfd7zX", "xz"),
    (b"BZh9", "bzip2"),
    (b"7z\xbc\xaf", "7z"),
];

pub fn decode(input: Input) -> io::Result<Input> {
    let (mut start, mut input) = peek(input)?;
    if start.starts_with(b"\x1f\x8b") {
        (start, input) = peek(Box::new(MultiGzDecoder::new(input)))?;
    }
    if let Some((_, kind)) = ARCHIVES.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(io::Error::other(format!("it is a {kind} file: unpack it first")));
    }
    let unit: fn([u8; 2]) -> u16 = match start[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f] => u16::from_be_bytes,
        _ => return Ok(input),
    };
    Ok(Box::new(Utf16 {
        input: BufReader::new(input),
        unit,
        raw: vec![],
        decoded: Cursor::default(),
    }))
}

/// The first four bytes, and all of the input again.
fn peek(mut input: Input) -> io::Result<(Vec<u8>, Input)> {
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

struct Utf16<'a> {
    input: BufReader<Input<'a>>,
    unit: fn([u8; 2]) -> u16,
    /// The start of a character whose end has not been read.
    raw: Vec<u8>,
    decoded: Cursor<String>,
}

impl Read for Utf16<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty() {
            let more = self.input.fill_buf()?;
            let length = more.len();
            if length == 0 {
                return Ok(0);
            }
            self.raw.extend(more);
            self.input.consume(length);
            let mut units: Vec<u16> =
                self.raw.as_chunks().0.iter().copied().map(self.unit).collect();
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
            self.raw.drain(..units.len() * 2);
            self.decoded = Cursor::new(String::from_utf16_lossy(&units));
        }
        self.decoded.read(buffer)
    }
}
