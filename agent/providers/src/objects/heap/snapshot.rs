//! Walks the heap, keeping no more than the plan's rules will read.

use std::sync::Arc;

use jscript_plan::{Field, Probe, Read, Root, Rule};
use rustc_hash::FxHashMap;

use super::catalog::Catalog;
use super::census::Census;
use super::chains::Roles;
use super::counts::Counts;
use super::graph::{Graph, Node};
use super::room::spare_memory;
use super::walk::{Keeping, Stop, Treatment, Walk, node_of, tag_of};
use crate::objects::tracker::Tracked;
use jscript_engine::Name;
use jscript_engine::{Inputs, Program, Selection};
use jscript_inspect::Inspector;
use jscript_inspect::values::BOXES;
use jscript_jvm::{Capability, Jni, Ref, Tool, Vm};

const PRIMITIVES: [&str; 8] =
    ["boolean", "byte", "char", "short", "int", "long", "float", "double"];
/// Their instances differ in size, as arrays do.
const OF_ANY_SIZE: [&str; 2] = ["java.lang.Class", "jdk.internal.vm.StackChunk"];

/// What some rules read of an object.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Asks {
    pub retainers: bool,
    pub holds: bool,
    pub receiver: bool,
    pub retained: bool,
    pub self_retained: bool,
}

impl Asks {
    /// For each rule of the plan.
    pub fn of_rules(inspector: &Inspector) -> Vec<Asks> {
        let is_receiver = |read: &Read| matches!(read, Read::Target { root: Root::Receiver, .. });
        let of = |reads: Vec<Read>| Asks {
            retainers: reads.contains(&Read::Retainers),
            holds: reads.contains(&Read::Holds),
            receiver: reads.iter().any(is_receiver),
            retained: reads.contains(&Read::Field(Field::Retained)),
            self_retained: reads.contains(&Read::Field(Field::SelfRetained)),
        };
        inspector.plan.rules.iter().map(Rule::all_reads).map(of).collect()
    }

    pub fn of(program: &Program, rules: &[Asks]) -> Asks {
        program.steps.iter().map(|step| rules[step.rule]).fold(Asks::default(), Asks::or)
    }

    fn or(self, other: Asks) -> Asks {
        Asks {
            retainers: self.retainers | other.retainers,
            holds: self.holds | other.holds,
            receiver: self.receiver | other.receiver,
            retained: self.retained | other.retained,
            self_retained: self.self_retained | other.self_retained,
        }
    }

    fn needs_every_object(self) -> bool {
        self.holds || self.retained || self.self_retained
    }
}

pub enum Failure {
    Stopped(Stop),
    Refused(String),
}

impl From<jscript_jvm::Error> for Failure {
    fn from(error: jscript_jvm::Error) -> Self {
        Failure::Refused(error.to_string())
    }
}

pub struct Snapshot<'a> {
    pub catalog: Catalog,
    /// By class: the `object` rules for its instances.
    pub programs: Vec<(Arc<Program>, Asks)>,
    pub walk: Walk,
    pub roles: Roles,
    /// The methods whose locals are roots, by their index in the graph.
    pub methods: FxHashMap<u16, Name>,
    /// For each tracked object, unless it has been collected.
    pub tracked: Vec<Option<Node>>,
    /// The objects whose `object` rules read them.
    pub receivers: FxHashMap<Node, Ref<'a>>,
}

