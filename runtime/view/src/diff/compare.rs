//! Pairs the rows of two runs, and orders them by how much they changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jscript_plan::{Key, Path, Unit};

use super::results::{Amounts, Results, Table};

/// What orders the changes, colours them, and decides whether they are too large.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum By {
    Calls,
    /// Or whatever else the aggregation measures.
    Time,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Appeared,
    Grew,
    Same,
    Shrank,
    Vanished,
}

pub struct Change {
    pub key: Vec<Key>,
    /// Before and after; `None` where that run has no such row.
    pub sides: [Option<Amounts>; 2],
}

pub struct Comparison {
    pub name: String,
    pub unit: Option<Unit>,
    pub keys: Vec<String>,
    pub inclusive: bool,
    /// Whether its rows have counts, and whether they have values.
    pub has: [bool; 2],
    /// In a call tree, how many calls each root had. The rows below it are divided by that.
    pub tasks: BTreeMap<Arc<str>, [f64; 2]>,
    /// All rows, the largest change first.
    pub changes: Vec<Change>,
}

pub struct Diff {
    pub(super) tables: Vec<Comparison>,
    pub(super) by: By,
}

impl Verdict {
    pub fn of(sides: [Option<f64>; 2]) -> Self {
        match sides {
            [None, Some(_)] => Verdict::Appeared,
            [Some(_), None] => Verdict::Vanished,
            [before, after] if after > before => Verdict::Grew,
            [before, after] if after < before => Verdict::Shrank,
            _ => Verdict::Same,
        }
    }

    pub fn colour(self) -> &'static str {
        match self {
            Verdict::Appeared | Verdict::Grew => "#d6281e",
            Verdict::Shrank | Verdict::Vanished => "#1d5fb8",
            Verdict::Same => "#8a94a3",
        }
    }
}

impl Change {
    pub fn amounts(&self, measure: usize) -> [Option<f64>; 2] {
        self.sides.map(|side| side.map(|it| it[measure].unwrap_or(0.0)))
    }

    pub fn difference(&self, measure: usize) -> f64 {
        let [before, after] = self.amounts(measure).map(|it| it.unwrap_or(0.0));
        after - before
    }

    /// By the other measure, where that one is the same.
    pub fn verdict(&self, by: By) -> Verdict {
        let verdicts = [by as usize, 1 - by as usize].map(|it| Verdict::of(self.amounts(it)));
        verdicts.into_iter().find(|&it| it != Verdict::Same).unwrap_or(Verdict::Same)
    }

    pub fn path(&self) -> Option<&Path> {
        path_of(&self.key)
    }
}

fn path_of(key: &[Key]) -> Option<&Path> {
    if let [Key::Path(path)] = key { Some(path) } else { None }
}

fn root_of(key: &[Key]) -> Option<&Arc<str>> {
    path_of(key)?.innermost_first().last()
}

impl Comparison {
    fn new(both: [Option<&Table>; 2], by: By) -> Self {
        let tables = || both.into_iter().flatten();
        let Table { name, unit, keys, inclusive, .. } = tables().last().expect("one run has it");
        let all: rustc_hash::FxHashSet<_> = tables().flat_map(|table| table.rows.keys()).collect();
        let roots = both.map(|it| {
            BTreeSet::from_iter(
                it.iter().flat_map(|it| it.rows.keys()).filter_map(|it| root_of(it)),
            )
        });
        // A root that never ended has no row, and then all below it stay totals.
        let tasks_of = |root: &Arc<str>| {
            let key = vec![Key::Path(Path::default().child(root.clone()))];
            let count = |side: usize| match roots[side].contains(root) {
                true => both[side]?.rows.get(&key)?[0].filter(|&count| count > 0.0),
                false => Some(0.0),
            };
            Some((root.clone(), [count(0)?, count(1)?]))
        };
        let tasks: BTreeMap<_, _> =
            roots.iter().flatten().filter(|_| *inclusive).filter_map(|it| tasks_of(it)).collect();
        let change = |key: &Vec<Key>| {
            let tasks = root_of(key).and_then(|root| tasks.get(root)).unwrap_or(&[1.0; 2]);
            let side =
                |side: usize| Some(both[side]?.rows.get(key)?.map(|it| Some(it? / tasks[side])));
            Change { key: key.clone(), sides: [side(0), side(1)] }
        };
        let mut changes: Vec<_> = all.into_iter().map(change).collect();
        changes.sort_by(|a, b| {
            let larger = |at: usize| b.difference(at).abs().total_cmp(&a.difference(at).abs());
            larger(by as usize).then(larger(1 - by as usize)).then_with(|| a.key.cmp(&b.key))
        });
        let has =
            [0, 1].map(|at| tables().flat_map(|it| it.rows.values()).any(|row| row[at].is_some()));
        Comparison {
            name: name.clone(),
            unit: *unit,
            keys: keys.clone(),
            inclusive: *inclusive,
            has,
            tasks,
            changes,
        }
    }

    pub fn has_paths(&self) -> bool {
        self.changes.iter().any(|change| change.path().is_some())
    }

    /// The place of that measure among a row's amounts, or of the only one that its rows have.
    pub fn measure(&self, by: By) -> usize {
        if self.has[by as usize] { by as usize } else { 1 - by as usize }
    }
}

impl Diff {
    /// The error says why the two cannot be compared.
    pub fn new(before: &Results, after: &Results, by: By) -> Result<Self, String> {
        let find =
            |name: &str| [before, after].map(|it| it.tables.iter().find(|it| it.name == name));
        let vanished = before.tables.iter().filter(|it| find(&it.name)[1].is_none());
        let pairs: Vec<_> = after.tables.iter().chain(vanished).map(|it| find(&it.name)).collect();
        let in_both = || pairs.iter().filter_map(|&[before, after]| before.zip(after));
        let shape = |it: &Table| (it.function.clone(), it.unit, it.keys.len());
        if let Some((table, _)) = in_both().find(|(before, after)| shape(before) != shape(after)) {
            return Err(format!(
                "@{} measures something else in each; run the same script on both",
                table.name
            ));
        } else if in_both().next().is_none() {
            return Err("they have no aggregation in common; run the same script on both".into());
        }
        Ok(Diff { tables: pairs.into_iter().map(|both| Comparison::new(both, by)).collect(), by })
    }

    /// The rows that appeared, or grew by more than this, in words. `None` if no row has the measure.
    pub fn over(&self, percent: f64) -> Option<Vec<String>> {
        /// Forgives the rounding of a division by tasks.
        const ROUNDING: f64 = 1.0 + 1e-12;
        let (at, mut lines) = (self.by as usize, Vec::new());
        let is_empty = self.tables.iter().all(|table| table.changes.is_empty());
        (is_empty || self.tables.iter().any(|table| table.has[at])).then_some(())?;
        for table in self.tables.iter().filter(|table| table.has[at]) {
            let is_over = |change: &&Change| {
                let [before, after] = change.amounts(at).map(|it| it.unwrap_or(0.0));
                after > before && after * 100.0 > before * (100.0 + percent) * ROUNDING
            };
            let line = |change: &Change| {
                let [before, after, _] = table.cells(change.amounts(at), at);
                format!("{before} -> {after}  {}", super::text::label(&change.key))
            };
            lines.extend(table.changes.iter().filter(is_over).map(line));
        }
        Some(lines)
    }
}
