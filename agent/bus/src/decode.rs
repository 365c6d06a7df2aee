//! Reads values from words that the target wrote.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use jscript_plan::{CallNode, Contents, HandOffs, Number, Object, Path, Stats, Text, Value};
use rustc_hash::FxHashMap;

use crate::layout::{NAME_WORDS, NODES};
use crate::names::read_name;
use crate::paths::read_node;
use crate::wire::tag;
use crate::wire::text::{DAMAGED, take, take_text, text_of_length};
use crate::{Bus, Corrupt, NameId, NodeId};

/// Far deeper than the agent copies, and far shallower than the host's stack.
const MAX_NESTING: usize = 16;

/// Remembers the names and paths of one trace, which never change.
#[derive(Default)]
pub struct Decoder {
    names: FxHashMap<NameId, Arc<str>>,
    name_bytes: usize,
    paths: FxHashMap<NodeId, Path>,
}

impl Decoder {
    /// Appends all the values that `words` holds.
    pub fn values(&mut self, bus: Bus, words: &[u64], out: &mut Vec<Value>) -> Result<(), Corrupt> {
        let mut words = words.iter().copied();
        while words.len() > 0 {
            out.push(self.value(bus, &mut words, 0)?);
        }
        Ok(())
    }

    pub fn name(&mut self, bus: Bus, id: NameId) -> Result<&Arc<str>, Corrupt> {
        match self.names.entry(id) {
            Entry::Occupied(known) => Ok(known.into_mut()),
            Entry::Vacant(new) => {
                let name = read_name(bus, id)?;
                // Real names do not overlap, so together they fit their region.
                self.name_bytes += name.len();
                if self.name_bytes > NAME_WORDS * size_of::<u64>() {
                    return Err(Corrupt("name"));
                }
                Ok(new.insert(name.as_str().into()))
            }
        }
    }

    pub fn path(&mut self, bus: Bus, node: NodeId) -> Result<Path, Corrupt> {
        let mut unknown = Vec::new();
        let mut at = node;
        let mut path = loop {
            if at == 0 {
                break Path::default();
            }
            if let Some(known) = self.paths.get(&at) {
                break known.clone();
            }
            let (parent, name) = read_node(bus, at);
            if at as usize >= NODES || parent >= at {
                return Err(Corrupt("path"));
            }
            unknown.push((at, name));
            at = parent;
        };
        for (node, name) in unknown.into_iter().rev() {
            path = path.child(self.name(bus, name)?.clone());
            self.paths.insert(node, path.clone());
        }
        Ok(path)
    }

    fn value(
        &mut self,
        bus: Bus,
        words: &mut impl Iterator<Item = u64>,
        nesting: usize,
    ) -> Result<Value, Corrupt> {
        let head = take(words)?;
        let payload = head >> 8;
        Ok(match head as u8 {
            _ if nesting > MAX_NESTING => return Err(DAMAGED),
            tag::UNIT => Value::Unit,
            tag::BOOL => Value::Bool(payload != 0),
            tag::SMALL_INT => Value::Int(head as i64 >> 8),
            tag::INT => Value::Int(take(words)? as i64),
            tag::FLOAT => Value::Float(f64::from_bits(take(words)?)),
            tag::CHAR => Value::Char(char::from_u32(payload as u32).ok_or(DAMAGED)?),
            tag::TEXT => Value::Text(text_of_length(words, payload)?),
            tag::NAME => Value::Text(Text::new(self.name(bus, payload as NameId)?)),
            tag::NODE => Value::Path(self.path(bus, payload as NodeId)?),
            tag::LIST => Value::List(repeat(payload, || self.value(bus, words, nesting + 1))?),
            tag::PATH => {
                let names = repeat(payload, || self.path_name(bus, words))?;
                Value::Path(names.into_iter().collect())
            }
            tag::CALLS => Value::Calls(calls(words, payload)?),
            _ => Value::Object(Box::new(self.object(bus, head, words, nesting + 1)?)),
        })
    }

    fn path_name(
        &mut self,
        bus: Bus,
        words: &mut impl Iterator<Item = u64>,
    ) -> Result<Arc<str>, Corrupt> {
        let head = take(words)?;
        match head as u8 {
            tag::NAME => self.name(bus, (head >> 8) as NameId).cloned(),
            tag::TEXT => Ok(text_of_length(words, head >> 8)?.as_str().into()),
            _ => Err(DAMAGED),
        }
    }

    fn object(
        &mut self,
        bus: Bus,
        head: u64,
        words: &mut impl Iterator<Item = u64>,
        nesting: usize,
    ) -> Result<Object, Corrupt> {
        let (len, omitted, class) = (head >> 8, take(words)?, take_text(words)?);
        let mut value = |words: &mut _| self.value(bus, words, nesting);
        let contents = match head as u8 {
            tag::UNREAD => Contents::Unread,
            tag::FIELDS => {
                Contents::Fields(repeat(len, || Ok((take_text(words)?, value(words)?)))?)
            }
            tag::ELEMENTS => Contents::Elements(repeat(len, || value(words))?),
            tag::ENTRIES => Contents::Entries(repeat(len, || Ok((value(words)?, value(words)?)))?),
            _ => return Err(DAMAGED),
        };
        Ok(Object { class, contents, omitted })
    }
}

/// Grows as items arrive, so that a false length allocates nothing.
fn repeat<T>(len: u64, mut item: impl FnMut() -> Result<T, Corrupt>) -> Result<Vec<T>, Corrupt> {
    (0..len).map(|_| item()).collect()
}

fn calls(words: &mut impl Iterator<Item = u64>, len: u64) -> Result<Vec<CallNode>, Corrupt> {
    let mut nodes = Vec::new();
    for _ in 0..len {
        let name = take_text(words)?;
        let parent = (take(words)? as usize).checked_sub(1);
        if parent.is_some_and(|parent| parent >= nodes.len()) {
            return Err(DAMAGED);
        }
        let count = take(words)?;
        let mut time = || take(words).map(|time| Number::Int(time.into()));
        let stats = Stats { count, sum: time()?, min: time()?, max: time()? };
        let hand_offs = HandOffs { count: take(words)?, value: take(words)?, queued: take(words)? };
        nodes.push(CallNode { parent, name, stats, hand_offs });
    }
    Ok(nodes)
}
