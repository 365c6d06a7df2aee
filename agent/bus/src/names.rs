//! Names of methods and classes, stored once so that events and keys can carry a number.

use std::sync::atomic::Ordering::Relaxed;

use crate::wire::{NameId, encode, text::take_text};
use crate::{Bus, Corrupt, Words};

/// A [`NameId`] has no more.
pub(crate) const NAME_BITS: u32 = crate::layout::NAME_WORDS.ilog2();

pub struct NameWriter<'m> {
    bus: Bus<'m>,
    used: usize,
}

impl<'m> NameWriter<'m> {
    pub fn new(bus: Bus<'m>) -> Self {
        NameWriter { bus, used: 0 }
    }

    /// `None` when there is no room left.
    pub fn append(&mut self, name: &str) -> Option<NameId> {
        let mut words = Words::new();
        encode::text(&mut words, name);
        let cells = self.bus.names().get(self.used..self.used + words.len())?;
        cells.iter().zip(&words).for_each(|(cell, &word)| cell.store(word, Relaxed));
        let id = self.used as NameId;
        self.used += words.len();
        Some(id)
    }
}

pub(crate) fn read_name(bus: Bus, id: NameId) -> Result<jscript_plan::Text, Corrupt> {
    let cells = bus.names().get(id as usize..).ok_or(Corrupt("name"))?;
    take_text(&mut cells.iter().map(|cell| cell.load(Relaxed)))
}
