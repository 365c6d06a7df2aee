//! Whether a tree's shares of time are those of the untraced program.

use crate::figure::Figure;
use crate::report::Report;
use crate::timing::{jdk, steady_round};

pub fn run(report: &mut Report) {
    let sizes = [("branches", [3, 10, 30]), ("products", [10, 30, 100]), ("pointers", [4, 12, 36])];
    for (kind, steps) in sizes.into_iter().flat_map(|(kind, all)| all.map(|steps| (kind, steps))) {
        let runs: Vec<_> = (0..report.runs).map(|_| shares(kind, steps)).collect();
        let figure = |unit, of: fn(&Shares) -> f64| Figure::new(unit, runs.iter().map(of));
        let error = figure("points", |shares| (shares.traced - shares.untraced).abs());
        let verdict = if error.median() <= 5.0 { "5: met" } else { "5: **missed**" };
        report.row(
            &[
                "work",
                "callee's own time",
                "caller's true share",
                "on the clock, traced",
                "in the tree",
                "error",
                "target",
            ],
            &[
                &kind,
                &figure("ns", |shares| shares.callee),
                &figure("%", |shares| shares.untraced),
                &figure("%", |shares| shares.uncorrected),
                &figure("%", |shares| shares.traced),
                &error,
                &verdict,
            ],
        );
    }
}

/// The share of `Split`'s time, in percent, that the half with many tiny callees takes.
struct Shares {
    callee: f64,
    untraced: f64,
    uncorrected: f64,
    traced: f64,
}

fn shares(kind: &str, steps: u64) -> Shares {
    let mut jvm = jdk().target("bench.Split").unverified().arg(kind).arg(steps).start();
    // The workload times its own halves, and tells the last round's share and one callee's time.
    let own_view = |jvm: &mut jscript_harness::Jvm| {
        steady_round(jvm);
        let told = jvm.process.stderr();
        let last = |column: usize| {
            let lines = told.lines().rev().take(15).filter_map(|line| line.strip_prefix("split "));
            crate::figure::median(
                lines.filter_map(|line| line.split(' ').nth(column)?.parse().ok()),
            )
        };
        (last(0), last(1))
    };
    let (untraced, callee) = own_view(&mut jvm);
    let trace = jvm.trace(&["calltree", "root=bench.Split.round"]);
    let (uncorrected, _) = own_view(&mut jvm);
    let tree = trace.stop().exact().aggregation("calls");
    let time_in = |method| {
        let row = tree
            .rows
            .iter()
            .find(|row| row.path().last() == Some(&method))
            .expect("both halves are in the tree");
        row.value["sum"].as_f64().expect("a sum")
    };
    let (many, few) = (time_in("bench.Split.manyCalls"), time_in("bench.Split.oneCall"));
    Shares { callee, untraced, uncorrected, traced: 100.0 * many / (many + few) }
}
