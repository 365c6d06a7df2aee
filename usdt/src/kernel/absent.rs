//! What stands for the loader in a build without the `ebpf` feature.

use std::collections::VecDeque;

use super::{Error, Event, Filter, Places};

/// None can exist.
pub enum Watcher {}

impl Watcher {
    pub fn check() -> Result<(), Error> {
        Err(Error::NoFeature)
    }

    pub fn load(_: u32, _: Filter) -> Result<Self, Error> {
        Err(Error::NoFeature)
    }

    pub fn attach(&mut self, _: Places) -> Result<(), Error> {
        match *self {}
    }

    pub fn detach(&mut self) {
        match *self {}
    }

    pub fn read(&mut self, _: usize, _: &mut VecDeque<Event>) {
        match *self {}
    }

    pub fn dropped(&self) -> u64 {
        match *self {}
    }
}

#[test]
fn the_error_names_the_feature() {
    let error = Watcher::check().unwrap_err().to_string();
    assert!(error.contains("`--features ebpf`"), "{error}");
}
