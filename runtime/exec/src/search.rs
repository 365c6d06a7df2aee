//! `search()`: how far the search for `:hot` has come, and what its samples show.

use jscript_plan::{Activity, SearchProgress, SearchStage};
use rhai::{Array, Dynamic, Map};

use crate::rows::map;

/// There is one search for each JVM.
pub fn describe(searches: &[SearchProgress]) -> Map {
    let text = |text: &Option<String>| text.clone().map_or(Dynamic::UNIT, Dynamic::from);
    let sample = |(activity, share): &(Activity, f64)| {
        let Activity { method, own, line, callee, jdk, innermost, state } = activity;
        Dynamic::from(map([
            ("method", text(method)),
            ("own", text(own)),
            ("line", line.map_or(Dynamic::UNIT, |line| i64::from(line).into())),
            ("callee", text(callee)),
            ("jdk", text(jdk)),
            ("innermost", text(innermost)),
            ("state", state.clone().into()),
            ("share", (share / searches.len() as f64).into()),
        ]))
    };
    let is_settled = |search: &SearchProgress| search.stage == SearchStage::Settled;
    let own = searches.iter().flat_map(|it| &it.own).cloned().map(Dynamic::from);
    map([
        ("settled", (!searches.is_empty() && searches.iter().all(is_settled)).into()),
        ("own", own.collect::<Array>().into()),
        (
            "samples",
            searches.iter().flat_map(|it| &it.activities).map(sample).collect::<Array>().into(),
        ),
    ])
}
