//! What a read gives.

use jscript_bus::{Bus, Decoder, NameId, NodeId, Words, encode};
use jscript_plan::{Value, cut_key};

use crate::names::Name;

/// A value, or a number that the host can turn into one.
#[derive(Clone)]
pub enum Datum<'a> {
    Value(Value),
    Name(&'a Name),
    Node(NodeId),
    /// An array of paths.
    Nodes(Vec<NodeId>),
    /// Names, outermost first.
    Stack(Vec<NameId>),
}

impl Datum<'_> {
    pub const NULL: Self = Datum::Value(Value::Unit);

    pub fn into_owned(self) -> Datum<'static> {
        match self {
            Datum::Value(value) => Datum::Value(value),
            Datum::Name(name) => Datum::of(&*name.text),
            Datum::Node(node) => Datum::Node(node),
            Datum::Nodes(nodes) => Datum::Nodes(nodes),
            Datum::Stack(names) => Datum::Stack(names),
        }
    }

    pub fn of(value: impl Into<Value>) -> Self {
        Datum::Value(value.into())
    }

    /// Shortens a long text, and marks it so.
    pub fn cut(mut self) -> Self {
        if let Datum::Value(Value::Text(text)) = &mut self {
            cut_key(text);
        }
        self
    }

    pub fn encode(&self, words: &mut Words) {
        match self {
            Datum::Value(value) => encode::value(words, value),
            Datum::Name(name) => words.push(encode::name(name.id)),
            Datum::Node(node) => words.push(encode::node(*node)),
            Datum::Nodes(nodes) => encode::nodes(words, nodes),
            Datum::Stack(names) => encode::stack(words, names),
        }
    }

    pub fn into_value(self, bus: Bus) -> Value {
        match self {
            Datum::Value(value) => value,
            Datum::Name(name) => (*name.text).into(),
            path => {
                let (mut words, mut values) = (Words::new(), Vec::new());
                path.encode(&mut words);
                let _ = Decoder::default().values(bus, &words, &mut values);
                values.pop().unwrap_or_default()
            }
        }
    }
}
