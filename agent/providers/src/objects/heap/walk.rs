//! What happens while the JVM is paused: references come in, and go into the graph or the counts.
//!
//! A tag costs the JVM more than all the rest, so an object gets a node only if it must, and is then
//! known by its address. Those that have a tag anyway, such as classes, show whether addresses are
//! to be trusted.

use rustc_hash::FxHashMap;

use super::addresses::Addresses;
use super::counts::Counts;
use super::graph::{Graph, NONE, Node, Via};
use jscript_jvm::{HeapVisitor, MethodId, Reference, Referrer, Verdict};

/// In the graph, and in the searches for chains and retained sizes.
const BYTES_PER_NODE: usize = 64;
/// The JVM's own.
const BYTES_PER_TAG: usize = 72;

/// What the walk does with a class's instances.
#[derive(Clone, Default)]
pub struct Treatment {
    pub keeping: Keeping,
    /// The fields of `java.lang.ref.Reference` that keep nothing alive.
    pub weak_fields: Vec<u32>,
    /// Whether the class is never unloaded.
    pub is_permanent: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Keeping {
    #[default]
    Nothing,
    /// All have one size.
    CountInstances,
    CountPrimitiveArrays,
    Nodes,
    /// For objects that have to be found again once the JVM runs.
    TaggedNodes,
}

/// Why a walk stopped short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    OutOfMemory,
    FalseAddresses,
}

pub struct Walk {
    /// By class. The last stands for classes that were loaded too late to be listed.
    treatments: Vec<Treatment>,
    keeps_edges: bool,
    memory_limit: usize,
    /// Without them, every node has a tag.
    addresses: Option<Addresses>,
    tags: usize,
    pub graph: Graph,
    pub counts: Counts,
    /// The index that [`Via::Local`] gives each method.
    pub methods: FxHashMap<MethodId, u16>,
    pub stop: Option<Stop>,
}

pub fn tag_of(node: Node) -> u64 {
    u64::from(node) + 1
}

pub fn node_of(tag: u64) -> Option<Node> {
    tag.checked_sub(1).map(|node| node as Node)
}

/// The last of the `classes` stands for those without a tag.
#[inline]
pub fn class_of_tag(tag: u64, classes: usize) -> usize {
    (tag.wrapping_sub(1) as usize).min(classes - 1)
}

impl Walk {
    /// `graph` has a node for each class, and for each object that is tagged already.
    pub fn new(graph: Graph, treatments: Vec<Treatment>, edges: bool, memory: usize) -> Self {
        Walk {
            counts: Counts::new(treatments.len()),
            treatments,
            keeps_edges: edges,
            // Nodes and edges are numbered in 32 bits.
            memory_limit: memory.min(32 << 30),
            addresses: None,
            tags: 0,
            graph,
            methods: FxHashMap::default(),
            stop: None,
        }
    }

    pub fn use_addresses(&mut self, uses: bool) {
        self.addresses = uses.then(Addresses::default);
    }

    /// The node of the object that refers, if it has one.
    #[inline]
    fn source(&mut self, reference: &Reference, keeping: Keeping) -> Result<Option<Node>, Stop> {
        let tagged = node_of(reference.from);
        let has_node = tagged.is_some() || keeping == Keeping::Nodes;
        let Some(addresses) = self.addresses.as_mut().filter(|_| has_node) else {
            return Ok(tagged);
        };
        let node = *addresses.node(reference.from_address);
        let is_true = node != NONE && tagged.is_none_or(|tagged| tagged == node);
        is_true.then_some(Some(node)).ok_or(Stop::FalseAddresses)
    }

    /// The node of the object that is referred to, which it gets now if it needs one.
    #[inline]
    fn target(
        &mut self,
        reference: &mut Reference,
        keeping: Keeping,
    ) -> Result<Option<Node>, Stop> {
        let needs_tag = keeping == Keeping::TaggedNodes
            || keeping == Keeping::Nodes && self.addresses.is_none();
        if *reference.to == 0 && needs_tag {
            *reference.to = tag_of(self.graph.add());
            self.tags += 1;
        }
        let tagged = node_of(*reference.to);
        let has_node = tagged.is_some() || keeping == Keeping::Nodes;
        let Some(addresses) = self.addresses.as_mut().filter(|_| has_node) else {
            return Ok(tagged);
        };
        let known = addresses.node(reference.to_address);
        match tagged {
            Some(node) if *known != self.graph.class(node).map_or(NONE, |_| node) => {
                return Err(Stop::FalseAddresses);
            }
            Some(node) => *known = node,
            None if *known == NONE => *known = self.graph.add(),
            None => {}
        }
        Ok(Some(*known))
    }

