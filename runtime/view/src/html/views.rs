//! A script's aggregations, in the shapes that `page/src/data.d.ts` describes.

use jscript_plan::{Function, Key, Unit};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::aggregation::key_text;
use crate::document::{Shown, draw};
use crate::scale::share;
use crate::timeline::columns::Calls;
use crate::tree::Tree;
use crate::units::{counted, fmt_number};
use crate::{Aggregation, Method, Options, View, graph, svg, table};

const MOST_ROWS: usize = 50_000;
const MOST_PATHS: usize = 300_000;

#[derive(Serialize)]
pub struct ViewData {
    title: String,
    note: Option<String>,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Body {
    Tree(TreeData),
    Flame(TreeData),
    Table { headings: Vec<String>, numbers: usize, rows: Vec<TableRow> },
    Picture { svg: String },
    Text { text: String },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TreeData {
    unit: &'static str,
    has_calls: bool,
    calls: Calls,
}

#[derive(Serialize)]
struct TableRow {
    cells: Vec<String>,
    share: f64,
    bars: Vec<(String, u64)>,
}

impl ViewData {
    pub fn new(Shown { view, data, options, .. }: &Shown) -> Self {
        let mut notes: Vec<String> = options.note.iter().cloned().collect();
        let body = match view {
            View::Tree => Body::Tree(tree(data, options, &mut notes)),
            View::Flame => Body::Flame(tree(data, options, &mut notes)),
            View::Table | View::Timeline => rows(data, options, &mut notes),
            View::Graph | View::Cloud => picture(*view, data, options).unwrap_or_else(|error| {
                notes.push(format!("Install Graphviz to have this drawn ({error})."));
                let mut text = Vec::new();
                let _ = graph::text::write(&mut text, data, options);
                Body::Text { text: String::from_utf8_lossy(&text).into() }
            }),
        };
        let title = match (&options.title, view) {
            (Some(title), _) => title.clone(),
            (None, View::Table) => options.title_for(data),
            (None, view) => format!("{} {}", options.title_for(data), view.name()),
        };
        ViewData { title, note: Some(notes.join(" ")).filter(|note| !note.is_empty()), body }
    }

    pub fn printed(text: &str) -> Self {
        ViewData { title: "Printed".into(), note: None, body: Body::Text { text: text.into() } }
    }
}

fn tree(data: &Aggregation, options: &Options, notes: &mut Vec<String>) -> TreeData {
    let tree = Tree::new(data, options.weight);
    let kept = tree.heaviest(MOST_PATHS);
    let mut calls = Calls::default();
    let mut methods = FxHashMap::default();
    for (index, node) in tree.nodes.iter().enumerate().skip(1).filter(|(index, _)| kept[*index]) {
        calls.method.push(*methods.entry(&node.name).or_insert_with(|| {
            calls.methods.push(Method { name: node.name.to_string(), ..Method::default() });
            calls.methods.len() as u32 - 1
        }));
        calls.depth.push(node.depth as u32 - 1);
        calls.gap.push(0);
        calls.time.push(tree.weight(index).round() as u64);
        calls.merged.push(if data.inclusive { node.own.events } else { node.total.events });
    }
    let left_out = tree.nodes.len() - 1 - calls.depth.len();
    if left_out > 0 {
        let paths = counted(left_out as u64, "light path");
        notes.push(format!("The values of {paths} count as their callers' own."));
    }
    let unit = match tree.scale.unit.filter(|_| !tree.scale.by_events()) {
        Some(Unit::Nanoseconds) => "ns",
        Some(Unit::Bytes) => "bytes",
        None => "count",
    };
    TreeData { unit, has_calls: data.inclusive, calls }
}

fn rows(data: &Aggregation, options: &Options, notes: &mut Vec<String>) -> Body {
    let all = data.rows();
    let shown = &all[..all.len().min(options.limit.unwrap_or(MOST_ROWS))];
    if shown.len() < all.len() {
        notes
            .push(format!("Without {}.", counted((all.len() - shown.len()) as u64, "smaller row")));
    }
    let largest = all.first().map_or(0.0, |row| row.measure.value(data.function).as_f64());
    let key_cell = |key: &Key| match key {
        Key::Path(path) => path.names().join("\n"),
        other => key_text(other),
    };
    let rows = shown.iter().map(|row| {
        let numbers = table::numbers(data, row.measure).into_iter();
        let numbers = numbers.map(|(number, unit)| fmt_number(number, unit));
        TableRow {
            cells: numbers.chain(row.key.iter().map(key_cell)).collect(),
            share: share(row.measure.value(data.function).as_f64(), largest),
            bars: match data.function {
                Function::Histogram(scale) => table::bars::list(row.measure, scale, data.unit),
                _ => Vec::new(),
            },
        }
    });
    let numbers = table::headings(data.function);
    let headings = numbers.iter().map(|&heading| heading.into()).chain(data.keys.clone()).collect();
    Body::Table { headings, numbers: numbers.len(), rows: rows.collect() }
}

fn picture(view: View, data: &Aggregation, options: &Options) -> std::io::Result<Body> {
    let mut text = Vec::new();
    svg::write(&mut text, &[draw(view, data, options)?])?;
    Ok(Body::Picture { svg: String::from_utf8_lossy(&text).into() })
}
