//! The event that describes a chunk's types. It is a tree of elements with attributes, as in XML.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::bytes::{Decoder, Malformed, Stored};

pub type TypeId = u64;

/// The type of the event itself, and that of a checkpoint.
pub const METADATA: TypeId = 0;
pub const CHECKPOINT: TypeId = 1;
pub const STRING: &str = "java.lang.String";

const MALFORMED: Malformed = Malformed("its description of the events is damaged");
/// Annotations lie deepest, at 4.
const DEEPEST: usize = 8;

#[derive(Debug)]
pub struct Type {
    pub id: TypeId,
    pub name: Rc<str>,
    pub fields: Vec<Field>,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Boolean,
    Byte,
    /// `short`, `char` or `long`.
    Long,
    Int,
    Float,
    Double,
    String,
    Struct,
    /// One that stands for its only field.
    Simple,
}

#[derive(Debug)]
pub struct Field {
    pub name: Rc<str>,
    pub type_id: TypeId,
    /// It is stored as a number, for which a checkpoint has the value.
    pub is_constant: bool,
    pub is_array: bool,
}

#[derive(Default)]
pub struct Metadata {
    pub types: FxHashMap<TypeId, Type>,
    /// The writer's time zone, in seconds east of UTC.
    pub utc_offset: i32,
}

struct Element {
    name: Rc<str>,
    attributes: Vec<(Rc<str>, Rc<str>)>,
    children: Vec<Element>,
}

impl Element {
    fn parse(decoder: &mut Decoder, strings: &[Rc<str>], depth: usize) -> Result<Self, Malformed> {
        let string = |decoder: &mut Decoder| {
            strings
                .get(decoder.number()? as usize)
                .filter(|_| depth < DEEPEST)
                .cloned()
                .ok_or(MALFORMED)
        };
        let name = string(decoder)?;
        let attributes = (0..decoder.count()?).map(|_| Ok((string(decoder)?, string(decoder)?)));
        let attributes = attributes.collect::<Result<_, _>>()?;
        let children = (0..decoder.count()?).map(|_| Element::parse(decoder, strings, depth + 1));
        Ok(Element { name, attributes, children: children.collect::<Result<_, _>>()? })
    }

    fn text(&self, name: &str) -> Result<&Rc<str>, Malformed> {
        self.attributes.iter().find(|(it, _)| **it == *name).map(|(_, text)| text).ok_or(MALFORMED)
    }

    fn number<T: std::str::FromStr>(&self, name: &str) -> Result<T, Malformed> {
        self.text(name)?.parse().or(Err(MALFORMED))
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.children.iter().filter(move |child| *child.name == *name)
    }
}

impl Metadata {
    /// `decoder` stands after the event's type.
    pub fn parse(mut decoder: Decoder) -> Result<Self, Malformed> {
        let [_time, _duration, _id] = [decoder.number()?, decoder.number()?, decoder.number()?];
        let strings = (0..decoder.count()?).map(|_| match decoder.string()? {
            Stored::Text(text) => Ok(Rc::from(text)),
            Stored::Null => Ok(Rc::from("")),
            Stored::Constant(_) => Err(MALFORMED),
        });
        let strings = strings.collect::<Result<Vec<_>, _>>()?;
        let root = Element::parse(&mut decoder, &strings, 0)?;
        let classes = root.all("metadata").next().ok_or(MALFORMED)?.all("class");
        let types = classes.map(|class| Type::of(class).map(|it| (it.id, it)));
        let offset = |name| root.all("region").find_map(|it| it.number::<i32>(name).ok());
        let utc_offset = ["gmtOffset", "dst"].map(|name| offset(name).unwrap_or(0) / 1000);
        Ok(Metadata {
            types: types.collect::<Result<_, _>>()?,
            utc_offset: utc_offset.iter().sum(),
        })
    }
}

impl Type {
    fn of(class: &Element) -> Result<Self, Malformed> {
        let field = |field: &Element| {
            Ok(Field {
                name: field.text("name")?.clone(),
                type_id: field.number("class")?,
                is_constant: field.text("constantPool").is_ok(),
                is_array: field.number::<u32>("dimension").is_ok_and(|it| it > 0),
            })
        };
        let fields = class.all("field").map(field).collect::<Result<Vec<_>, _>>()?;
        let name = class.text("name")?.clone();
        let kind = match &*name {
            "boolean" => Kind::Boolean,
            "byte" => Kind::Byte,
            "short" | "char" | "long" => Kind::Long,
            "int" => Kind::Int,
            "float" => Kind::Float,
            "double" => Kind::Double,
            STRING => Kind::String,
            _ if fields.len() == 1 && class.text("simpleType").is_ok() => Kind::Simple,
            _ => Kind::Struct,
        };
        Ok(Type { id: class.number("id")?, name, fields, kind })
    }
}