    #[inline]
    fn follow(&mut self, mut reference: Reference) -> Result<Verdict, Stop> {
        let (referrer, from_class) = (reference.referrer, self.class(reference.from_class));
        let source = &self.treatments[from_class];
        let (from_keeping, mut keeps_edge) = (source.keeping, self.keeps_edges);
        match referrer {
            Referrer::Field(index) if source.weak_fields.contains(&index) => {
                return Ok(Verdict::Skip);
            }
            Referrer::Instance => {
                let is_counted = reference.from == 0 && from_keeping == Keeping::CountInstances;
                self.counts.instances[from_class].count += u64::from(is_counted);
                keeps_edge &= !source.is_permanent;
                if !keeps_edge && self.graph.class(from_class as Node).is_some() {
                    return Ok(Verdict::Skip);
                }
            }
            _ => {}
        }
        let class = self.class(reference.to_class);
        let Some(node) = self.target(&mut reference, self.treatments[class].keeping)? else {
            self.counts.instances[class].size = reference.to_size;
            return Ok(Verdict::Follow);
        };
        let is_new = self.graph.class(node).is_none();
        self.graph.reach(node, class as Node, reference.to_size);
        if keeps_edge {
            let is_root = matches!(
                referrer,
                Referrer::Thread | Referrer::Local(_) | Referrer::Jni | Referrer::Jvm
            );
            let from = if is_root { None } else { self.source(&reference, from_keeping)? };
            if is_root || from.is_some() {
                let via = self.via(referrer);
                self.graph.connect(from, via, node);
            }
        }
        match self.bytes() > self.memory_limit {
            true => Err(Stop::OutOfMemory),
            false => Ok(if is_new { Verdict::Follow } else { Verdict::Skip }),
        }
    }

    /// What is left of its limit on memory.
    pub fn room(&self) -> usize {
        self.memory_limit.saturating_sub(self.bytes())
    }

    fn bytes(&self) -> usize {
        let addresses = self.addresses.as_ref().map_or(0, Addresses::bytes);
        let graph = self.graph.len() * BYTES_PER_NODE + self.graph.edge_bytes();
        graph + addresses + self.tags * BYTES_PER_TAG
    }

    fn class(&self, tag: u64) -> usize {
        class_of_tag(tag, self.treatments.len())
    }

    fn via(&mut self, referrer: Referrer) -> Via {
        let short = |number: usize| u16::try_from(number).unwrap_or(u16::MAX);
        match referrer {
            Referrer::Instance => Via::Class,
            Referrer::Field(index) => Via::Field(short(index as usize)),
            Referrer::Element => Via::Element,
            Referrer::StaticField(index) => Via::StaticField(short(index as usize)),
            Referrer::Loader => Via::Loader,
            Referrer::Class => Via::Constant,
            Referrer::Thread => Via::Thread,
            Referrer::Local(method) => {
                let next = short(self.methods.len());
                Via::Local(*self.methods.entry(method).or_insert(next))
            }
            Referrer::Jni => Via::Jni,
            Referrer::Jvm => Via::Jvm,
        }
    }
}

impl HeapVisitor for Walk {
    fn reference(&mut self, reference: Reference) -> Verdict {
        self.follow(reference).unwrap_or_else(|stop| {
            self.stop = Some(stop);
            Verdict::Abort
        })
    }

    fn primitive_array(&mut self, tag: u64, class: u64, size: u64) {
        let class = self.class(class);
        if tag == 0 && self.treatments[class].keeping == Keeping::CountPrimitiveArrays {
            self.counts.add_by_size(class, size);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Walks a class that holds a ring of three of its instances, as a JVM would report them.
    /// Gives the walk and the objects' tags.
    fn walk_ring(address_of: Option<fn(usize) -> u64>) -> (Walk, [u64; 4]) {
        let mut graph = Graph::default();
        let class = tag_of(graph.add());
        let treatment = Treatment { keeping: Keeping::Nodes, ..Treatment::default() };
        let mut walk = Walk::new(graph, vec![treatment], true, usize::MAX);
        walk.use_addresses(address_of.is_some());
        let (mut tags, address_of) = ([class, 0, 0, 0], address_of.unwrap_or(|_| 0));
        let ring = [(1, 2), (2, 3), (3, 1)].map(|(from, to)| (Referrer::Field(0), from, to));
        let holders = [(Referrer::Jvm, 0, 0), (Referrer::StaticField(0), 0, 1)];
        for (referrer, from, to) in holders.into_iter().chain(ring) {
            walk.reference(Reference {
                referrer,
                from: tags[from],
                from_class: class,
                to: &mut tags[to],
                to_class: class,
                to_size: 16,
                from_address: address_of(from) + u64::from(address_of(0) == MOVING) * 8,
                to_address: address_of(to),
            });
        }
        (walk, tags)
    }

    /// A class at this address is somewhere else when it refers.
    const MOVING: u64 = 1 << 20;

    fn edges(walk: &Walk) -> Vec<Vec<(Via, Node)>> {
        (0..walk.graph.len() as Node).map(|node| walk.graph.references(node).collect()).collect()
    }

    #[test]
    fn addresses_give_the_graph_that_tags_do() {
        let (by_tag, tags) = walk_ring(None);
        let (by_address, no_tags) = walk_ring(Some(|object| 4000 * (1 + object as u64)));
        assert_eq!((tags, no_tags), ([1, 2, 3, 4], [1, 0, 0, 0]));
        assert_eq!(edges(&by_tag)[3], [(Via::Field(0), 1)]);
        assert_eq!((edges(&by_address), by_address.stop), (edges(&by_tag), None));
    }

    #[test]
    fn an_address_that_a_tag_belies_stops_the_walk() {
        let (walk, _) = walk_ring(Some(|object| MOVING + 4000 * object as u64));
        assert_eq!(walk.stop, Some(Stop::FalseAddresses));
    }
}
