//! Puts what a plan needs into words.

use super::{CALLS_GATE, include};
use crate::{Context, Plan, Read, Root};

impl Plan {
    /// One line for each need.
    pub fn describe_needs(&self) -> Vec<String> {
        let (needs, stack) = (&self.needs, &self.needs.stack);
        let pattern = |id: usize| self.patterns[id].join(", ");
        let contexts = |bits: u16| {
            let set = self.contexts.iter().enumerate().filter(move |(at, _)| bits & 1 << at != 0);
            set.map(|(_, &id)| pattern(id))
        };
        let mut lines =
            Vec::from_iter(needs.woven.iter().map(|&id| format!("weaves {}", pattern(id))));
        for (types, makers) in needs.each().filter_map(|probe| probe.types_and_makers()) {
            include(
                &mut lines,
                format!("weaves allocations of {} in {}", pattern(types), pattern(makers)),
            );
        }
        lines.extend(contexts(stack.roots).map(|it| format!("knows when a thread is within {it}")));
        let scopes = contexts(stack.scopes).filter(|_| !stack.whole);
        lines.extend(scopes.map(|it| format!("keeps a stack of the woven calls within {it}")));
        let others = [
            (stack.whole, "keeps a stack of all woven calls"),
            (stack.scopes & CALLS_GATE != 0, "records the calls below each call that asks"),
            (stack.follows, "weaves executors, to follow work from thread to thread"),
            (stack.times_all, "times every call on that stack"),
            (self.search.is_some(), "samples stacks until it has found the methods of :hot"),
            (stack.sampled.is_some(), "keeps a budget by tracing only some tasks"),
            (needs.paths, "stores paths"),
            (needs.ring, "sends events to jscript"),
            (needs.timeline, "keeps events for a timeline"),
            (needs.follows_objects, "follows objects from their allocation"),
            (needs.walks_heap, "walks the heap at the end, which pauses the JVM"),
            (needs.kernel, "loads programs into the kernel, which takes root"),
        ];
        lines.extend(
            others.iter().filter(|(is_needed, _)| *is_needed).map(|(_, it)| it.to_string()),
        );
        for (probe, reads) in needs.probes.iter().filter(|(probe, _)| probe.fires_in_agent()) {
            let mut names = Vec::new();
            reads.iter().for_each(|read| include(&mut names, name(read)));
            let names = if names.is_empty() { "nothing".into() } else { names.join(", ") };
            include(&mut lines, format!("{} reads {names}", probe.info().name));
        }
        if lines.is_empty() {
            lines.push("nothing".into());
        }
        lines
    }
}

/// As a script spells it.
fn name(read: &Read) -> String {
    let name = match read {
        Read::Field(field) => field.name(),
        Read::Target { root, .. } => match root {
            Root::Arg(at) => return format!("args[{at}]"),
            Root::Local(name) => return format!("locals.{name}"),
            Root::Static { class, field } => return format!("{class}.{field}"),
            Root::Args => "args",
            Root::Receiver => "receiver",
            Root::Retval => "retval",
            Root::Exception => "exception",
            Root::Continuation => "continuation",
        },
        Read::Context(Context::Within(_)) => "within()",
        Read::Context(Context::Depth(_)) => "depth()",
        Read::Context(Context::Path(_)) => "path()",
        Read::Context(Context::Task(_)) => "task()",
        Read::Context(Context::Calls(_)) => "calls()",
        Read::Context(Context::Caller) => "caller",
        Read::Stack { .. } => "stack()",
        Read::Frame(_) => "frame()",
        Read::Mdc(_) => "mdc()",
        Read::Retainers => "retainers()",
        Read::Holds => "holds()",
        Read::Recorded(_) => "recorded()",
        Read::ProcessCpu => "process_cpu()",
    };
    name.into()
}
