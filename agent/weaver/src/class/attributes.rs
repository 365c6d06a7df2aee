//! Attribute tables, and the annotations in them.

use super::{Pool, text};
use crate::bytes::Reader;
use crate::error::{Error, Result};

/// Far deeper than any compiler nests annotations, and shallow enough for any thread's stack.
const DEEPEST_ANNOTATION: usize = 32;

/// A table whose bounds have been checked, and whose content is read on demand.
#[derive(Clone)]
pub(crate) struct Attributes<'a> {
    pub(super) first: Reader<'a>,
    pub(super) count: u16,
}

pub(crate) struct Attribute<'a> {
    pub name_index: u16,
    pub name: &'a [u8],
    pub body: &'a [u8],
    /// Where the body ends, in the bytes that the table was read from.
    pub end: usize,
}

impl<'a> Attributes<'a> {
    pub fn skip(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.u16()?;
        let first = reader.clone();
        for _ in 0..count {
            reader.u16()?;
            reader.block()?;
        }
        Ok(Self { first, count })
    }

    pub fn iter(&self, pool: &Pool<'a>) -> impl Iterator<Item = Attribute<'a>> {
        let mut reader = self.first.clone();
        (0..self.count).filter_map(move |_| {
            let (name_index, body) = (reader.u16().ok()?, reader.block().ok()?);
            let name = pool.utf8(name_index).ok()?;
            Some(Attribute { name_index, name, body, end: reader.position() })
        })
    }

    pub fn find(&self, pool: &Pool<'a>, name: &[u8]) -> Option<Attribute<'a>> {
        self.iter(pool).find(|attribute| attribute.name == name)
    }

    /// The internal names of the run-time annotations. Like the JVM, it tolerates broken ones.
    /// One that is repeated comes after its container.
    pub fn annotations(&self, pool: &Pool<'a>) -> Vec<String> {
        let read = |reader: &mut Reader| {
            let repeated = repeated_in(reader.clone(), pool);
            Ok([Some(annotation(reader, 0)?), repeated])
        };
        let types = self
            .find(pool, b"RuntimeVisibleAnnotations")
            .and_then(|found| Reader::new(found.body).list(read).ok());
        let name = |index| pool.utf8(index).ok()?.strip_prefix(b"L")?.strip_suffix(b";");
        types
            .into_iter()
            .flatten()
            .flatten()
            .flatten()
            .filter_map(name)
            .map(|name| text::decode(name).into())
            .collect()
    }
}

/// The type of the annotations in one whose only element, `value`, is a list of them.
fn repeated_in(mut container: Reader, pool: &Pool) -> Option<u16> {
    let [_, elements, name] = [(); 3].map(|()| container.u16().ok());
    let is_list =
        elements == Some(1) && pool.utf8(name?).ok()? == b"value" && container.u8().ok()? == b'[';
    (is_list && container.u16().ok()? > 0 && container.u8().ok()? == b'@')
        .then(|| container.u16().ok())?
}

/// Reads past an annotation and returns the index of its type.
fn annotation(reader: &mut Reader, depth: usize) -> Result<u16> {
    let type_index = reader.u16()?;
    for _ in 0..reader.u16()? {
        reader.u16()?;
        skip_value(reader, depth)?;
    }
    Ok(type_index)
}

fn skip_value(reader: &mut Reader, depth: usize) -> Result<()> {
    if depth > DEEPEST_ANNOTATION {
        return Err(Error::TooComplex);
    }
    match reader.u8()? {
        b'@' => annotation(reader, depth + 1).map(drop),
        b'[' => reader.list(|reader| skip_value(reader, depth + 1)).map(drop),
        b'e' => reader.take(4).map(drop),
        _ => reader.take(2).map(drop),
    }
}
