//! Reads what `--format json` wrote.

mod figures;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use jscript_plan::{Function, Key, Number, Stats, Unit};
use jscript_view::{Format, Options, Output, Summary, View};
use serde::Deserialize;
use serde_json::Value;

pub use figures::Figures;

/// One run's figures for methods.
pub struct Results {
    /// The file's name.
    pub name: String,
    pub locations: BTreeMap<String, Location>,
    pub figures: Figures,
    /// Whether events were dropped, lost or not told apart.
    pub is_incomplete: bool,
    aggregation: Aggregation,
}

#[derive(Deserialize)]
pub struct Location {
    pub file: String,
    pub line: Option<u32>,
    #[serde(default)]
    pub signatures: BTreeMap<String, u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Aggregation {
    name: String,
    function: String,
    unit: Option<String>,
    keys: Vec<String>,
    inclusive: bool,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    key: Vec<Value>,
    value: Value,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line {
    Aggregation(Aggregation),
    Methods {
        methods: BTreeMap<String, Location>,
    },
    Summary {
        dropped: u64,
        lost: u64,
        errors: u64,
        overflowed: u64,
        disarmed: Vec<String>,
    },
    #[serde(other)]
    Other,
}

impl Results {
    /// `None` unless the file is a finished result that has figures for methods.
    pub fn read(path: &Path) -> Option<Self> {
        const START: &[u8] = br#"{"type":""#;
        let (mut file, mut start) = (File::open(path).ok()?, [0; START.len()]);
        file.read_exact(&mut start).ok().filter(|()| start == START)?;
        Self::parse(path.file_name()?.to_string_lossy().into(), START.chain(file))
    }

    fn parse(name: String, input: impl Read) -> Option<Self> {
        let (mut shown, mut locations, mut is_incomplete) = (Vec::<Aggregation>::new(), None, None);
        for line in serde_json::Deserializer::from_reader(BufReader::new(input)).into_iter() {
            match line.ok()? {
                Line::Aggregation(new) => match shown.iter_mut().find(|it| it.name == new.name) {
                    Some(earlier) => *earlier = new,
                    None => shown.push(new),
                },
                Line::Methods { methods } => locations = Some(methods),
                Line::Summary { dropped, lost, errors, overflowed, disarmed } => {
                    is_incomplete =
                        Some(dropped | lost | errors | overflowed > 0 || !disarmed.is_empty());
                }
                Line::Other => {}
            }
        }
        let (locations, is_incomplete) = (locations?, is_incomplete?);
        shown.sort_by_key(|it| !it.times_calls());
        let with_figures = |it: Aggregation| Some((Figures::of(&it, &locations)?, it));
        let (figures, aggregation) = shown.into_iter().find_map(with_figures)?;
        Some(Results { name, locations, figures, is_incomplete, aggregation })
    }

    /// Writes the calls of `calltree` as the text that it prints.
    pub fn write_tree(&self, file: &Path, title: &str) -> Result<(), jscript_view::Error> {
        let Aggregation { name, keys, inclusive, rows, .. } = &self.aggregation;
        let unit = Some(Unit::Nanoseconds);
        let mut calls = jscript_view::Aggregation::new(name, Function::Stats, unit, keys.clone());
        calls.inclusive = *inclusive;
        for row in rows {
            let key =
                row.path().map_or(Key::Overflow, |path| Key::Path(path.into_iter().collect()));
            let sum = Number::Int(row.sum() as i128);
            calls.merge(vec![key], &Stats { sum, ..Stats::counted(row.count()) });
        }
        let mut output = Output::open(Some(file), Some(Format::Text), &[View::Tree])?;
        output.show(
            View::Tree,
            &calls,
            &Options { title: Some(title.into()), ..Options::default() },
        )?;
        output.finish(&Summary::default())
    }
}

impl Aggregation {
    fn times_calls(&self) -> bool {
        self.inclusive && matches!(&*self.function, "stats" | "hist" | "lhist")
    }
}

impl Row {
    /// The names in the first key that is a path.
    fn path(&self) -> Option<Vec<&str>> {
        Some(self.key.iter().find_map(Value::as_array)?.iter().filter_map(Value::as_str).collect())
    }

    fn count(&self) -> u64 {
        self.value["count"].as_u64().unwrap_or(0)
    }

    /// For `count()`, the count.
    fn sum(&self) -> f64 {
        self.value.as_f64().or(self.value["sum"].as_f64()).unwrap_or(0.0)
    }
}
