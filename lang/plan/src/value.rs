//! Values that events carry and that aggregations are keyed by.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::{Path, Stats};

/// Short text needs no allocation, which matters at the probe site.
pub type Text = compact_str::CompactString;

/// The most UTF-16 units of a string that are shown, or that a key keeps.
pub const LONGEST_SHOWN: usize = 4096;
const STRING: &str = "java.lang.String";
const CUT_MARK: &str = " characters)";

/// The start of a string, with a note of its whole length.
pub fn cut_text(start: &str, len: usize) -> Text {
    compact_str::format_compact!("{start}… ({len}{CUT_MARK}")
}

/// Cuts a string that is too long to be an aggregation's key, unless that has been done.
#[inline]
pub fn cut_key(text: &mut Text) {
    if text.len() > LONGEST_SHOWN {
        let units: Vec<u16> = text.encode_utf16().collect();
        let mark = if text.ends_with(CUT_MARK) { cut_text("", u32::MAX as usize).len() } else { 0 };
        if units.len() > LONGEST_SHOWN + mark {
            *text = cut_text(&String::from_utf16_lossy(&units[..LONGEST_SHOWN]), units.len());
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// Rhai's `()` and Java's `null`.
    #[default]
    Unit,
    Bool(bool),
    Int(i64),
    Float(f64),
    Char(char),
    Text(Text),
    List(Vec<Value>),
    /// A `path()`, a `stack()` or a chain of references: an array of names to the script.
    Path(Path),
    Object(Box<Object>),
    /// What `calls()` gives. A node comes after its parent.
    Calls(Vec<CallNode>),
}

/// A copy of a Java object that is not a box, a whole string or an enum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub class: Text,
    pub contents: Contents,
    /// Fields, elements, entries or UTF-16 units that the copy leaves out.
    pub omitted: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Contents {
    /// The object lies deeper than the copy goes.
    Unread,
    Fields(Vec<(Text, Value)>),
    Elements(Vec<Value>),
    Entries(Vec<(Value, Value)>),
}

/// What stands in for a value that could not be copied whole. It prints, but no test takes it. It
/// travels as an [`Object`] of one element, whose class is `String` or has no name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw<'a> {
    /// The start of a string, and its whole length in UTF-16 units.
    Start(&'a str, usize),
    /// Why a value could not be read.
    Unknown(&'a str),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallNode {
    pub parent: Option<usize>,
    pub name: Text,
    /// Durations, in nanoseconds.
    pub stats: Stats,
    pub hand_offs: HandOffs,
}

/// One part of an aggregation's key. Rows that tie are ordered by it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Unit,
    Bool(bool),
    Int(i64),
    Float(ordered_float::OrderedFloat<f64>),
    Text(Text),
    Path(Path),
    /// Stands for every key that did not fit a table.
    Overflow,
}

impl From<Value> for Key {
    /// An array of strings is a path; any other array or object is keyed by how it prints.
    fn from(value: Value) -> Self {
        match value {
            Value::Unit => Key::Unit,
            Value::Bool(flag) => Key::Bool(flag),
            Value::Int(number) => Key::Int(number),
            Value::Float(number) => Key::Float(number.into()),
            Value::Text(text) => Key::Text(text),
            Value::Path(path) => Key::Path(path),
            Value::List(items) if items.iter().all(|item| item.as_text().is_some()) => {
                Key::Path(items.iter().filter_map(Value::as_text).collect())
            }
            Value::Object(object) => Key::Text(object.to_text()),
            other => Key::Text(compact_str::format_compact!("{other}")),
        }
    }
}

impl Flaw<'_> {
    /// Why no test can be made on it.
    pub fn describe(self) -> String {
        match self {
            Flaw::Start(_, len) => format!(
                "only the start of this string of {len} characters was copied; one inside an \
                 object is whole if it is read by a chain, as in `args[0].sql`"
            ),
            Flaw::Unknown(reason) => reason.into(),
        }
    }
}

impl Object {
    pub fn flaw(&self) -> Option<Flaw<'_>> {
        let Contents::Elements(items) = &self.contents else { return None };
        let text = items.first()?.as_text()?;
        match &*self.class {
            "" => Some(Flaw::Unknown(text)),
            STRING => {
                let len = text.encode_utf16().count().saturating_add(self.omitted as usize);
                Some(Flaw::Start(text, len))
            }
            _ => None,
        }
    }

    /// As `print` shows it: a string is not quoted.
    pub fn to_text(&self) -> Text {
        match self.flaw() {
            Some(Flaw::Start(start, len)) => cut_text(start, len),
            _ => compact_str::format_compact!("{self}"),
        }
    }

    /// Whether the copy leaves nothing out.
    pub fn is_whole(&self) -> bool {
        let is_whole = |value: &Value| !matches!(value, Value::Object(_));
        self.omitted == 0
            && self.flaw().is_none()
            && match &self.contents {
                Contents::Fields(fields) => fields.iter().all(|(_, value)| is_whole(value)),
                Contents::Elements(items) => items.iter().all(is_whole),
                Contents::Entries(entries) => {
                    entries.iter().all(|(k, v)| is_whole(k) && is_whole(v))
                }
                Contents::Unread => false,
            }
    }
}

