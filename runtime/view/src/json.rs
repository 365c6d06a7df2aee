//! JSON Lines: raw numbers, and nothing pruned.

use std::collections::BTreeMap;
use std::io::{self, Write};

use jscript_plan::{Function, HandOffs, Key, Number, Unit};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::aggregation::OVERFLOW;
use crate::{Aggregation, Location, Measure, Methods, Options, Summary};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line<'a> {
    Print {
        text: &'a str,
    },
    Aggregation {
        name: &'a str,
        function: &'static str,
        unit: Option<&'static str>,
        keys: &'a [String],
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        inclusive: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        title: Option<&'a str>,
        rows: Vec<JsonRow<'a>>,
    },
    Methods {
        methods: BTreeMap<&'a str, &'a Location>,
    },
    Summary(&'a Summary),
}

pub fn print(out: &mut dyn Write, text: &str) -> io::Result<()> {
    write_line(out, &Line::Print { text })
}

pub fn aggregation(out: &mut dyn Write, data: &Aggregation, options: &Options) -> io::Result<()> {
    let rows = data.rows().into_iter().map(|row| JsonRow {
        key: row.key,
        value: JsonValue(data.function, row.measure),
        overflow: row.key.contains(&Key::Overflow),
        hand_offs: data.hand_offs(row.key),
    });
    let line = Line::Aggregation {
        name: &data.name,
        function: data.function.name(),
        unit: data.unit.map(|unit| match unit {
            Unit::Nanoseconds => "ns",
            Unit::Bytes => "bytes",
        }),
        keys: &data.keys,
        inclusive: data.inclusive,
        title: options.title.as_deref(),
        rows: rows.collect(),
    };
    write_line(out, &line)
}

/// Writes nothing if the results name no method whose file is known.
pub fn methods(out: &mut dyn Write, methods: &Methods) -> io::Result<()> {
    let methods = methods.named();
    if methods.is_empty() { Ok(()) } else { write_line(out, &Line::Methods { methods }) }
}

pub fn summary(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    write_line(out, &Line::Summary(summary))
}

fn write_line(out: &mut dyn Write, line: &Line) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

#[derive(Serialize)]
struct JsonRow<'a> {
    #[serde(serialize_with = "keys")]
    key: &'a [Key],
    value: JsonValue<'a>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    overflow: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    hand_offs: Option<HandOffs>,
}

fn keys<S: Serializer>(keys: &[Key], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(keys.iter().map(JsonKey))
}

pub struct JsonKey<'a>(pub &'a Key);

impl Serialize for JsonKey<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Key::Unit => serializer.serialize_unit(),
            Key::Bool(flag) => flag.serialize(serializer),
            Key::Int(number) => number.serialize(serializer),
            Key::Float(number) => number.0.serialize(serializer),
            Key::Text(text) => text.serialize(serializer),
            Key::Path(path) => path.serialize(serializer),
            Key::Overflow => OVERFLOW.serialize(serializer),
        }
    }
}

struct JsonNumber(Number);

impl Serialize for JsonNumber {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Number::Int(number) => number.serialize(serializer),
            Number::Float(number) => number.serialize(serializer),
        }
    }
}

struct JsonValue<'a>(Function, &'a Measure);

impl Serialize for JsonValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let JsonValue(function, measure) = *self;
        if !matches!(function, Function::Stats | Function::Histogram(_)) {
            return JsonNumber(measure.value(function)).serialize(serializer);
        }
        let stats = &measure.stats;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("count", &stats.count)?;
        for (name, number) in [("sum", stats.sum), ("min", stats.min), ("max", stats.max)] {
            map.serialize_entry(name, &JsonNumber(number))?;
        }
        map.serialize_entry("avg", &stats.avg())?;
        if let Function::Histogram(scale) = function {
            for (name, share) in Measure::QUANTILES {
                map.serialize_entry(name, &JsonNumber(measure.quantile(scale, share)))?;
            }
            let buckets = measure.filled_buckets(scale).into_iter();
            let buckets = buckets.map(|(low, high, n)| (JsonNumber(low), JsonNumber(high), n));
            map.serialize_entry("buckets", &buckets.collect::<Vec<_>>())?;
        }
        map.end()
    }
}
