//! Names that the host knows by number.

use std::sync::{Arc, Mutex};

use jscript_bus::{Budget, Bus, NameId, NameWriter, lock};
use rustc_hash::FxHashMap;

/// What a name costs besides its two copies.
const ENTRY_BYTES: usize = 80;

#[derive(Clone, Debug)]
pub struct Name {
    pub id: NameId,
    pub text: Arc<str>,
}

pub struct Names {
    known: Mutex<(NameWriter<'static>, FxHashMap<Arc<str>, NameId>)>,
    budget: Arc<Budget>,
    /// Stands for a name that there was no room for.
    pub unknown: Name,
}

impl Names {
    pub fn new(bus: Bus<'static>, budget: Arc<Budget>) -> Self {
        let (mut writer, text) = (NameWriter::new(bus), "(no room for the name)");
        let unknown = Name { id: writer.append(text).unwrap_or_default(), text: text.into() };
        Names { known: Mutex::new((writer, FxHashMap::default())), budget, unknown }
    }

    pub fn intern_or_unknown(&self, text: &str) -> Name {
        self.intern(text).unwrap_or_else(|| self.unknown.clone())
    }

    /// `None` if the name is new and there is no room for it.
    pub fn intern(&self, text: &str) -> Option<Name> {
        let (writer, ids) = &mut *lock(&self.known);
        if let Some((text, &id)) = ids.get_key_value(text) {
            return Some(Name { id, text: text.clone() });
        }
        if !self.budget.take(2 * text.len() + ENTRY_BYTES) {
            return None;
        }
        let name = Name { id: writer.append(text)?, text: text.into() };
        ids.insert(name.text.clone(), name.id);
        Some(name)
    }
}
