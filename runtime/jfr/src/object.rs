//! Values, read only when they are asked for.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::bytes::{Decoder, Malformed, Stored};
use crate::metadata::{Field, Kind, Metadata, Type, TypeId};

/// The JDK's values lie 3 deep. Types may contain themselves only by mistake.
const DEEPEST: usize = 16;
const UNKNOWN_TYPE: Malformed = Malformed("a value's type is not described");

pub enum Value<'c> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Cow<'c, str>),
    Object(Object<'c>),
    Array(Vec<Value<'c>>),
}

/// An event, or a value with fields.
#[derive(Clone, Copy)]
pub struct Object<'c> {
    constants: &'c Constants,
    pub of_type: &'c Type,
    fields: Decoder<'c>,
}

/// A chunk's bytes, and where in them each constant lies, by its type and its number.
pub struct Constants {
    pub bytes: Vec<u8>,
    pub metadata: Metadata,
    pub places: FxHashMap<(TypeId, u64), usize>,
}

impl Constants {
    fn type_of(&self, id: TypeId, depth: usize) -> Result<&Type, Malformed> {
        // Every value takes a byte, which bounds the work.
        let is_sound = |it: &&Type| it.kind != Kind::Struct || !it.fields.is_empty();
        self.metadata
            .types
            .get(&id)
            .filter(is_sound)
            .filter(|_| depth < DEEPEST)
            .ok_or(UNKNOWN_TYPE)
    }

    pub fn object<'c>(&'c self, id: TypeId, fields: Decoder<'c>) -> Result<Object<'c>, Malformed> {
        Ok(Object { constants: self, of_type: self.type_of(id, 0)?, fields })
    }

    pub fn get(&self, id: TypeId, key: u64, depth: usize) -> Result<Value<'_>, Malformed> {
        let Some(&place) = self.places.get(&(id, key)) else { return Ok(Value::Null) };
        self.value(id, Decoder(&self.bytes[place..]), depth + 1)
    }

    pub fn skip(&self, id: TypeId, decoder: &mut Decoder, depth: usize) -> Result<(), Malformed> {
        let of_type = self.type_of(id, depth)?;
        match of_type.kind {
            Kind::Boolean | Kind::Byte => decoder.byte().map(drop),
            Kind::Long | Kind::Int => decoder.number().map(drop),
            Kind::Float => decoder.take(4).map(drop),
            Kind::Double => decoder.take(8).map(drop),
            Kind::String => decoder.string().map(drop),
            Kind::Struct | Kind::Simple => {
                of_type.fields.iter().try_for_each(|it| self.skip_field(it, decoder, depth + 1))
            }
        }
    }

    fn skip_field(
        &self,
        field: &Field,
        decoder: &mut Decoder,
        depth: usize,
    ) -> Result<(), Malformed> {
        let count = if field.is_array { decoder.count()? } else { 1 };
        (0..count).try_for_each(|_| self.skip_one(field, decoder, depth))
    }

    fn skip_one(
        &self,
        field: &Field,
        decoder: &mut Decoder,
        depth: usize,
    ) -> Result<(), Malformed> {
        match field.is_constant {
            true => decoder.number().map(drop),
            false => self.skip(field.type_id, decoder, depth),
        }
    }

    fn value<'c>(
        &'c self,
        id: TypeId,
        mut decoder: Decoder<'c>,
        depth: usize,
    ) -> Result<Value<'c>, Malformed> {
        let of_type = self.type_of(id, depth)?;
        Ok(match of_type.kind {
            Kind::Boolean => Value::Bool(decoder.byte()? != 0),
            Kind::Byte => Value::Int((decoder.byte()? as i8).into()),
            Kind::Long => Value::Int(decoder.number()? as i64),
            Kind::Int => Value::Int((decoder.number()? as i32).into()),
            Kind::Float => Value::Float(f32::from_be_bytes(decoder.array()?).into()),
            Kind::Double => Value::Float(f64::from_be_bytes(decoder.array()?)),
            Kind::String => match decoder.string()? {
                Stored::Null => Value::Null,
                Stored::Constant(key) => self.get(id, key, depth)?,
                Stored::Text(text) => Value::Text(text),
            },
            // Arrays of arrays could multiply without end.
            Kind::Simple if !of_type.fields[0].is_array => {
                self.one(&of_type.fields[0], decoder, depth + 1)?
            }
            Kind::Struct | Kind::Simple => {
                Value::Object(Object { constants: self, of_type, fields: decoder })
            }
        })
    }

    fn one<'c>(
        &'c self,
        field: &Field,
        mut decoder: Decoder<'c>,
        depth: usize,
    ) -> Result<Value<'c>, Malformed> {
        match field.is_constant {
            true => self.get(field.type_id, decoder.number()?, depth),
            false => self.value(field.type_id, decoder, depth),
        }
    }
}

impl<'c> Object<'c> {
    fn find(&self, name: &str) -> Result<Option<(&'c Field, Decoder<'c>)>, Malformed> {
        let fields = &self.of_type.fields;
        let Some(at) = fields.iter().position(|it| *it.name == *name) else { return Ok(None) };
        let mut decoder = self.fields;
        fields[..at].iter().try_for_each(|it| self.constants.skip_field(it, &mut decoder, 0))?;
        Ok(Some((&fields[at], decoder)))
    }

    /// Null if it has no such field.
    pub fn get(&self, name: &str) -> Result<Value<'c>, Malformed> {
        let Some((field, mut decoder)) = self.find(name)? else { return Ok(Value::Null) };
        if !field.is_array {
            return self.constants.one(field, decoder, 0);
        }
        let items = (0..decoder.count()?).map(|_| {
            let item = self.constants.one(field, decoder, 0);
            self.constants.skip_one(field, &mut decoder, 0).and(item)
        });
        items.collect::<Result<_, _>>().map(Value::Array)
    }

    /// The number of the constant in this field, which is the same throughout the chunk.
    pub fn key(&self, name: &str) -> Result<Option<u64>, Malformed> {
        let found = self.find(name)?.filter(|(field, _)| field.is_constant && !field.is_array);
        found.map(|(_, mut decoder)| decoder.number()).transpose()
    }

    /// A field of a field, and so on.
    pub fn at(&self, names: &[&str]) -> Result<Value<'c>, Malformed> {
        names.iter().try_fold(Value::Object(*self), |value, name| value.get(name))
    }

    pub fn int(&self, name: &str) -> Result<Option<i64>, Malformed> {
        Ok(if let Value::Int(number) = self.get(name)? { Some(number) } else { None })
    }

    pub fn text(&self, names: &[&str]) -> Result<Option<Cow<'c, str>>, Malformed> {
        self.at(names).map(Value::into_text)
    }
}

impl<'c> Value<'c> {
    /// Null unless it is an object with such a field.
    pub fn get(&self, name: &str) -> Result<Value<'c>, Malformed> {
        if let Value::Object(object) = self { object.get(name) } else { Ok(Value::Null) }
    }

    pub fn into_text(self) -> Option<Cow<'c, str>> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    pub fn into_object(self) -> Option<Object<'c>> {
        if let Value::Object(object) = self { Some(object) } else { None }
    }

    /// None unless it is an array.
    pub fn into_items(self) -> Vec<Value<'c>> {
        if let Value::Array(items) = self { items } else { Vec::new() }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }
}
