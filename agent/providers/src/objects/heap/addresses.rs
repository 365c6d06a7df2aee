//! Finds an object's node by its address, which holds still while the JVM is paused.

use rustc_hash::FxHashMap;

use super::graph::{NONE, Node};

const OBJECT_ALIGNMENT: u64 = 8;
/// Objects that refer to each other mostly lie close, so a page is found far more often than made.
const PAGE_LEN: usize = 128;

#[derive(Default)]
pub struct Addresses {
    pages: Vec<[Node; PAGE_LEN]>,
    by_number: FxHashMap<u64, u32>,
    /// A page's number and index.
    latest: Option<(u64, u32)>,
}

impl Addresses {
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.pages) + self.by_number.capacity() * size_of::<(u64, u32)>()
    }

    /// Holds [`NONE`] until it is written.
    #[inline]
    pub fn node(&mut self, address: u64) -> &mut Node {
        let place = address / OBJECT_ALIGNMENT;
        let number = place / PAGE_LEN as u64;
        let index = match self.latest {
            Some((latest, index)) if latest == number => index,
            _ => self.find_page(number),
        };
        &mut self.pages[index as usize][place as usize % PAGE_LEN]
    }

    fn find_page(&mut self, number: u64) -> u32 {
        let index = *self.by_number.entry(number).or_insert_with(|| {
            self.pages.push([NONE; PAGE_LEN]);
            self.pages.len() as u32 - 1
        });
        self.latest = Some((number, index));
        index
    }
}

/// A bit for each address.
#[derive(Default)]
pub struct Marks(Addresses);

impl Marks {
    /// False if it was set already.
    #[inline]
    pub fn set(&mut self, address: u64) -> bool {
        const BITS: u64 = Node::BITS as u64;
        // Words begin as `NONE`, so a mark is a zero.
        const { assert!(NONE == Node::MAX) };
        let (word, bit) = (self.0.node(address / BITS), 1 << (address / OBJECT_ALIGNMENT % BITS));
        std::mem::replace(word, *word & !bit) & bit != 0
    }
}
