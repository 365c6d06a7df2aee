//! The CPU time that threads used between dumps, which may come from several JVMs in any order.

use std::collections::{HashMap, VecDeque};

use jscript_dumps::{Dump, Thread};

/// Of more, the one that was seen longest ago is forgotten.
const MOST_JVMS: usize = 1000;

#[derive(Default)]
pub struct Jvms {
    /// The latest last.
    known: VecDeque<Jvm>,
    count: u32,
}

/// What one dump adds to those before it.
pub struct Usage {
    /// Which of the JVMs so far it is of.
    pub jvm: u32,
    /// Each thread's CPU time since that JVM's last dump, or since its own start.
    pub threads: Vec<Option<u64>>,
    /// Their sum, in percent of one core.
    pub process_cpu: Option<f64>,
}

/// As its newest dump shows it.
#[derive(Default)]
struct Jvm {
    number: u32,
    time: Option<String>,
    ts: u64,
    uptime: Option<u64>,
    cpu: HashMap<ThreadId, u64>,
}

/// A thread's Java id and its address. Java ids repeat in every JVM, but addresses are random.
type ThreadId = (Option<u64>, Option<u64>);

fn id_of(thread: &Thread) -> ThreadId {
    (thread.id, thread.native_id)
}

fn uptime_of(dump: &Dump) -> Option<u64> {
    dump.threads.iter().filter_map(|thread| thread.age).max()
}

impl Jvms {
    pub fn add(&mut self, dump: &Dump, ts: u64) -> Usage {
        let known = self.known.iter().rposition(|jvm| jvm.has_written(dump));
        let mut jvm = known.and_then(|index| self.known.remove(index)).unwrap_or_else(|| {
            self.count += 1;
            Jvm { number: self.count, ts, ..Jvm::default() }
        });
        let usage = jvm.add(dump, ts);
        if self.known.len() == MOST_JVMS {
            self.known.pop_front();
        }
        self.known.push_back(jvm);
        usage
    }
}

impl Jvm {
    fn has_written(&self, dump: &Dump) -> bool {
        let shares_thread = dump.threads.iter().any(|it| self.cpu.contains_key(&id_of(it)));
        let is_earlier = dump.time.is_some() && dump.time <= self.time;
        // A restarted JVM has the same addresses where they are not random.
        shares_thread && (is_earlier || !self.is_ahead_of(dump))
    }

    fn is_ahead_of(&self, dump: &Dump) -> bool {
        let had_more = |thread: &Thread| {
            self.cpu.get(&id_of(thread)).zip(thread.cpu).is_some_and(|(&then, now)| then > now)
        };
        uptime_of(dump) < self.uptime || dump.threads.iter().any(had_more)
    }

    fn add(&mut self, dump: &Dump, ts: u64) -> Usage {
        let used = |thread: &Thread| {
            Some(thread.cpu?.saturating_sub(self.cpu.get(&id_of(thread)).copied().unwrap_or(0)))
        };
        let threads: Vec<_> = dump.threads.iter().map(used).collect();
        let uptime = uptime_of(dump);
        let elapsed =
            uptime.map_or(ts - self.ts, |now| now.saturating_sub(self.uptime.unwrap_or(0)));
        let all = threads.iter().flatten().map(|&nanos| nanos as f64).reduce(|a, b| a + b);
        let process_cpu = all.filter(|_| elapsed > 0).map(|all| 100.0 * all / elapsed as f64);

        // The time in a dump that comes out of order has been counted already.
        if !self.is_ahead_of(dump) {
            (self.time, self.ts, self.uptime) = (dump.time.clone(), ts, uptime);
            self.cpu.clear();
        }
        for thread in &dump.threads {
            let most = self.cpu.entry(id_of(thread)).or_default();
            *most = thread.cpu.unwrap_or(0).max(*most);
        }
        Usage { jvm: self.number, threads, process_cpu }
    }
}