impl Value {
    pub fn unknown(reason: &str) -> Self {
        let contents = Contents::Elements(vec![reason.into()]);
        Value::Object(Box::new(Object { class: Text::default(), contents, omitted: 0 }))
    }

    pub fn start_of_string(start: Text, omitted: usize) -> Self {
        let (class, contents) = (STRING.into(), Contents::Elements(vec![Value::Text(start)]));
        Value::Object(Box::new(Object { class, contents, omitted: omitted as u64 }))
    }

    pub fn flaw(&self) -> Option<Flaw<'_>> {
        if let Value::Object(object) = self { object.flaw() } else { None }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.flaw(), Some(Flaw::Unknown(_)))
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::Text(text.into())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Value::Int(number)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Unit, Into::into)
    }
}

/// Writes a value as it looks inside an array or an object: strings are quoted.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Unit => f.write_str("null"),
            Value::Bool(flag) => flag.fmt(f),
            Value::Int(number) => number.fmt(f),
            Value::Float(number) => write!(f, "{number:?}"),
            Value::Char(letter) => write!(f, "{letter:?}"),
            Value::Text(text) => write!(f, "{text:?}"),
            Value::List(items) => write_items(f, ['[', ']'], items, 0, |f, item| item.fmt(f)),
            Value::Path(path) => write!(f, "{:?}", path.names()),
            Value::Object(object) => object.fmt(f),
            Value::Calls(nodes) => write!(f, "calls({} paths)", nodes.len()),
        }
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.flaw() {
            Some(Flaw::Start(..)) => return write!(f, "{:?}", self.to_text()),
            Some(Flaw::Unknown(reason)) => return write!(f, "(unknown: {reason})"),
            None => f.write_str(&self.class)?,
        }
        let omitted = self.omitted;
        match &self.contents {
            Contents::Unread => f.write_str("{…}"),
            Contents::Fields(fields) => {
                write_items(f, ['{', '}'], fields, omitted, |f, (k, v)| write!(f, "{k}={v}"))
            }
            Contents::Elements(items) => {
                write_items(f, ['{', '}'], items, omitted, |f, item| item.fmt(f))
            }
            Contents::Entries(entries) => {
                write_items(f, ['{', '}'], entries, omitted, |f, (k, v)| write!(f, "{k}: {v}"))
            }
        }
    }
}

fn write_items<T>(
    f: &mut Formatter<'_>,
    [open, close]: [char; 2],
    items: &[T],
    omitted: u64,
    write_item: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    write!(f, "{open}")?;
    let mut separator = "";
    for item in items {
        f.write_str(separator)?;
        write_item(f, item)?;
        separator = ", ";
    }
    if omitted > 0 {
        write!(f, "{separator}… {omitted} more")?;
    }
    write!(f, "{close}")
}

/// The part of a row whose calls were handed off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HandOffs {
    pub count: u64,
    /// What they added to the row's sum.
    #[serde(rename = "sum")]
    pub value: u64,
    /// Their waits in a queue, in nanoseconds.
    pub queued: u64,
}

impl HandOffs {
    /// Only times need keeping apart, and those are whole numbers unless a script has scaled them.
    pub fn value_of(value: &Value) -> Option<u64> {
        match *value {
            Value::Int(number) => number.try_into().ok(),
            Value::Float(number) => Some(number.round() as u64),
            _ => None,
        }
    }
}

impl std::ops::AddAssign for HandOffs {
    fn add_assign(&mut self, more: HandOffs) {
        self.count = self.count.saturating_add(more.count);
        self.value = self.value.saturating_add(more.value);
        self.queued = self.queued.saturating_add(more.queued);
    }
}
