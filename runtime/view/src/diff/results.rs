//! Reads what `--format json` wrote.

use std::io::BufRead;

use jscript_plan::{Key, Unit, Value};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;

/// The number of a row's events, and their sum or whatever else the function gives.
pub type Amounts = [Option<f64>; 2];

pub struct Table {
    pub name: String,
    pub function: String,
    pub unit: Option<Unit>,
    pub keys: Vec<String>,
    pub inclusive: bool,
    pub rows: FxHashMap<Vec<Key>, Amounts>,
}

#[derive(Default)]
pub struct Results {
    pub(super) tables: Vec<Table>,
    /// Why a comparison with them may mislead.
    pub doubts: Vec<String>,
}

#[derive(Deserialize)]
struct Aggregation {
    name: String,
    function: String,
    unit: Option<String>,
    keys: Vec<String>,
    #[serde(default)]
    inclusive: bool,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    key: Vec<Json>,
    value: Json,
}

impl Results {
    /// The error says what is wrong with the text.
    pub fn read(text: impl BufRead) -> Result<Self, String> {
        let (mut results, mut is_whole) = (Results::default(), false);
        for line in serde_json::Deserializer::from_reader(text).into_iter::<Json>() {
            let line = line.map_err(|error| format!("it is not JSON: {error}"))?;
            is_whole = line["type"] == "summary";
            if is_whole {
                results.doubt(&line);
            } else if line["type"] == "aggregation" {
                let shown = serde_json::from_value(line);
                results.add(shown.map_err(|error| format!("an aggregation has {error}"))?);
            }
        }
        if is_whole { Ok(results) } else { Err("it does not end with jscript's summary".into()) }
    }

    fn doubt(&mut self, summary: &Json) {
        for member in ["dropped", "lost", "errors", "overflowed", "damaged"] {
            if let Some(count @ 1..) = summary[member].as_u64() {
                self.doubts.push(format!("its summary has {member}: {count}"));
            }
        }
        if summary["disarmed"].as_array().is_some_and(|methods| !methods.is_empty()) {
            self.doubts.push("some of its methods were disarmed".into());
        }
    }

    fn add(&mut self, Aggregation { name, function, unit, keys, inclusive, rows }: Aggregation) {
        let amounts = |value: &Json| match &*function {
            "count" => [value.as_f64(), None],
            _ => [value["count"].as_f64(), value.as_f64().or(value["sum"].as_f64())],
        };
        let rows = rows.iter().map(|row| (row.key.iter().map(key).collect(), amounts(&row.value)));
        let unit = match unit.as_deref() {
            Some("ns") => Some(Unit::Nanoseconds),
            Some("bytes") => Some(Unit::Bytes),
            _ => None,
        };
        let table = Table { rows: rows.collect(), name, function, unit, keys, inclusive };
        match self.tables.iter_mut().find(|known| known.name == table.name) {
            Some(known) if known.rows == table.rows => {}
            Some(known) => {
                let doubt =
                    format!("it shows @{} several times, and the last is compared", table.name);
                self.doubts.extend(Some(doubt).filter(|it| !self.doubts.contains(it)));
                *known = table;
            }
            None => self.tables.push(table),
        }
    }
}

fn key(json: &Json) -> Key {
    match json {
        Json::Null => Key::Unit,
        Json::Bool(flag) => Key::Bool(*flag),
        Json::Number(number) => match number.as_i64() {
            Some(number) => Key::Int(number),
            None => Value::Float(number.as_f64().unwrap_or(f64::NAN)).into(),
        },
        Json::String(text) => Key::Text(text.into()),
        Json::Array(names) => Key::Path(names.iter().filter_map(Json::as_str).collect()),
        Json::Object(_) => Key::Text(json.to_string().into()),
    }
}
