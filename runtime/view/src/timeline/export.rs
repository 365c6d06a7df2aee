//! The timeline for other programs: as trace events, which Perfetto opens, or as JSON Lines.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::columns::Trace;
use crate::fmt_time;

const HAND_OFF: &str = "hand-off";

#[derive(Default, Serialize)]
struct CallDetails<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thrown: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unfinished: bool,
    /// How many calls a merged entry stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    merged: Option<u64>,
}

fn details(trace: &Trace, call: usize) -> (&str, CallDetails<'_>) {
    let method = &trace.calls.methods[trace.calls.method[call] as usize];
    let details = CallDetails {
        signature: method.signature.as_deref(),
        source: method.source.as_deref(),
        thrown: trace.thrown.get(&call).map(|thrown| &**thrown),
        unfinished: trace.unfinished.binary_search(&call).is_ok(),
        merged: Some(trace.calls.merged[call]).filter(|&count| count > 0),
    };
    (&method.name, details)
}

/// A complete event. The format counts in microseconds.
#[derive(Serialize)]
struct Slice<'a, Details> {
    ph: &'static str,
    cat: &'a str,
    name: &'a str,
    pid: u32,
    tid: u64,
    ts: f64,
    dur: f64,
    args: Details,
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1000.0
}

pub fn perfetto(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    /// Events that are not calls need not nest, so they get tracks of their own, numbered from here.
    const MARKS: u64 = 1 << 30;
    const COROUTINES: u64 = MARKS / 2;
    let track = |index: usize| {
        let lane = &trace.lanes[index];
        (lane.pid, lane.tid.unwrap_or(COROUTINES + index as u64))
    };
    let mut tracks: BTreeMap<(u32, u64), String> = BTreeMap::new();
    let mut separator = "";
    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    for (call, lane) in trace.calls_by_lane() {
        let ((name, args), (pid, tid)) = (details(trace, call), track(lane));
        let cat = if args.merged.is_some() { "merged" } else { "call" };
        let (ts, dur) = (micros(trace.starts[call]), micros(trace.calls.time[call]));
        tracks.entry((pid, tid)).or_insert_with(|| trace.lanes[lane].name.clone());
        next(out, &mut separator, &Slice { ph: "X", cat, name, pid, tid, ts, dur, args })?;
    }
    // A flow joins the slices that its two ends lie in.
    for (id, hand_off) in trace.hand_offs.iter().enumerate() {
        for (ph, lane, at) in
            [("s", hand_off.from, hand_off.at), ("f", hand_off.lane, hand_off.start)]
        {
            let ((pid, tid), args) =
                (track(lane), json!({"queued": fmt_time(hand_off.queued as f64)}));
            let flow = json!({
                "ph": ph, "bp": "e", "cat": HAND_OFF, "name": HAND_OFF, "id": id,
                "pid": pid, "tid": tid, "ts": micros(at), "args": args,
            });
            next(out, &mut separator, &flow)?;
        }
    }
    for mark in &trace.marks {
        let args: BTreeMap<_, _> = mark.details.iter().cloned().collect();
        let (cat, name, ts, dur) = (mark.kind, &mark.label, micros(mark.start), micros(mark.time));
        let (pid, tid) = (mark.pid, MARKS + mark.lane.map_or(0, |lane| lane as u64 + 1));
        let thread = mark.lane.map_or("JVM", |lane| &trace.lanes[lane].name);
        tracks.entry((pid, tid)).or_insert_with(|| format!("{thread} events"));
        next(out, &mut separator, &Slice { ph: "X", cat, name, pid, tid, ts, dur, args })?;
    }
    for ((pid, tid), name) in tracks {
        let event = json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}});
        next(out, &mut separator, &event)?;
    }
    out.write_all(b"\n]}\n")
}

fn next(out: &mut dyn Write, separator: &mut &str, event: &impl Serialize) -> io::Result<()> {
    writeln!(out, "{}", std::mem::replace(separator, ","))?;
    Ok(serde_json::to_writer(out, event)?)
}

#[derive(Serialize)]
struct Line<'a, Details> {
    r#type: &'static str,
    kind: &'a str,
    name: &'a str,
    tid: Option<u64>,
    thread_name: Option<&'a str>,
    ts: u64,
    duration: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    depth: Option<u32>,
    details: Details,
}

pub fn json_lines(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    fn line(out: &mut dyn Write, line: &Line<impl Serialize>) -> io::Result<()> {
        serde_json::to_writer(&mut *out, line)?;
        out.write_all(b"\n")
    }
    let r#type = "kept";
    let thread = |lane: Option<usize>| {
        let lane = lane.map(|lane| &trace.lanes[lane]);
        (lane.and_then(|lane| lane.tid), lane.map(|lane| lane.name.as_str()))
    };
    for (call, lane) in trace.calls_by_lane() {
        let ((name, details), (tid, thread_name)) = (details(trace, call), thread(Some(lane)));
        let (ts, duration) = (trace.starts[call], trace.calls.time[call]);
        let (kind, depth) = ("call", Some(trace.calls.depth[call] + 1));
        line(out, &Line { r#type, kind, name, tid, thread_name, ts, duration, depth, details })?;
    }
    for hand_off in &trace.hand_offs {
        let ((tid, thread_name), (from_tid, from)) =
            (thread(Some(hand_off.lane)), thread(Some(hand_off.from)));
        let details = json!({"from_tid": from_tid, "from_thread_name": from, "at": hand_off.at, "queued": hand_off.queued});
        let (kind, name, ts, duration) =
            (HAND_OFF, HAND_OFF, hand_off.start, hand_off.end.saturating_sub(hand_off.start));
        line(
            out,
            &Line { r#type, kind, name, tid, thread_name, ts, duration, depth: None, details },
        )?;
    }
    for mark in &trace.marks {
        let key = |name: &str| name.to_lowercase().replace(' ', "_");
        let details: BTreeMap<_, _> = mark.details.iter().map(|(k, v)| (key(k), v)).collect();
        let ((tid, thread_name), depth) = (thread(mark.lane), None);
        let (kind, name, ts, duration) = (mark.kind, mark.label.as_str(), mark.start, mark.time);
        line(out, &Line { r#type, kind, name, tid, thread_name, ts, duration, depth, details })?;
    }
    Ok(())
}
