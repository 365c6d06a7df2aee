//! The part of pprof's `profile.proto` that a tree of names needs.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use jscript_plan::Unit;
use prost::Message;
use rustc_hash::FxHashMap;

use crate::escape::one_line;
use crate::tree::Tree;
use crate::{Aggregation, Options};

/// Every string is an index into `string_table`.
#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, tag = "14")]
    default_sample_type: i64,
}

#[derive(Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    kind: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    /// Innermost first.
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
}

/// It has no `system_name`, or pprof would take `<init>` for a C++ template and strip it.
#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
}

impl Profile {
    fn add_string(&mut self, text: &str) -> i64 {
        self.string_table.push(one_line(text).into());
        self.string_table.len() as i64 - 1
    }

    fn add_type(&mut self, kind: &str, unit: &str) -> i64 {
        let (kind, unit) = (self.add_string(kind), self.add_string(unit));
        self.sample_type.push(ValueType { kind, unit });
        kind
    }

    fn add_location(&mut self, name: &str) -> u64 {
        let (id, name) = (self.location.len() as u64 + 1, self.add_string(name));
        self.function.push(Function { id, name });
        self.location.push(Location { id, line: vec![Line { function_id: id }] });
        id
    }
}

pub fn write(out: &mut dyn Write, data: &Aggregation, options: &Options) -> io::Result<()> {
    let tree = Tree::new(data, options.weight);
    let mut profile = Profile { string_table: vec![String::new()], ..Profile::default() };
    profile.default_sample_type = profile.add_type(&format!("{}s", tree.scale.event), "count");
    if !tree.scale.counts {
        let value = match tree.scale.unit {
            Some(Unit::Nanoseconds) => profile.add_type("time", "nanoseconds"),
            Some(Unit::Bytes) => profile.add_type("space", "bytes"),
            None => profile.add_type("value", "count"),
        };
        if !tree.scale.by_events() {
            profile.default_sample_type = value;
        }
    }

    let mut by_name = FxHashMap::default();
    let mut locations = vec![0];
    for (index, node) in tree.nodes.iter().enumerate().skip(1) {
        let location =
            by_name.entry(&node.name).or_insert_with(|| profile.add_location(&node.name));
        locations.push(*location);
        if node.own.events > 0 {
            let mut value = vec![node.own.events as i64, node.own.value.round() as i64];
            value.truncate(profile.sample_type.len());
            let location_id = tree.ancestry(index).map(|node| locations[node]).collect();
            profile.sample.push(Sample { location_id, value });
        }
    }
    let mut gzip = GzEncoder::new(out, Compression::default());
    gzip.write_all(&profile.encode_to_vec())?;
    gzip.finish().map(drop)
}
