//! Reads our own chunks.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use jscript_jfr::{Chunk, ChunkWriter, Decoder, Malformed, Object};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};

use super::catalog::Catalog;
use super::stretch::{Detail, Details, Exit, Item, Kind, Method, OPEN, Stretch, Thread};
use crate::stored::about::{About, Probe};
use crate::stored::values::from_json;
use crate::stored::{
    CALL, EVENT, HAND_OFF, JSON, LOST_CALL, ON_ENTRY, OPEN_CALL, RECORDING, STEPS, SUSPENDED_CALL,
    TEXT, THREAD, THREAD_GONE, TRACED, VERSION,
};

pub const ANOTHER: Malformed = Malformed("they belong to another recording");
const UNKNOWN: Malformed = Malformed("an event names what the chunk does not have");
/// Some 146 years, which leaves room to add times up.
const LATEST: u64 = 1 << 62;

pub fn span(chunk: &Chunk) -> Range<u64> {
    let start = chunk.span.start_ticks.min(LATEST);
    start..start.saturating_add(chunk.span.duration).min(LATEST)
}

fn first_event(chunk: &Chunk) -> Result<Object<'_>, Malformed> {
    let event = chunk.events().next().transpose()?.filter(|it| it.type_id == RECORDING.id);
    chunk.object(event.ok_or(Malformed("it does not say what it holds"))?)
}

/// Adds the chunk to the catalog, unless it is of a later version. Gives its version.
pub fn survey(chunk: &Chunk, catalog: &mut Option<Catalog>) -> Result<u64, Malformed> {
    let (sealed, sum) = chunk.bytes().split_at(chunk.bytes().len() - ChunkWriter::SEAL_BYTES);
    if Decoder(sum).number() != Ok(crc32fast::hash(sealed).into()) {
        return Err(Malformed("they do not match their checksum"));
    }
    let first = first_event(chunk)?;
    let version = first.int("version")?.unwrap_or(0) as u64;
    if version > VERSION {
        return Ok(version);
    }
    let about = serde_json::from_str::<About>(&first.text(&["about"])?.unwrap_or_default());
    let about = about.or(Err(Malformed("what it says of itself cannot be read")))?;
    let is_same = |it: &Catalog| (it.about.began, &it.about.probes) == (about.began, &about.probes);
    if !catalog.as_ref().is_none_or(is_same) {
        return Err(ANOTHER);
    }
    let (methods, mut subjects) = (methods(chunk)?, Vec::new());
    let has_subjects = |it: &Probe| !it.is_on_calls() && !it.pattern().is_empty();
    for key in chunk.keys(JSON.id).filter(|_| about.probes.iter().any(has_subjects)) {
        let subject = |it: &Rc<Detail>| Method::of_subject(&it.name, it.value.as_text()?);
        subjects.extend(values(chunk, key)?.iter().filter_map(subject));
    }
    let (span, utc_offset) = (span(chunk), chunk.utc_offset());
    let catalog = catalog.get_or_insert_with(|| Catalog {
        span: span.clone(),
        utc_offset,
        ..Catalog::default()
    });
    catalog.span.end = catalog.span.end.max(span.end);
    catalog.about = about;
    catalog.methods.extend(methods.into_iter().map(|(_, method)| method));
    catalog.subjects.extend(subjects.into_iter().map(Rc::new));
    Ok(version)
}

/// With their keys.
fn methods(chunk: &Chunk) -> Result<Vec<(u64, Rc<Method>)>, Malformed> {
    let events = chunk.events().skip(1).take_while(|it| it.is_ok_and(|it| it.type_id == TRACED.id));
    let described = events.map(|event| {
        let event = chunk.object(event?)?;
        let patterns = serde_json::from_str(&event.text(&["patterns"])?.unwrap_or_default());
        let method = Method {
            patterns: patterns.or(Err(Malformed("a method's patterns cannot be read")))?,
            file: event.text(&["file"])?.map(String::from),
            line: event.int("line")?.filter(|&line| line > 0).map(|line| line as u32),
            suspends: event.get("suspends")?.is_true(),
            ..Method::of(event.get("method")?.into_object())?
        };
        Ok((event.key("method")?.ok_or(UNKNOWN)?, Rc::new(method)))
    });
    described.collect()
}

