//! Chains of references by type and field. Objects that are held alike share a chain.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Holder, NONE, Node, Via};

/// The index of a chain's last link, which is greater than that of the link before.
pub type Chain = u32;

/// A cycle of steps is shown for this many turns, as in a map of maps of maps.
const TURNS: usize = 3;
/// A chain shows this many steps that it has had before, in no regular order, and skips the rest.
const MOST_REPEATS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    InstanceOf(Node),
    /// The `Class` object itself.
    Class(Node),
}

/// A reference, and the class whose fields it is numbered among.
pub type Label = (Via, Node);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// `None` for the object that `holds()` starts from.
    pub label: Option<Label>,
    pub subject: Subject,
    pub is_new: bool,
}

pub struct Link {
    pub previous: Option<Chain>,
    pub step: Step,
    /// The references that were folded into this link.
    pub linked_by: BTreeSet<Label>,
}

/// Which nodes are what.
#[derive(Clone, Default)]
pub struct Roles {
    /// The nodes below this are classes.
    pub classes: Node,
    /// Those that are never unloaded, in order.
    pub permanent_classes: Vec<Node>,
    /// The objects that the trace saw made.
    pub new: Range<Node>,
}

pub struct Chains<'g> {
    graph: &'g Graph,
    roles: &'g Roles,
    pub links: Vec<Link>,
    extensions: FxHashMap<(Option<Chain>, Step), Chain>,
    holders: Vec<Option<Holder>>,
    /// The chain from a root to each object, or [`NONE`] until it is asked for.
    retainers: Vec<Chain>,
}

impl<'g> Chains<'g> {
    pub fn new(graph: &'g Graph, roles: &'g Roles) -> Self {
        let (links, extensions, holders, retainers) = Default::default();
        Chains { graph, roles, links, extensions, holders, retainers }
    }

    /// A shortest chain from a root, if there is one.
    pub fn retainers(&mut self, node: Node) -> Option<Chain> {
        if self.holders.is_empty() {
            self.holders = self.graph.holders(&self.roles.permanent_classes);
            self.retainers = vec![NONE; self.graph.len()];
        }
        let mut unknown = Vec::new();
        let mut at = node;
        let mut chain = loop {
            if self.retainers[at as usize] != NONE {
                break Some(self.retainers[at as usize]);
            }
            let holder = self.holders[at as usize]?;
            unknown.push((holder, at));
            at = holder.from;
            if at == NONE || self.is_permanent(at) {
                break None;
            }
        };
        for (holder, to) in unknown.into_iter().rev() {
            let extended = self.extend(chain, self.step(Some(holder), to));
            self.retainers[to as usize] = extended;
            chain = Some(extended);
        }
        chain
    }

    /// The chain to each object that `node` leads to, nearest first, and whether that is all of
    /// them. It does not go through classes, which lead nearly everywhere.
    pub fn holds(&mut self, node: Node, at_most: usize) -> (Vec<Chain>, bool) {
        self.reach(node, at_most, |_, _, _| true)
    }

    /// The same for the timeline, which asks it of every survivor and so must not get the whole
    /// heap for each. It goes on only through an object that is retained by this very chain, and
    /// not through the next of `node`'s own type.
    pub fn owns(&mut self, node: Node, at_most: usize) -> (Vec<Chain>, bool) {
        self.retainers(node);
        self.reach(node, at_most, |chains, from, to| {
            chains.holders[to as usize].is_some_and(|holder| holder.from == from)
                && chains.subject(to) != chains.subject(node)
        })
    }

