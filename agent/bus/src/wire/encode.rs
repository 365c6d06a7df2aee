//! Writes values as words.

use jscript_plan::{Contents, Number, Object, Value};

use super::{NameId, NodeId};
use super::{Words, tag};

const NOT_ASCII: u64 = 0x8080_8080_8080_8080;

#[inline]
fn head(tag: u8, payload: u64) -> u64 {
    payload << 8 | u64::from(tag)
}

/// An integer as one word, if it fits.
#[inline]
pub fn small_int(number: i64) -> Option<u64> {
    (number << 8 >> 8 == number).then_some(head(tag::SMALL_INT, number as u64))
}

/// As [`small_int`], for nanoseconds: over a year of them fit.
#[inline]
pub fn duration(nanos: i64) -> u64 {
    head(tag::SMALL_INT, nanos as u64)
}

/// The text of a stored name.
#[inline]
pub fn name(id: NameId) -> u64 {
    head(tag::NAME, id.into())
}

/// A path of the calling-context tree.
#[inline]
pub fn node(id: NodeId) -> u64 {
    head(tag::NODE, id.into())
}

/// An array of such paths.
pub fn nodes(out: &mut Words, ids: &[NodeId]) {
    out.push(head(tag::LIST, ids.len() as u64));
    out.extend(ids.iter().map(|&id| node(id)));
}

/// A path that is not in the tree, outermost name first.
pub fn stack(out: &mut Words, names: &[NameId]) {
    out.push(head(tag::PATH, names.len() as u64));
    out.extend(names.iter().map(|&id| name(id)));
}

#[inline]
pub fn text(out: &mut Words, text: &str) {
    out.push(head(tag::TEXT, text.len() as u64));
    let (whole, rest) = text.as_bytes().as_chunks();
    whole.iter().for_each(|&bytes| out.push(u64::from_le_bytes(bytes)));
    if !rest.is_empty() {
        out.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
}

/// As [`text`], for UTF-16 units. False, and nothing is written, unless they are ASCII.
#[inline]
pub fn ascii(out: &mut Words, units: &[u16]) -> bool {
    let (whole, rest) = units.as_chunks::<8>();
    // One at a time: a wide load would stall on the narrow stores that just wrote them.
    let (last, bits) = rest
        .iter()
        .rev()
        .fold((0, 0), |(word, bits), &unit| (word << 8 | u64::from(unit), bits | unit));
    let is_ascii = whole.iter().flatten().fold(bits, |bits, unit| bits | unit) < 0x80;
    if is_ascii {
        out.push(head(tag::TEXT, units.len() as u64));
        whole.iter().for_each(|eight| out.push(u64::from_le_bytes(eight.map(|unit| unit as u8))));
        if !rest.is_empty() {
            out.push(last);
        }
    }
    is_ascii
}

/// As [`text`], for `len` bytes in words that start 8 bytes apart, except that none reaches beyond
/// the last byte: it ends there instead. False, and nothing is written, unless they are ASCII.
#[inline]
pub fn overlapping_ascii<const N: usize>(out: &mut Words, len: usize, words: &[u64; N]) -> bool {
    let word = |at: usize| words[at] >> (8 * (8 * at + 8).saturating_sub(len));
    let used = len.div_ceil(8);
    let is_ascii = used <= N && (0..used).all(|at| word(at) & NOT_ASCII == 0);
    if is_ascii {
        out.push(head(tag::TEXT, len as u64));
        (0..used).for_each(|at| out.push(word(at)));
    }
    is_ascii
}

/// As [`overlapping_ascii`], for 1 to 8 bytes.
#[inline(always)]
pub fn tiny_ascii(len: usize, word: u64) -> Option<[u64; 2]> {
    let word = word.checked_shr(8 * 8usize.checked_sub(len)? as u32)?;
    (word & NOT_ASCII == 0).then_some([head(tag::TEXT, len as u64), word])
}

pub fn value(out: &mut Words, value: &Value) {
    match value {
        Value::Unit => out.push(head(tag::UNIT, 0)),
        Value::Bool(flag) => out.push(head(tag::BOOL, (*flag).into())),
        Value::Int(number) => match small_int(*number) {
            Some(word) => out.push(word),
            None => out.extend([head(tag::INT, 0), *number as u64]),
        },
        Value::Float(number) => out.extend([head(tag::FLOAT, 0), number.to_bits()]),
        Value::Char(letter) => out.push(head(tag::CHAR, (*letter).into())),
        Value::Text(string) => text(out, string),
        Value::List(items) => {
            out.push(head(tag::LIST, items.len() as u64));
            items.iter().for_each(|item| self::value(out, item));
        }
        Value::Path(path) => {
            out.push(head(tag::PATH, path.len() as u64));
            path.names().into_iter().for_each(|name| text(out, name));
        }
        Value::Object(copy) => object(out, copy),
        Value::Calls(nodes) => {
            out.push(head(tag::CALLS, nodes.len() as u64));
            for node in nodes {
                let whole = |number: Number| match number {
                    Number::Int(number) => number as u64,
                    Number::Float(number) => number as u64,
                };
                let stats = node.stats;
                text(out, &node.name);
                out.push(node.parent.map_or(0, |parent| parent as u64 + 1));
                out.extend([stats.count, whole(stats.sum), whole(stats.min), whole(stats.max)]);
                out.extend([node.hand_offs.count, node.hand_offs.value, node.hand_offs.queued]);
            }
        }
    }
}

fn object(out: &mut Words, object: &Object) {
    let mut begin = |tag, len: usize| {
        out.extend([head(tag, len as u64), object.omitted]);
        text(out, &object.class);
    };
    match &object.contents {
        Contents::Unread => begin(tag::UNREAD, 0),
        Contents::Fields(fields) => {
            begin(tag::FIELDS, fields.len());
            for (name, field) in fields {
                text(out, name);
                value(out, field);
            }
        }
        Contents::Elements(items) => {
            begin(tag::ELEMENTS, items.len());
            items.iter().for_each(|item| value(out, item));
        }
        Contents::Entries(entries) => {
            begin(tag::ENTRIES, entries.len());
            entries.iter().flat_map(|(key, item)| [key, item]).for_each(|item| value(out, item));
        }
    }
}