fn values(chunk: &Chunk, key: u64) -> Result<Vec<Rc<Detail>>, Malformed> {
    const BAD: Malformed = Malformed("a value cannot be read");
    let text = chunk.constant(JSON.id, key)?.into_text().ok_or(UNKNOWN)?;
    let mut rest: Map<String, Json> = serde_json::from_str(&text).or(Err(BAD))?;
    let entry = rest.remove(ON_ENTRY);
    let entry = entry.iter().filter_map(Json::as_object).flatten().map(|it| (it, true));
    let detail = |((name, json), on_entry): ((&String, &Json), bool)| {
        let value = from_json(json).ok_or(BAD)?;
        Ok(Rc::new(Detail { name: name.as_str().into(), value, on_entry }))
    };
    entry.chain(rest.iter().map(|it| (it, false))).map(detail).collect()
}

/// The values of a chunk's events, each read once.
#[derive(Default)]
struct Known {
    values: FxHashMap<u64, Vec<Rc<Detail>>>,
    details: FxHashMap<[u64; 2], u32>,
}

impl Known {
    fn details(
        &mut self,
        chunk: &Chunk,
        keys: [u64; 2],
        stretch: &mut Stretch,
    ) -> Result<u32, Malformed> {
        let Entry::Vacant(new) = self.details.entry(keys) else { return Ok(self.details[&keys]) };
        let mut details = Details::default();
        for key in keys.into_iter().filter(|&key| key != 0) {
            details.values.extend_from_slice(match self.values.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(values(chunk, key)?),
            });
        }
        Ok(*new.insert(stretch.add_details(details)))
    }
}

/// Gives the chunk's sequence number. Columns are read by their places, which never change.
pub fn read(chunk: &Chunk, about: &About, stretch: &mut Stretch) -> Result<u64, Malformed> {
    let (keys, all): (Vec<_>, _) = methods(chunk)?.into_iter().unzip();
    let methods: FxHashMap<u64, u32> = keys.into_iter().zip(0..).collect();
    let mut threads = FxHashMap::default();
    for key in chunk.keys(THREAD.id).chain([0]) {
        threads.insert(key, stretch.threads.len() as u32);
        stretch.threads.push(Thread::of(chunk.constant(THREAD.id, key)?.into_object())?);
    }
    let steps = by_key(chunk, STEPS.map(|(step, name)| (name.into(), step)))?;
    let probes = by_key(chunk, about.probes.iter().map(Probe::to_string).zip(0..))?;
    let mut known = Known::default();
    stretch.methods = all;
    stretch.items.reserve(chunk.bytes().len() / 10);
    for event in chunk.events() {
        let jscript_jfr::Event { type_id, mut fields } = event?;
        let kind = match type_id {
            _ if type_id == CALL.id || type_id == OPEN_CALL.id => Kind::Call(Exit::Seen),
            _ if type_id == LOST_CALL.id => Kind::Call(Exit::Lost),
            _ if type_id == SUSPENDED_CALL.id => Kind::Call(Exit::Suspended),
            _ if type_id == EVENT.id || type_id == HAND_OFF.id => Kind::Event,
            _ if type_id == THREAD_GONE.id => Kind::ThreadGone,
            _ => continue,
        };
        let (time, is_call) = (fields.number()?.min(LATEST), matches!(kind, Kind::Call(_)));
        let end = if is_call { time.saturating_add(fields.number()?).min(LATEST) } else { time };
        let thread = *threads.get(&fields.number()?).ok_or(UNKNOWN)?;
        let mut item = Item { time, end, thread, subject: 0, details: 0, kind };
        if kind != Kind::ThreadGone {
            let subject = fields.number()?;
            if is_call {
                item.subject = *methods.get(&subject).ok_or(UNKNOWN)?;
                item.end = if type_id == OPEN_CALL.id { OPEN } else { end };
            } else if type_id == HAND_OFF.id {
                let Some(&step) = steps.get(&subject) else { continue };
                item.kind = Kind::Step(step);
                (item.end, item.subject) = (fields.number()?, fields.number()? as u32);
            } else {
                item.subject = *probes.get(&subject).ok_or(UNKNOWN)?;
            }
            let keys = [fields.number()?, fields.number()?];
            if keys != [0; 2] {
                item.details = known.details(chunk, keys, stretch)?;
            }
        }
        stretch.items.push(item);
    }
    Ok(first_event(chunk)?.int("sequence")?.unwrap_or(0) as u64)
}

/// What the chunk's texts stand for.
fn by_key<T: Copy>(
    chunk: &Chunk,
    by_text: impl IntoIterator<Item = (String, T)>,
) -> Result<FxHashMap<u64, T>, Malformed> {
    let (by_text, mut found) = (FxHashMap::from_iter(by_text), FxHashMap::default());
    for key in chunk.keys(TEXT.id) {
        let text = chunk.constant(TEXT.id, key)?.into_text().unwrap_or_default();
        found.extend(by_text.get(&*text).map(|&it| (key, it)));
    }
    Ok(found)
}
