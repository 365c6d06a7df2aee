//! A comparison as a flame graph. Each box has the larger of its two widths, so what vanished shows too.

use jscript_plan::{Function, Key, Number, Path};
use rustc_hash::FxHashMap;

use super::compare::{By, Comparison, Verdict};
use crate::flame::svg::{Paint, draw_painted};
use crate::svg::Picture;
use crate::{Aggregation, Options};

/// That of a box that did not change, and of one that doubled or halved.
const OPACITIES: [f64; 2] = [0.2, 0.75];

pub fn draw(table: &Comparison, by: By) -> Picture {
    let (colouring, width) = (table.measure(by), table.measure(By::Time));
    let mut own = FxHashMap::<&Path, [f64; 2]>::default();
    let mut totals = FxHashMap::<&Path, [Option<f64>; 2]>::default();
    for (change, path) in table.changes.iter().filter_map(|it| Some((it, it.path()?))) {
        let outer = || std::iter::successors(Some(path), |it| Some(it.split_last()?.1));
        for side in 0..2 {
            let Some((weight, amount)) =
                change.amounts(width)[side].zip(change.amounts(colouring)[side])
            else {
                continue;
            };
            own.entry(path).or_default()[side] += weight;
            outer()
                .nth(1)
                .filter(|_| table.inclusive)
                .inspect(|it| own.entry(it).or_default()[side] -= weight);
            for path in outer().take(if table.inclusive { 1 } else { path.len() }) {
                *totals.entry(path).or_default()[side].get_or_insert(0.0) += amount;
            }
        }
    }
    let mut widths = Aggregation::new(&table.name, Function::Sum, table.unit, table.keys.clone());
    for (path, [before, after]) in own.into_iter().filter(|(path, _)| !path.is_empty()) {
        widths
            .record(vec![Key::Path(path.clone())], Some(Number::Float(before.max(after).max(0.0))));
    }
    let name = table.measure_name(colouring);
    let note =
        format!("Red grew and blue shrank, in {name}. Widths are {}.", table.measure_name(width));
    let options = Options { title: Some(table.title()), note: Some(note), ..Options::default() };
    draw_painted(&widths, &options, &|path| {
        let amounts = totals.get(path).copied().unwrap_or_default();
        let [before, after] = amounts.map(|it| it.unwrap_or(0.0));
        let strength =
            ((after - before).abs() / before.min(after)).min(1.0) * f64::from(before != after);
        let [before, after, _] = table.cells(amounts, colouring);
        Paint {
            colour: Verdict::of(amounts).colour(),
            opacity: OPACITIES[0] + (OPACITIES[1] - OPACITIES[0]) * strength,
            remark: format!("{name}: {before} → {after}"),
        }
    })
}
