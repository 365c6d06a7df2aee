//! Things by the small numbers that woven code carries.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::handle::SITES;

const PAGE: usize = 512;
const PAGES: usize = SITES / PAGE;

/// Grows without moving, so that probes read it without a lock.
pub struct Table<T> {
    pages: Box<[OnceLock<Page<T>>; PAGES]>,
    len: AtomicUsize,
}

type Page<T> = Box<[OnceLock<T>; PAGE]>;

fn empty_cells<T, const N: usize>() -> Box<[OnceLock<T>; N]> {
    // On the heap from the start: class loading may be deep in a thread's stack.
    let cells: Box<[_]> = std::iter::repeat_with(OnceLock::new).take(N).collect();
    cells.try_into().unwrap_or_else(|_| unreachable!("there are N cells"))
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { pages: empty_cells(), len: AtomicUsize::new(0) }
    }
}

impl<T> Table<T> {
    #[inline(always)]
    pub fn get(&self, id: usize) -> Option<&T> {
        self.pages.get(id / PAGE)?.get()?[id % PAGE].get()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (0..self.len.load(Relaxed)).filter_map(|id| self.get(id))
    }

    pub fn push(&self, item: T) -> Option<usize> {
        let id = self.len.fetch_add(1, Relaxed);
        self.pages.get(id / PAGE)?.get_or_init(empty_cells)[id % PAGE].set(item).ok().map(|()| id)
    }
}
