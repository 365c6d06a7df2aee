//! `survivor` and `object`, with `retainers()`, `holds()` and retained sizes.
//!
//! The JVM is paused only for the `walk`, which fills a `graph`, or for the quicker `census`. The
//! `chains` and the `retention` are found, and the rules fired, while it runs again.

mod addresses;
mod catalog;
mod census;
mod chains;
mod counts;
mod graph;
mod retention;
mod room;
mod snapshot;
mod walk;

use jscript_bus::NodeId;
use jscript_bus::control::Note;
use jscript_plan::{Field, Probe, Read, Root};
use rustc_hash::FxHashMap;

use super::tracker::{Life, Tracked};
use catalog::Namer;
use chains::{Chain, Chains};
use graph::Node;
use jscript_engine::Name;
use jscript_engine::{Datum, Inputs, Program, Thread};
use jscript_inspect::Inspector;
use jscript_inspect::Subject;
use jscript_inspect::values::Java;
use jscript_jvm::{Jni, Ref, is_known_jdk};
use snapshot::{Asks, Failure, Snapshot};
use walk::Stop;

/// The most chains that `holds()` gives for one object, so that they fit an event; and in all.
const MOST_HELD: usize = 200_000;
const MOST_HELD_IN_ALL: usize = 20_000_000;

pub fn check(inspector: &Inspector) -> Result<(), String> {
    let is_by_annotation = |probe| matches!(probe, Probe::Object { types } if inspector.patterns[types].needs_annotations());
    if inspector.plan.needs.has(is_by_annotation) {
        return Err("`object` cannot choose types by annotation, since the JVM does not show \
                    those of a loaded class; name the types, or a supertype with `+`"
            .into());
    }
    Ok(())
}

pub fn fire(inspector: &Inspector, jni: Jni, tracked: &[Tracked], remembered: &[Read]) {
    if !inspector.plan.needs.walks_heap {
        return;
    }
    let (mut asks, mut trusts_addresses) = (Asks::of_rules(inspector), is_known_jdk());
    let until = inspector.clock.timestamp();
    loop {
        let outcome = jni.frame(|jni| {
            let snapshot = Snapshot::take(inspector, jni, tracked, &asks, trusts_addresses)?;
            snapshot.inspect(|snapshot| {
                fire_all(inspector, jni, snapshot, tracked, &asks, (remembered, until))
            });
            Ok(())
        });
        let warning = match outcome {
            Ok(()) => return,
            Err(Failure::Refused(reason)) => return warn(inspector, &reason),
            Err(Failure::Stopped(Stop::FalseAddresses)) => {
                trusts_addresses = false;
                "this JVM hides its objects' addresses, so walking its heap takes a longer pause \
                 and more memory"
            }
            Err(Failure::Stopped(Stop::OutOfMemory)) => {
                if asks.iter().all(|&asks| asks == Asks::default()) {
                    return warn(inspector, "too little memory is free");
                }
                // Counts alone may still fit.
                asks.fill(Asks::default());
                "a graph of this heap would take over half of the machine's or container's free \
                 memory, so retained sizes, retainers(), holds() and an `object`'s receiver are null"
            }
        };
        inspector.note(Note::Warning(warning.into()));
    }
}

fn warn(inspector: &Inspector, reason: &str) {
    let warning = format!("`survivor` and `object` did not fire: cannot walk the heap: {reason}");
    inspector.note(Note::Warning(warning));
}

