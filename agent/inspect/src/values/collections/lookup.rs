//! Finds a map's entry without running `hashCode`, `equals` or `compareTo`. That can be done for
//! strings, boxes and enums. Any other key is found only if it is the very same object.

use std::cmp::Ordering;

use jscript_plan::{BinaryOp, Value, ops};

use super::recipes::Hashing;
use super::{Item, Reader, Recipe};
use crate::values::layout::Shape;
use crate::values::{Java, scalar};
use jscript_jvm::Ref;

/// How often a `ConcurrentHashMap` may be seen to grow during one search.
const MOST_RESIZES: usize = 4;

impl<'t, 'a: 't> Reader<'t, 'a> {
    /// Null if the map lacks the key; `None` if that cannot be told.
    pub(super) fn look_up(self, map: Ref<'a>, recipe: Recipe, key: &Java<'a>) -> Option<Java<'a>> {
        let value = scalar(self.values, self.jni, key);
        let is_it = |item: &Item<'a>| match (&value, key.object().zip(item.key.object())) {
            (_, Some((one, other))) if self.jni.is_same(one, other) => true,
            (Some(value), _) => scalar(self.values, self.jni, &item.key).is_some_and(|known| {
                ops::binary(BinaryOp::Equal, value, &known) == Ok(Value::Bool(true))
            }),
            _ => false,
        };
        let near = value.as_ref().and_then(|value| self.candidates(map, recipe, value));
        if let Some(item) = near.iter().flatten().find(|item| is_it(item)) {
            return item.value.clone();
        }
        let mut items = self.items(map, recipe, 0)?.peekable();
        // An enum is known to the script by its name, which does not tell where it lies.
        let is_placed_by_value = |item: &Item| {
            matches!(
                item.key.object().and_then(|key| self.shape(key)),
                Some(Shape::String | Shape::Boxed)
            )
        };
        if near.is_some() && items.peek().is_some_and(is_placed_by_value) {
            return Some(Java::NULL);
        }
        // A comparator may take different keys for the same.
        let is_plain = value.is_some() && self.link(map, "comparator").is_none();
        let mut is_empty = true;
        match items.inspect(|_| is_empty = false).find(is_it) {
            Some(item) => item.value,
            None => (self.is_within_bounds() && (is_plain || is_empty)).then_some(Java::NULL),
        }
    }

    /// The few entries among which that key must be, if the map places its keys by their values.
    fn candidates(self, map: Ref<'a>, recipe: Recipe, key: &Value) -> Option<Vec<Item<'a>>> {
        let hashing = match recipe {
            Recipe::Hashed(Hashing::Weak) => return None,
            Recipe::Hashed(hashing) => hashing,
            Recipe::Ordered => Hashing::HashMap,
            Recipe::Tree => return self.descend(map, key),
            _ => return None,
        };
        let mut items = Vec::new();
        for hash in hashes(key)? {
            let (mut table, mut head) = (self.array(map, "table"), None);
            for _ in 0..MOST_RESIZES {
                let Some(array) = table else { break };
                let cells = self.jni.array_len(array) as u32;
                let index = match hashing {
                    Hashing::Hashtable => (hash & i32::MAX as u32).checked_rem(cells)?,
                    _ => (hash ^ hash >> 16) & cells.checked_sub(1)?,
                };
                head = self.jni.object_element(array, index as usize);
                table = head.and_then(|head| self.array(head, "nextTable"));
            }
            items.extend(
                head.into_iter().flat_map(|it| self.bucket(it)).filter_map(|it| self.entry(it)),
            );
        }
        self.is_within_bounds().then_some(items)
    }

    fn descend(self, tree: Ref<'a>, key: &Value) -> Option<Vec<Item<'a>>> {
        self.field(tree, "comparator").filter(Java::is_null)?;
        let mut next = self.link(tree, "root");
        while let Some(node) = next {
            let item = self.entry(node).filter(|_| self.step())?;
            let known = self.sortable(&item.key)?;
            // The keys of a tree are all of one type.
            if matches!(
                (key, &known),
                (Value::Int(_), Value::Text(_)) | (Value::Text(_), Value::Int(_))
            ) {
                break;
            }
            next = match natural_order(key, &known)? {
                Ordering::Less => self.link(node, "left"),
                Ordering::Equal => return Some(vec![item]),
                Ordering::Greater => self.link(node, "right"),
            };
        }
        Some(Vec::new())
    }

    /// The entries of a `headMap`, `tailMap` or `subMap`.
    pub(super) fn in_range(self, range: Ref<'a>) -> Option<Vec<Item<'a>>> {
        let tree = self.link(range, "m")?;
        self.field(tree, "comparator").filter(Java::is_null)?;
        let is_inside = |key: &Value, [open, bound, inclusive]: [&str; 3], inside| {
            if self.is_set(range, open) {
                return Some(true);
            }
            let order = natural_order(key, &self.sortable(&self.field(range, bound)?)?)?;
            Some(order == inside || order.is_eq() && self.is_set(range, inclusive))
        };
        let mut items = Vec::new();
        for node in self.in_order(tree) {
            let item = self.entry(node)?;
            let key = self.sortable(&item.key)?;
            if !is_inside(&key, ["toEnd", "hi", "hiInclusive"], Ordering::Less)? {
                break;
            }
            if is_inside(&key, ["fromStart", "lo", "loInclusive"], Ordering::Greater)? {
                items.push(item);
            }
        }
        self.is_within_bounds().then_some(items)
    }

    /// Enums do not sort by their names.
    fn sortable(self, key: &Java) -> Option<Value> {
        matches!(self.shape(key.object()?)?, Shape::String | Shape::Boxed)
            .then(|| scalar(self.values, self.jni, key))?
    }
}

/// What `hashCode` gives for each type of key that a script sees as this value.
fn hashes(key: &Value) -> Option<Vec<u32>> {
    Some(match key {
        Value::Text(text) => {
            vec![
                text.encode_utf16()
                    .fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
            ]
        }
        &Value::Int(number) => vec![number as u32, (number ^ number >> 32) as u32],
        &Value::Char(letter) => vec![letter.into()],
        _ => return None,
    })
}

fn natural_order(one: &Value, other: &Value) -> Option<Ordering> {
    match (one, other) {
        (Value::Text(one), Value::Text(other)) => {
            Some(one.encode_utf16().cmp(other.encode_utf16()))
        }
        (Value::Int(one), Value::Int(other)) => Some(one.cmp(other)),
        (Value::Char(one), Value::Char(other)) => Some(one.cmp(other)),
        _ => None,
    }
}
