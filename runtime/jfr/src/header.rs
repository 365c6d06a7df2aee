//! The fixed part at a chunk's start, whose numbers are big-endian.

use crate::bytes::{Decoder, Malformed};

pub const MAGIC: &[u8; 4] = b"FLR\0";
pub const HEADER_BYTES: usize = 68;
pub const MAJOR_VERSION: u16 = 2;
/// Every writer sets it, and the JDK reads no chunk that lacks it.
const COMPRESSED_INTEGERS: u32 = 1;

/// The time that a chunk covers, and how to read its events' clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Nanoseconds since 1970.
    pub start: u64,
    /// Nanoseconds.
    pub duration: u64,
    pub start_ticks: u64,
    pub ticks_per_second: u64,
}

impl Span {
    pub fn nanos(&self, ticks: i64) -> i64 {
        let nanos = i128::from(ticks) * 1_000_000_000 / i128::from(self.ticks_per_second.max(1));
        nanos.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// Nanoseconds since 1970.
    pub fn time(&self, ticks: i64) -> u64 {
        self.start.saturating_add_signed(self.nanos(ticks.wrapping_sub(self.start_ticks as i64)))
    }
}

/// Places are in bytes from the chunk's start.
pub struct Header {
    pub size: u64,
    pub last_checkpoint: u64,
    pub metadata: u64,
    pub span: Span,
}

/// The major version, if these bytes start a chunk.
pub fn version(bytes: &[u8]) -> Option<u16> {
    bytes.strip_prefix(MAGIC)?.first_chunk().copied().map(u16::from_be_bytes)
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        if version(bytes) != Some(MAJOR_VERSION) {
            return Err(Malformed("they do not start as a chunk does"));
        }
        let whole = bytes.get(8..HEADER_BYTES).ok_or(Malformed("the file is cut short"))?;
        let mut decoder = Decoder(whole);
        let mut next = || decoder.array().map(u64::from_be_bytes);
        let (size, last_checkpoint, metadata) = (next()?, next()?, next()?);
        let (start, duration, start_ticks, ticks_per_second) = (next()?, next()?, next()?, next()?);
        let span = Span { start, duration, start_ticks, ticks_per_second };
        Ok(Header { size, last_checkpoint, metadata, span })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let Span { start, duration, start_ticks, ticks_per_second } = self.span;
        let places = [self.size, self.last_checkpoint, self.metadata];
        let numbers = places.into_iter().chain([start, duration, start_ticks, ticks_per_second]);
        let version = [MAJOR_VERSION, 0].into_iter().flat_map(u16::to_be_bytes);
        let bytes = MAGIC.iter().copied().chain(version).chain(numbers.flat_map(u64::to_be_bytes));
        bytes.chain(COMPRESSED_INTEGERS.to_be_bytes()).collect()
    }
}