fn fire_all<'a>(
    inspector: &'a Inspector,
    jni: Jni<'a>,
    snapshot: &Snapshot<'a>,
    tracked: &[Tracked],
    asks: &[Asks],
    (remembered, until): (&[Read], u64),
) {
    let graph = &snapshot.walk.graph;
    let survivors = || {
        let reached = |(node, it): (&Option<Node>, _)| {
            Some((node.filter(|&n| graph.class(n).is_some())?, it))
        };
        snapshot.tracked.iter().zip(tracked).filter_map(reached)
    };
    let objects = || {
        let with_class =
            (0..graph.len() as Node).filter_map(|node| Some((node, graph.class(node)?)));
        with_class.filter(|&(_, class)| !snapshot.programs[class as usize].0.is_empty())
    };
    let asked = survivors()
        .map(|(node, it): (_, &Tracked)| (node, Asks::of(&it.product.survivor, asks)))
        .chain(objects().map(|(node, class)| (node, snapshot.programs[class as usize].1)));
    let answers = &Answers::new(inspector, jni, snapshot, asked);

    for (node, tracked) in survivors() {
        jni.frame(|jni| {
            let life = Some(Life { tracked, remembered, until });
            let (class, receiver) = (&tracked.product.class, jni.upgrade(&tracked.object));
            let found =
                Found { class, size: graph.size(node), node: Some(node), receiver, life, answers };
            let thread = &mut Thread::detached(inspector, tracked.tid);
            inspector.fire(jni, thread, &tracked.product.survivor, &found);
        });
    }

    let thread = &mut Thread::detached(inspector, 0);
    let mut names = FxHashMap::default();
    let mut fire = |class: Node, size, node: Option<Node>, times: u64| {
        let (program, asks): &(std::sync::Arc<Program>, Asks) = &snapshot.programs[class as usize];
        let name = || inspector.names.intern(snapshot.catalog.name(class));
        let class =
            names.entry(class).or_insert_with(name).as_ref().unwrap_or(&inspector.names.unknown);
        let receiver =
            node.filter(|_| asks.receiver).and_then(|it| snapshot.receivers.get(&it).copied());
        let found = Found { class, size, node, receiver, life: None, answers };
        for _ in 0..times {
            match program.is_heavy {
                true => jni.frame(|jni| inspector.fire(jni, thread, program, &found)),
                false => inspector.fire(jni, thread, program, &found),
            }
        }
    };
    objects().for_each(|(node, class)| fire(class, graph.size(node), Some(node), 1));
    for counted in snapshot.walk.counts.all() {
        fire(counted.class, counted.size, None, counted.count);
    }
}

/// The chains that rules will ask for. All are found before any is named, since a link's name
/// tells of the links that were folded into it.
#[derive(Default)]
struct Answers {
    /// By node; empty if none is asked for.
    retainers: Vec<Option<Chain>>,
    holds: FxHashMap<Node, Vec<Chain>>,
    /// By chain: its path, if there was room for that.
    paths: Vec<Option<NodeId>>,
    /// By node, if asked for and there was room.
    retained: Option<Vec<u64>>,
    self_retained: Option<Vec<u64>>,
}

impl Answers {
    fn new(
        inspector: &Inspector,
        jni: Jni,
        snapshot: &Snapshot,
        asked: impl Iterator<Item = (Node, Asks)> + Clone,
    ) -> Self {
        let graph = &snapshot.walk.graph;
        let (mut answers, mut chains) = (Answers::default(), Chains::new(graph, &snapshot.roles));
        let members = |is_member: fn(Asks) -> bool| {
            asked.clone().filter(move |&(_, asks)| is_member(asks)).map(|(node, _)| node)
        };
        let (by_class, as_one) = (|node| graph.class(node), |_| Some(0));
        answers.retained = shares(inspector, snapshot, members(|it| it.retained), by_class);
        answers.self_retained = shares(inspector, snapshot, members(|it| it.self_retained), as_one);
        let is_read = inspector.plan.rules.iter().any(|rule| rule.reads().contains(&&Read::Holds));
        let held_by = if is_read { Chains::holds } else { Chains::owns };
        let (mut room, mut cut) = (MOST_HELD_IN_ALL, 0);
        for (node, asks) in asked {
            if asks.retainers {
                answers.retainers.resize(graph.len(), None);
                answers.retainers[node as usize] = chains.retainers(node);
            }
            if asks.holds && !answers.holds.contains_key(&node) {
                let (held, is_all) = held_by(&mut chains, node, MOST_HELD.min(room));
                room -= held.len();
                cut += u64::from(!is_all);
                answers.holds.insert(node, held);
            }
        }
        if cut > 0 {
            inspector.note(Note::Warning(format!(
                "holds() is incomplete for {cut} objects: it gives at most {MOST_HELD} chains for \
                 one, nearest first, and {MOST_HELD_IN_ALL} in all"
            )));
        }
        let mut namer = Namer::new(inspector, jni, &snapshot.catalog, &snapshot.methods);
        for link in &chains.links {
            let before = link.previous.map_or(Some(0), |chain| answers.paths[chain as usize]);
            let name = before.and_then(|_| inspector.names.intern(&namer.link(link)));
            let path = || inspector.paths.as_ref()?.child(before?, name?.id);
            answers.paths.push(path());
        }
        if answers.paths.contains(&None) {
            let warning = "there is no room for all the chains, so some are null or left out; \
                           narrow the types";
            inspector.note(Note::Warning(warning.into()));
        }
        answers
    }

