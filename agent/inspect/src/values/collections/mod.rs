//! Reads the JDK's collections through their fields.
//!
//! Other threads may be changing them, and JDKs differ in their insides. So every walk is bounded,
//! every object's kind is checked, and whatever looks wrong gives no answer rather than a false one.

mod items;
mod lookup;
mod recipes;

use std::cell::Cell;

use jscript_plan::Value;

pub use recipes::{Recipe, recipe};

use super::Java;
use super::layout::Shape;
use crate::values::Values;
use jscript_jvm::{Jni, Ref};
use recipes::Part;

/// The most array cells and links that one question visits.
const LONGEST_WALK: usize = 30_000;
const DEEPEST_WRAPPING: usize = 8;

/// An element, or a map's key and value.
pub struct Item<'a> {
    pub key: Java<'a>,
    pub value: Option<Java<'a>>,
}

/// `None` if it cannot be told.
pub fn len(values: &Values, jni: Jni, object: Ref) -> Option<usize> {
    let reader = Reader { values, jni, steps: &Cell::new(0) };
    reader.len_of(&reader.unwrap(object)?)
}

/// It may give fewer.
pub fn first_items<'a>(
    values: &Values,
    jni: Jni<'a>,
    object: Ref<'a>,
    count: usize,
) -> Vec<Item<'a>> {
    let reader = Reader { values, jni, steps: &Cell::new(0) };
    let items = reader.unwrap(object).and_then(|view| {
        let len = if view.is_reversed { reader.len_of(&view)? } else { count };
        let first = len.saturating_sub(count);
        let mut items: Vec<_> = reader.items_of(&view, first)?.take(len - first).collect();
        if view.is_reversed {
            items.reverse();
        }
        (!view.is_reversed || items.len() == len - first).then_some(items)
    });
    items.unwrap_or_default()
}

/// `collection[key]`: a map's value, or else the element at an index. Null if there is none, and
/// `None` if that cannot be told.
pub fn get<'a>(values: &Values, jni: Jni<'a>, object: Ref<'a>, key: &Java<'a>) -> Option<Java<'a>> {
    let reader = Reader { values, jni, steps: &Cell::new(0) };
    let view = reader.unwrap(object)?;
    if view.part == Part::All && view.recipe.is_map() {
        return reader.look_up(view.object, view.recipe, key);
    }
    let len = reader.len_of(&view)?;
    let Some(index) = super::position(values, jni, key, len) else { return Some(Java::NULL) };
    let index = if view.is_reversed { len - 1 - index } else { index };
    let item = reader.items_of(&view, index)?.next()?;
    item.value.is_none().then_some(item.key)
}

/// A collection as the wrappers around it show it.
struct View<'a> {
    object: Ref<'a>,
    recipe: Recipe,
    part: Part,
    /// The first index and the length of a sublist.
    slice: Option<(usize, usize)>,
    is_reversed: bool,
}

#[derive(Clone, Copy)]
struct Reader<'t, 'a> {
    values: &'t Values,
    jni: Jni<'a>,
    steps: &'t Cell<usize>,
}

impl<'t, 'a: 't> Reader<'t, 'a> {
    fn shape(self, object: Ref) -> Option<Shape> {
        Some(self.values.layouts.of(self.values, self.jni, object)?.shape)
    }

    fn field(self, object: Ref, name: &str) -> Option<Java<'a>> {
        let layout = self.values.layouts.of(self.values, self.jni, object)?;
        Some(Java::field(self.jni, object, layout.inherited_field(name)?))
    }

    fn link(self, object: Ref, name: &str) -> Option<Ref<'a>> {
        self.field(object, name)?.object()
    }

    fn number(self, object: Ref, name: &str) -> Option<i64> {
        match self.field(object, name)? {
            Java::Plain(Value::Int(number)) => Some(number),
            _ => None,
        }
    }

    fn size(self, object: Ref, name: &str) -> Option<usize> {
        usize::try_from(self.number(object, name)?).ok()
    }

    fn is_set(self, object: Ref, name: &str) -> bool {
        matches!(self.field(object, name), Some(Java::Plain(Value::Bool(true))))
    }

    fn array(self, object: Ref, name: &str) -> Option<Ref<'a>> {
        let is_of_objects = |&array: &Ref| {
            matches!(self.shape(array), Some(Shape::Array(jscript_weaver::Kind::Object)))
        };
        self.link(object, name).filter(is_of_objects)
    }

    /// False once the walk has gone on for too long.
    fn step(self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.is_within_bounds()
    }

    fn is_within_bounds(self) -> bool {
        self.steps.get() <= LONGEST_WALK
    }

    fn cells(self, array: Ref<'a>, first: usize) -> impl Iterator<Item = Option<Ref<'a>>> + 't {
        (first..self.jni.array_len(array))
            .map_while(move |at| self.step().then(|| self.jni.object_element(array, at)))
    }

    fn chain(
        self,
        first: Option<Ref<'a>>,
        next: &'static str,
    ) -> impl Iterator<Item = Ref<'a>> + 't {
        std::iter::successors(first, move |&node| self.link(node, next))
            .take_while(move |_| self.step())
    }

    fn unwrap(self, object: Ref<'a>) -> Option<View<'a>> {
        let mut view = View {
            object,
            recipe: Recipe::Opaque,
            part: Part::All,
            slice: None,
            is_reversed: false,
        };
        for _ in 0..DEEPEST_WRAPPING {
            let outer = view.object;
            let Shape::Collection(recipe) = self.shape(outer)? else { return None };
            let inner: &[&str] = match recipe {
                Recipe::Opaque => return None,
                Recipe::View(fields, part) => {
                    view.part = if view.part == Part::All { part } else { view.part };
                    view.is_reversed ^= self.is_set(outer, "reversed");
                    fields
                }
                Recipe::Reversed(field) if view.slice.is_none() => {
                    view.is_reversed ^= true;
                    &[field]
                }
                Recipe::Reversed(_) => return None,
                Recipe::Slice => {
                    let (first, len) = view.slice.unwrap_or((0, self.size(outer, "size")?));
                    view.slice = Some((first + self.size(outer, "offset")?, len));
                    &["root", "l", "this$0"]
                }
                _ => return Some(View { recipe, ..view }),
            };
            view.object = inner.iter().find_map(|name| self.link(outer, name))?;
        }
        None
    }

    fn len_of(self, view: &View<'a>) -> Option<usize> {
        view.slice.map(|(_, len)| len).or_else(|| self.len(view.object, view.recipe))
    }

    /// In the inner collection's order, from that index on.
    fn items_of(
        self,
        view: &View<'a>,
        first: usize,
    ) -> Option<impl Iterator<Item = Item<'a>> + use<'t, 'a>> {
        let (first, part) = (first + view.slice.map_or(0, |(first, _)| first), view.part);
        Some(self.items(view.object, view.recipe, first)?.map(move |item| match part {
            Part::All | Part::Entries => item,
            Part::Keys => Item { key: item.key, value: None },
            Part::Values => Item { key: item.value.unwrap_or(Java::NULL), value: None },
        }))
    }
}