    fn reach(
        &mut self,
        node: Node,
        at_most: usize,
        goes_on: impl Fn(&Self, Node, Node) -> bool,
    ) -> (Vec<Chain>, bool) {
        let start = self.extend(None, self.step(None, node));
        let mut seen = FxHashSet::from_iter([node]);
        let mut queue = VecDeque::from([(node, start)]);
        let mut chains = Vec::new();
        while let Some((from, chain)) = queue.pop_front() {
            for (via, to) in self.graph.references(from) {
                if via == Via::Class || !seen.insert(to) {
                    continue;
                }
                if chains.len() == at_most {
                    return (chains, false);
                }
                let extended = self.extend(Some(chain), self.step(Some(Holder { from, via }), to));
                chains.push(extended);
                let is_open = to >= self.roles.classes && goes_on(self, from, to);
                queue.extend(is_open.then_some((to, extended)));
            }
        }
        (chains, true)
    }

    fn is_permanent(&self, node: Node) -> bool {
        node < self.roles.classes && self.roles.permanent_classes.binary_search(&node).is_ok()
    }

    fn subject(&self, node: Node) -> Subject {
        match node < self.roles.classes {
            true => Subject::Class(node),
            false => Subject::InstanceOf(self.graph.class(node).unwrap_or(NONE)),
        }
    }

    fn step(&self, holder: Option<Holder>, to: Node) -> Step {
        let label = holder.map(|Holder { from, via }| match from {
            NONE => (via, NONE),
            _ => match self.subject(from) {
                Subject::InstanceOf(class) | Subject::Class(class) => (via, class),
            },
        });
        Step { label, subject: self.subject(to), is_new: self.roles.new.contains(&to) }
    }

    fn extend(&mut self, previous: Option<Chain>, step: Step) -> Chain {
        if let Some(&known) = self.extensions.get(&(previous, step)) {
            return known;
        }
        let chain = match previous.and_then(|previous| self.folds_into(previous, step)) {
            Some(earlier) => {
                self.links[earlier as usize].linked_by.extend(step.label);
                earlier
            }
            None => {
                self.links.push(Link { previous, step, linked_by: BTreeSet::new() });
                (self.links.len() - 1) as Chain
            }
        };
        self.extensions.insert((previous, step), chain);
        chain
    }