    fn retainers(&self, node: Node) -> Option<NodeId> {
        self.paths[(*self.retainers.get(node as usize)?)? as usize]
    }

    fn holds(&self, node: Node) -> Option<Vec<NodeId>> {
        Some(self.holds.get(&node)?.iter().filter_map(|&it| self.paths[it as usize]).collect())
    }
}

fn shares(
    inspector: &Inspector,
    snapshot: &Snapshot,
    members: impl Iterator<Item = Node>,
    group_of: impl Fn(Node) -> Option<retention::Group>,
) -> Option<Vec<u64>> {
    let (graph, permanent) = (&snapshot.walk.graph, &snapshot.roles.permanent_classes);
    let mut members = members.peekable();
    members.peek()?;
    let mut is_member = vec![false; graph.len()];
    members.for_each(|node| is_member[node as usize] = true);
    // Such a class never goes, and so neither do its static fields.
    permanent.iter().for_each(|&class| is_member[class as usize] = false);
    let group_of = |node: Node| is_member[node as usize].then(|| group_of(node))?;
    let mut shares = retention::shares(graph, permanent, group_of, snapshot.walk.room());
    match &mut shares {
        Some(shares) => permanent.iter().for_each(|&it| shares[it as usize] = graph.size(it)),
        None => inspector.warn_once("retention", || {
            "too little memory is free to find retained sizes, so they are null".into()
        }),
    }
    shares
}

/// A strongly reachable object.
struct Found<'a> {
    class: &'a Name,
    size: u64,
    /// Unless it was only counted.
    node: Option<Node>,
    receiver: Option<Ref<'a>>,
    /// Of a survivor.
    life: Option<Life<'a>>,
    answers: &'a Answers,
}

impl<'a> Subject<'a> for Found<'a> {
    fn read(&self, inspector: &'a Inspector, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        let share = |shares: &Option<Vec<u64>>| {
            Some(Datum::of(shares.as_ref()?[self.node? as usize] as i64))
        };
        match read {
            Read::Field(Field::Retained) => share(&self.answers.retained),
            Read::Field(Field::SelfRetained) => share(&self.answers.self_retained),
            Read::Field(Field::Class) => Some(Datum::Name(self.class)),
            Read::Field(Field::Size) => Some(Datum::of(self.size as i64)),
            Read::Retainers => self.answers.retainers(self.node?).map(Datum::Node),
            Read::Holds => self.answers.holds(self.node?).map(Datum::Nodes),
            _ => self.life.as_ref()?.read(inspector, jni, read),
        }
    }

    fn root(&self, _: Jni<'a>, _: &Inputs, root: &Root) -> Option<Java<'a>> {
        self.receiver.filter(|_| *root == Root::Receiver).map(Java::Object)
    }
}
