use jscript_plan::{Probe, Value};
use serde_json::{Value as Json, json};

use super::columns::Trace;
use super::placing::{Place, place};
use super::*;
use crate::html::Page;
use crate::{Options, Summary};

const MARKUP: &str = "</script><!--<img src=x>";

fn span(depth: u32, start: u64, end: u64, count: u64, total: u64) -> Span {
    Span { depth, start, end, count, total, ..Span::default() }
}

fn finished(timeline: Timeline) -> Json {
    serde_json::to_value(Trace::new(timeline)).unwrap()
}

fn one_call() -> Timeline {
    let mut timeline = Timeline::default();
    timeline.add_method(Method { name: MARKUP.into(), ..Method::default() });
    timeline.name_thread(7, "main");
    timeline.set_calls(7, vec![span(0, 1500, 4000, 1, 2500), span(1, 2000, 3000, 4, 600)]);
    timeline
}

#[test]
fn merged_calls_share_the_stretch_in_which_they_happened() {
    let spans = [
        span(0, 100, 1000, 1, 900),
        span(1, 110, 150, 1, 40),
        span(1, 200, 800, 5, 200),
        span(2, 210, 790, 9, 100),
        span(1, 250, 350, 1, 100),
    ];
    let expected =
        [(100, 900, false), (110, 40, false), (300, 200, true), (350, 100, true), (600, 100, true)];
    assert_eq!(place(&spans), expected.map(|(start, time, merged)| Place { start, time, merged }));
}

#[test]
fn impossible_times_still_nest() {
    let spans = [span(0, 10, 20, 1, 10), span(1, 0, u64::MAX, 2, u64::MAX), span(1, 99, 5, 1, 7)];
    for Place { start, time, .. } in place(&spans) {
        assert!(start >= 10 && start + time <= 20);
    }
}

#[test]
fn a_deadlock_is_one_mark_joined_to_the_owner() {
    let mut timeline = Timeline::default();
    for ts in [100, 230, 300] {
        let values = [Value::Int(ts), "left".into(), "BLOCKED".into(), "a.Fork".into()];
        let values = [&values[..], &["right".into(), Value::Bool(true), Value::Unit]].concat();
        assert!(timeline.keep(Probe::Sample { every: 100 }, 1, &values));
    }
    let trace = finished(timeline);
    let mark = json!({
        "kind": "deadlock", "label": "deadlocked on Fork, held by right", "lane": 0, "owner": 1,
        "start": 0, "time": 300, "details": [["Lock", "a.Fork"], ["Owner", "right"]],
    });
    assert_eq!((&trace["marks"], &trace["lanes"][1]["name"]), (&json!([mark]), &json!("right")));
}

#[test]
fn too_many_objects_are_merged_and_still_add_up() {
    let mut timeline = Timeline::default();
    let (types, makers) = (0, 0);
    for id in 1..=40_010 {
        let class = Value::from(if id > 10 { "a.Common" } else { "a.Rare" });
        if id % 2 == 0 {
            let freed = [class.clone(), 16.into(), id.into()];
            assert!(timeline.keep(Probe::Free { types, makers }, 0, &freed));
        }
        let made = [id.into(), class, 16.into(), "a.B.make".into(), id.into()];
        assert!(timeline.keep(Probe::Alloc { types, makers }, 1, &made));
    }
    let trace = finished(timeline);
    let instances = trace["instances"].as_array().unwrap();
    let collected = instances.iter().filter(|it| it["fate"] == "collected");
    assert_eq!(collected.map(|it| it["count"].as_u64().unwrap_or(1)).sum::<u64>(), 20_005);
    assert_eq!(instances.iter().map(|it| it["bytes"].as_u64().unwrap()).sum::<u64>(), 16 * 40_010);
    assert_eq!(instances.len(), 30_002);
}

#[test]
fn perfetto_gets_complete_events_in_microseconds() {
    let mut text = Vec::new();
    export::perfetto(&mut text, &Trace::new(one_call())).unwrap();
    let events = serde_json::from_slice::<Json>(&text).unwrap()["traceEvents"].take();
    let slice = |cat, ts, dur, args| json!({"ph": "X", "cat": cat, "name": MARKUP, "pid": 0, "tid": 7, "ts": ts, "dur": dur, "args": args});
    assert_eq!(events[0], slice("call", 1.5, 2.5, json!({})));
    assert_eq!(events[1], slice("merged", 2.2, 0.6, json!({"merged": 4})));
    assert_eq!((&events[2]["tid"], &events[2]["args"]["name"]), (&json!(7), &json!("main")));
}

#[test]
fn markup_in_a_name_cannot_leave_the_data() {
    let timeline = Some((&Trace::new(one_call()), &Options::default()));
    let page =
        Page { shown: &[], timeline, printed: MARKUP, summary: &Summary::default(), source: None };
    let html = String::from_utf8(page.render().unwrap()).unwrap();
    let data = html.split_once("application/json\">").unwrap().1.split_once('<').unwrap().0;
    let data: Json = serde_json::from_str(data).unwrap();
    assert_eq!(data["trace"]["calls"]["methods"][0]["name"], MARKUP);
    assert_eq!(data["views"][0]["text"], MARKUP);
}
