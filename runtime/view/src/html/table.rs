//! All of a view's data as rows that the page can search and sort: `TableData` of `data.d.ts`.

use std::sync::Arc;

use jscript_plan::{Function, Key, Number, Path, Unit};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::lines::place_keys;
use crate::aggregation::key_text;
use crate::graph::{Graph, Vertex};
use crate::{Aggregation, Options, Weight, cloud, table};

#[derive(Default, Serialize)]
pub struct Table {
    numbers: Vec<Numbers>,
    main: usize,
    keys: Vec<Keys>,
    #[serde(flatten)]
    texts: Texts,
    place: Option<(usize, usize)>,
    bars: Vec<Vec<(String, u64)>>,
    edges: Option<Edges>,
}

#[derive(Serialize)]
struct Numbers {
    heading: &'static str,
    unit: &'static str,
    values: Vec<Figure>,
}

#[derive(Serialize)]
struct Keys {
    heading: String,
    values: Vec<usize>,
}

#[derive(Serialize)]
struct Edges {
    unit: &'static str,
    list: Vec<(usize, usize, Figure)>,
}

/// Written as text where JavaScript's number would be another.
pub struct Figure(pub Number);

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Number::Int(number) if number.unsigned_abs() < 1 << 53 => {
                out.serialize_i64(number as i64)
            }
            Number::Int(number) => out.collect_str(&number),
            Number::Float(number) if number.is_finite() => out.serialize_f64(number),
            Number::Float(number) => out.collect_str(&number),
        }
    }
}

pub fn unit_name(unit: Option<Unit>) -> &'static str {
    match unit {
        Some(Unit::Nanoseconds) => "ns",
        Some(Unit::Bytes) => "bytes",
        None => "count",
    }
}

impl Numbers {
    fn new(heading: &'static str, unit: Option<Unit>, values: impl Iterator<Item = f64>) -> Self {
        let values = values.map(|value| Figure(Number::Float(value))).collect();
        Numbers { heading, unit: unit_name(unit), values }
    }
}

impl Table {
    pub fn of_rows(data: &Aggregation) -> Self {
        let headings = table::headings(data.function);
        let mut table = Table {
            main: headings.iter().position(|&heading| heading == "sum").unwrap_or(0),
            numbers: headings.iter().map(|it| Numbers::new(it, None, [].into_iter())).collect(),
            keys: data.keys.iter().map(|it| Keys { heading: it.clone(), values: vec![] }).collect(),
            place: place_keys(data),
            ..Table::default()
        };
        for row in data.rows() {
            let numbers = table::numbers(data, row.measure);
            for (column, (number, unit)) in table.numbers.iter_mut().zip(numbers) {
                column.unit = unit_name(unit);
                column.values.push(Figure(number));
            }
            for (column, key) in table.keys.iter_mut().zip(row.key) {
                column.values.push(table.texts.key(key));
            }
            if let Function::Histogram(scale) = data.function {
                table.bars.push(table::bars::list(row.measure, scale, data.unit));
            }
        }
        table
    }

    /// A row for each of the cloud's words, drawn or not.
    pub fn of_words(data: &Aggregation, options: &Options) -> Self {
        let words = cloud::words(data, options);
        let (heading, unit) = match (options.weight, data.function) {
            (Weight::Calls, _) | (_, Function::Count) => ("Count", None),
            (_, Function::Stats | Function::Histogram(_) | Function::Sum) => ("Sum", data.unit),
            (_, function) => (function.name(), data.unit),
        };
        let numbers = Numbers::new(heading, unit, words.iter().map(|(_, weight)| *weight));
        Table::named(words.iter().map(|(word, _)| word.as_str()), vec![numbers])
    }

    /// A row for each box of a graph that has not been pruned.
    pub fn of_boxes(data: &Aggregation, graph: &Graph) -> Self {
        let Graph { scale, vertices, edges, .. } = graph;
        let column = |heading, unit, value: &dyn Fn(&Vertex) -> f64| {
            Numbers::new(heading, unit, vertices.iter().map(value))
        };
        let of_paths = vertices.iter().any(|vertex| vertex.own.is_some());
        // Elsewhere the events of a name are only those that end in it.
        let has_events = data.inclusive || !of_paths;
        let events = if scale.event == "call" { "Calls" } else { "Events" };
        let numbers = [
            has_events.then(|| column(events, None, &|it| it.flow.events as f64)),
            (of_paths || !scale.counts)
                .then(|| column("Total", scale.unit, &|it| it.flow.total.value)),
            of_paths.then(|| column("Self", scale.unit, &|it| it.own.unwrap_or_default().value)),
        ];
        let numbers: Vec<Numbers> = numbers.into_iter().flatten().collect();
        let list = edges.iter().map(|(&(from, to), flow)| {
            let amount = if has_events { flow.events as f64 } else { flow.total.value };
            (from, to, Figure(Number::Float(amount)))
        });
        Table {
            main: if has_events && scale.by_events() { 0 } else { numbers.len() - 1 },
            edges: Some(Edges { unit: numbers[0].unit, list: list.collect() }),
            ..Table::named(vertices.iter().map(|vertex| &*vertex.name), numbers)
        }
    }

    fn named<'a>(names: impl Iterator<Item = &'a str>, numbers: Vec<Numbers>) -> Self {
        let mut texts = Texts::default();
        let values = names.map(|name| texts.node(None, name)).collect();
        let keys = vec![Keys { heading: "Name".into(), values }];
        Table { numbers, keys, texts, ..Table::default() }
    }
}

/// Paths share their outer names, so that a row costs its new names rather than its depth.
#[derive(Default, Serialize)]
struct Texts {
    names: Vec<String>,
    nodes: Nodes,
    #[serde(skip)]
    name_ids: FxHashMap<Arc<str>, usize>,
    #[serde(skip)]
    path_nodes: FxHashMap<Path, usize>,
}

#[derive(Default, Serialize)]
struct Nodes {
    name: Vec<usize>,
    parent: Vec<i64>,
}

impl Texts {
    fn key(&mut self, key: &Key) -> usize {
        match key {
            Key::Path(path) => self.path(path).unwrap_or_else(|| self.node(None, "(none)")),
            other => self.node(None, &key_text(other)),
        }
    }

    fn path(&mut self, mut path: &Path) -> Option<usize> {
        let mut unseen = Vec::new();
        while let Some((name, parent)) = path.split_last()
            && !self.path_nodes.contains_key(path)
        {
            unseen.push((name, path));
            path = parent;
        }
        let mut node = self.path_nodes.get(path).copied();
        for (name, path) in unseen.into_iter().rev() {
            let next = self.node(node, name);
            self.path_nodes.insert(path.clone(), next);
            node = Some(next);
        }
        node
    }

    fn node(&mut self, parent: Option<usize>, name: &str) -> usize {
        let id = self.name_ids.get(name).copied().unwrap_or_else(|| {
            self.name_ids.insert(name.into(), self.names.len());
            self.names.push(name.into());
            self.names.len() - 1
        });
        self.nodes.name.push(id);
        self.nodes.parent.push(parent.map_or(-1, |parent| parent as i64));
        self.nodes.name.len() - 1
    }
}
