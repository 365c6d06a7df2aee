//! Finds, for each rule of a script, the recorded events that it gets, or what it lacks.

use jscript_plan::table::Origin;
use jscript_plan::{Context, Field, Plan, Read, Rule, Stmt};

use super::patterns::{Holdings, Matcher, parse};
use crate::names::{STACK, arguments, name, stored_as, stored_name, whole_of};
use crate::reading::catalog::Catalog;
use crate::stored::about::{Argument, Probe};

/// Why a script cannot run over a recording.
#[derive(Debug)]
pub struct Lack {
    /// Each is something that the script needs.
    pub missing: Vec<String>,
    /// The recording's probes, each with its values.
    pub held: Vec<String>,
}

/// A rule that gets a recorded probe's events.
pub struct Listener {
    pub rule: usize,
    /// The field that its pattern is about.
    pub field: &'static str,
    /// Its pattern, if it has one.
    pub matcher: Option<Matcher>,
    /// Whether that may leave some of the events out.
    pub is_narrower: bool,
}

#[derive(Default)]
pub struct Coverage {
    /// For each probe of the catalog that is not on calls, in the order of the rules.
    pub listeners: Vec<Vec<Listener>>,
    /// The names that `recorded` is false for.
    pub unrecorded: Vec<String>,
    /// For the user.
    pub notes: Vec<String>,
}

struct Check<'c> {
    catalog: &'c Catalog,
    plan: &'c Plan,
    coverage: Coverage,
}

pub fn check(catalog: &Catalog, plan: &Plan) -> Result<Coverage, Lack> {
    let listeners = catalog.about.probes.iter().map(|_| Vec::new()).collect();
    let mut check =
        Check { catalog, plan, coverage: Coverage { listeners, ..Coverage::default() } };
    let (mut missing, mut left_out, mut has_events) = (Vec::new(), Vec::new(), false);
    for (index, rule) in plan.rules.iter().enumerate().filter(|(_, rule)| !rule.is_never_run()) {
        let (probe, lacks) = (rule.probe, check.rule(index, rule));
        has_events |= lacks.is_empty() && probe.info().origin != Origin::Host;
        // A timeline is of use without some of its kinds of events.
        match rule.action == [Stmt::Keep] && !probe.is_on_calls() && !lacks.is_empty() {
            true => left_out.push((format!("`{}`", probe.info().name), lacks)),
            false => missing.extend(lacks),
        }
    }
    if !has_events {
        missing.extend(left_out.drain(..).flat_map(|(_, lacks)| lacks));
    }
    if !left_out.is_empty() {
        let names = distinct(left_out.into_iter().map(|(name, _)| name)).join(", ");
        check
            .coverage
            .notes
            .push(format!("the timeline goes without {names}, which the recording lacks"));
    }
    if missing.is_empty() {
        check.note_idle_patterns();
        if plan.needs.stack.follows && !catalog.about.follows && !catalog.methods.is_empty() {
            let note = "the recording does not follow work from thread to thread";
            check.coverage.notes.push(note.into());
        }
        return Ok(Coverage { notes: distinct(check.coverage.notes), ..check.coverage });
    }
    let held = catalog.about.probes.iter().map(|probe| match &probe.values[..] {
        [] => probe.to_string(),
        values => format!("{probe}: {}", values.join(", ")),
    });
    Err(Lack { missing: distinct(missing), held: distinct(held) })
}

fn distinct(all: impl IntoIterator<Item = String>) -> Vec<String> {
    all.into_iter().fold(Vec::new(), |mut known, it| {
        if !known.contains(&it) {
            known.push(it);
        }
        known
    })
}

impl<'c> Check<'c> {
    /// What it lacks.
    fn rule(&mut self, index: usize, rule: &Rule) -> Vec<String> {
        let (info, all) = (stored_as(rule.probe).info(), rule.all_reads());
        let wanted = Probe {
            name: info.name.into(),
            arguments: arguments(self.plan, rule.probe),
            values: Vec::new(),
        };
        let is_stored = |it: &&Read| stored_name(self.plan, rule.probe, it).is_some();
        // Every thread has the name that it had at its first event.
        let reads: Vec<_> = all
            .iter()
            .filter(is_stored)
            .filter(|it| **it != Read::Field(Field::ThreadName))
            .collect();
        if rule.action.contains(&Stmt::Usdt) {
            return vec!["`usdt()`, which needs a live JVM".into()];
        }
        let mut lacks = self.lacking_frames(rule, &all);
        let (lacking, listener) = match info.origin {
            Origin::Host => (reads, None),
            _ if rule.probe.is_on_calls() => {
                let calls = self.lacking_calls(wanted.pattern());
                if !calls.is_empty() {
                    return [calls, lacks].concat();
                }
                (reads.into_iter().filter(|read| !self.calls_have(&wanted, read)).collect(), None)
            }
            _ => {
                let fitting = self
                    .catalog
                    .about
                    .probes
                    .iter()
                    .enumerate()
                    .filter(|(_, it)| self.fits(it, &wanted));
                let lacking = |probe| {
                    Vec::from_iter(reads.iter().copied().filter(|read| !self.has(probe, read)))
                };
                let best = fitting
                    .min_by_key(|(_, it)| (lacking(it).len(), it.arguments != wanted.arguments));
                let Some((at, probe)) = best else {
                    return vec![format!("the events of {wanted}")];
                };
                let lacking = lacking(probe);
                let is_timed = wanted.name == "cpu-sample";
                if is_timed && (self.catalog.is_foreign || probe.arguments != wanted.arguments) {
                    self.coverage.notes.push(
                        "samples come at the recording's interval, whatever the script says".into(),
                    );
                }
                (lacking, Some((at, self.listener(index, probe, &wanted))))
            }
        };
        for value in lacking.into_iter().map(|read| name(self.plan, read)) {
            match all.contains(&Read::Recorded(value.clone())) {
                true => self.coverage.unrecorded.push(value),
                false => lacks.push(format!("`{value}` in {wanted}")),
            }
        }
        if let Some((at, listener)) = listener.filter(|_| lacks.is_empty()) {
            self.coverage.listeners[at].push(listener);
        }
        lacks
    }

