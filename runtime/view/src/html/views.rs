//! A script's aggregations, in the shapes that `page/src/data.d.ts` describes.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::table::{Table, unit_name};
use crate::document::{Shown, draw};
use crate::graph::Graph;
use crate::timeline::columns::Calls;
use crate::tree::Tree;
use crate::units::counted;
use crate::{Aggregation, Method, Options, View, graph, svg};

const MOST_PATHS: usize = 300_000;

#[derive(Serialize)]
pub struct ViewData {
    pub title: String,
    note: Option<String>,
    table: Option<Table>,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Body {
    Tree(TreeData),
    Flame(TreeData),
    Table { limit: Option<usize> },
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

impl ViewData {
    pub fn new(Shown { view, data, options, .. }: &Shown) -> Self {
        let mut notes: Vec<String> = options.note.iter().cloned().collect();
        let (body, table) = match view {
            View::Tree | View::Flame => {
                let tree = Tree::new(data, options.weight);
                let body = if *view == View::Tree { Body::Tree } else { Body::Flame };
                let table = Table::of_boxes(data, &Graph::of_tree(&tree, true));
                (body(paths(data, &tree, &mut notes)), table)
            }
            View::Table | View::Timeline => {
                (Body::Table { limit: options.limit }, Table::of_rows(data))
            }
            View::Graph => {
                let table = Table::of_boxes(data, &Graph::unpruned(*view, data, options));
                (picture(*view, data, options, &mut notes), table)
            }
            View::Cloud => {
                (picture(*view, data, options, &mut notes), Table::of_words(data, options))
            }
        };
        let title = match (&options.title, view) {
            (Some(title), _) => title.clone(),
            (None, View::Table) => options.title_for(data),
            (None, view) => format!("{} {}", options.title_for(data), view.name()),
        };
        let note = Some(notes.join("\n")).filter(|note| !note.is_empty());
        ViewData { title, note, table: Some(table), body }
    }

    pub fn printed(text: &str) -> Self {
        let body = Body::Text { text: text.into() };
        ViewData { title: "Printed".into(), note: None, table: None, body }
    }
}

fn paths(data: &Aggregation, tree: &Tree, notes: &mut Vec<String>) -> TreeData {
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
        notes.push(format!(
            "The tree counts the values of {paths} as their callers' own; the table does not."
        ));
    }
    if tree.about_hand_offs().is_some() {
        notes.push(
            "A total in the tree includes work that was handed off; one in the table does not."
                .into(),
        );
    }
    let unit = unit_name(tree.scale.unit.filter(|_| !tree.scale.by_events()));
    TreeData { unit, has_calls: data.inclusive, calls }
}

fn picture(view: View, data: &Aggregation, options: &Options, notes: &mut Vec<String>) -> Body {
    // The page has its own places for these.
    let bare = Options { title: Some(String::new()), note: None, ..options.clone() };
    let mut text = Vec::new();
    match draw(view, data, &bare).and_then(|picture| svg::write(&mut text, &[picture])) {
        Ok(()) => Body::Picture { svg: String::from_utf8_lossy(&text).into() },
        Err(error) => {
            notes.insert(0, format!("Install Graphviz to have this drawn ({error})."));
            let _ = graph::text::write(&mut text, data, options);
            Body::Text { text: String::from_utf8_lossy(&text).into() }
        }
    }
}
