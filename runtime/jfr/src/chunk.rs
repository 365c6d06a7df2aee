//! One chunk's events and constants.

use rustc_hash::FxHashMap;

use crate::bytes::{Decoder, Malformed};
use crate::header::{HEADER_BYTES, Header, Span};
use crate::metadata::{CHECKPOINT, METADATA, Metadata, Type, TypeId};
use crate::object::{Constants, Object, Value};

const BAD_CHECKPOINT: Malformed = Malformed("its constants are damaged");

pub struct Chunk {
    pub span: Span,
    constants: Constants,
}

/// An event whose fields have not been read.
#[derive(Clone, Copy)]
pub struct Event<'c> {
    pub type_id: TypeId,
    pub fields: Decoder<'c>,
}

/// Takes the next event off these bytes.
#[inline]
fn next_event<'c>(rest: &mut Decoder<'c>) -> Result<Event<'c>, Malformed> {
    let mut fields = *rest;
    let size = fields.number()? as usize;
    let after_size = rest.0.len() - fields.0.len();
    let whole = rest.take(size).ok().and_then(|whole| whole.get(after_size..));
    fields.0 = whole.ok_or(Malformed("an event has an impossible size"))?;
    Ok(Event { type_id: fields.number()?, fields })
}

fn event_at(bytes: &[u8], place: u64, type_id: TypeId) -> Result<Decoder<'_>, Malformed> {
    let rest = bytes.get(place as usize..).filter(|_| place >= HEADER_BYTES as u64);
    let event = rest.and_then(|rest| next_event(&mut Decoder(rest)).ok());
    let event = event.filter(|event| event.type_id == type_id);
    event.map(|event| event.fields).ok_or(Malformed("its header points to nothing"))
}

impl Chunk {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Malformed> {
        let header = Header::parse(&bytes)?;
        Chunk::with_header(bytes, header)
    }

    /// The start of a chunk, as far as its constants go, and how many bytes that is. A JVM writes
    /// them about once a second, and its metadata first.
    pub(crate) fn salvage(mut bytes: Vec<u8>) -> Option<(Self, usize)> {
        let mut header = Header { size: 0, metadata: 0, ..Header::parse(&bytes).ok()? };
        let (mut rest, mut metadata) = (Decoder(&bytes[HEADER_BYTES..]), 0);
        loop {
            let place = (bytes.len() - rest.0.len()) as u64;
            match next_event(&mut rest).map(|event| (event.type_id, event.fields)) {
                Ok((METADATA, _)) => metadata = place,
                Ok((CHECKPOINT, fields)) if is_flush(fields) => {
                    (header.last_checkpoint, header.metadata) = (place, metadata);
                    header.size = (bytes.len() - rest.0.len()) as u64;
                }
                Ok(_) => {}
                Err(_) => break,
            }
        }
        let size = header.size as usize;
        bytes.truncate(size);
        Some((Chunk::with_header(bytes, header).ok()?, size))
    }

    fn with_header(bytes: Vec<u8>, header: Header) -> Result<Self, Malformed> {
        let metadata = Metadata::parse(event_at(&bytes, header.metadata, METADATA)?)?;
        let mut constants = Constants { bytes, metadata, places: FxHashMap::default() };
        constants.places = find_constants(&constants, header.last_checkpoint)?;
        Ok(Chunk { span: header.span, constants })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.constants.bytes
    }

    /// The writer's time zone, in seconds east of UTC.
    pub fn utc_offset(&self) -> i32 {
        self.constants.metadata.utc_offset
    }

    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.constants.metadata.types.values()
    }

    pub fn type_named(&self, name: &str) -> Option<&Type> {
        self.types().find(|it| *it.name == *name)
    }

    /// In the order of the file. It ends with an error if it cannot go on.
    #[inline]
    pub fn events(&self) -> impl Iterator<Item = Result<Event<'_>, Malformed>> {
        let mut rest = Decoder(&self.bytes()[HEADER_BYTES..]);
        std::iter::from_fn(move || {
            (!rest.0.is_empty()).then(|| next_event(&mut rest).inspect_err(|_| rest.0 = &[]))
        })
    }

    /// The event, to be read by its fields' names.
    pub fn object<'c>(&'c self, event: Event<'c>) -> Result<Object<'c>, Malformed> {
        self.constants.object(event.type_id, event.fields)
    }

    /// The numbers of the constants of this type.
    pub fn keys(&self, type_id: TypeId) -> impl Iterator<Item = u64> {
        self.constants.places.keys().filter(move |(it, _)| *it == type_id).map(|&(_, key)| key)
    }

    /// The constant of this type with this number; null if there is none.
    pub fn constant(&self, type_id: TypeId, key: u64) -> Result<Value<'_>, Malformed> {
        self.constants.get(type_id, key, 0)
    }
}

/// Whether all constants of the events before this checkpoint have been written.
fn is_flush(mut fields: Decoder) -> bool {
    let mut kind =
        || [(); 3].iter().try_for_each(|()| fields.number().map(drop)).and(fields.byte());
    kind().is_ok_and(|kind| kind & 1 != 0)
}

/// Each checkpoint points to the one before it.
fn find_constants(
    constants: &Constants,
    mut place: u64,
) -> Result<FxHashMap<(TypeId, u64), usize>, Malformed> {
    let (bytes, mut places, mut end) = (&constants.bytes, FxHashMap::default(), usize::MAX);
    loop {
        let mut decoder = event_at(bytes, place, CHECKPOINT)?;
        let start = decoder.0.as_ptr() as usize - bytes.as_ptr() as usize;
        let len = decoder.0.len();
        if start + len > std::mem::replace(&mut end, place as usize) {
            return Err(BAD_CHECKPOINT);
        }
        let [_time, _duration, back] = [decoder.number()?, decoder.number()?, decoder.number()?];
        decoder.byte()?;
        for _ in 0..decoder.count()? {
            let type_id = decoder.number()?;
            for _ in 0..decoder.count()? {
                let key = decoder.number()?;
                places.entry((type_id, key)).or_insert(start + len - decoder.0.len());
                constants.skip(type_id, &mut decoder, 0)?;
            }
        }
        match back {
            0 => return Ok(places),
            _ => place = place.wrapping_add(back),
        }
    }
}
