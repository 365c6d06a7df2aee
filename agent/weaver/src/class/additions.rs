//! The constants that weaving appends to a pool.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::pool::{CLASS, METHOD, NAME_AND_TYPE, Pool, UTF8};
use super::text;
use crate::bytes::Put;
use crate::error::{Error, Result};

const USUAL_ENTRIES: usize = 28;

pub(crate) struct Additions<'a> {
    pool: &'a Pool<'a>,
    /// HotSpot searches the old pool for each new entry, and renumbers the rest if it is there.
    old_classes: Option<FxHashMap<&'a [u8], u16>>,
    old_texts: Option<FxHashMap<&'a [u8], u16>>,
    indexes: FxHashMap<Vec<u8>, u16>,
    /// A class calls a few methods many times.
    methods: Vec<([Box<str>; 3], u16)>,
    pub bytes: Vec<u8>,
}

impl<'a> Additions<'a> {
    pub fn new(pool: &'a Pool<'a>) -> Self {
        let indexes = FxHashMap::with_capacity_and_hasher(USUAL_ENTRIES, FxBuildHasher);
        let (old_classes, old_texts, methods, bytes) = Default::default();
        Self { pool, old_classes, old_texts, indexes, methods, bytes }
    }

    /// One more than the last index of the grown pool.
    pub fn count(&self) -> usize {
        self.pool.count() + self.indexes.len()
    }

    fn add(&mut self, entry: Vec<u8>) -> Result<u16> {
        if let Some(&index) = self.indexes.get(&entry) {
            return Ok(index);
        }
        let index = u16::try_from(self.count() + 1).map_err(|_| Error::PoolFull)? - 1;
        self.bytes.extend_from_slice(&entry);
        self.indexes.insert(entry, index);
        Ok(index)
    }

    fn add_references(&mut self, tag: u8, indexes: &[u16]) -> Result<u16> {
        let mut entry = vec![tag];
        indexes.iter().for_each(|&index| entry.put_u16(index));
        self.add(entry)
    }

    pub fn utf8(&mut self, bytes: &[u8]) -> Result<u16> {
        let old_texts =
            self.old_texts.get_or_insert_with(|| by_content(self.pool.texts(), self.pool.count()));
        if let Some(&index) = old_texts.get(bytes) {
            return Ok(index);
        }
        let mut entry = Vec::with_capacity(bytes.len() + 3);
        entry.push(UTF8);
        entry.put_count(bytes.len(), "bytes in a constant")?;
        entry.extend_from_slice(bytes);
        self.add(entry)
    }

    pub fn class(&mut self, name: &[u8]) -> Result<u16> {
        let old_classes = self
            .old_classes
            .get_or_insert_with(|| by_content(self.pool.classes(), self.pool.count() / 8));
        if let Some(&index) = old_classes.get(name) {
            return Ok(index);
        }
        let name = self.utf8(name)?;
        self.add_references(CLASS, &[name])
    }

    pub fn method(&mut self, class: &str, name: &str, descriptor: &str) -> Result<u16> {
        let parts = [descriptor, name, class];
        let is_it = |known: &[Box<str>; 3]| known.iter().map(|part| &**part).eq(parts);
        if let Some(&(_, index)) = self.methods.iter().find(|(known, _)| is_it(known)) {
            return Ok(index);
        }
        let class = self.class(&text::encode(class))?;
        let pair = [self.utf8(&text::encode(name))?, self.utf8(descriptor.as_bytes())?];
        let pair = self.add_references(NAME_AND_TYPE, &pair)?;
        let index = self.add_references(METHOD, &[class, pair])?;
        self.methods.push((parts.map(Box::from), index));
        Ok(index)
    }
}

fn by_content<'a>(
    entries: impl Iterator<Item = (&'a [u8], u16)>,
    room: usize,
) -> FxHashMap<&'a [u8], u16> {
    let mut map = FxHashMap::with_capacity_and_hasher(room, FxBuildHasher);
    map.extend(entries);
    map
}
