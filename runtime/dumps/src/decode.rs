//! From a file's bytes to UTF-8: through gzip, and from the encoding that a byte-order mark names.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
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
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input)))
}

/// The first four bytes, and all of the input again.
fn peek(mut input: Input) -> io::Result<(Vec<u8>, Input)> {
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}
