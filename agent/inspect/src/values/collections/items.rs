//! The length and the items of each kind of collection.

use jscript_plan::Value;
use jscript_weaver::Kind;

use super::recipes::Hashing;
use super::{Item, Reader, Recipe};
use crate::values::Java;
use crate::values::layout::Shape;
use jscript_jvm::Ref;

const DEEPEST_TREE: usize = 64;

type Items<'t, 'a> = Box<dyn Iterator<Item = Item<'a>> + 't>;

impl Recipe {
    pub(super) fn is_map(self) -> bool {
        use Recipe::*;
        matches!(
            self,
            Sparse(.., true)
                | Fields(_, true)
                | Hashed(_)
                | Ordered
                | Tree
                | Range
                | SkipList
                | EnumMap
        )
    }
}

fn element(object: Option<Ref>) -> Item {
    Item { key: Java::of(object, false), value: None }
}

impl<'t, 'a: 't> Reader<'t, 'a> {
    pub(super) fn len(self, object: Ref<'a>, recipe: Recipe) -> Option<usize> {
        let size = |name| self.size(object, name);
        match recipe {
            Recipe::Array(_, Some(name))
            | Recipe::Sparse(_, Some(name), _)
            | Recipe::Linked(name) => size(name),
            Recipe::Hashed(Hashing::HashMap) | Recipe::Ordered | Recipe::Tree | Recipe::EnumMap => {
                size("size")
            }
            Recipe::Hashed(Hashing::Hashtable) | Recipe::Ring => size("count"),
            Recipe::Copies => size("n"),
            Recipe::Array(array, None) => Some(self.jni.array_len(self.array(object, array)?)),
            Recipe::Deque => {
                let cells = self.jni.array_len(self.array(object, "elements")?) as i64;
                let len = self.number(object, "tail")? - self.number(object, "head")?;
                Some(len.checked_rem_euclid(cells)? as usize)
            }
            Recipe::Hashed(Hashing::Concurrent) => {
                let cells = self.array(object, "counterCells").into_iter();
                let cells = cells.flat_map(|cells| self.cells(cells, 0));
                let more: i64 = cells.filter_map(|cell| self.number(cell?, "value")).sum();
                Some((self.number(object, "baseCount")? + more).max(0) as usize)
            }
            Recipe::Queue if self.link(object, "takeLock").is_some() => {
                self.size(self.link(object, "count")?, "value")
            }
            _ => Some(self.items(object, recipe, 0)?.count()).filter(|_| self.is_within_bounds()),
        }
    }

    /// From that index on. They end early if the walk grows too long, and may run on past the length.
    pub(super) fn items(
        self,
        object: Ref<'a>,
        recipe: Recipe,
        first: usize,
    ) -> Option<Items<'t, 'a>> {
        let circle = |array, head| -> Option<Items<'t, 'a>> {
            let (array, head) = (self.array(object, array)?, self.size(object, head)?);
            let cells = self.jni.array_len(array);
            let cell = move |at| element(self.jni.object_element(array, (head + at) % cells));
            Some(Box::new((first..cells).map(cell)))
        };
        match recipe {
            Recipe::Array(array, _) => {
                Some(Box::new(self.cells(self.array(object, array)?, first).map(element)))
            }
            Recipe::Deque => circle("elements", "head"),
            Recipe::Ring => circle("items", "takeIndex"),
            Recipe::Copies => {
                let copied = self.link(object, "element");
                Some(Box::new(std::iter::repeat_with(move || element(copied))))
            }
            _ => Some(Box::new(self.walk(object, recipe)?.skip(first))),
        }
    }

    fn walk(self, object: Ref<'a>, recipe: Recipe) -> Option<Items<'t, 'a>> {
        let entry = move |node| self.entry(node);
        Some(match recipe {
            Recipe::Empty => Box::new(std::iter::empty()),
            Recipe::Sparse(array, _, false) => Box::new(
                self.cells(self.array(object, array)?, 0).filter(Option::is_some).map(element),
            ),
            Recipe::Sparse(array, _, true) => {
                let mut cells = self.cells(self.array(object, array)?, 0);
                let pairs = std::iter::from_fn(move || cells.next().zip(cells.next()));
                Box::new(pairs.filter_map(|(key, value)| {
                    Some(Item { key: Java::Object(key?), value: Some(Java::of(value, false)) })
                }))
            }
            Recipe::Fields([key, value], true) => Box::new(std::iter::once(Item {
                key: self.field(object, key)?,
                value: self.field(object, value),
            })),
            Recipe::Fields(names, _) => {
                let first = self.field(object, names.first()?)?.object();
                let second = names.get(1).and_then(|name| self.link(object, name));
                let second = second.filter(|&it| !self.is_placeholder(it));
                Box::new([first].into_iter().chain(second.map(Some)).map(element))
            }
            Recipe::Linked(_) => Box::new(
                self.chain(self.link(object, "first"), "next")
                    .map(move |node| element(self.link(node, "item"))),
            ),
            Recipe::Queue => Box::new(
                self.chain(self.link(object, "head"), "next")
                    .filter_map(move |node| self.link(node, "item").map(Some).map(element)),
            ),
            Recipe::Ordered => {
                Box::new(self.chain(self.link(object, "head"), "after").filter_map(entry))
            }
            Recipe::Hashed(_) => {
                let table = self.array(object, "table").into_iter();
                let buckets = table.flat_map(move |table| self.cells(table, 0)).flatten();
                Box::new(buckets.flat_map(move |bucket| self.bucket(bucket)).filter_map(entry))
            }
            Recipe::Tree => Box::new(self.in_order(object).filter_map(entry)),
            Recipe::Range => Box::new(self.in_range(object)?.into_iter()),
            Recipe::SkipList => {
                let first = self.link(object, "head").and_then(|head| self.link(head, "node"));
                // Markers have no key, and a deleted entry has no value.
                let is_live = |it: &Item| {
                    !it.key.is_null() && it.value.as_ref().is_some_and(|it| !it.is_null())
                };
                Box::new(self.chain(first, "next").filter_map(entry).filter(is_live))
            }
            Recipe::EnumSet => {
                let (universe, bits) =
                    (self.array(object, "universe")?, self.field(object, "elements")?);
                let word = move |at| match &bits {
                    Java::Plain(word) => word.clone(),
                    Java::Object(words)
                        if matches!(self.shape(*words), Some(Shape::Array(Kind::Long))) =>
                    {
                        self.jni.primitive_element(*words, Kind::Long, at)
                    }
                    _ => Value::Unit,
                };
                let has = move |at: usize| matches!(word(at / 64), Value::Int(word) if word >> (at % 64) & 1 != 0);
                let constants = self.cells(universe, 0).enumerate();
                Box::new(constants.filter(move |&(at, _)| has(at)).map(|(_, it)| element(it)))
            }
            Recipe::EnumMap => {
                let keys = self.cells(self.array(object, "keyUniverse")?, 0);
                let pairs = keys.zip(self.cells(self.array(object, "vals")?, 0));
                Box::new(pairs.filter_map(move |(key, value)| {
                    let value = Some(value?).filter(|&it| !self.is_a(it, "java.util.EnumMap$1"));
                    Some(Item { key: Java::Object(key?), value: Some(Java::of(value, false)) })
                }))
            }
            _ => return None,
        })
    }

    /// `None` for a node that is no entry, or whose weak key is gone.
    pub(super) fn entry(self, node: Ref<'a>) -> Option<Item<'a>> {
        let key =
            self.field(node, "key").or_else(|| self.link(node, "referent").map(Java::Object))?;
        let value =
            self.field(node, "value").or_else(|| self.link(node, "val").map(Java::Object))?;
        Some(Item { key, value: Some(value) })
    }

    /// A `ConcurrentHashMap`'s bucket that became a tree keeps its list under `first`.
    pub(super) fn bucket(self, head: Ref<'a>) -> impl Iterator<Item = Ref<'a>> + 't {
        // A weak entry's own `next` hides that of `Reference`.
        let next = move |&node: &Ref<'a>| {
            let layout = self.values.layouts.of(self.values, self.jni, node)?;
            self.jni.object_field(node, layout.field("next")?)
        };
        std::iter::successors(self.link(head, "first").or(Some(head)), next)
            .take_while(move |_| self.step())
    }

    pub(super) fn in_order(self, tree: Ref<'a>) -> impl Iterator<Item = Ref<'a>> + 't {
        let (mut above, mut next) = (Vec::new(), self.link(tree, "root"));
        std::iter::from_fn(move || {
            above.extend(self.chain(next, "left").take(DEEPEST_TREE));
            let node = above.pop().filter(|_| self.is_within_bounds())?;
            next = self.link(node, "right");
            Some(node)
        })
    }

    /// A missing second element is null, or a bare `Object` that stands for none.
    fn is_placeholder(self, object: Ref) -> bool {
        self.is_a(object, "java.lang.Object")
    }

    fn is_a(self, object: Ref, class: &str) -> bool {
        let layout = self.values.layouts.of(self.values, self.jni, object);
        layout.is_some_and(|layout| layout.name == class)
    }
}
