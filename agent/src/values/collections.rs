//! Reads the JDK's common collections through their fields.
//!
//! Other threads may be changing them, and JDKs differ in their insides. So every walk is bounded,
//! every object's kind is checked, and whatever looks wrong ends the walk early.

use jscript_plan::Value;

use super::Java;
use super::layout::Shape;
use crate::jvm::{Jni, Ref};
use crate::trace::Trace;

/// The most array cells and links that one walk visits.
const LONGEST_WALK: usize = 20_000;
const DEEPEST_WRAPPING: usize = 8;

/// How a class keeps its contents. The strings are names of fields.
#[derive(Clone, Copy)]
pub enum Recipe {
    Empty,
    /// An array, and the number of its cells in use unless that is all.
    Array(&'static str, Option<&'static str>),
    /// An array with gaps, of elements or of keys each followed by its value.
    Sparse(&'static str, Option<&'static str>, bool),
    /// A circular array between `head` and `tail`.
    Deque,
    /// Elements, or else a key and a value, in fields of their own.
    Fields(&'static [&'static str], bool),
    Linked,
    /// Buckets of entries; the size; an entry's value.
    Hashed(Option<&'static str>, &'static str),
    /// Entries from `head`, linked by `after`.
    Ordered,
    Tree,
    /// Another collection; whether only its keys count.
    Wrapper(&'static str, bool),
}

pub fn recipe(class: &str) -> Option<Recipe> {
    Some(match class.strip_prefix("java.util.")? {
        "ArrayList" => Recipe::Array("elementData", Some("size")),
        "Vector" => Recipe::Array("elementData", Some("elementCount")),
        "PriorityQueue" => Recipe::Array("queue", Some("size")),
        "Arrays$ArrayList" => Recipe::Array("a", None),
        "concurrent.CopyOnWriteArrayList" => Recipe::Array("array", None),
        "ImmutableCollections$ListN" => Recipe::Array("elements", None),
        "ImmutableCollections$SetN" => Recipe::Sparse("elements", Some("size"), false),
        "ImmutableCollections$MapN" | "IdentityHashMap" => {
            Recipe::Sparse("table", Some("size"), true)
        }
        "ArrayDeque" => Recipe::Deque,
        "ImmutableCollections$List12" | "ImmutableCollections$Set12" => {
            Recipe::Fields(&["e0", "e1"], false)
        }
        "Collections$SingletonList" | "Collections$SingletonSet" => {
            Recipe::Fields(&["element"], false)
        }
        "ImmutableCollections$Map1" => Recipe::Fields(&["k0", "v0"], true),
        "Collections$SingletonMap" => Recipe::Fields(&["k", "v"], true),
        "Collections$EmptyList" | "Collections$EmptySet" | "Collections$EmptyMap" => Recipe::Empty,
        "LinkedList" => Recipe::Linked,
        "HashMap" => Recipe::Hashed(Some("size"), "value"),
        "Hashtable" => Recipe::Hashed(Some("count"), "value"),
        "concurrent.ConcurrentHashMap" => Recipe::Hashed(None, "val"),
        "LinkedHashMap" => Recipe::Ordered,
        "TreeMap" => Recipe::Tree,
        "HashSet" | "concurrent.ConcurrentHashMap$KeySetView" => Recipe::Wrapper("map", true),
        "TreeSet" | "Collections$SetFromMap" => Recipe::Wrapper("m", true),
        "Collections$UnmodifiableCollection" | "Collections$SynchronizedCollection" => {
            Recipe::Wrapper("c", false)
        }
        "Collections$UnmodifiableMap" | "Collections$SynchronizedMap" => {
            Recipe::Wrapper("m", false)
        }
        "concurrent.CopyOnWriteArraySet" => Recipe::Wrapper("al", false),
        "Properties" if !crate::session::is_jdk_8() => Recipe::Wrapper("map", false),
        _ => return None,
    })
}

/// An element, or a map's key and value.
pub struct Item<'a> {
    pub key: Java<'a>,
    pub value: Option<Java<'a>>,
}

/// `None` if the object is no collection that we know.
pub fn len(trace: &Trace, jni: Jni, object: Ref) -> Option<usize> {
    let reader = Reader { trace, jni };
    let (object, recipe, _) = reader.unwrap(object)?;
    reader.len(object, recipe)
}

