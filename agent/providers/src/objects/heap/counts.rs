//! The objects that get no node, by class and size.

use rustc_hash::FxHashMap;

use super::graph::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counted {
    pub class: Node,
    pub size: u64,
    pub count: u64,
}

/// Of a class whose instances all have one size.
#[derive(Clone, Copy, Default)]
pub struct Instances {
    pub size: u64,
    pub count: u64,
}

pub struct Counts {
    /// By class.
    pub instances: Vec<Instances>,
    by_size: FxHashMap<(Node, u64), u64>,
}

impl Counts {
    pub fn new(classes: usize) -> Self {
        Counts { instances: vec![Instances::default(); classes], by_size: FxHashMap::default() }
    }

    /// For a class whose instances differ in size.
    #[inline(never)]
    pub fn add_by_size(&mut self, class: usize, size: u64) {
        *self.by_size.entry((class as Node, size)).or_default() += 1;
    }

    pub fn by_size(&self) -> impl Iterator<Item = Counted> {
        self.by_size.iter().map(|(&(class, size), &count)| Counted { class, size, count })
    }

    /// Leaves out those that count nothing.
    pub fn all(&self) -> impl Iterator<Item = Counted> {
        let classes = (0..).zip(&self.instances).filter(|(_, instances)| instances.count > 0);
        let alike =
            classes.map(|(class, &Instances { size, count })| Counted { class, size, count });
        alike.chain(self.by_size())
    }
}
