//! A class file, read only as deep as matching needs.

mod additions;
mod attributes;
mod parameters;
mod pool;
mod source_map;
pub(crate) mod text;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

pub(crate) use additions::Additions;
pub(crate) use attributes::{Attribute, Attributes};
pub(crate) use jscript_descriptor::Signature;
pub use jscript_descriptor::{Kind, signature_kinds};
pub use parameters::Parameter;
pub(crate) use pool::{Member, POOL_START, Pool};
pub use pool::{replace_in_constants, with_methods_apart};
pub use source_map::SourceMap;

use crate::bytes::Reader;
use crate::error::Result;

/// Names are in the JVM's internal form, as in `java/util/Map$Entry`.
pub struct ClassFile<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) pool: Pool<'a>,
    pub(crate) major_version: u16,
    pub(crate) this_class: u16,
    access: u16,
    pub(crate) name: &'a [u8],
    super_class: u16,
    interfaces: Vec<u16>,
    methods: Vec<Method<'a>>,
    attributes: Attributes<'a>,
    source_map: OnceCell<Option<Arc<SourceMap>>>,
}

pub struct Method<'a> {
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
    pub access: u16,
    pub(crate) raw_descriptor: &'a [u8],
    attributes: Attributes<'a>,
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let pool = Pool::parse(bytes)?;
        let major_version = Reader::at(bytes, POOL_START - 2).u16()?;
        let mut reader = Reader::at(bytes, pool.end);
        let (access, this_class, super_class) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let interfaces = reader.list(Reader::u16)?;
        for _field in 0..reader.u16()? {
            reader.take(6)?;
            Attributes::skip(&mut reader)?;
        }
        Ok(Self {
            bytes,
            major_version,
            this_class,
            access,
            name: pool.class_name(this_class)?,
            super_class,
            interfaces,
            methods: reader.list(|reader| Method::parse(reader, &pool))?,
            attributes: Attributes::skip(&mut reader)?,
            source_map: OnceCell::new(),
            pool,
        })
    }

    pub fn name(&self) -> Cow<'a, str> {
        text::decode(self.name)
    }

    pub fn super_name(&self) -> Option<Cow<'a, str>> {
        self.class_name(self.super_class)
    }

    pub fn interfaces(&self) -> Vec<Cow<'a, str>> {
        self.interfaces.iter().filter_map(|&index| self.class_name(index)).collect()
    }

    /// The class with other modifiers, which no JVM takes in place of the loaded one.
    pub fn unacceptable(&self) -> Vec<u8> {
        let mut bytes = self.bytes.to_vec();
        bytes[self.pool.end + 1] ^= 1;
        bytes
    }

    pub fn is_final(&self) -> bool {
        self.access & 0x0010 != 0
    }

    /// Whether it is an abstract class or an interface.
    pub fn is_abstract(&self) -> bool {
        self.access & 0x0600 != 0
    }

    /// The annotations that are visible at run time.
    pub fn annotations(&self) -> Vec<String> {
        self.attributes.annotations(&self.pool)
    }

    pub fn source_file(&self) -> Option<Cow<'a, str>> {
        let attribute = self.attributes.find(&self.pool, b"SourceFile")?;
        self.pool.utf8(Reader::new(attribute.body).u16().ok()?).ok().map(text::decode)
    }

    /// Only a Kotlin class with inlined code has one.
    pub fn source_map(&self) -> Option<&Arc<SourceMap>> {
        let read = || {
            self.source_file().filter(|file| file.ends_with(".kt") || file.ends_with(".kts"))?;
            match self.attributes.find(&self.pool, b"SourceDebugExtension") {
                Some(attribute) => SourceMap::parse(attribute.body),
                None => SourceMap::in_pool(&self.pool),
            }
        };
        self.source_map.get_or_init(|| read().map(Arc::new)).as_ref()
    }

    /// For bytes that the JVM has made without it.
    pub fn restore_source_map(&self, map: Arc<SourceMap>) {
        self.source_map.get_or_init(|| Some(map));
    }

    pub fn methods(&self) -> &[Method<'a>] {
        &self.methods
    }

    /// The method's annotations that are visible at run time.
    pub fn method_annotations(&self, method: &Method<'a>) -> Vec<String> {
        method.attributes.annotations(&self.pool)
    }

    /// Whether [`crate::Argument::OwnClass`] works: class constants came with Java 5.
    pub fn can_name_itself(&self) -> bool {
        self.major_version >= 49
    }

    pub(crate) fn code(&self, method: &Method<'a>) -> Option<Attribute<'a>> {
        method.attributes.find(&self.pool, b"Code")
    }

    fn class_name(&self, index: u16) -> Option<Cow<'a, str>> {
        self.pool.class_name(index).ok().map(text::decode)
    }
}

impl<'a> Method<'a> {
    fn parse(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Self> {
        let access = reader.u16()?;
        let name = text::decode(pool.utf8(reader.u16()?)?);
        let raw_descriptor = pool.utf8(reader.u16()?)?;
        let descriptor = text::decode(raw_descriptor);
        Ok(Self { name, descriptor, access, raw_descriptor, attributes: Attributes::skip(reader)? })
    }

    pub fn is_public(&self) -> bool {
        self.access & 0x0001 != 0
    }

    pub fn is_private(&self) -> bool {
        self.access & 0x0002 != 0
    }

    pub fn is_static(&self) -> bool {
        // Before version 51 the JVM ignores the flags of a class initialiser.
        self.access & 0x0008 != 0 || self.name == "<clinit>"
    }

    pub fn is_bridge(&self) -> bool {
        self.access & 0x0040 != 0
    }

    pub fn is_native(&self) -> bool {
        self.access & 0x0100 != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.access & 0x0400 != 0
    }
}