    fn holdings(&self, probes: impl Iterator<Item = &'c Probe>) -> Holdings<'c> {
        let (catalog, recorded) = (self.catalog, probes.flat_map(Probe::pattern).collect());
        Holdings { catalog, recorded, seen: &catalog.methods, is_of_types: false }
    }

    fn lacking_calls(&self, strings: &[String]) -> Vec<String> {
        let holdings =
            self.holdings(self.catalog.about.probes.iter().filter(|it| it.is_on_calls()));
        let lacking = strings.iter().filter(|text| !holdings.cover(text));
        lacking
            .map(|text| format!("the calls of {}", Argument::Pattern(vec![text.clone()])))
            .collect()
    }

    /// The calls that make up the traced stack, as far as the rule asks about it.
    fn lacking_frames(&self, rule: &Rule, reads: &[Read]) -> Vec<String> {
        let is_by_real_stack = self.catalog.is_foreign && !rule.probe.is_on_calls();
        let mut patterns = Vec::new();
        for read in reads.iter().filter(|read| stored_name(self.plan, rule.probe, read).is_none()) {
            match *read {
                Read::Context(Context::Within(_)) if is_by_real_stack => {}
                Read::Context(Context::Within(it) | Context::Task(it)) => {
                    patterns.push(self.plan.contexts[it])
                }
                Read::Context(_) | Read::Field(Field::SelfTime) => {
                    let on_calls = self.plan.needs.each().filter(|probe| probe.is_on_calls());
                    patterns.extend(on_calls.filter_map(|it| it.woven_methods()));
                    patterns.extend(&self.plan.contexts);
                }
                _ => {}
            }
        }
        patterns.into_iter().flat_map(|id| self.lacking_calls(&self.plan.patterns[id])).collect()
    }

    fn calls_have(&self, wanted: &Probe, read: &Read) -> bool {
        let probes = self.catalog.about.probes.iter();
        let holdings =
            self.holdings(probes.filter(|it| it.name == wanted.name && self.has(it, read)));
        wanted.pattern().iter().all(|text| holdings.cover(text))
    }

    fn has(&self, probe: &Probe, read: &Read) -> bool {
        let has = |name: &str| probe.values.iter().any(|it| it == name);
        let is_in_stack = matches!(read, Read::Frame(_) | Read::Context(Context::Within(_)));
        has(&name(self.plan, read))
            || whole_of(read).is_some_and(has)
            || is_in_stack && self.catalog.is_foreign && has(STACK)
    }

    /// Whether the recorded probe has all events of the wanted one. Samples come at its own interval.
    fn fits(&self, recorded: &'c Probe, wanted: &Probe) -> bool {
        let is_narrower = |strings: &[String]| {
            let is_of_types = subject_field(&wanted.name) == "class";
            let holdings = Holdings {
                seen: &self.catalog.subjects,
                is_of_types,
                ..self.holdings([recorded].into_iter())
            };
            let is_by_name = |text: &String| {
                let pattern = parse(self.catalog, text);
                !pattern.needs_supertypes() && !pattern.needs_annotations()
            };
            // An exception is thrown where it first shows, which another pattern would move.
            wanted.name != "throw" && strings.iter().all(|it| is_by_name(it) && holdings.cover(it))
        };
        let mut pairs = recorded.arguments.iter().zip(&wanted.arguments).enumerate();
        recorded.name == wanted.name
            && pairs.all(|(at, pair)| match pair {
                (_, Argument::Number(_)) => true,
                (same, argument) if same == argument => true,
                (_, Argument::Pattern(strings)) => at == 0 && is_narrower(strings),
            })
    }

    fn listener(&self, rule: usize, recorded: &Probe, wanted: &Probe) -> Listener {
        let strings = wanted.pattern();
        let matcher = (!strings.is_empty()).then(|| Matcher::by_name(self.catalog, strings));
        Listener {
            rule,
            field: subject_field(&wanted.name),
            matcher,
            is_narrower: strings != recorded.pattern(),
        }
    }

    fn note_idle_patterns(&mut self) {
        let on_calls = self.plan.needs.each().filter(|probe| probe.is_on_calls());
        let strings =
            on_calls.filter_map(|it| it.woven_methods()).flat_map(|id| &self.plan.patterns[id]);
        for text in distinct(strings.cloned()) {
            let matcher = Matcher::of_calls(self.catalog, std::slice::from_ref(&text));
            let is_needed = parse(self.catalog, &text).alternatives().any(|it| !it.is_optional());
            if is_needed && !self.catalog.methods.iter().any(|method| matcher.matches(method)) {
                self.coverage.notes.push(format!("the recording has no call of {text}"));
            }
        }
    }
}

/// The field that a probe's first pattern is about.
fn subject_field(probe: &str) -> &'static str {
    let info = jscript_plan::table::ProbeInfo::named(probe);
    if info.is_some_and(|it| it.has_field("name")) { "name" } else { "class" }
}
