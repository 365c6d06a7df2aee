//! The real Java stack, as names.

mod called_from;
mod callers;
mod matching;
mod source_maps;
mod sources;

use std::sync::{Arc, PoisonError, RwLock};

use jscript_bus::NameId;
use rustc_hash::FxHashMap;

use crate::classes::is_hidden;
use crate::threads::Threads;
pub use callers::Caller;
use jscript_engine::{Engine, Name};
use jscript_jvm::{Frame, Jni, MethodId, Tool, look_ups_can_race};
use sources::tell_frame;
pub use sources::tell_sources;

/// The deepest stack that is told in full.
const MAX_FRAMES: usize = 1024;
/// Room for frames that are left out: the helper's, and those of hidden classes.
const SLACK: usize = 16;
const ENTRY_BYTES: usize = 64;

pub struct Stacks {
    /// `None` stands for a method that no stack trace shows.
    names: RwLock<FxHashMap<MethodId, Option<Name>>>,
    callers: callers::Callers,
    plumbing: called_from::Plumbing,
    matches: matching::Matches,
    source_maps: source_maps::SourceMaps,
    threads: Arc<Threads>,
    pub(crate) tool: Arc<Tool>,
    pub(crate) engine: Arc<Engine>,
}

impl Stacks {
    pub(crate) fn new(threads: Arc<Threads>) -> Self {
        let (tool, engine) = (threads.tool.clone(), threads.engine.clone());
        let (names, callers, plumbing, matches, source_maps) = Default::default();
        Stacks { names, callers, plumbing, matches, source_maps, threads, tool, engine }
    }

    /// `None` for the helper's methods and those of hidden classes, such as a lambda's wrapper.
    pub fn get(&self, jni: Jni, method: MethodId) -> Option<Name> {
        if let Some(known) = self.names.read().unwrap_or_else(PoisonError::into_inner).get(&method)
        {
            return known.clone();
        }
        let has_room = self.engine.budget.take(ENTRY_BYTES);
        let name = jni.frame(|jni| {
            let declaring = self.tool.method_class(jni, method)?;
            let class = self.tool.class_descriptor(declaring);
            if is_hidden(&class) {
                return None;
            }
            if has_room {
                tell_frame(self, declaring, method);
            }
            let name = format!(
                "{}.{}",
                jscript_plan::java_type_name(&class),
                self.tool.method_name(method)?.0
            );
            Some(self.engine.names.intern_or_unknown(&name))
        });
        if has_room {
            self.names.write().unwrap_or_else(PoisonError::into_inner).insert(method, name.clone());
        }
        name
    }

    /// Names another thread's methods, which a collection may free as soon as they have returned.
    pub fn learn<'f>(&self, jni: Jni, frames: impl Iterator<Item = &'f Frame>) {
        frames.for_each(|frame| drop(self.get(jni, frame.method)));
    }

    /// The current thread's innermost frames. Another agent's walk may spoil an id in ours, so a new
    /// id is believed only when a second walk gives it too.
    pub fn walk(&self, at_most: usize) -> Vec<Frame> {
        let are_known = |frames: &[Frame]| {
            let known = self.names.read().unwrap_or_else(PoisonError::into_inner);
            frames.iter().all(|frame| known.contains_key(&frame.method))
        };
        let mut frames = self.tool.current_frames(at_most);
        if look_ups_can_race() && !are_known(&frames) {
            let again = self.tool.current_frames(at_most);
            if again != frames {
                frames = self.tool.current_frames(at_most);
            }
        }
        frames
    }

    /// The current thread's frames that a stack trace would show, innermost first.
    pub fn current_frames(&self, jni: Jni, at_most: usize) -> Vec<(Name, Frame)> {
        let mut asked = at_most + SLACK;
        loop {
            let frames = self.walk(asked);
            let named =
                frames.iter().filter_map(|&frame| Some((self.get(jni, frame.method)?, frame)));
            let named: Vec<_> = named.take(at_most).collect();
            if named.len() == at_most || frames.len() < asked {
                return named;
            }
            asked *= 2;
        }
    }

    /// Outermost first. A stack that is too deep starts with a name that says so.
    pub fn current_stack(&self, jni: Jni, innermost: Option<usize>) -> Vec<NameId> {
        let wanted = innermost.unwrap_or(usize::MAX).min(MAX_FRAMES + 1);
        let frames = self.current_frames(jni, wanted);
        let is_cut = frames.len() > MAX_FRAMES;
        outermost_first(self, frames.into_iter().map(|(name, _)| name.id).collect(), is_cut)
    }

    /// How many frames of another thread [`Self::stack_of`] needs.
    pub fn to_ask(innermost: Option<usize>) -> usize {
        innermost.unwrap_or(usize::MAX).min(MAX_FRAMES) * 2 + SLACK
    }

    /// As [`Self::current_stack`], from names that are innermost first. `is_cut` if there are more.
    pub fn stack_from(
        &self,
        names: impl Iterator<Item = NameId>,
        innermost: Option<usize>,
        is_cut: bool,
    ) -> Vec<NameId> {
        let wanted = innermost.unwrap_or(usize::MAX).min(MAX_FRAMES + 1);
        let mut names: Vec<_> = names.take(wanted).collect();
        let ran_out = is_cut && names.len() < wanted;
        names.extend(ran_out.then_some(0));
        let is_cut = ran_out || names.len() > MAX_FRAMES;
        outermost_first(self, names, is_cut)
    }

    /// The same for another thread's frames, innermost first.
    pub fn stack_of(&self, jni: Jni, frames: &[Frame], innermost: Option<usize>) -> Vec<NameId> {
        let names = frames.iter().filter_map(|frame| self.get(jni, frame.method));
        self.stack_from(names.map(|it| it.id), innermost, frames.len() >= Self::to_ask(innermost))
    }
}

fn outermost_first(stacks: &Stacks, mut names: Vec<NameId>, is_cut: bool) -> Vec<NameId> {
    if let Some(outermost) = names.last_mut().filter(|_| is_cut) {
        *outermost = stacks.engine.names.intern_or_unknown("(more frames)").id;
    }
    names.reverse();
    names
}
