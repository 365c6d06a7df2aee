//! Values that events carry and that aggregations are keyed by.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::{Path, Stats};

/// Short text needs no allocation, which matters at the probe site.
pub type Text = compact_str::CompactString;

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

/// A copy of a Java object that is not a box, a string or an enum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub class: Text,
    pub contents: Contents,
    /// Fields, elements or entries that the copy leaves out.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallNode {
    pub parent: Option<usize>,
    pub name: Text,
    /// Durations, in nanoseconds.
    pub stats: Stats,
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
            other => Key::Text(compact_str::format_compact!("{other}")),
        }
    }
}

impl Value {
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
        f.write_str(&self.class)?;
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
