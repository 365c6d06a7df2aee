//! One module for each kind of probe. Each turns what the JVM or woven code reports into a
//! `Subject`, and fires the plan's rules for it. Calls are the engine's own matter.

mod alloc_sample;
mod class_load;
mod cpu_sample;
mod exceptions;
mod gc;
mod hand_offs;
mod kernel;
mod lines;
mod locks;
mod objects;
mod point;
mod provider;
mod sample;
mod threads;
mod worker;

use std::sync::{Arc, Once};

use jscript_bus::SiteCounter;
use jscript_engine::calls::Innermost;
use jscript_engine::{Handle, Origin, PointKind, Thread, metered};
use jscript_inspect::{Inspector, Passed};
use jscript_instrument::{Carrier, Hook};
use jscript_jvm::{Event, Jni, Ref, Report};

pub use hand_offs::{Carried, HandOffs};
use point::Point;
use provider::{Made, Provider};

/// They hear of things in this order, and of a thread's end in reverse.
const ALL: [fn(&Inspector, Jni) -> Made; 11] = [
    kernel::new,
    threads::new,
    lines::new,
    exceptions::new,
    sample::new,
    cpu_sample::new,
    locks::new,
    gc::new,
    objects::new,
    alloc_sample::new,
    class_load::new,
];

/// Those that one trace needs.
pub struct Providers {
    all: Vec<Arc<dyn Provider>>,
    /// By the numbers of their hooks.
    hooking: Vec<Arc<dyn Provider>>,
    pub hand_offs: Option<Arc<HandOffs>>,
    flushed: Once,
    inspector: Arc<Inspector>,
}

impl Providers {
    pub fn new(inspector: Arc<Inspector>, jni: Jni) -> Result<Self, String> {
        // First, so that a thread has its context when the others hear of its start.
        let hand_offs = HandOffs::new(&inspector);
        let first = hand_offs.iter().map(|it| Ok(it.clone() as Arc<dyn Provider>));
        let all = first.chain(ALL.iter().filter_map(|new| new(&inspector, jni).transpose()));
        let all = all.collect::<Result<Vec<_>, _>>()?;
        let hooking = all.iter().filter(|it| it.hook().is_some()).cloned().collect();
        Ok(Providers { all, hooking, hand_offs, flushed: Once::new(), inspector })
    }

    /// What they want woven, whatever the script names.
    pub fn wishes(&self) -> (Vec<Hook>, Vec<Carrier>) {
        let carriers = self.hand_offs.as_ref().map_or(Vec::new(), |it| it.carriers());
        (self.hooking.iter().filter_map(|it| it.hook()).collect(), carriers)
    }

    /// Who deals with this call, if it is one that can suspend.
    #[inline(always)]
    pub fn suspending(&self, call: Handle) -> Option<&HandOffs> {
        self.hand_offs.as_deref().filter(|_| call.is_suspending())
    }

    pub fn prepare(&self, jni: Jni) -> Result<(), String> {
        self.all.iter().try_for_each(|it| it.prepare(&self.inspector, jni))
    }

    pub fn start(&self, jni: Jni) -> Result<(), String> {
        self.all.iter().try_for_each(|it| it.clone().start(&self.inspector, jni))
    }

    pub fn stop(&self, jni: Jni) {
        self.all.iter().for_each(|it| it.stop(&self.inspector, jni));
    }

    /// Runs once, when the host stops the trace or the JVM exits.
    pub fn flush(&self, jni: Jni) {
        self.flushed.call_once(|| {
            self.stop(jni);
            self.all.iter().for_each(|it| it.flush(&self.inspector, jni));
        });
    }

    pub fn report(&self, report: Report) {
        let tell = |it: &Arc<dyn Provider>| it.report(&self.inspector, report);
        match report.event {
            Event::ThreadEnd => self.all.iter().rev().for_each(tell),
            _ => self.all.iter().for_each(tell),
        }
    }

    pub fn pause(&self, event: Event) {
        self.all.iter().for_each(|it| it.pause(&self.inspector, event));
    }

    pub fn reach<'a>(
        &'a self,
        jni: Jni<'a>,
        thread: &mut Thread,
        site: Handle,
        line: u16,
        passed: &'a Passed<'a>,
    ) {
        let (inspector, id) = (&*self.inspector, site.middle());
        let Some(site) = inspector.sites.point(id) else { return };
        let is_heavy = site.program.is_heavy || site.kind != PointKind::Line;
        metered(inspector, thread, &site.method, is_heavy, |thread| {
            inspector.check_delegation(jni, thread, Innermost::IsLeftOut);
            let providers = match site.kind {
                PointKind::Hook(number, _) => &self.hooking[number..=number],
                _ => &self.all,
            };
            let point = Point { site, id, line, passed };
            providers.iter().for_each(|it| it.reach(inspector, jni, thread, &point));
        });
    }

    pub fn allocated<'a>(
        &'a self,
        jni: Jni<'a>,
        thread: &mut Thread,
        site: Handle,
        object: Ref<'a>,
        maker: u64,
    ) {
        let inspector = &*self.inspector;
        let counter = SiteCounter::of(site.middle(), maker);
        let Some(site) = inspector.sites.allocations.get(site.middle()) else { return };
        let maker =
            maker.checked_sub(1).and_then(|id| inspector.sites.allocations.get(id as usize));
        let origin = Origin { site, maker, counter };
        metered(inspector, thread, &site.method, true, |thread| {
            inspector.check_delegation(jni, thread, Innermost::IsLeftOut);
            self.all.iter().for_each(|it| it.allocated(inspector, jni, thread, origin, object));
        });
    }
}
