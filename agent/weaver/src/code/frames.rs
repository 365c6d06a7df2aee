//! Stack-map frames (JVMS 4.7.4), expanded on reading and compressed again on writing.

use super::body::{Body, WORK_LIMIT};
use crate::Kind;
use crate::bytes::{Put, Reader};
use crate::class::Additions;
use crate::error::{Error, Result};

const BAD_FRAME: Error = Error::Malformed("a bad stack-map frame");

const ONE_ITEM: u8 = 64;
const ONE_ITEM_EXTENDED: u8 = 247;
/// The three tags below it drop locals, and the three above it add some.
const SAME_EXTENDED: u8 = 251;
const FULL: u8 = 255;

/// A verification type. `Long` and `Double` stand for both their slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Top,
    Int,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    /// By its index in the constant pool.
    Class(u16),
    /// The class of that parameter, which gets a constant only if a frame must spell it.
    Parameter(u8),
    /// By the index of its `new` instruction.
    Uninitialized(u16),
}

impl Type {
    pub fn primitive(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Object => None,
            Kind::Long => Some(Self::Long),
            Kind::Float => Some(Self::Float),
            Kind::Double => Some(Self::Double),
            _ => Some(Self::Int),
        }
    }

    pub fn width(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }

    pub fn is_uninitialized(self) -> bool {
        matches!(self, Self::UninitializedThis | Self::Uninitialized(_))
    }
}

pub(crate) fn width(types: &[Type]) -> usize {
    types.iter().map(|item| item.width()).sum()
}

pub(crate) struct Frame {
    /// The instruction that it describes.
    pub index: usize,
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
}

pub(super) fn at_entry(body: &Body) -> Result<Vec<Type>> {
    let this = match body.delegates() {
        true => Type::UninitializedThis,
        false => Type::Class(body.class.this_class),
    };
    let parameters = body.signature.kinds().zip(0..=u8::MAX);
    let parameters =
        parameters.map(|(kind, n)| Type::primitive(kind).unwrap_or(Type::Parameter(n)));
    let this = (!body.method.is_static()).then_some(this);
    let locals: Vec<_> = this.into_iter().chain(parameters).collect();
    if width(&locals) > body.code.max_locals {
        return Err(Error::Malformed("more parameters than locals"));
    }
    Ok(locals)
}

pub(super) fn read(table: &[u8], body: &Body) -> Result<Vec<Frame>> {
    let count = usize::from(Reader::new(table).u16()?);
    if count * body.code.max_locals > WORK_LIMIT {
        return Err(Error::TooComplex);
    }
    let mut locals = body.parameters.clone();
    let mut next_offset = 0;
    Reader::new(table).list(|reader| {
        let tag = reader.u8()?;
        let delta = match tag {
            ..128 => (tag % ONE_ITEM).into(),
            128..ONE_ITEM_EXTENDED => return Err(BAD_FRAME),
            _ => reader.u16()?,
        };
        let mut stack = Vec::new();
        match tag {
            ..ONE_ITEM => {}
            ONE_ITEM..=ONE_ITEM_EXTENDED => stack.push(read_type(reader, body)?),
            FULL => {
                locals = reader.list(|reader| read_type(reader, body))?;
                stack = reader.list(|reader| read_type(reader, body))?;
            }
            _ => {
                let dropped = SAME_EXTENDED.saturating_sub(tag).into();
                locals.truncate(locals.len().checked_sub(dropped).ok_or(BAD_FRAME)?);
                for _ in SAME_EXTENDED..tag {
                    locals.push(read_type(reader, body)?);
                }
            }
        }
        if width(&locals) > body.code.max_locals {
            return Err(BAD_FRAME);
        }
        let offset = next_offset + usize::from(delta);
        next_offset = offset + 1;
        Ok(Frame { index: body.index(offset)?, locals: locals.clone(), stack })
    })
}

fn read_type(reader: &mut Reader, body: &Body) -> Result<Type> {
    Ok(match reader.u8()? {
        0 => Type::Top,
        1 => Type::Int,
        2 => Type::Float,
        3 => Type::Double,
        4 => Type::Long,
        5 => Type::Null,
        6 => Type::UninitializedThis,
        7 => Type::Class(reader.u16()?),
        8 => Type::Uninitialized(body.index(reader.u16()?.into())? as u16),
        _ => return Err(BAD_FRAME),
    })
}

/// Writes a table, given its frames in the order of their offsets.
pub(crate) struct Writer<'w, 'a> {
    body: &'w Body<'w>,
    pool: &'w mut Additions<'a>,
    /// The new offset of an instruction.
    moved: &'w dyn Fn(usize) -> usize,
    locals: Vec<Type>,
    next_offset: usize,
    count: usize,
    out: Vec<u8>,
}

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(
        body: &'w Body<'w>,
        pool: &'w mut Additions<'a>,
        moved: &'w dyn Fn(usize) -> usize,
    ) -> Self {
        let locals = body.parameters.clone();
        Self { body, pool, moved, locals, next_offset: 0, count: 0, out: Vec::new() }
    }

    pub fn frame(&mut self, offset: usize, locals: Vec<Type>, stack: &[Type]) -> Result<()> {
        let delta = offset.checked_sub(self.next_offset).ok_or(BAD_FRAME)? as u16;
        let (old, new) = (self.locals.len(), locals.len());
        let shares_start = self.locals.iter().zip(&locals).all(|(old, new)| old == new);
        let same = shares_start && old == new;
        if same && stack.len() <= 1 && delta < ONE_ITEM.into() {
            self.out.push(ONE_ITEM * stack.len() as u8 + delta as u8);
            self.types(stack)?;
        } else if same && stack.len() == 1 {
            self.header(ONE_ITEM_EXTENDED, delta);
            self.types(stack)?;
        } else if shares_start && stack.is_empty() && old.abs_diff(new) <= 3 {
            self.header((usize::from(SAME_EXTENDED) + new - old) as u8, delta);
            self.types(&locals[old.min(new)..])?;
        } else {
            self.header(FULL, delta);
            for types in [&locals, stack] {
                self.out.put_count(types.len(), "locals")?;
                self.types(types)?;
            }
        }
        self.locals = locals;
        self.next_offset = offset + 1;
        self.count += 1;
        Ok(())
    }

    /// The attribute's body, unless there is no frame.
    pub fn finish(self) -> Option<Vec<u8>> {
        (self.count > 0).then(|| [&(self.count as u16).to_be_bytes(), &self.out[..]].concat())
    }

    fn header(&mut self, tag: u8, delta: u16) {
        self.out.push(tag);
        self.out.put_u16(delta);
    }

    fn types(&mut self, types: &[Type]) -> Result<()> {
        for &item in types {
            match item {
                Type::Top => self.out.push(0),
                Type::Int => self.out.push(1),
                Type::Float => self.out.push(2),
                Type::Double => self.out.push(3),
                Type::Long => self.out.push(4),
                Type::Null => self.out.push(5),
                Type::UninitializedThis => self.out.push(6),
                Type::Class(index) => self.header(7, index),
                Type::Parameter(n) => {
                    let index = self.parameter_class(n.into())?;
                    self.header(7, index);
                }
                Type::Uninitialized(new) => self.header(8, (self.moved)(new.into()) as u16),
            }
        }
        Ok(())
    }

    fn parameter_class(&mut self, n: usize) -> Result<u16> {
        let (_, place) = &self.body.signature.parameters[n];
        match &self.body.method.raw_descriptor[place.clone()] {
            [b'L', name @ .., b';'] => self.pool.class(name),
            array => self.pool.class(array),
        }
    }
}
