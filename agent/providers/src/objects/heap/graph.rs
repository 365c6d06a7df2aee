//! The objects of a heap and the strong references between them, in 12 bytes each.

use std::collections::VecDeque;

/// The loaded classes are the first nodes, so a class is known by the node of its `Class` object.
pub type Node = u32;
pub const NONE: u32 = u32::MAX;

/// How one object refers to another, or what kind of root it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Via {
    Field(u16),
    Element,
    StaticField(u16),
    // Of two chains that are equally short, the one from the earlier kind of root is shown.
    Thread,
    /// In the method with this index.
    Local(u16),
    Jni,
    Jvm,
    /// From an object to its class.
    Class,
    Loader,
    /// From a class to a constant, a supertype or the like.
    Constant,
}

#[derive(Clone, Copy)]
struct Object {
    /// [`NONE`] until the walk reaches it.
    class: Node,
    size_in_words: u32,
    last_edge: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    to: Node,
    via: Via,
    /// The same object's previous edge.
    previous: u32,
}

#[derive(Default)]
pub struct Graph {
    objects: Vec<Object>,
    edges: Vec<Edge>,
    roots: Vec<(Via, Node)>,
}

/// The last reference of a shortest chain to an object.
#[derive(Clone, Copy)]
pub struct Holder {
    /// [`NONE`] for a root.
    pub from: Node,
    pub via: Via,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    pub fn edge_bytes(&self) -> usize {
        self.edges.len() * size_of::<Edge>()
    }

    /// Adds an object that is not reached yet.
    pub fn add(&mut self) -> Node {
        self.objects.push(Object { class: NONE, size_in_words: 0, last_edge: NONE });
        (self.objects.len() - 1) as Node
    }

    pub fn reach(&mut self, node: Node, class: Node, size: u64) {
        let object = &mut self.objects[node as usize];
        (object.class, object.size_in_words) = (class, (size / 8) as u32);
    }

    pub fn connect(&mut self, from: Option<Node>, via: Via, to: Node) {
        let Some(from) = from else { return self.roots.push((via, to)) };
        let last = &mut self.objects[from as usize].last_edge;
        self.edges.push(Edge { to, via, previous: *last });
        *last = (self.edges.len() - 1) as u32;
    }

    /// `None` if the object is not strongly reachable.
    pub fn class(&self, node: Node) -> Option<Node> {
        Some(self.objects[node as usize].class).filter(|&class| class != NONE)
    }

    pub fn size(&self, node: Node) -> u64 {
        8 * u64::from(self.objects[node as usize].size_in_words)
    }

    pub fn roots(&self) -> impl Iterator<Item = Node> {
        self.roots.iter().map(|&(_, node)| node)
    }

    pub fn references(&self, from: Node) -> impl Iterator<Item = (Via, Node)> {
        let edge = |index: u32| self.edges.get(index as usize);
        let last = edge(self.objects[from as usize].last_edge);
        std::iter::successors(last, move |it| edge(it.previous)).map(|it| (it.via, it.to))
    }

    /// Searches breadth first. A class that is never unloaded counts as a root, so that a chain
    /// starts at its static field rather than at whatever holds its loader.
    pub fn holders(&self, permanent_classes: &[Node]) -> Vec<Option<Holder>> {
        let mut holders = vec![None; self.len()];
        let mut firsts: Vec<_> = self.roots.iter().map(|&(via, to)| (via, NONE, to)).collect();
        for &class in permanent_classes {
            holders[class as usize] = Some(Holder { from: NONE, via: Via::Jvm });
            firsts.extend(self.references(class).map(|(via, to)| (via, class, to)));
        }
        firsts.sort_by_key(|&(via, ..)| via);
        let mut queue = VecDeque::new();
        let mut hold = |queue: &mut VecDeque<Node>, from, via, to: Node| {
            if holders[to as usize].is_none() {
                holders[to as usize] = Some(Holder { from, via });
                queue.push_back(to);
            }
        };
        firsts.into_iter().for_each(|(via, from, to)| hold(&mut queue, from, via, to));
        while let Some(from) = queue.pop_front() {
            self.references(from).for_each(|(via, to)| hold(&mut queue, from, via, to));
        }
        holders
    }
}
