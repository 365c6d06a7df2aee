//! `tree()` as indented text.

use std::io::{self, Write};

use jscript_plan::Pattern;

use super::{Kind, Node, ROOT, Tree};
use crate::escape::one_line;
use crate::scale::{Amount, percent};
use crate::table::grid::Grid;
use crate::units::{counted, fmt_count};
use crate::{Aggregation, Options};

const DEFAULT_LIMIT: usize = 200;
/// Below this depth the indentation starts again from the left, with the depth beside it.
const DEEPEST_INDENT: usize = 64;

pub fn write(out: &mut dyn Write, data: &Aggregation, options: &Options) -> io::Result<()> {
    writeln!(out, "{}", one_line(&options.title_for(data)))?;
    if data.is_empty() {
        return writeln!(out, "  (no events)");
    }
    let tree = Tree::new(data, options.weight);
    if let Some(own) = options.brief.as_deref().and_then(|it| Pattern::parse(it).ok()) {
        return super::brief::write(out, &tree, &own, options.limit);
    }
    let kept = tree.heaviest(options.limit.unwrap_or(DEFAULT_LIMIT));
    grid_of(&tree, &kept).write(out)?;
    let folded = kept.iter().filter(|kept| !**kept).count();
    if folded > 0 {
        let folded = counted(folded as u64, "lighter path");
        writeln!(out, "{folded} folded; the option `limit` or --format json shows them")?;
    }
    tree.about_hand_offs().into_iter().try_for_each(|about| writeln!(out, "{about}"))?;
    writeln!(out, "{}", one_line(&tree.closing_line()))
}

enum Line {
    Node(usize),
    /// Siblings that were left out, with all below them.
    Folded {
        paths: usize,
        total: Amount,
    },
}

fn grid_of(tree: &Tree, kept: &[bool]) -> Grid {
    let skipped = usize::from(tree.scale.counts);
    let mut grid = Grid::new(5 - skipped);
    let events = format!("{}s", tree.scale.event);
    grid.push([&events, "total", "%", "self", "%"].into_iter().skip(skipped));

    let whole = tree.nodes[ROOT].total.value;
    let value = |value| [tree.scale.show_value(value), percent(value, whole)];
    let blank = || [String::new(), String::new()];
    // For each level above the current line, whether more lines follow at that level.
    let mut open: Vec<bool> = Vec::new();
    let mut pending = lines_under(tree, kept, ROOT);
    while let Some((line, depth, more)) = pending.pop() {
        open.truncate(depth - 1);
        open.push(more);
        let (events, total, own, name) = match line {
            Line::Node(index) => {
                pending.extend(lines_under(tree, kept, index));
                let node @ Node { name, kind, own, total, .. } = &tree.nodes[index];
                let events = if own.events > 0 { fmt_count(own.events) } else { "-".into() };
                match kind {
                    Kind::Overflow if total.value == 0.0 => {
                        (events, blank(), blank(), name.to_string())
                    }
                    _ => (events, value(node.waited_for().value), value(own.value), node.label()),
                }
            }
            Line::Folded { paths, total } => {
                let name = format!("… {}", counted(paths as u64, "path"));
                (fmt_count(total.events), value(total.value), blank(), name)
            }
        };
        let cells = [events].into_iter().chain(total).chain(own).chain([guides(&open) + &name]);
        grid.push(cells.skip(skipped));
    }
    grid
}

/// The lines directly under a node, last first, each with its depth and whether another follows.
fn lines_under(tree: &Tree, kept: &[bool], parent: usize) -> Vec<(Line, usize, bool)> {
    let mut lines = Vec::new();
    let (mut paths, mut total) = (0, Amount::default());
    for child in tree.children(parent) {
        if kept[child] {
            lines.push(Line::Node(child));
        } else {
            paths += tree.nodes[child].descendants + 1;
            total += tree.nodes[child].total;
        }
    }
    if paths > 0 {
        lines.push(Line::Folded { paths, total });
    }
    let depth = tree.nodes[parent].depth + 1;
    lines.into_iter().rev().enumerate().map(|(index, line)| (line, depth, index > 0)).collect()
}

pub(super) fn guides(open: &[bool]) -> String {
    let Some((more, above)) = open[1..].split_last() else { return String::new() };
    let hidden = above.len() / DEEPEST_INDENT * DEEPEST_INDENT;
    let mut text = if hidden > 0 { format!("[{}] ", open.len()) } else { String::new() };
    text.extend(above[hidden..].iter().map(|&more| if more { "│ " } else { "  " }));
    text + if *more { "├ " } else { "└ " }
}