impl<'a> Snapshot<'a> {
    /// `None` if no rule would fire. Pauses the JVM.
    pub fn take(
        inspector: &Inspector,
        jni: Jni<'a>,
        tracked: &[Tracked],
        rules: &[Asks],
        trusts_addresses: bool,
    ) -> Result<Option<Self>, Failure> {
        // Its tags go when it does, so that they never slow a collection down.
        let tagger = new_tagger()?;
        let (mut programs, mut shared) = (Vec::new(), FxHashMap::default());
        let catalog = Catalog::new(inspector, jni, &tagger, |class| {
            let matches = |types: usize| inspector.patterns[types].matches_type(class);
            let wanted = |probe| matches!(probe, Probe::Object { types } if matches(types));
            let new = |rules: &_| Arc::new(Program::new(&inspector.plan, rules, Inputs::default()));
            let selection = Selection::of_class(&inspector.plan, class.name, wanted);
            let program = shared.entry(selection).or_insert_with_key(new).clone();
            let asks = Asks::of(&program, rules);
            programs.push((program, asks));
        });
        let mut graph = Graph::default();
        catalog.0.iter().for_each(|_| _ = graph.add());
        let tag = |tracked: &Tracked| {
            jni.frame(|jni| {
                let object = jni.upgrade(&tracked.object)?;
                let node = graph.add();
                tagger.set_tag(object, tag_of(node));
                Some(node)
            })
        };
        let nodes: Vec<_> = tracked.iter().map(tag).collect();

        let survivors = tracked.iter().zip(&nodes).filter(|(_, node)| node.is_some());
        let survivors = survivors.map(|(it, _)| (&*it.product.class.text, &it.product.survivor));
        let objects = catalog.0.iter().zip(&programs).map(|(class, it)| (&*class.name, &*it.0));
        let firing = survivors.chain(objects).filter(|(_, program)| !program.is_empty());
        let asked = firing.map(|(class, program)| (class, Asks::of(program, rules)));
        let mut all: Option<Asks> = None;
        let mut chains_leaves = false;
        for (class, asks) in asked {
            all = Some(asks.or(all.unwrap_or_default()));
            chains_leaves |= asks.needs_every_object() || asks.retainers && is_leaf(class);
        }
        let Some(all) = all else { return Ok(None) };

        let has_edges = all.retainers || all.needs_every_object();
        let treatments = catalog.0.iter().zip(&programs).map(|(class, (program, asks))| {
            let is_on_chains = has_edges && (chains_leaves || !is_leaf(&class.name));
            Treatment {
                keeping: match asks.receiver {
                    true => Keeping::TaggedNodes,
                    false => keeping(&class.name, !program.is_empty(), is_on_chains),
                },
                weak_fields: class.weak_fields.clone(),
                is_permanent: class.is_permanent,
            }
        });
        let classes = catalog.0.len() as Node;
        let permanent = (0..).zip(&catalog.0).filter(|(_, class)| class.is_permanent);
        let permanent_classes = permanent.map(|(node, _)| node).collect();
        let roles = Roles { classes, permanent_classes, new: classes..graph.len() as Node };
        let treatments: Vec<_> = treatments.collect();
        let only_counts = trusts_addresses && all == Asks::default() && roles.new.is_empty();
        let census = only_counts.then(|| take_census(&tagger, &catalog, &treatments)).flatten();
        let mut walk = Walk::new(graph, treatments, has_edges, spare_memory());
        if let Some(counts) = census {
            walk.counts = counts?;
        } else {
            walk.use_addresses(trusts_addresses);
            tagger.follow_references(&mut walk)?;
            walk.use_addresses(false);
            walk.stop.map_or(Ok(()), |stop| Err(Failure::Stopped(stop)))?;
        }
        // At once, since a later collection may unload a method.
        let name = |(&id, &index)| Some((index, inspector.stacks.get(jni, id)?));
        let methods = walk.methods.iter().filter_map(name).collect();
        let read = (0..).zip(&programs).filter(|(_, (_, asks))| asks.receiver);
        let read: Vec<_> = read.filter_map(|(class, _)| catalog.upgrade(jni, class)).collect();
        let receivers = find_instances(jni, &tagger, &read)?;
        Ok(Some(Snapshot { catalog, programs, walk, roles, methods, tracked: nodes, receivers }))
    }
}

/// `None` if the JVM no longer has the older walk, which is deprecated.
fn take_census(
    tagger: &Tool,
    catalog: &Catalog,
    treatments: &[Treatment],
) -> Option<Result<Counts, Failure>> {
    let of_classes = catalog.0.iter().position(|class| class.name == "java.lang.Class")?;
    let mut census = Census::new(treatments, of_classes as Node);
    tagger.visit_reachable(&mut census).ok()?;
    Some(census.finish().ok_or(Failure::Stopped(Stop::FalseAddresses)))
}

fn new_tagger() -> Result<Tool, Failure> {
    let tagger = Vm::new_tool().ok_or(Failure::Refused("the JVM is ending".into()))?;
    tagger.add(Capability::TagObjects)?;
    Ok(tagger)
}

fn is_primitive_array(class: &str) -> bool {
    class.strip_suffix("[]").is_some_and(|element| PRIMITIVES.contains(&element))
}

/// Whether its instances lead to nothing but arrays of primitives.
fn is_leaf(class: &str) -> bool {
    is_primitive_array(class) || class == "java.lang.String" || BOXES.contains(&class)
}

fn keeping(class: &str, fires: bool, needs_node: bool) -> Keeping {
    match (needs_node, fires) {
        (true, _) => Keeping::Nodes,
        (_, false) => Keeping::Nothing,
        _ if is_primitive_array(class) => Keeping::CountPrimitiveArrays,
        _ if class.ends_with("[]") || OF_ANY_SIZE.contains(&class) => Keeping::Nodes,
        _ => Keeping::CountInstances,
    }
}

/// The instances of these classes that `tagger` has given nodes. Asking the JVM for objects by
/// their many tags would take quadratic time, so a second, quicker pass gives them all one tag.
fn find_instances<'a>(
    jni: Jni<'a>,
    tagger: &Tool,
    classes: &[Ref],
) -> Result<FxHashMap<Node, Ref<'a>>, Failure> {
    if classes.is_empty() {
        return Ok(FxHashMap::default());
    }
    let finder = new_tagger()?;
    classes.iter().for_each(|&class| finder.set_tag(class, 1));
    let found = finder.instances_of_tagged_classes(jni)?.into_iter();
    Ok(found.filter_map(|object| Some((node_of(tagger.tag(object))?, object))).collect())
}
