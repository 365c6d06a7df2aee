//! A file's chunks, one at a time, and what lies between those that are whole.

use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::bytes::Malformed;
use crate::chunk::Chunk;
use crate::header::{HEADER_BYTES, Header, MAGIC, MAJOR_VERSION, version};

const CUT: Malformed = Malformed("the file is cut short");
const SEARCH_BYTES: usize = 1 << 16;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is not a regular file; save it to one first")]
    NotAFile,
    #[error("it is empty")]
    Empty,
    #[error("it is {0}; unpack it first")]
    Packed(&'static str),
    #[error("it is not a JFR recording")]
    OtherKind,
    #[error(
        "it has version {0} of JFR's format, and only version 2, of JDK 11 and later, is known"
    )]
    Version(u16),
}

/// Bytes that could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    pub bytes: Range<u64>,
    pub reason: String,
}

/// Gives each chunk with its place in the file.
pub struct File {
    file: std::fs::File,
    /// When it was opened, since it may be growing.
    len: u64,
    place: u64,
    /// What follows the part of a chunk that was given last.
    damage: Option<Damage>,
}

impl File {
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        // Opening a pipe would wait for its writer.
        if !path.metadata()?.is_file() {
            return Err(OpenError::NotAFile);
        }
        let file = std::fs::File::open(path)?;
        let file = File { len: file.metadata()?.len(), file, place: 0, damage: None };
        let start = file.read(0, SEARCH_BYTES as u64)?;
        match (version(&start), &start[..]) {
            (Some(MAJOR_VERSION), _) => Ok(file),
            (_, []) => Err(OpenError::Empty),
            (_, [0x1f, 0x8b, ..]) => Err(OpenError::Packed("compressed with gzip")),
            (_, [b'P', b'K', 3, 4, ..]) => Err(OpenError::Packed("a zip file")),
            // Only its start is damaged.
            _ if file.next_start(0)? < file.len => Ok(file),
            (Some(other), _) => Err(OpenError::Version(other)),
            _ => Err(OpenError::OtherKind),
        }
    }

    pub fn rewind(&mut self) {
        (self.place, self.damage) = (0, None);
    }

    fn read(&self, place: u64, at_most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; at_most.min(self.len - place) as usize];
        self.file.read_exact_at(&mut bytes, place).map(|()| bytes)
    }

    /// Where the next chunk after this place seems to start, or else the file's end.
    fn next_start(&self, after: u64) -> io::Result<u64> {
        let start = [&MAGIC[..], &MAJOR_VERSION.to_be_bytes()].concat();
        let began = |place| -> io::Result<_> {
            Ok(Header::parse(&self.read(place, HEADER_BYTES as u64)?).ok().map(|it| it.span.start))
        };
        let own = began(after)?;
        for place in (after + 1..self.len).step_by(SEARCH_BYTES) {
            let bytes = self.read(place, (SEARCH_BYTES + start.len()) as u64)?;
            for found in memchr::memmem::find_iter(&bytes, &start).map(|at| place + at as u64) {
                // The JDK copies a chunk's header into it at each flush.
                if own.is_none() || began(found)? != own {
                    return Ok(found);
                }
            }
        }
        Ok(self.len)
    }

    fn whole_chunk(&self, place: u64) -> io::Result<Result<Chunk, Malformed>> {
        Ok(match Header::parse(&self.read(place, HEADER_BYTES as u64)?) {
            Ok(header) if header.size > self.len - place => Err(CUT),
            Ok(header) if header.size <= HEADER_BYTES as u64 => {
                Err(Malformed("its writer never finished the chunk"))
            }
            Ok(header) => Chunk::parse(self.read(place, header.size)?),
            Err(malformed) => Err(malformed),
        })
    }

    fn next_chunk(&mut self) -> io::Result<Result<(u64, Chunk), Damage>> {
        let place = self.place;
        let reason = match self.whole_chunk(place)? {
            Ok(chunk) => {
                self.place += chunk.bytes().len() as u64;
                return Ok(Ok((place, chunk)));
            }
            Err(reason) => reason,
        };
        self.place = self.next_start(place)?;
        let mut damage = Damage { bytes: place..self.place, reason: reason.to_string() };
        let start = (reason == CUT).then(|| self.read(place, self.place - place)).transpose()?;
        Ok(match start.and_then(Chunk::salvage) {
            Some((chunk, size)) => {
                damage.bytes.start += size as u64;
                self.damage = Some(damage);
                Ok((place, chunk))
            }
            None => Err(damage),
        })
    }
}

impl Iterator for File {
    type Item = Result<(u64, Chunk), Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.damage.is_some() || self.place >= self.len {
            return self.damage.take().map(Err);
        }
        let place = self.place;
        Some(self.next_chunk().unwrap_or_else(|error| {
            self.place = self.len;
            Err(Damage { bytes: place..self.len, reason: error.to_string() })
        }))
    }
}
