//! What a trace remembers of single objects, in their JVMTI tags. Tags keep nothing alive.

use std::sync::Mutex;

use jscript_bus::lock;
use jscript_jvm::{Ref, Tool};

/// The low bits of a tag. Above them lie a class's revision, and then the object's id if it has one.
#[derive(Clone, Copy)]
pub struct Flag(u64);

const FLAG_BITS: u32 = 3;
const ID_SHIFT: u32 = 24;
const REVISION: u64 = (1 << ID_SHIFT) - (1 << FLAG_BITS);

impl Flag {
    /// A class for which `class-load` has fired, or never will.
    pub const LOADED: Flag = Flag(1);
    /// A loader that finds the helper class.
    pub const SEES_HELPER: Flag = Flag(1 << 1);
    /// A loader that refuses it.
    pub const HIDES_HELPER: Flag = Flag(1 << 2);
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

    /// Notes that a class is being brought to this revision of what is to be woven. Tells whether
    /// this call was the one to do so.
    pub fn advance(&self, tool: &Tool, class: Ref, revision: u32) -> bool {
        let _changing = lock(&self.last_id);
        let (tag, revision) = (tool.tag(class), u64::from(revision) << FLAG_BITS & REVISION);
        let is_new = tag & REVISION != revision;
        if is_new {
            tool.set_tag(class, tag & !REVISION | revision);
        }
        is_new
    }

    /// A number, from 1, that no other object of this trace has.
    pub fn id(&self, tool: &Tool, object: Ref) -> u64 {
        let mut last_id = lock(&self.last_id);
        let tag = tool.tag(object);
        if tag >> ID_SHIFT != 0 {
            return tag >> ID_SHIFT;
        }
        *last_id += 1;
        tool.set_tag(object, *last_id << ID_SHIFT | tag);
        *last_id
    }
}
