//! Values as words, for events and keys. A value's first word holds a tag in its low byte and a
//! number or a length in the rest. Equal values have equal words, so keys compare as words.

pub mod encode;
pub(crate) mod text;

/// The place of a name in the shared memory.
pub type NameId = u32;
/// A path. 0 is the empty one; a node's number is greater than its parent's.
pub type NodeId = u32;

/// Most events and keys fit without allocation.
pub type Words = smallvec::SmallVec<[u64; 24]>;

pub(crate) mod tag {
    pub const UNIT: u8 = 1;
    pub const BOOL: u8 = 2;
    pub const SMALL_INT: u8 = 3;
    pub const INT: u8 = 4;
    pub const FLOAT: u8 = 5;
    pub const CHAR: u8 = 6;
    pub const TEXT: u8 = 7;
    pub const LIST: u8 = 8;
    pub const PATH: u8 = 9;
    pub const NAME: u8 = 10;
    pub const NODE: u8 = 11;
    pub const CALLS: u8 = 12;
    pub const UNREAD: u8 = 13;
    pub const FIELDS: u8 = 14;
    pub const ELEMENTS: u8 = 15;
    pub const ENTRIES: u8 = 16;
}
