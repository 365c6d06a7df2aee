//! All that one trace knows of the target, on top of its engine.

use std::ops::Deref;
use std::sync::Arc;

use jscript_bus::NameId;
use jscript_engine::calls::{Innermost, check_delegation};
use jscript_engine::{Engine, Thread, is_muted};
use jscript_jvm::{Event, Jni, Ref, Tool, calls, is_known_jdk};

use crate::stacks::Stacks;
use crate::tags::Tags;
use crate::threads::Threads;
use crate::values::{self, Values};

pub struct Inspector {
    pub values: Values,
    pub stacks: Arc<Stacks>,
    pub threads: Arc<Threads>,
    pub tags: Arc<Tags>,
    pub tool: Arc<Tool>,
    pub engine: Arc<Engine>,
    /// Whether woven code is to follow chains of fields by their offsets.
    pub follows_fields: bool,
}

impl Deref for Inspector {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl Inspector {
    pub fn new(jni: Jni, tool: Tool, engine: Arc<Engine>) -> Result<Self, String> {
        let (tool, tags) = (Arc::new(tool), Arc::new(Tags::default()));
        let threads = Arc::new(Threads::new(jni, tool.clone(), engine.clone())?);
        let stacks = Arc::new(Stacks::new(threads.clone()));
        let follows_fields = !engine.plan.needs.fields.is_empty()
            && is_known_jdk()
            && calls::offset_of_tid(jni).is_some_and(|it| threads.tid.offset() == Some(it));
        Ok(Inspector {
            follows_fields,
            values: Values::new(stacks.clone(), tags.clone()),
            stacks,
            threads,
            tags,
            tool,
            engine,
        })
    }

    /// Finds, in the loaded classes, what probes could not look for. Later ones go to [`Self::linked`].
    pub fn prepare(&self, jni: Jni) -> Result<(), String> {
        if self.plan.needs.lines || self.values.has_statics() {
            self.tool.enable(Event::ClassPrepare)?;
        }
        if self.plan.needs.lines {
            let read = |jni: Jni| {
                self.tool
                    .loaded_classes(jni)
                    .into_iter()
                    .for_each(|it| self.stacks.read_source_map(jni, it))
            };
            jni.frame(read);
        }
        values::find_statics(&self.values, jni);
        // A probe of the slot's last trace may have outlasted its end.
        self.forget_fields(jni);
        Ok(())
    }

    /// Woven code holds on to the classes whose fields it has followed, until this is called.
    pub fn forget_fields(&self, jni: Jni) {
        if self.follows_fields {
            calls::forget_fields(jni, self.slot.index());
        }
    }

    pub fn linked(&self, jni: Jni, class: Ref) {
        values::notice_class(&self.values, jni, class);
        // A muted thread may be linking this class in order to read another's file.
        if !is_muted() {
            self.stacks.read_source_map(jni, class);
        }
    }

    /// Runs a probe that JVMTI reported on the thread where it happened.
    pub fn with_current<T>(&self, jni: Jni, body: impl FnOnce(&mut Thread) -> T) -> Option<T> {
        self.threads.with_current(jni, |thread| {
            self.check_delegation(jni, thread, Innermost::Counts);
            body(thread)
        })
    }

    #[inline(always)]
    pub fn check_delegation(&self, jni: Jni, thread: &mut Thread, innermost: Innermost) {
        check_delegation(self, thread, innermost, || self.real_stack(jni));
    }

    #[cold]
    pub(crate) fn real_stack(&self, jni: Jni) -> Vec<NameId> {
        let frames = self.stacks.current_frames(jni, self.tool.current_depth());
        frames.into_iter().map(|(name, _)| name.id).collect()
    }
}
