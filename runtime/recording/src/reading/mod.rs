//! Reads a recording, ours or another tool's: once to learn what it holds, and then a `Stretch` at a
//! time.

pub mod catalog;
mod foreign;
mod own;
pub mod stretch;

use std::ops::Range;
use std::path::Path;

use jscript_jfr::{Chunk, Damage, File, Malformed};

use crate::stored::about::{About, Tallies};
use crate::stored::{PREFIX, VERSION};
use catalog::Catalog;
use foreign::Foreign;
use stretch::Stretch;

pub struct Recording {
    file: File,
    pub(crate) catalog: Catalog,
    /// If another tool wrote it.
    foreign: Option<Foreign>,
    /// The places of the chunks that are whole, in order.
    whole: Vec<u64>,
    last_sequence: Option<u64>,
    /// In the order of the file, until it is played.
    pub damage: Vec<Damage>,
}

fn damage(place: u64, chunk: &Chunk, reason: impl ToString) -> Damage {
    Damage { bytes: place..place + chunk.bytes().len() as u64, reason: reason.to_string() }
}

impl Recording {
    /// The error says why nothing of the file can be read.
    pub fn open(path: &Path) -> Result<Self, String> {
        let mut file = File::open(path).map_err(|error| error.to_string())?;
        let (mut own, mut foreign) = (None, None::<Foreign>);
        let (mut whole, mut damages) = (Vec::new(), Vec::new());
        for next in &mut file {
            let Ok((place, chunk)) = next.map_err(|it| damages.push(it)) else { continue };
            let is_ours = chunk.types().any(|it| it.name.starts_with(PREFIX));
            let surveyed = match is_ours {
                true if foreign.is_none() => own::survey(&chunk, &mut own),
                false if own.is_none() => {
                    foreign.get_or_insert_with(|| Foreign::new(&chunk)).survey(&chunk, whole.len());
                    Ok(VERSION)
                }
                _ => Err(own::ANOTHER),
            };
            match surveyed {
                Ok(..=VERSION) => whole.push(place),
                Ok(later) => {
                    return Err(format!(
                        "a later jscript wrote it, in version {later} of the format, and this one \
                         knows version {VERSION}; upgrade jscript"
                    ));
                }
                Err(reason) => damages.push(damage(place, &chunk, reason)),
            }
        }
        file.rewind();
        let Some(catalog) = own.or_else(|| foreign.as_mut().map(Foreign::catalog)) else {
            let reason = damages.first().map_or("", |it| &it.reason);
            return Err(format!("no part of it is whole: {reason}"));
        };
        Ok(Recording { file, catalog, foreign, whole, last_sequence: None, damage: damages })
    }

    /// The time that it covers, in nanoseconds since [`Self::began`].
    pub fn span(&self) -> Range<u64> {
        self.catalog.span.clone()
    }

    /// In nanoseconds since 1970.
    pub fn began(&self) -> u64 {
        self.catalog.about.began
    }

    /// That of whoever recorded it, in seconds east of UTC.
    pub fn utc_offset(&self) -> i32 {
        self.catalog.utc_offset
    }

    pub fn pid(&self) -> u32 {
        self.catalog.about.pid
    }

    pub fn tallies(&self) -> &Tallies {
        &self.catalog.about.tallies
    }

    pub fn is_foreign(&self) -> bool {
        self.foreign.is_some()
    }

    /// Whether its writer saw the trace to its end.
    pub fn is_closed(&self) -> bool {
        self.catalog.about.last
    }

    /// The strings of the patterns whose calls it has.
    pub fn call_patterns(&self) -> Vec<String> {
        let About { probes, .. } = &self.catalog.about;
        let patterns = probes.iter().filter(|it| it.is_on_calls()).flat_map(|it| it.pattern());
        std::collections::BTreeSet::from_iter(patterns.cloned()).into_iter().collect()
    }

    /// The pattern that the recorded script had for its tasks; or nothing.
    pub fn root(&self) -> &[String] {
        &self.catalog.about.root
    }

    /// The name, the descriptor, the source file and the first line of the methods that it has calls of.
    pub fn sources(&self) -> impl Iterator<Item = (String, &str, &str, Option<u32>)> {
        self.catalog.methods.iter().filter_map(|it| {
            let name = format!("{}.{}", it.class, it.name);
            Some((name, &*it.descriptor, it.file.as_deref()?, it.line))
        })
    }

    /// The next chunk that lasts until `since`. Of other tools' events it has those of the `wanted`
    /// probes, and calls.
    pub(crate) fn next(&mut self, since: u64, wanted: &[bool]) -> Option<Stretch> {
        loop {
            let Ok((place, chunk)) = self.file.next()? else { continue };
            let Ok(number) = self.whole.binary_search(&place) else { continue };
            let mut stretch = Stretch::default();
            let read: Result<(), Malformed> = match &mut self.foreign {
                Some(foreign) => foreign.read(&chunk, number, wanted, &mut stretch),
                None if own::span(&chunk).end < since => continue,
                None => own::read(&chunk, &self.catalog.about, &mut stretch).map(|sequence| {
                    let last = self.last_sequence.replace(sequence);
                    stretch.follows_gap = last.and_then(|it| it.checked_add(1)) != Some(sequence);
                }),
            };
            if let Err(reason) = read {
                self.damage.push(damage(
                    place,
                    &chunk,
                    format!("{reason}, so some events are missing"),
                ));
            }
            stretch.sort();
            return Some(stretch);
        }
    }
}
