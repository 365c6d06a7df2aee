//! What a trace remembers of single objects, in their JVMTI tags. Tags keep nothing alive.

use std::sync::Mutex;

use crate::jvm::{Ref, Tool};
use crate::lock;

/// The low bits of a tag. The object's id, if it has one, lies above them.
#[derive(Clone, Copy)]
pub struct Flag(u64);

const FLAG_BITS: u32 = 24;

impl Flag {
    /// A class that some thread has taken on to weave.
    pub const CLAIMED: Flag = Flag(1);
    /// A class that has been put back.
    pub const RESTORED: Flag = Flag(1 << 1);
    /// A class for which `class-load` has fired, or never will.
    pub const LOADED: Flag = Flag(1 << 2);
    /// A loader that finds the helper class.
    pub const SEES_HELPER: Flag = Flag(1 << 3);
    /// A loader that refuses it.
    pub const HIDES_HELPER: Flag = Flag(1 << 4);
}

#[derive(Default)]
pub struct Tags {
    /// The last id given out. Held while any tag changes.
    last_id: Mutex<u64>,
}

impl Tags {
    pub fn has(&self, tool: &Tool, object: Ref, flag: Flag) -> bool {
        tool.tag(object) & flag.0 != 0
    }

    /// Whether this call was the one to set it.
    pub fn set(&self, tool: &Tool, object: Ref, flag: Flag) -> bool {
        let _changing = lock(&self.last_id);
        let tag = tool.tag(object);
        let is_new = tag & flag.0 == 0;
        if is_new {
            tool.set_tag(object, tag | flag.0);
        }
        is_new
    }

    /// A number, from 1, that no other object of this trace has.
    pub fn id(&self, tool: &Tool, object: Ref) -> u64 {
        let mut last_id = lock(&self.last_id);
        let tag = tool.tag(object);
        if tag >> FLAG_BITS != 0 {
            return tag >> FLAG_BITS;
        }
        *last_id += 1;
        tool.set_tag(object, *last_id << FLAG_BITS | tag);
        *last_id
    }
}
