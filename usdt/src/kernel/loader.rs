//! Loads the programs and reads their ring. Nothing is pinned, so the kernel unloads them when the
//! host's descriptors close, however it ends.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt::Display;
use std::rc::Rc;

use libbpf_rs::{
    Link, Map, MapCore, MapFlags, Object, ObjectBuilder, PrintLevel, RingBuffer, RingBufferBuilder,
};

use super::{Context, Error, Event, Filter, Places, SYSCALLS, What, prerequisites};

const PROGRAMS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/watch.bpf.o"));
/// Ends before beginnings, so that no event begins whose end would go unseen.
const ATTACH_ORDER: [&str; 3] = ["jscript_exit", "jscript_enter", "jscript_switch"];
const ONLY_KEY: [u8; 4] = [0; 4];
/// Enough of libbpf's log to show why the verifier refused a program.
const LOG_LINES: usize = 8;

thread_local! {
    static LOG: RefCell<String> = const { RefCell::new(String::new()) };
}

pub struct Watcher {
    links: Vec<Link>,
    ring: RingBuffer<'static>,
    received: Rc<RefCell<Vec<Event>>>,
    object: Object,
    identity: [u64; 3],
    filter: Filter,
}

impl Watcher {
    /// Whether loading is worth trying.
    pub fn check() -> Result<(), Error> {
        prerequisites::check()
    }

    /// Loads the programs that the filter needs. They run from [`Watcher::attach`] on.
    pub fn load(pid: u32, filter: Filter) -> Result<Self, Error> {
        let identity = prerequisites::identity(pid).map_err(failed("finding the target"))?;
        libbpf_rs::set_print(Some((PrintLevel::Warn, |_, text| {
            LOG.with_borrow_mut(|log| log.push_str(&text));
        })));
        // libelf reads the headers in place, and the allocator aligns a copy for that.
        let aligned = Vec::from(PROGRAMS);
        let mut open = ObjectBuilder::default().open_memory(&aligned).map_err(failed("opening"))?;
        for mut program in open.progs_mut() {
            program.set_autoload(match program.name() == "jscript_switch" {
                true => filter.off_cpu.is_some(),
                false => !filter.syscalls.is_empty(),
            });
        }
        let object = open.load().map_err(failed("loading"))?;

        let received = Rc::new(RefCell::new(Vec::new()));
        let (events, sink) = (map(&object, "events"), received.clone());
        let receive = move |bytes: &[u8]| {
            sink.borrow_mut().push(decode(bytes));
            0
        };
        let mut builder = RingBufferBuilder::new();
        builder.add(&events, receive).map_err(failed("mapping the ring"))?;
        let ring = builder.build().map_err(failed("mapping the ring"))?;
        Ok(Watcher { links: Vec::new(), ring, received, object, identity, filter })
    }

    pub fn attach(&mut self, places: Places) -> Result<(), Error> {
        map(&self.object, "configs")
            .update(&ONLY_KEY, &self.config(places), MapFlags::ANY)
            .map_err(failed("setting the filter"))?;
        for name in ATTACH_ORDER {
            for program in self.object.progs_mut().filter(|it| it.name() == name && it.autoload()) {
                self.links.push(program.attach().map_err(failed("attaching"))?);
            }
        }
        Ok(())
    }

    /// Stops the programs. What they have sent can still be read.
    pub fn detach(&mut self) {
        while self.links.pop().is_some() {}
    }

    /// Moves up to `limit` events from the ring to `events`.
    pub fn read(&mut self, limit: usize, events: &mut VecDeque<Event>) {
        self.ring.consume_raw_n(limit);
        events.extend(self.received.borrow_mut().drain(..));
    }

    /// Events that found no room in the ring, or whose context could not be read.
    pub fn dropped(&self) -> u64 {
        let count = map(&self.object, "dropped").lookup(&ONLY_KEY, MapFlags::ANY).ok().flatten();
        count.and_then(|bytes| bytes.try_into().ok()).map_or(0, u64::from_ne_bytes)
    }

    /// The programs' `struct config`.
    fn config(&self, Places { slots, os_threads, ring_ends }: Places) -> Vec<u8> {
        let Filter { ref syscalls, syscall_gate, off_cpu, off_cpu_gate, answers } = self.filter;
        let mut bitmap = [0; SYSCALLS / 64];
        syscalls.iter().for_each(|number| bitmap[number / 64] |= 1 << (number % 64));
        let tests = [answers as u64, syscall_gate, off_cpu_gate, off_cpu.unwrap_or(0)];
        let words = [&self.identity[..], &tests, &bitmap, &[slots, os_threads], &ring_ends];
        words.concat().into_iter().flat_map(u64::to_ne_bytes).collect()
    }
}

fn map<'o>(object: &'o Object, name: &str) -> Map<'o> {
    object.maps().find(|map| map.name() == name).expect("the programs define this map")
}

/// From the programs' `struct event`.
fn decode(bytes: &[u8]) -> Event {
    let words = bytes.as_chunks().0;
    let word = |at: usize| words.get(at).copied().map_or(0, u64::from_ne_bytes);
    let [what, began, ended, result, tid, name, gate, ring_end] = std::array::from_fn(word);
    let what = match what as usize {
        SYSCALLS => What::OffCpu,
        number => What::Syscall { number, result: result as i64 },
    };
    let comm = (u128::from(word(9)) << 64 | u128::from(word(8))).to_le_bytes();
    let answers = std::array::from_fn(|at| word(10 + at));
    let context = Context { tid: tid as i64, name, gate, ring_end, comm, answers };
    Event { what, ended, duration: ended.saturating_sub(began), context }
}

fn failed<E: Display>(step: &'static str) -> impl Fn(E) -> Error {
    move |error| {
        let log = LOG.take();
        let last_lines = log.lines().skip(log.lines().count().saturating_sub(LOG_LINES));
        let cause = last_lines.fold(format!("{error:#}"), |cause, line| cause + "\n    " + line);
        Error::Failed { step, cause }
    }
}
