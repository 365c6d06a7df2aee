//! Counts the strongly reachable objects by class and size, when no rule asks for more.
//!
//! It takes JVMTI's older walk, which does not tell a referrer's class and so looks up a third fewer
//! tags. An object's reference to its class comes before its fields, and tells that instead.

use super::addresses::Marks;
use super::counts::Counts;
use super::graph::Node;
use super::walk::{Keeping, Treatment, class_of_tag, tag_of};
use jscript_jvm::{Reached, TargetVisitor, Verdict};

pub struct Census<'a> {
    treatments: &'a [Treatment],
    /// The class `java.lang.Class`.
    of_classes: usize,
    /// By class, for the `Class` object itself.
    is_reached: Vec<bool>,
    counts: Counts,
    /// A size comes with every reference to an object, so these pick the first.
    marks: Marks,
    /// Of the object whose fields come next.
    weak_fields: &'a [u32],
}

impl<'a> Census<'a> {
    /// Only classes may have tags.
    pub fn new(treatments: &'a [Treatment], of_classes: Node) -> Self {
        Census {
            treatments,
            of_classes: of_classes as usize,
            is_reached: vec![false; treatments.len()],
            counts: Counts::new(treatments.len()),
            marks: Marks::default(),
            weak_fields: &[],
        }
    }

    /// `None` if addresses did not tell objects apart.
    pub fn finish(mut self) -> Option<Counts> {
        let mut marked = vec![0; self.treatments.len()];
        self.counts.by_size().for_each(|counted| marked[counted.class as usize] += counted.count);
        for (class, instances) in self.counts.instances.iter_mut().enumerate() {
            match self.treatments[class].keeping {
                Keeping::CountInstances => {}
                Keeping::Nothing => instances.count = 0,
                _ if class == self.of_classes || marked[class] == instances.count => {
                    instances.count = 0
                }
                _ => return None,
            }
        }
        Some(self.counts)
    }

    /// Gives the class that the `Class` object stands for.
    #[inline]
    fn reach_class(&mut self, object: &mut Reached) -> (usize, Verdict) {
        let class = class_of_tag(*object.tag, self.treatments.len());
        if self.is_reached[class] && *object.tag != 0 {
            return (class, Verdict::Skip);
        }
        // With a tag, a class that was not listed cannot pass for an instance of its superclass.
        (*object.tag, self.is_reached[class]) = (tag_of(class as Node), true);
        if self.treatments[self.of_classes].keeping != Keeping::Nothing {
            self.counts.add_by_size(self.of_classes, object.size);
        }
        (class, Verdict::Follow)
    }
}

impl TargetVisitor for Census<'_> {
    #[inline]
    fn class_of_instance(&mut self, mut class: Reached) -> Verdict {
        let (class, verdict) = self.reach_class(&mut class);
        self.counts.instances[class].count += 1;
        self.weak_fields = &self.treatments[class].weak_fields;
        verdict
    }

    #[inline]
    fn field(&mut self, index: u32, value: Reached) -> Verdict {
        if self.weak_fields.contains(&index) { Verdict::Skip } else { self.other(value) }
    }

    #[inline]
    fn other(&mut self, mut object: Reached) -> Verdict {
        let class = class_of_tag(object.class, self.treatments.len());
        match self.treatments[class].keeping {
            _ if class == self.of_classes => return self.reach_class(&mut object).1,
            Keeping::Nothing | Keeping::CountInstances => {
                self.counts.instances[class].size = object.size
            }
            _ if self.marks.set(object.address) => self.counts.add_by_size(class, object.size),
            _ => {}
        }
        Verdict::Follow
    }
}

#[cfg(test)]
mod tests {
    use super::super::counts::Counted;
    use super::*;

    const CLASS: Node = 0;
    const ARRAY: Node = 1;

    /// Reports a reference for each address, and then two arrays.
    fn arrays_counted(addresses: [u64; 3]) -> Option<Vec<Counted>> {
        let treatments = [Keeping::Nothing, Keeping::Nodes, Keeping::Nothing]
            .map(|keeping| Treatment { keeping, ..Treatment::default() });
        let mut census = Census::new(&treatments, CLASS);
        for address in addresses {
            census.other(Reached { class: tag_of(ARRAY), size: 24, tag: &mut 0, address });
        }
        for _ in 0..2 {
            let (class, tag) = (tag_of(CLASS), &mut tag_of(ARRAY));
            census.class_of_instance(Reached { class, size: 96, tag, address: 8 });
        }
        census.finish().map(|counts| counts.all().collect())
    }

    #[test]
    fn an_array_counts_once_unless_its_address_is_false() {
        let both = Counted { class: ARRAY, size: 24, count: 2 };
        assert_eq!(arrays_counted([800, 824, 800]), Some(vec![both]));
        assert_eq!(arrays_counted([800, 800, 800]), None);
        assert_eq!(arrays_counted([800, 824, 848]), None);
    }
}
