//! The constant pool as it was read.

use super::text;
use crate::bytes::{Put, Reader};
use crate::error::{Error, Result};

pub(super) const UTF8: u8 = 1;
pub(super) const CLASS: u8 = 7;
pub(super) const METHOD: u8 = 10;
pub(super) const NAME_AND_TYPE: u8 = 12;

/// After the magic number and the version.
pub(crate) const POOL_START: usize = 8;

/// Index 0, and the one after a `long` or `double`.
const NO_ENTRY: u32 = u32::MAX;

/// A method handle, its method, that one's class, and its name.
const DEEPEST_CONSTANT: usize = 4;

const WRONG_CONSTANT: Error = Error::Malformed("a bad reference to the constant pool");

pub(crate) struct Pool<'a> {
    class: &'a [u8],
    /// Where each entry starts in the class.
    starts: Vec<u32>,
    pub end: usize,
}

/// A field, method or call site that an instruction names.
pub(crate) struct Member<'a> {
    /// The index of its class; meaningless for a dynamic call site.
    pub class: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

impl<'a> Pool<'a> {
    pub fn parse(class: &'a [u8]) -> Result<Self> {
        if !class.starts_with(b"\xca\xfe\xba\xbe") {
            return Err(Error::Malformed("a wrong magic number"));
        }
        let mut reader = Reader::at(class, POOL_START);
        let count = usize::from(reader.u16()?);
        Self::read(class, reader, |starts, _| starts < count)
    }

    /// From nothing but entries.
    pub fn parse_entries(bytes: &'a [u8]) -> Result<Self> {
        Self::read(bytes, Reader::new(bytes), |_, position| position < bytes.len())
    }

    /// `has_more` is given the next index and its position.
    fn read(
        class: &'a [u8],
        mut reader: Reader<'a>,
        has_more: impl Fn(usize, usize) -> bool,
    ) -> Result<Self> {
        let mut starts = Vec::with_capacity(class.len() / 32);
        starts.push(NO_ENTRY);
        while has_more(starts.len(), reader.position()) {
            starts.push(reader.position() as u32);
            let length = match reader.u8()? {
                UTF8 => usize::from(reader.u16()?),
                CLASS | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => {
                    starts.push(NO_ENTRY);
                    8
                }
                _ => return Err(Error::Malformed("an unknown kind of constant")),
            };
            reader.take(length)?;
        }
        Ok(Self { class, starts, end: reader.position() })
    }

