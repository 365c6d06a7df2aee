//! Reads and writes the file format of Java Flight Recorder, version 2.
//!
//! A file is a row of chunks, and each can be read without any other. A [`Chunk`] is a header and
//! events. One event is the metadata, which describes the fields of every type; some are
//! checkpoints, which hold the constants that other events name by number.
//!
//! Nothing here trusts its input: it gives [`Malformed`] rather than panic, and takes time and
//! memory in proportion to one chunk's bytes.

mod bytes;
mod chunk;
mod file;
mod header;
mod metadata;
mod object;
mod writer;

pub use bytes::{Decoder, Encoder, Malformed};
pub use chunk::{Chunk, Event};
pub use file::{Damage, File, OpenError};
pub use header::Span;
pub use metadata::{Field, Type, TypeId};
pub use object::{Object, Value};
pub use writer::{ChunkWriter, Column, Declaration, Pool, Role, Schema};
