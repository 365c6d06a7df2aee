//! Writes whole chunks.

use rustc_hash::FxHashMap;

use crate::bytes::Encoder;
use crate::header::{HEADER_BYTES, Header, Span};
use crate::metadata::{CHECKPOINT, METADATA, STRING, TypeId};

/// A type to describe. The primitives and `String` need none.
pub struct Declaration {
    /// From [`Schema::FIRST_ID`] up. Those below 128 take one byte.
    pub id: TypeId,
    pub name: &'static str,
    pub label: &'static str,
    pub role: Role,
    pub columns: &'static [Column],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Its first column is `startTime`.
    Event,
    Struct,
    /// It stands for its only column.
    Simple,
}

/// A field to describe, with its label and the name of its type.
#[derive(Clone, Copy)]
pub enum Column {
    Plain(&'static str, &'static str, &'static str),
    Constant(&'static str, &'static str, &'static str),
    /// `startTime`, in ticks.
    StartTime,
    /// `duration`, in ticks.
    Duration,
}

const PRIMITIVES: [&str; 4] = ["boolean", "int", "long", STRING];
const LABEL: &str = "jdk.jfr.Label";
const CATEGORY: &str = "jdk.jfr.Category";
const TIMESTAMP: &str = "jdk.jfr.Timestamp";
const TIMESPAN: &str = "jdk.jfr.Timespan";
const ANNOTATIONS: [&str; 4] = [LABEL, CATEGORY, TIMESTAMP, TIMESPAN];

/// The metadata event, as bytes.
pub struct Schema(Vec<u8>);

/// Writes elements, and numbers their strings.
struct Tree<'d> {
    declarations: &'d [Declaration],
    strings: FxHashMap<String, u64>,
    texts: Encoder,
    elements: Encoder,
}

impl Tree<'_> {
    fn string(&mut self, text: &str) {
        let next = self.strings.len() as u64;
        let number = *self.strings.entry(text.into()).or_insert(next);
        if number == next {
            self.texts.string(text);
        }
        self.elements.number(number);
    }

    /// Its children must follow.
    fn element(&mut self, name: &str, attributes: &[(&str, &str)], children: usize) {
        self.string(name);
        self.elements.number(attributes.len() as u64);
        attributes.iter().flat_map(|&(name, text)| [name, text]).for_each(|it| self.string(it));
        self.elements.number(children as u64);
    }

    fn id(&self, name: &str) -> String {
        let built_in = (CHECKPOINT + 1..).zip(PRIMITIVES.into_iter().chain(ANNOTATIONS));
        let mut all = built_in.chain(self.declarations.iter().map(|it| (it.id, it.name)));
        all.find(|(_, it)| *it == name).expect("every column's type is declared").0.to_string()
    }

    fn annotation(&mut self, name: &str, member: &str, text: &str) {
        self.element("annotation", &[("class", &self.id(name)), (member, text)], 0);
    }

    fn built_in_types(&mut self) {
        for name in PRIMITIVES {
            self.element("class", &[("name", name), ("id", &self.id(name))], 0);
        }
        let string = self.id(STRING);
        for name in ANNOTATIONS {
            let parent = ("superType", "java.lang.annotation.Annotation");
            self.element("class", &[("name", name), ("id", &self.id(name)), parent], 1);
            let field = [("name", "value"), ("class", &string), ("dimension", "1")];
            self.element("field", &field[..2 + usize::from(name == CATEGORY)], 0);
        }
    }

    fn class(&mut self, declaration: &Declaration, category: &str) {
        let Declaration { id, name, label, role, columns } = *declaration;
        let id = id.to_string();
        let mut attributes = vec![("name", name), ("id", &id)];
        attributes.extend(match role {
            Role::Event => Some(("superType", "jdk.jfr.Event")),
            Role::Simple => Some(("simpleType", "true")),
            Role::Struct => None,
        });
        self.element("class", &attributes, columns.len() + 1 + usize::from(role == Role::Event));
        columns.iter().for_each(|&column| self.field(column));
        self.annotation(LABEL, "value", label);
        if role == Role::Event {
            self.annotation(CATEGORY, "value-0", category);
        }
    }