    /// One more than the last index.
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    fn entry(&self, index: u16, tags: &[u8]) -> Result<Reader<'a>> {
        let start = self.starts.get(usize::from(index)).filter(|&&start| start != NO_ENTRY);
        let mut reader = Reader::at(self.class, *start.ok_or(WRONG_CONSTANT)? as usize);
        if tags.contains(&reader.u8()?) { Ok(reader) } else { Err(WRONG_CONSTANT) }
    }

    pub fn utf8(&self, index: u16) -> Result<&'a [u8]> {
        let mut entry = self.entry(index, &[UTF8])?;
        let length = entry.u16()?;
        entry.take(length.into())
    }

    pub fn class_name(&self, index: u16) -> Result<&'a [u8]> {
        self.utf8(self.entry(index, &[CLASS])?.u16()?)
    }

    pub fn member(&self, index: u16) -> Result<Member<'a>> {
        let mut entry = self.entry(index, &[9, METHOD, 11, 18])?;
        let class = entry.u16()?;
        let mut pair = self.entry(entry.u16()?, &[NAME_AND_TYPE])?;
        Ok(Member { class, name: self.utf8(pair.u16()?)?, descriptor: self.utf8(pair.u16()?)? })
    }

    /// Appends what the constant says, whatever the indexes of its parts.
    pub fn spell(&self, index: u16, out: &mut Vec<u8>) -> Result<()> {
        self.spell_within(index, DEEPEST_CONSTANT, out)
    }

    fn spell_within(&self, index: u16, depth: usize, out: &mut Vec<u8>) -> Result<()> {
        let start = self.starts.get(usize::from(index)).ok_or(WRONG_CONSTANT)?;
        let mut reader = Reader::at(self.class, *start as usize);
        let tag = reader.u8()?;
        let (own_bytes, parts) = match tag {
            UTF8 => (usize::from(reader.clone().u16()?) + 2, 0),
            3 | 4 => (4, 0),
            5 | 6 => (8, 0),
            9..=12 => (0, 2),
            15 => (1, 1),
            // Only the number of its bootstrap method, since the JVM does not tell their table.
            17 | 18 => (2, 1),
            _ => (0, 1),
        };
        out.push(tag);
        out.extend(reader.take(own_bytes)?);
        let depth = depth.checked_sub(1).ok_or(WRONG_CONSTANT)?;
        (0..parts).try_for_each(|_| self.spell_within(reader.u16()?, depth, out))
    }

    /// Every text, with its index.
    pub fn texts(&self) -> impl Iterator<Item = (&'a [u8], u16)> {
        self.entries(Self::utf8)
    }

    /// Every class that the pool names, with its index.
    pub fn classes(&self) -> impl Iterator<Item = (&'a [u8], u16)> {
        self.entries(Self::class_name)
    }

    fn entries<T>(&self, read: impl Fn(&Self, u16) -> Result<T>) -> impl Iterator<Item = (T, u16)> {
        (1..=u16::MAX).take(self.count()).filter_map(move |at| Some((read(self, at).ok()?, at)))
    }
}

/// The class with its references to methods of `owner` going through a new entry for that class.
/// `None` if it has no such references, or no room.
pub fn with_methods_apart(class: &[u8], owner: &str) -> Option<Vec<u8>> {
    let pool = Pool::parse(class).ok()?;
    let (_, old) = pool.classes().find(|(name, _)| *name == owner.as_bytes())?;
    let starts =
        pool.starts.iter().filter(|&&start| start != NO_ENTRY).map(|&start| start as usize);
    let is_of_owner = |&start: &usize| {
        class[start] == METHOD && class[start + 1..].starts_with(&old.to_be_bytes())
    };
    let mut members = starts.filter(is_of_owner).peekable();
    members.peek()?;
    let count = u16::try_from(pool.count() + 1).ok()?;
    let entry = &class[pool.starts[usize::from(old)] as usize..][..3];
    let mut out = [&class[..pool.end], entry, &class[pool.end..]].concat();
    let mut put = |at: usize, index: u16| out[at..at + 2].copy_from_slice(&index.to_be_bytes());
    put(POOL_START, count);
    members.for_each(|start| put(start + 1, count - 1));
    Some(out)
}

/// Replaces substrings in every text constant of a class, one pair after the other.
pub fn replace_in_constants(class: &[u8], replacements: &[(&str, &str)]) -> Result<Vec<u8>> {
    let pool = Pool::parse(class)?;
    let mut out = Vec::with_capacity(class.len());
    let mut copied = 0;
    for (index, &start) in pool.starts.iter().enumerate() {
        let Ok(old) = pool.utf8(index as u16) else { continue };
        let new = replacements.iter().fold(old.to_vec(), |bytes, (from, to)| {
            replace(&bytes, &text::encode(from), &text::encode(to))
        });
        let after_tag = start as usize + 1;
        out.extend_from_slice(&class[copied..after_tag]);
        out.put_count(new.len(), "bytes in a constant")?;
        out.extend_from_slice(&new);
        copied = after_tag + 2 + old.len();
    }
    out.extend_from_slice(&class[copied..]);
    Ok(out)
}

fn replace(mut bytes: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len());
    while let Some((&first, rest)) = bytes.split_first() {
        if let Some(after) = bytes.strip_prefix(from).filter(|_| !from.is_empty()) {
            out.extend_from_slice(to);
            bytes = after;
        } else {
            out.push(first);
            bytes = rest;
        }
    }
    out
}
