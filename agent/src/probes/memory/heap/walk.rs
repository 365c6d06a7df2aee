//! What happens while the JVM is paused: references come in, and go into the graph or the counts.
//!
//! A tag costs the JVM more than all the rest, so an object gets one, and a node, only if it must.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Node, Via};
use crate::jvm::{HeapVisitor, MethodId, Reference, Referrer, Verdict};

/// Our own arrays, and the JVM's entry for a tag.
const BYTES_PER_NODE: usize = 120;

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
}

pub struct Walk {
    /// By class. The last stands for classes that were loaded too late to be listed.
    treatments: Vec<Treatment>,
    keeps_edges: bool,
    memory_limit: usize,
    pub graph: Graph,
    /// By class: the size of an instance and their number, for [`Keeping::CountInstances`].
    pub instances: Vec<(u64, u64)>,
    /// Numbers by class and size.
    pub primitive_arrays: FxHashMap<(Node, u64), u64>,
    /// The index that [`Via::Local`] gives each method.
    pub methods: FxHashMap<MethodId, u16>,
    pub is_out_of_memory: bool,
}

pub fn tag_of(node: Node) -> u64 {
    u64::from(node) + 1
}

pub fn node_of(tag: u64) -> Option<Node> {
    tag.checked_sub(1).map(|node| node as Node)
}

impl Walk {
    /// `graph` has a node for each class, and for each object that is tagged already.
    pub fn new(graph: Graph, treatments: Vec<Treatment>, edges: bool, memory: usize) -> Self {
        Walk {
            instances: vec![(0, 0); treatments.len()],
            treatments,
            keeps_edges: edges,
            // Nodes and edges are numbered in 32 bits.
            memory_limit: memory.min(32 << 30),
            graph,
            primitive_arrays: FxHashMap::default(),
            methods: FxHashMap::default(),
            is_out_of_memory: false,
        }
    }

    fn class(&self, tag: u64) -> usize {
        (tag.wrapping_sub(1) as usize).min(self.treatments.len() - 1)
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
        let Reference { referrer, from, to, to_size, .. } = reference;
        let (from_class, class) =
            (self.class(reference.from_class), self.class(reference.to_class));
        let source = &self.treatments[from_class];
        let mut keeps_edge = self.keeps_edges;
        match referrer {
            Referrer::Field(index) if source.weak_fields.contains(&index) => return Verdict::Skip,
            Referrer::Instance => {
                let is_counted = from == 0 && source.keeping == Keeping::CountInstances;
                self.instances[from_class].1 += u64::from(is_counted);
                keeps_edge &= !source.is_permanent;
            }
            _ => {}
        }
        if *to == 0 && self.treatments[class].keeping == Keeping::Nodes {
            *to = tag_of(self.graph.add());
        }
        let Some(node) = node_of(*to) else {
            self.instances[class].0 = to_size;
            return Verdict::Follow;
        };
        self.graph.reach(node, class as Node, to_size);
        let is_root = matches!(
            referrer,
            Referrer::Thread | Referrer::Local(_) | Referrer::Jni | Referrer::Jvm
        );
        if keeps_edge && (is_root || from != 0) {
            let via = self.via(referrer);
            self.graph.connect(node_of(from).filter(|_| !is_root), via, node);
        }
        let memory = self.graph.len() * BYTES_PER_NODE + self.graph.edge_bytes();
        self.is_out_of_memory |= memory > self.memory_limit;
        if self.is_out_of_memory { Verdict::Abort } else { Verdict::Follow }
    }

    fn primitive_array(&mut self, tag: u64, class: u64, size: u64) {
        let class = self.class(class);
        if tag == 0 && self.treatments[class].keeping == Keeping::CountPrimitiveArrays {
            *self.primitive_arrays.entry((class as Node, size)).or_default() += 1;
        }
    }
}
