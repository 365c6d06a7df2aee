//! `tree()` for one screen: figures for each task, and libraries' frames only where they tell something.

use std::io::{self, Write};

use jscript_plan::{Pattern, TypeFacts, family};

use super::text::guides;
use super::{Kind, ROOT, Tree};
use crate::scale::percent;
use crate::table::grid::Grid;
use crate::units::{counted, fmt_count};

const DEFAULT_LIMIT: usize = 24;
/// A line needs this share of the whole at least, and more if there would be too many.
const LEAST_SHARE: f64 = 0.01;
/// A library's inner frame needs so many times as much.
const FOR_INNER_FRAMES: f64 = 8.0;
/// A frame that passes on this much of its time tells nothing new.
const NEARLY_ALL: f64 = 0.85;

/// `own` matches the classes whose frames are never folded.
pub fn write(
    out: &mut dyn Write,
    tree: &Tree,
    own: &Pattern,
    limit: Option<usize>,
) -> io::Result<()> {
    let is_own = |name: &str| {
        let class = name.rsplit_once('.').map_or(name, |(class, _)| class);
        own.matches_type(&TypeFacts { name: class, ..TypeFacts::default() })
    };
    let own: Vec<_> =
        tree.nodes.iter().map(|it| it.kind != Kind::Frame || is_own(&it.name)).collect();
    let shares = std::iter::successors(Some(LEAST_SHARE), |it| Some(it * 1.2));
    let mut choices = shares.map(|share| shown(tree, &own, share * tree.weight(ROOT).max(1.0)));
    let lines = choices.find(|it| it.len() <= limit.unwrap_or(DEFAULT_LIMIT)).unwrap_or_default();
    grid_of(tree, &lines).write(out)?;
    tree.about_hand_offs().into_iter().try_for_each(|about| writeln!(out, "{about}"))?;
    let hidden = tree.nodes.len() - 1 - lines.len();
    if hidden > 0 {
        let hidden = counted(hidden as u64, "path");
        writeln!(out, "{hidden} folded; -o FILE.html or --format json shows all")?;
    }
    Ok(())
}

/// The nodes that get a line, in reading order.
fn shown(tree: &Tree, own: &[bool], least: f64) -> Vec<usize> {
    /// The weight below a node that lines account for: any, and those of the application or where a
    /// library is entered.
    #[derive(Clone, Copy, Default)]
    struct Below {
        any: f64,
        entered: f64,
    }
    let (mut below, mut lines) = (vec![Below::default(); tree.nodes.len()], Vec::new());
    for (at, node) in tree.nodes.iter().enumerate().skip(1).rev() {
        let (weight, mut told) = (tree.weight(at), below[at]);
        let is_entered = family(&node.name) != family(&tree.nodes[node.parent].name);
        let is_called_by_own = own[node.parent] && node.parent != ROOT;
        let is_shown = if own[at] || node.parent == ROOT {
            weight >= least
        } else if is_entered && told.entered < NEARLY_ALL * weight {
            weight - told.entered
                >= least * if is_called_by_own { 2.0 } else { FOR_INNER_FRAMES / 2.0 }
        } else {
            weight - told.any >= FOR_INNER_FRAMES * least
        };
        if is_shown {
            lines.push(at);
            told.any = weight;
            told.entered = if own[at] || is_entered { weight } else { told.entered };
        }
        let sum = &mut below[node.parent];
        (sum.any, sum.entered) = (sum.any + told.any, sum.entered + told.entered);
    }
    lines.reverse();
    let only_repeats = |&at: &usize| {
        let above = line_above(tree, &lines, at);
        let is_api = own[above] && !tree.nodes[above].name.ends_with("(proxy)");
        !own[at]
            && !is_api
            && below[at].any > 0.0
            && tree.weight(at) >= NEARLY_ALL * tree.weight(above)
    };
    lines.iter().copied().filter(|at| !only_repeats(at)).collect()
}

/// `lines` are in order.
fn line_above(tree: &Tree, lines: &[usize], node: usize) -> usize {
    tree.ancestry(node).skip(1).find(|it| lines.binary_search(it).is_ok()).unwrap_or(ROOT)
}

fn grid_of(tree: &Tree, lines: &[usize]) -> Grid {
    let above = |node| line_above(tree, lines, node);
    // Last first, each with its depth and whether another follows.
    let under = |parent: usize, depth: usize| {
        let mut under: Vec<_> = lines.iter().copied().filter(|&it| above(it) == parent).collect();
        under.sort_by(|&a, &b| tree.weight(b).total_cmp(&tree.weight(a)));
        under.into_iter().rev().enumerate().map(move |(at, node)| (node, depth, at > 0))
    };
    let mut grid = Grid::new(4);
    grid.push(["calls", "time", "%", "self %", "for each task"]);
    let (whole, mut open) = (tree.nodes[ROOT].total.value, Vec::new());
    let mut pending = Vec::from_iter(under(ROOT, 1));
    while let Some((at, depth, more)) = pending.pop() {
        open.truncate(depth - 1);
        open.push(more);
        let (node, callees) = (&tree.nodes[at], Vec::from_iter(under(at, depth + 1)));
        let in_callees: f64 = callees.iter().map(|it| tree.nodes[it.0].total.value).sum();
        pending.extend(callees);
        let tasks = tree.ancestry(at).last().map_or(0, |root| tree.nodes[root].own.events);
        let name = match node.parent {
            ROOT => format!("{}, {}", node.name, counted(tasks, "task")),
            _ => node.label(),
        };
        grid.push([
            for_each(node.own.events, tasks),
            tree.scale.show_value((node.waited_for().value / tasks.max(1) as f64).round()),
            percent(node.total.value, whole),
            percent(node.total.value - in_callees, whole),
            guides(&open) + &name,
        ]);
    }
    grid
}

/// A whole number only if it is exactly that.
fn for_each(calls: u64, tasks: u64) -> String {
    if calls == 0 || tasks == 0 {
        return "-".into();
    }
    if calls.is_multiple_of(tasks) {
        return fmt_count(calls / tasks);
    }
    let ratio = calls as f64 / tasks as f64;
    format!("{ratio:.*}", (1 - ratio.log10().floor() as i32).max(1) as usize)
}
