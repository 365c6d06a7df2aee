//! Moves what `keep()` kept from a trace's shared memory to the timeline.

use std::collections::HashMap;

use jscript_bus::kept::{COROUTINE_LANES, Call, KeptReader, Subject, UNFINISHED};
use jscript_bus::{Bus, Corrupt, Decoder};
use jscript_exec::Executor;
use jscript_plan::Value::{self, Int};
use jscript_view::{Method, Span};

/// Calls are merged down to this many entries, each of which takes about 20 bytes of a page.
const MOST_ENTRIES: usize = 500_000;

pub struct Kept {
    pid: u32,
    reader: KeptReader,
    /// The timeline's number for each of the agent's.
    methods: HashMap<u32, u32>,
    /// Events that the timeline had no room for.
    dropped: u64,
}

impl Kept {
    pub fn new(pid: u32) -> Self {
        Kept { pid, reader: KeptReader::new(MOST_ENTRIES), methods: HashMap::new(), dropped: 0 }
    }

    pub fn take(
        &mut self,
        payload: &[u64],
        bus: Bus,
        decoder: &mut Decoder,
        executor: &mut Executor,
    ) -> Result<(), Corrupt> {
        executor.note_kept();
        if self.reader.store(payload)? { self.digest(bus, decoder, executor) } else { Ok(()) }
    }

    fn digest(
        &mut self,
        bus: Bus,
        decoder: &mut Decoder,
        executor: &mut Executor,
    ) -> Result<(), Corrupt> {
        let probes: Vec<_> = executor.plan().rules.iter().map(|rule| rule.probe).collect();
        let mut output = executor.output();
        let timeline = output.timeline(self.pid);
        let mut values = Vec::new();
        self.reader.digest(&mut |tid, subject, words| {
            values.clear();
            decoder.values(bus, words, &mut values)?;
            let text = |value: &Value| value.as_text().map(str::to_owned);
            match (subject, &values[..]) {
                (Subject::Rule(rule), values) => {
                    let probe = *probes.get(rule as usize).ok_or(Corrupt("kept event"))?;
                    self.dropped += u64::from(!timeline.keep(probe, tid, values));
                }
                (Subject::ThreadName, [Value::Text(name)]) => timeline.name_thread(tid, name),
                (Subject::Receiver, [Value::Int(id), Value::Text(class)]) => {
                    timeline.name_receiver(*id as u64, class);
                }
                (Subject::Method, [Value::Int(id), Value::Text(name), signature, source]) => {
                    let method = Method {
                        name: name.to_string(),
                        signature: text(signature),
                        source: text(source),
                    };
                    self.methods.insert(*id as u32, timeline.add_method(method));
                }
                (Subject::HandOff, &[Int(from), Int(at), Int(start), Int(end), Int(queued)]) => {
                    let [from, at, start, end, queued] =
                        [from, at, start, end, queued].map(|it| it as u64);
                    self.dropped +=
                        u64::from(!timeline.hand_off((from, at), tid, (start, end), queued));
                }
                // The JVM could not tell the name.
                _ => {}
            }
            Ok(())
        })
    }

    /// Completes the timeline, and returns the number of events that it had no room for.
    pub fn finish(
        mut self,
        bus: Bus,
        decoder: &mut Decoder,
        executor: &mut Executor,
    ) -> Result<u64, Corrupt> {
        self.digest(bus, decoder, executor)?;
        let mut output = executor.output();
        let timeline = output.timeline(self.pid);
        let kept = self.reader.finish();
        for (tid, calls) in kept.threads {
            let mut spans = Vec::with_capacity(calls.len());
            for Call { depth, method, start, end, count, total, receiver, thrown } in calls {
                let unknown = || Method { name: "(name dropped)".into(), ..Method::default() };
                let method =
                    *self.methods.entry(method).or_insert_with(|| timeline.add_method(unknown()));
                let is_unfinished = thrown == Some(UNFINISHED);
                let thrown = match thrown.filter(|_| !is_unfinished) {
                    Some(class) => Some(Box::from(&**decoder.name(bus, class)?)),
                    None => None,
                };
                let receiver = Some(receiver).filter(|&id| id != 0);
                spans.push(Span {
                    depth,
                    method,
                    start,
                    end,
                    count,
                    total,
                    receiver,
                    thrown,
                    is_unfinished,
                });
            }
            timeline.set_calls(tid, spans);
            if tid >= COROUTINE_LANES {
                timeline.name_coroutine(tid, tid - COROUTINE_LANES);
            }
        }
        Ok(self.dropped.saturating_add(kept.dropped))
    }
}
