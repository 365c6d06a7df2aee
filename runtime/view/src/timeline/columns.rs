//! A finished timeline, in the shape that `page/src/data.d.ts` describes.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::chains::Step;
use super::marks::Mark;
use super::objects::Instance;
use super::placing::{Place, place};
use super::{HandOff, Method, Span, Timeline};
use crate::Aggregation;

#[derive(Default, Serialize)]
pub struct Calls {
    pub methods: Vec<Method>,
    pub depth: Vec<u32>,
    pub method: Vec<u32>,
    pub gap: Vec<u64>,
    pub time: Vec<u64>,
    pub merged: Vec<u64>,
}

#[derive(Serialize)]
pub struct Lane {
    pub name: String,
    pub pid: u32,
    pub tid: Option<u64>,
    pub entries: usize,
}

#[derive(Default, Serialize)]
pub struct Trace {
    pub calls: Calls,
    /// Each call's start, which the page works out from the gaps.
    #[serde(skip)]
    pub starts: Vec<u64>,
    pub lanes: Vec<Lane>,
    receivers: Vec<i32>,
    pub thrown: BTreeMap<usize, Box<str>>,
    /// The calls that were still running when the trace ended, in order.
    pub unfinished: Vec<usize>,
    pub marks: Vec<Mark>,
    /// In the order in which they were handed off.
    #[serde(rename = "handOffs")]
    pub hand_offs: Vec<HandOff>,
    /// Marks, counted by method and line.
    #[serde(skip)]
    pub lines: Vec<Aggregation>,
    names: Vec<String>,
    instances: Vec<Instance>,
    steps: Vec<Step>,
}

impl Trace {
    pub fn new(timeline: Timeline) -> Self {
        let Timeline { methods, lanes, mut marks, mut objects, hand_offs, .. } = timeline;
        let receivers: FxHashSet<_> = lanes
            .iter()
            .flat_map(|lane| lane.spans.iter().filter_map(|span| Some((lane.pid, span.receiver?))))
            .collect();
        let (instances, instance_of) = objects.take(&receivers);
        let mut trace = Trace {
            calls: Calls { methods, ..Calls::default() },
            lines: std::mem::take(&mut marks.lines).into_values().collect(),
            marks: marks.finish(),
            names: objects.names.list,
            steps: objects.chains.steps,
            instances,
            hand_offs,
            ..Trace::default()
        };

        // Lanes with calls come first, in the order in which they began.
        let mut lanes: Vec<_> = lanes.into_iter().enumerate().collect();
        lanes.sort_by_key(|(_, lane)| {
            (lane.spans.first().map_or(u64::MAX, |it| it.start), lane.tid)
        });
        let mut moved_to = vec![0; lanes.len()];
        for (old, super::Lane { pid, tid, name, is_coroutine, spans }) in lanes {
            moved_to[old] = trace.lanes.len();
            trace.lanes.push(Lane {
                name,
                pid,
                tid: (!is_coroutine).then_some(tid),
                entries: spans.len(),
            });
            if !instance_of.is_empty() {
                let instance =
                    |span: &Span| instance_of.get(&(pid, span.receiver?)).map(|&it| it as i32);
                trace.receivers.extend(spans.iter().map(|span| instance(span).unwrap_or(-1)));
            }
            trace.add_calls(spans);
        }
        let made = trace.instances.iter_mut().filter_map(|it| Some(&mut it.made.as_mut()?.lane));
        for lane in made.chain(trace.marks.iter_mut().filter_map(|mark| mark.lane.as_mut())) {
            *lane = moved_to[*lane];
        }
        for HandOff { from, lane, .. } in &mut trace.hand_offs {
            (*from, *lane) = (moved_to[*from], moved_to[*lane]);
        }
        trace.hand_offs.sort_by_key(|hand_off| (hand_off.at, hand_off.start));
        trace.find_owners();
        trace
    }

    fn add_calls(&mut self, spans: Vec<Span>) {
        let calls = &mut self.calls;
        // For each level, where the last stripe ended.
        let mut cursors = vec![0];
        for (Place { start, time, merged }, span) in place(&spans).into_iter().zip(spans) {
            let depth = (span.depth as usize).min(cursors.len() - 1);
            if let Some(thrown) = span.thrown {
                self.thrown.insert(calls.depth.len(), thrown);
            }
            self.unfinished.extend(span.is_unfinished.then_some(calls.depth.len()));
            calls.depth.push(depth as u32);
            calls.method.push(span.method);
            calls.gap.push(start.saturating_sub(cursors[depth]));
            calls.time.push(time);
            calls.merged.push(if merged { span.count } else { 0 });
            self.starts.push(start);
            cursors.truncate(depth);
            cursors.extend([start + time, start]);
        }
    }

    /// An owner is known by name only. One that kept nothing gets an empty lane.
    fn find_owners(&mut self) {
        let named = self.lanes.iter().enumerate().rev();
        let mut by_name: FxHashMap<_, _> =
            named.map(|(index, it)| ((it.pid, it.name.clone()), index)).collect();
        for mark in &mut self.marks {
            let Some((lane, name)) = mark.lane.zip(mark.owner_name()) else { continue };
            let pid = self.lanes[lane].pid;
            mark.owner = Some(*by_name.entry((pid, name.into())).or_insert_with(|| {
                self.lanes.push(Lane { name: name.into(), pid, tid: None, entries: 0 });
                self.lanes.len() - 1
            }));
        }
    }

    /// The texts that may name a method or a class.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let methods = self.calls.methods.iter().map(|method| &method.name);
        let of_marks = self.marks.iter().flat_map(|mark| &mark.details).map(|(_, text)| text);
        methods.chain(&self.names).chain(of_marks).map(String::as_str)
    }

    /// Each call's index, with its lane's.
    pub fn calls_by_lane(&self) -> impl Iterator<Item = (usize, usize)> {
        let lanes = self.lanes.iter().enumerate();
        lanes.flat_map(|(index, lane)| std::iter::repeat_n(index, lane.entries)).enumerate()
    }
}
