//! Tells, at the entry of a call, which case of its method it is.

use std::cell::LazyCell;
use std::sync::Arc;

use super::cases::Question;
use super::{Condition, MethodRoles, Roles, SharedRoles};
use jscript_engine::{Handle, Method, Thread, metered};
use jscript_inspect::Inspector;
use jscript_jvm::{Frame, Jni, Ref, Weak};

/// On top of the method's caller: two frames of the helper, and the method.
const OWN_FRAMES: usize = 3;
/// A choice holds the case in its low bits, as the helper class knows. Above them is whether the call
/// has changed the thread's [`InProxy`], and above that what it was.
const CASE_BITS: u32 = 7;
const HAS_CHANGED: u64 = 1 << CASE_BITS;
const FORMER_SHIFT: u32 = CASE_BITS + 1;
/// That word holds the number of the method in front of which the proxy stands, and below it a hash
/// of the proxy's object and method.
const NUMBER_SHIFT: u32 = 32;

/// The proxy that a thread is in.
#[derive(Default)]
struct InProxy(u64);

pub(super) struct Guard {
    pub question: Question,
    pub roles: Arc<SharedRoles>,
    pub method: Arc<Method>,
}

pub fn choose(
    inspector: &Inspector,
    all: &Roles,
    jni: Jni,
    thread: &mut Thread,
    handle: Handle,
    receiver: Option<Ref>,
) -> u64 {
    let Some(guard) = all.guards.get(handle.middle()) else { return 0 };
    let (question, roles) = (&guard.question, guard.roles.read());
    metered(inspector, thread, &guard.method, question.walks_stack, |thread| {
        let mut answer =
            open_roles_held(inspector, jni, &roles, &question.open_roles, receiver) << 1;
        let mut choice = 0;
        if question.is_about_proxies {
            let former = thread.local::<InProxy>().0;
            let number = (former >> NUMBER_SHIFT) as u32;
            let (is_counted, now) = match roles.front_of {
                // It stands in front of something that no pattern names.
                Some(_)
                    if answer == 0
                        && question.open_roles.len() == roles.roles.len()
                        && !roles.roles.is_empty() =>
                {
                    (false, 0)
                }
                Some(own) => {
                    let object = receiver.map_or(0, |it| inspector.tool.identity_hash(it));
                    let now =
                        u64::from(own) << NUMBER_SHIFT | u64::from(object ^ handle.middle() as u32);
                    // One proxy may wrap another, but a call that comes back to the same is a new one.
                    (number == own && former != now, now)
                }
                None if roles.behind.contains(&number) => (true, 0),
                None => (false, former),
            };
            answer |= usize::from(is_counted);
            if now != former {
                (thread.local::<InProxy>().0, choice) = (now, former << FORMER_SHIFT | HAS_CHANGED);
            }
        }
        choice | u64::from(question.cases[answer])
    })
}

/// The call that got this choice ends.
pub fn leave(thread: &mut Thread, choice: u64) {
    thread.local::<InProxy>().0 = choice >> FORMER_SHIFT;
}

/// A bit for each.
fn open_roles_held(
    inspector: &Inspector,
    jni: Jni,
    roles: &MethodRoles,
    open: &[usize],
    receiver: Option<Ref>,
) -> usize {
    let is_a = |class: &Weak| receiver.is_some_and(|receiver| jni.is_instance(receiver, class));
    let frames = LazyCell::new(|| {
        let conditions = roles.roles.iter().flat_map(|(_, conditions)| conditions);
        let depth =
            |it: &Condition| if let Condition::CalledBy(callers) = it { callers.len() } else { 0 };
        let names = &inspector.stacks;
        let frames = names.walk(OWN_FRAMES + conditions.map(depth).max().unwrap_or(0));
        // Frames that have names need no second walk next time.
        names.learn(jni, frames.iter());
        frames
    });
    let holds = |condition: &Condition| match condition {
        Condition::Always => true,
        Condition::Receiver(class) => is_a(class),
        Condition::Wraps(wrapped) => {
            receiver.is_some_and(|it| wrapped.is_in(&inspector.tool, jni, it))
        }
        Condition::CalledBy(callers) => {
            let real = frames.iter().skip(OWN_FRAMES).map(|Frame { method, .. }| method);
            real.take(callers.len()).eq(callers.iter())
        }
    };
    let is_held = |at: usize| {
        let (role, conditions) = &roles.roles[at];
        conditions.iter().any(holds) && (role.shown.is_none() || !roles.overriders.iter().any(is_a))
    };
    open.iter().enumerate().filter(|&(_, &at)| is_held(at)).map(|(bit, _)| 1 << bit).sum()
}