    /// The link that stands for this step too: in a list or tree of one type, the last one; in a
    /// longer cycle of types, the step's latest occurrence. Maps that lie in different objects share
    /// steps and yet are no cycle, so a fold never takes out a step that the chain has nowhere else.
    fn folds_into(&mut self, previous: Chain, step: Step) -> Option<Chain> {
        let link = |chain: Chain| &self.links[chain as usize];
        let last = link(previous).step;
        let is_field = matches!(step.label, Some((Via::Field(_), _)));
        let is_alike = (last.subject, last.is_new) == (step.subject, step.is_new);
        if is_field && is_alike && last.label.is_some() {
            return Some(previous);
        }
        let earlier = || std::iter::successors(Some(previous), |&chain| link(chain).previous);
        let period = 1 + earlier().position(|chain| link(chain).step == step)?;
        let steps: Vec<_> = earlier().map(|chain| link(chain).step).collect();
        let turns = steps.chunks(period).take_while(|turn| *turn == &steps[..period]).count();
        if turns >= TURNS {
            return earlier().nth(period - 1);
        }
        let repeats = steps.len() - steps.iter().collect::<FxHashSet<_>>().len();
        let before_last = link(previous).previous;
        (repeats > MOST_REPEATS && steps[1..].contains(&last))
            .then(|| self.extend(before_last, step))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOLDER: Node = 0;
    const A: Node = 1;
    const B: Node = 2;

    /// Three classes, of which `HOLDER` is permanent.
    fn heap() -> (Graph, Roles) {
        let mut graph = Graph::default();
        (0..3).for_each(|_| _ = graph.add());
        (graph, Roles { classes: 3, permanent_classes: vec![HOLDER], new: 0..0 })
    }

    fn object(graph: &mut Graph, from: Option<Node>, via: Via, class: Node) -> Node {
        let node = graph.add();
        graph.reach(node, class, 16);
        graph.connect(from, via, node);
        node
    }

    /// Objects of these classes in a row, from a static field. Returns the last.
    fn row(graph: &mut Graph, classes: impl Iterator<Item = Node>) -> Node {
        classes.fold(HOLDER, |from, class| {
            let via = if from == HOLDER { Via::StaticField(0) } else { Via::Field(1) };
            object(graph, Some(from), via, class)
        })
    }

    fn vias(chains: &Chains, chain: Chain) -> Vec<Via> {
        let links = std::iter::successors(Some(chain), |&it| chains.links[it as usize].previous);
        let mut vias: Vec<_> =
            links.filter_map(|it| Some(chains.links[it as usize].step.label?.0)).collect();
        vias.reverse();
        vias
    }

    #[test]
    fn the_shortest_chain_wins_and_a_static_field_breaks_ties() {
        let (mut graph, roles) = heap();
        let far = row(&mut graph, [A, B, A].into_iter());
        graph.connect(None, Via::Local(0), far);
        let near = object(&mut graph, None, Via::Thread, B);
        graph.connect(Some(HOLDER), Via::StaticField(4), near);
        let unreached = graph.add();
        let mut chains = Chains::new(&graph, &roles);
        let found = [far, near].map(|node| chains.retainers(node).unwrap());
        assert_eq!(found.map(|it| vias(&chains, it)), [[Via::Local(0)], [Via::StaticField(4)]]);
        assert_eq!(chains.retainers(unreached), None);
    }

    #[test]
    fn a_long_list_folds_into_one_link() {
        let (mut graph, roles) = heap();
        let last = row(&mut graph, std::iter::repeat_n(A, 200_000).chain([B]));
        let mut chains = Chains::new(&graph, &roles);
        let chain = chains.retainers(last).unwrap();
        assert_eq!(vias(&chains, chain), [Via::StaticField(0), Via::Field(1)]);
        assert_eq!(chains.links[0].linked_by, BTreeSet::from([(Via::Field(1), A)]));
    }

    #[test]
    fn a_list_of_alternating_types_folds_too() {
        let (mut graph, roles) = heap();
        let last = row(&mut graph, [A, B].into_iter().cycle().take(10_000));
        let mut chains = Chains::new(&graph, &roles);
        chains.retainers(last).unwrap();
        assert_eq!(chains.links.len(), 1 + 2 * TURNS);
    }

    #[test]
    fn a_list_of_types_in_no_order_stays_short() {
        let (mut graph, roles) = heap();
        let mut random = fastrand::Rng::with_seed(1);
        let last = row(&mut graph, std::iter::repeat_with(|| random.u32(1..5)).take(100_000));
        let mut chains = Chains::new(&graph, &roles);
        chains.retainers(last).unwrap();
        assert!(chains.links.len() < 200, "{}", chains.links.len());
    }

    #[test]
    fn owns_stops_at_what_others_retain() {
        let (mut graph, roles) = heap();
        let [top, shared] = [A, B].map(|class| object(&mut graph, None, Via::Jni, class));
        graph.connect(Some(top), Via::Field(0), shared);
        let own = object(&mut graph, Some(top), Via::Field(1), B);
        [shared, own].iter().for_each(|&from| _ = object(&mut graph, Some(from), Via::Field(2), A));
        let mut chains = Chains::new(&graph, &roles);
        assert_eq!([chains.owns(top, 9), chains.holds(top, 9)].map(|(held, _)| held.len()), [3, 4]);
    }

    #[test]
    fn holds_reaches_each_object_once_and_stops_at_classes() {
        let (mut graph, roles) = heap();
        let top = object(&mut graph, None, Via::Jni, A);
        let shared = object(&mut graph, Some(top), Via::Field(0), B);
        graph.connect(Some(top), Via::Field(1), shared);
        graph.connect(Some(shared), Via::Field(0), top);
        graph.connect(Some(shared), Via::Field(1), HOLDER);
        object(&mut graph, Some(HOLDER), Via::StaticField(0), B);
        let mut chains = Chains::new(&graph, &roles);
        let (held, is_all) = chains.holds(top, 9);
        assert_eq!((held.len(), is_all), (2, true));
        assert_eq!(chains.holds(top, 1), (vec![held[0]], false));
    }
}
