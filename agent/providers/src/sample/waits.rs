//! `lock`, `owner` and `deadlocked` for one round of samples, found when first read.

use std::cell::{OnceCell, RefCell};

use jscript_plan::{Field, Value};
use rustc_hash::FxHashMap;

use jscript_jvm::{Awaited, Jni, ThreadBean, ThreadState};

pub struct Waits<'b> {
    bean: Option<ThreadBean<'b>>,
    /// The sampled threads that may be waiting for an object, until they are asked about.
    unasked: RefCell<Vec<u64>>,
    awaited: RefCell<FxHashMap<u64, Option<Awaited>>>,
    confirmed: OnceCell<Vec<u64>>,
}

impl<'b> Waits<'b> {
    pub fn new(
        bean: Option<ThreadBean<'b>>,
        threads: impl Iterator<Item = (u64, ThreadState)>,
    ) -> Self {
        let waiting = threads.filter(|&(_, state)| waits(state)).map(|(tid, _)| tid);
        let (awaited, confirmed) = Default::default();
        Waits { bean, unasked: RefCell::new(waiting.collect()), awaited, confirmed }
    }

    pub fn field(&self, jni: Jni, tid: u64, state: ThreadState, field: Field) -> Value {
        let Some(bean) = self.bean else {
            return if field == Field::Deadlocked { Value::Bool(false) } else { Value::Unit };
        };
        let awaited = |wanted: bool| wanted.then(|| self.awaited(jni, bean, tid)).flatten();
        match field {
            Field::Lock => awaited(waits(state)).as_ref().map(|it| &*it.class).into(),
            Field::Owner => {
                let owner = awaited(state.may_need_owner()).and_then(|it| it.owner);
                owner.as_ref().map(|(_, name)| &**name).into()
            }
            // Threads that were asked about while they ran may only seem to form a cycle.
            _ => Value::Bool(
                state.may_need_owner()
                    && self.leads_back(jni, bean, tid)
                    && self.confirmed.get_or_init(|| bean.deadlocked(jni)).contains(&tid),
            ),
        }
    }

    /// An owner need not be among the sampled threads, so any thread may be asked about.
    fn awaited(&self, jni: Jni, bean: ThreadBean, tid: u64) -> Option<Awaited> {
        let mut known = self.awaited.borrow_mut();
        if !known.contains_key(&tid) {
            let mut tids = self.unasked.take();
            if !tids.contains(&tid) {
                tids.push(tid);
            }
            known.extend(tids.iter().map(|&tid| (tid, None)));
            known.extend(bean.awaited(jni, &tids).into_iter().map(|(tid, it)| (tid, Some(it))));
        }
        known[&tid].clone()
    }

    fn leads_back(&self, jni: Jni, bean: ThreadBean, start: u64) -> bool {
        let mut passed = Vec::new();
        let mut at = start;
        while !passed.contains(&at) {
            passed.push(at);
            let Some((owner, _)) = self.awaited(jni, bean, at).and_then(|it| it.owner) else {
                return false;
            };
            at = owner;
        }
        at == start
    }
}

fn waits(state: ThreadState) -> bool {
    state.may_need_owner() || state.is_in_object_wait()
}