pub fn first_items<'a>(
    trace: &Trace,
    jni: Jni<'a>,
    object: Ref<'a>,
    count: usize,
) -> Vec<Item<'a>> {
    let reader = Reader { trace, jni };
    let Some((object, recipe, only_keys)) = reader.unwrap(object) else { return Vec::new() };
    let items = reader.items(object, recipe).into_iter().flatten().take(count);
    items.map(|item| Item { value: item.value.filter(|_| !only_keys), ..item }).collect()
}

/// The element at an index below the collection's length; of a map, the key.
pub fn element<'a>(trace: &Trace, jni: Jni<'a>, object: Ref<'a>, index: usize) -> Option<Java<'a>> {
    let reader = Reader { trace, jni };
    match reader.unwrap(object)? {
        (list, Recipe::Array(array, _), _) => {
            Some(Java::of(jni.object_element(reader.array(list, array)?, index), false))
        }
        (object, recipe, _) => reader.items(object, recipe)?.nth(index).map(|item| item.key),
    }
}

#[derive(Clone, Copy)]
struct Reader<'t, 'a> {
    trace: &'t Trace,
    jni: Jni<'a>,
}

type Items<'t, 'a> = Box<dyn Iterator<Item = Item<'a>> + 't>;

impl<'t, 'a: 't> Reader<'t, 'a> {
    fn shape(self, object: Ref) -> Option<Shape> {
        Some(self.trace.values.layouts.of(self.trace, self.jni, object)?.shape)
    }

    fn field(self, object: Ref, name: &str) -> Option<Java<'a>> {
        let layout = self.trace.values.layouts.of(self.trace, self.jni, object)?;
        Some(Java::field(self.jni, object, layout.inherited_field(name)?))
    }

    fn link(self, object: Ref, name: &str) -> Option<Ref<'a>> {
        self.field(object, name)?.object()
    }

    fn number(self, object: Ref, name: &str) -> Option<i64> {
        if let Java::Plain(Value::Int(number)) = self.field(object, name)? {
            Some(number)
        } else {
            None
        }
    }

    fn array(self, object: Ref, name: &str) -> Option<Ref<'a>> {
        let is_of_objects = |&array: &Ref| {
            matches!(self.shape(array), Some(Shape::Array(jscript_weaver::Kind::Object)))
        };
        self.link(object, name).filter(is_of_objects)
    }

    fn cells(self, array: Ref<'a>) -> impl Iterator<Item = Option<Ref<'a>>> + 't {
        (0..self.jni.array_len(array).min(LONGEST_WALK))
            .map(move |at| self.jni.object_element(array, at))
    }

    fn chain(
        self,
        first: Option<Ref<'a>>,
        next: &'static str,
    ) -> impl Iterator<Item = Ref<'a>> + 't {
        std::iter::successors(first, move |&node| self.link(node, next)).take(LONGEST_WALK)
    }

    /// The collection inside any wrappers, and whether only its keys count.
    fn unwrap(self, mut object: Ref<'a>) -> Option<(Ref<'a>, Recipe, bool)> {
        let mut only_keys = false;
        for _ in 0..DEEPEST_WRAPPING {
            match self.shape(object)? {
                Shape::Collection(Recipe::Wrapper(inner, keys)) => {
                    (object, only_keys) = (self.link(object, inner)?, only_keys || keys)
                }
                Shape::Collection(recipe) => return Some((object, recipe, only_keys)),
                _ => return None,
            }
        }
        None
    }

    fn len(self, object: Ref<'a>, recipe: Recipe) -> Option<usize> {
        let len = match recipe {
            Recipe::Array(_, Some(size))
            | Recipe::Sparse(_, Some(size), _)
            | Recipe::Hashed(Some(size), _) => self.number(object, size)?,
            Recipe::Linked | Recipe::Ordered | Recipe::Tree => self.number(object, "size")?,
            Recipe::Array(array, None) => self.jni.array_len(self.array(object, array)?) as i64,
            Recipe::Deque => {
                let cells = self.jni.array_len(self.array(object, "elements")?) as i64;
                (self.number(object, "tail")? - self.number(object, "head")?)
                    .checked_rem_euclid(cells)?
            }
            Recipe::Hashed(None, _) => {
                let cells = self
                    .array(object, "counterCells")
                    .into_iter()
                    .flat_map(|cells| self.cells(cells));
                self.number(object, "baseCount")?
                    + cells.filter_map(|cell| self.number(cell?, "value")).sum::<i64>()
            }
            _ => self.items(object, recipe)?.count() as i64,
        };
        Some(len.max(0) as usize)
    }

    fn items(self, object: Ref<'a>, recipe: Recipe) -> Option<Items<'t, 'a>> {
        let element = |object| Item { key: Java::of(object, false), value: None };
        let entry = move |value| {
            move |node: Ref<'a>| {
                Some(Item { key: self.field(node, "key")?, value: self.field(node, value) })
            }
        };
        Some(match recipe {
            Recipe::Empty | Recipe::Wrapper(..) => Box::new(std::iter::empty()),
            Recipe::Array(array, _) => {
                Box::new(self.cells(self.array(object, array)?).map(element))
            }
            Recipe::Sparse(array, _, false) => Box::new(
                self.cells(self.array(object, array)?).filter(Option::is_some).map(element),
            ),
            Recipe::Sparse(array, _, true) => {
                let mut cells = self.cells(self.array(object, array)?);
                let pairs = std::iter::from_fn(move || cells.next().zip(cells.next()));
                Box::new(pairs.filter_map(|(key, value)| {
                    Some(Item { key: Java::Object(key?), value: Some(Java::of(value, false)) })
                }))
            }
            Recipe::Deque => {
                let (array, head) = (
                    self.array(object, "elements")?,
                    usize::try_from(self.number(object, "head")?).ok()?,
                );
                let cells = self.jni.array_len(array);
                Box::new(
                    (0..cells.min(LONGEST_WALK)).map(move |at| {
                        element(self.jni.object_element(array, (head + at) % cells))
                    }),
                )
            }
            Recipe::Fields([key, value], true) => Box::new(std::iter::once(Item {
                key: self.field(object, key)?,
                value: self.field(object, value),
            })),
            Recipe::Fields(names, _) => {
                let first = self.field(object, names.first()?)?.object();
                // A missing second element is null, or a bare `Object` that stands for none.
                let is_real = |&second: &Ref| {
                    super::take(
                        self.trace,
                        self.jni,
                        Java::Object(second),
                        jscript_plan::Form::ClassOf,
                    ) != "java.lang.Object".into()
                };
                let second = names.get(1).and_then(|name| self.link(object, name)).filter(is_real);
                Box::new([first].into_iter().chain(second.map(Some)).map(element))
            }
            Recipe::Linked => Box::new(
                self.chain(self.link(object, "first"), "next")
                    .map(move |node| element(self.link(node, "item"))),
            ),
            Recipe::Ordered => {
                Box::new(self.chain(self.link(object, "head"), "after").filter_map(entry("value")))
            }
            Recipe::Hashed(_, value) => {
                let buckets = self
                    .array(object, "table")
                    .into_iter()
                    .flat_map(move |table| self.cells(table))
                    .flatten();
                // A ConcurrentHashMap's bucket that became a tree keeps its list under `first`.
                let nodes = buckets.flat_map(move |bucket| {
                    self.chain(self.link(bucket, "first").or(Some(bucket)), "next")
                });
                let is_entry =
                    move |&node: &Ref| value != "val" || self.link(node, value).is_some();
                Box::new(nodes.take(LONGEST_WALK).filter(is_entry).filter_map(entry(value)))
            }
            Recipe::Tree => {
                Box::new(self.in_order(self.link(object, "root")).filter_map(entry("value")))
            }
        })
    }

    fn in_order(self, root: Option<Ref<'a>>) -> impl Iterator<Item = Ref<'a>> + 't {
        const DEEPEST_TREE: usize = 64;
        let (mut above, mut next) = (Vec::new(), root);
        let nodes = std::iter::from_fn(move || {
            above.extend(self.chain(next, "left").take(DEEPEST_TREE));
            let node = above.pop()?;
            next = self.link(node, "right");
            Some(node)
        });
        nodes.take(LONGEST_WALK)
    }
}