    fn field(&mut self, column: Column) {
        let (name, label, of_type, traits, unit) = match column {
            Column::Plain(name, label, of_type) => (name, label, of_type, 0, None),
            Column::Constant(name, label, of_type) => (name, label, of_type, 1, None),
            Column::StartTime => ("startTime", "Start Time", "long", 0, Some(TIMESTAMP)),
            Column::Duration => ("duration", "Duration", "long", 0, Some(TIMESPAN)),
        };
        let id = self.id(of_type);
        let all = [("name", name), ("class", &id), ("constantPool", "true")];
        self.element("field", &all[..2 + traits], 1 + usize::from(unit.is_some()));
        self.annotation(LABEL, "value", label);
        unit.into_iter().for_each(|unit| self.annotation(unit, "value", "TICKS"));
    }
}

impl Schema {
    pub const FIRST_ID: TypeId = 16;

    /// Viewers list the events under `category`. `utc_offset` is in seconds east of UTC.
    pub fn new(declarations: &[Declaration], category: &str, utc_offset: i32) -> Self {
        let (strings, texts, elements) = Default::default();
        let mut tree = Tree { declarations, strings, texts, elements };
        tree.element("root", &[], 2);
        tree.element("metadata", &[], PRIMITIVES.len() + ANNOTATIONS.len() + declarations.len());
        tree.built_in_types();
        declarations.iter().for_each(|declaration| tree.class(declaration, category));
        let offset = (i64::from(utc_offset) * 1000).to_string();
        tree.element("region", &[("locale", "en_US"), ("gmtOffset", &offset)], 0);
        let mut event = Encoder::default();
        event.event(METADATA, |event| {
            event.number(0).number(0).number(1).number(tree.strings.len() as u64);
            event.0.extend([tree.texts.0, tree.elements.0].concat());
        });
        Schema(event.0)
    }
}

/// The constants of one type in one chunk.
pub struct Pool {
    type_id: TypeId,
    count: u64,
    entries: Encoder,
}

impl Pool {
    pub fn new(type_id: TypeId) -> Self {
        Pool { type_id, count: 0, entries: Encoder::default() }
    }

    /// Its value must follow. The JDK takes a key that the last chunk had for the same constant.
    pub fn add(&mut self, key: u64) -> &mut Encoder {
        self.count += 1;
        self.entries.number(key)
    }
}

pub struct ChunkWriter {
    pub events: Encoder,
}

impl Default for ChunkWriter {
    fn default() -> Self {
        ChunkWriter { events: Encoder(vec![0; HEADER_BYTES]) }
    }
}

impl ChunkWriter {
    /// How many bytes at a chunk's end hold the number that seals it.
    pub const SEAL_BYTES: usize = 5;

    /// The chunk ends with an event of the type `seal`, whose columns are its start time and the
    /// number that `sum` makes of all bytes before that number.
    pub fn finish(
        mut self,
        span: Span,
        schema: &Schema,
        pools: &[&Pool],
        (seal, sum): (TypeId, impl FnOnce(&[u8]) -> u32),
    ) -> Vec<u8> {
        let last_checkpoint = self.events.0.len() as u64;
        // The JDK refuses an empty one.
        let pools = || pools.iter().filter(|pool| pool.count > 0);
        self.events.event(CHECKPOINT, |event| {
            event.number(span.start_ticks).number(0).number(0).flag(false);
            event.number(pools().count() as u64);
            pools()
                .for_each(|it| event.number(it.type_id).number(it.count).0.extend(&it.entries.0));
        });
        let metadata = self.events.0.len() as u64;
        self.events.0.extend(&schema.0);
        self.events.event(seal, |it| it.number(span.start_ticks).0.extend([0; Self::SEAL_BYTES]));
        let mut bytes = self.events.0;
        let header = Header { size: bytes.len() as u64, last_checkpoint, metadata, span };
        bytes[..HEADER_BYTES].copy_from_slice(&header.to_bytes());
        let end = bytes.len() - Self::SEAL_BYTES;
        let (sealed, number) = bytes.split_at_mut(end);
        number.copy_from_slice(&Encoder::padded::<{ Self::SEAL_BYTES }>(sum(sealed).into()));
        bytes
    }
}
