//! Stands in for woven code on one side of the engine, and for the host on the other.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::control::Settings;
use jscript_bus::{CounterReader, Decoder, EventReader, RINGS, Record, RecordHead, Ring, Tally};
use jscript_engine::live::{self, Live};
use jscript_engine::planner::{Declared, MethodPlan};
use jscript_engine::{
    ANY, CallEvent, Clock, Datum, Engine, Event, HISTOGRAM, Handle, Inputs, Outbox, Planner,
    Primitives, STREAM, TREE, Thread, calls, fast,
};
use jscript_exec::Executor;
use jscript_lang::{Options, Script, compile, no_imports};
use jscript_plan::{MethodFacts, Pattern, Probe, Read, Root, TypeFacts};
use jscript_view::{Output, Summary};

/// Where rules run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Fast,
    General,
    Host,
}

/// A call that has begun.
pub struct Open {
    tid: u64,
    plan: Option<Arc<MethodPlan>>,
    argument: i64,
    token: u64,
}

pub struct Rig {
    pub engine: Arc<Engine>,
    /// How often each instance of the fast path ran, and by which kind of call.
    pub instances: BTreeMap<String, u64>,
    mode: Mode,
    live: Live,
    planner: Planner,
    executor: Executor,
    events: EventReader,
    decoder: Decoder,
    results: tempfile::NamedTempFile,
}

/// A call of `static void m(int)`, on a thread that is never off the CPU.
struct Passed(Primitives, u64);

impl<'a> Event<'a> for Passed {
    fn read(&self, _: &Inputs, read: &Read) -> Option<Datum<'a>> {
        matches!(read, Read::Target { root: Root::Arg(0), .. }).then(|| Datum::of(self.0.longs[0]))
    }
}

impl CallEvent<'_> for Passed {
    fn primitives(&self) -> &Primitives {
        &self.0
    }

    fn cpu_time(&self) -> Option<u64> {
        Some(self.1)
    }
}

fn passed(argument: i64, cpu_time: u64) -> Passed {
    Passed(Primitives { longs: [argument, 0, 0, 0], text_len: None }, cpu_time)
}

impl Rig {
    pub fn new(script: &str, mode: Mode) -> Self {
        let options = Options { pushdown: mode != Mode::Host, ..Options::default() };
        let program = compile(Script::new("test", script), &[], options, &no_imports);
        let program = program.unwrap_or_else(|errors| panic!("{script}\n{errors}"));
        let plan = program.plan().clone();
        let settings = Settings {
            pid: 1,
            utc_offset: 0,
            cycle_counter: false,
            is_launch: false,
            lossless: false,
            budget: None,
            memory: 64 << 20,
            spare_memory: 0,
        };
        let outbox = Arc::new(Outbox::new(UnixStream::pair().unwrap().0));
        let patterns = plan.patterns.iter().map(|it| Pattern::parse(it).unwrap()).collect();
        let memory = jscript_bus::create_memory().unwrap();
        let engine = Engine::new(plan, patterns, settings, Clock::fake(), memory, outbox).unwrap();
        let engine = Arc::new(engine);
        // A token is odd, so with even steps from here it holds a start exactly.
        engine.clock.advance(1);
        let live = Live::new(engine.clone());
        live.arm();
        let results = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
        let views = jscript_exec::views(&program);
        let executor =
            Executor::new(program, Output::open(Some(results.path()), None, &views).unwrap());
        let (instances, planner, events, decoder) = Default::default();
        Rig { engine, instances, mode, live, planner, executor, events, decoder, results }
    }

    pub fn with_thread<T>(&self, tid: u64, body: impl FnOnce(&Engine, &mut Thread) -> T) -> T {
        // SAFETY: one thread of the test plays all those of the JVM, one at a time.
        unsafe { live::with_thread(self.handle(tid, 0), body) }.unwrap()
    }

    fn handle(&self, tid: u64, site: usize) -> Handle {
        Handle::new(self.engine.number(), site, live::claim(&self.engine, tid).unwrap())
    }

    fn is_open(&self, tid: u64, gate: u16) -> bool {
        let slot = self.engine.bus.slot(self.handle(tid, 0).slot());
        gate == 0 || slot.gate().load(Relaxed) & u64::from(gate) != 0
    }

    fn plan(&mut self, name: &str) -> Option<Arc<MethodPlan>> {
        let class = TypeFacts { name: "app.Work", ..TypeFacts::default() };
        let method = MethodFacts { name, descriptor: "(I)V", ..MethodFacts::default() };
        let matches = |&id: &usize| self.engine.patterns[id].matches_method(&class, &method);
        let patterns: Vec<_> = (0..self.engine.patterns.len()).filter(matches).collect();
        let declared = Declared {
            class: &self.engine.names.intern(class.name).unwrap(),
            name,
            descriptor: method.descriptor,
            is_static: true,
            first_argument: 0,
            continuation: None,
            source: None,
            patterns: &patterns,
            inner_patterns: &[],
            hook: None,
        };
        self.planner.method(&self.engine, &declared).ok().unwrap()
    }

    /// The site's shape, and whether it needs a frame.
    fn shape(&self, site: usize) -> (usize, bool) {
        let shapes = &self.engine.sites.shapes;
        let is_framed = self.engine.plan.needs.stack.reads_frames() || !shapes.is_frameless(site);
        (if self.mode == Mode::Fast { shapes.of(site) } else { ANY }, is_framed)
    }

    pub fn enter(&mut self, tid: u64, name: &str, argument: i64) -> Open {
        let mut open = Open { tid, plan: self.plan(name), argument, token: 0 };
        let Some(plan) = open.plan.clone() else { return open };
        if let Some(site) = plan.call.filter(|_| self.is_open(tid, plan.gate)) {
            let (shape, is_framed) = self.shape(site);
            let handle = self.handle(tid, Handle::site_number(site, shape));
            open.token = match (shape, is_framed) {
                (ANY, _) => self.general::<false>(handle, argument),
                (TREE, true) => self.fast::<TREE, true, false>(handle, 0),
                (_, true) => self.fast::<ANY, true, false>(handle, 0),
                (STREAM, false) => self.fast::<STREAM, false, false>(handle, 0),
                (_, false) => self.engine.clock.ticks() | 1,
            };
        }
        let slot = self.engine.bus.slot(self.handle(tid, 0).slot());
        for &(_, counter) in plan.counts.iter().filter(|&&(gate, _)| self.is_open(tid, gate)) {
            slot.counters()[counter].fetch_add(1, Relaxed);
        }
        open
    }

    pub fn exit(&mut self, Open { tid, plan, argument, token }: Open) {
        let Some(site) = plan.and_then(|plan| plan.call).filter(|_| token != 0) else { return };
        let (shape, is_framed) = self.shape(site);
        let handle = self.handle(tid, Handle::site_number(site, shape));
        match (shape, is_framed) {
            (ANY, _) => self.general::<true>(Handle(token), argument),
            (TREE, true) => self.fast::<TREE, true, true>(Handle(token), 0),
            (_, true) => self.fast::<ANY, true, true>(Handle(token), 0),
            (HISTOGRAM, false) => self.fast::<HISTOGRAM, false, true>(handle, token),
            (STREAM, false) => self.fast::<STREAM, false, true>(handle, token),
            (_, false) => self.fast::<ANY, false, true>(handle, token),
        };
    }

    fn general<const ENDS: bool>(&self, handle: Handle, argument: i64) -> u64 {
        let event = &passed(argument, self.engine.clock.ticks());
        let probe = |engine: &Engine, thread: &mut Thread| {
            if ENDS {
                calls::exit(engine, thread, handle, event);
                return 0;
            }
            calls::enter(engine, thread, handle, event)
        };
        // SAFETY: as in `with_thread`.
        unsafe { live::with_thread(handle, probe) }.unwrap()
    }

    fn fast<const SHAPE: usize, const FRAMED: bool, const ENDS: bool>(
        &mut self,
        handle: Handle,
        start: u64,
    ) -> u64 {
        let mut call = "leaf";
        let give_up = || {
            call = "blocking";
            // SAFETY: as in `with_thread`.
            unsafe { fast::blocking::<FRAMED, ENDS>(handle, start) }.unwrap_or_else(|| {
                assert!(FRAMED, "a call without a frame has no other path");
                call = "general";
                self.general::<ENDS>(handle, 0)
            })
        };
        let (passed, now) =
            ((handle, self.engine.slot.address(), start), self.engine.clock.ticks());
        // SAFETY: as in `with_thread`.
        let token = unsafe { fast::leaf::<SHAPE, FRAMED, ENDS>(passed, || now, give_up) };
        *self.instances.entry(format!("{call} {:?}", (SHAPE, FRAMED, ENDS))).or_default() += 1;
        token
    }

    /// A call that takes so many nanoseconds, an even number, and calls nothing.
    pub fn call(&mut self, tid: u64, name: &str, nanos: u64) {
        let open = self.enter(tid, name, 0);
        self.engine.clock.advance(nanos);
        self.exit(open);
    }

    pub fn read_events(&mut self) {
        let (bus, mut event) = (self.engine.bus, jscript_exec::Event::default());
        let mut fire = |Record { head, tid, payload }: Record| {
            let RecordHead::Rule(rule) = head else { panic!("no thread ends") };
            self.decoder.values(bus, payload, &mut event.inputs)?;
            (event.rule, event.thread) = (rule as usize, (1, tid as i64));
            self.executor.fire(&mut event);
            Ok(())
        };
        for ring in 0..RINGS {
            self.events.ring(bus, Ring::new(bus, ring), u64::MAX, usize::MAX, &mut fire).unwrap();
        }
        self.events.blocks(bus, &mut fire).unwrap();
    }

    /// The lines of JSON that the script gives, sorted, since threads' events come in any order.
    pub fn finish(mut self) -> Vec<String> {
        self.live.disarm();
        self.read_events();
        let (bus, mut executor) = (self.engine.bus, self.executor);
        let mut merge = |row: jscript_bus::Row| {
            executor.merge(row.aggregation, row.key.unwrap(), row.stats);
            Ok(())
        };
        for chunk in jscript_bus::used_chunks(bus) {
            jscript_bus::read_chunk(bus, &mut self.decoder, chunk, &mut merge).unwrap();
        }
        let counted = CounterReader::default().read(bus, &mut self.decoder).unwrap();
        counted.into_iter().try_for_each(merge).unwrap();
        if let Some(end) = executor.plan().rules.iter().position(|rule| rule.probe == Probe::End) {
            executor.fire(&mut jscript_exec::Event::in_host(end, Vec::new()));
        }
        let tallies =
            [Tally::Dropped, Tally::Lost, Tally::Errors].map(|it| bus.tally(it).load(Relaxed));
        assert_eq!((tallies, executor.errors()), ([0; 3], 0));
        executor.finish(&mut Summary::default()).unwrap();
        let text = std::fs::read_to_string(self.results.path()).unwrap();
        let mut lines: Vec<_> = text.lines().map(String::from).collect();
        lines.sort();
        lines
    }
}

/// Each row that the script gives, as its keys and its value.
pub fn rows(rig: Rig) -> Vec<String> {
    let lines = rig
        .finish()
        .into_iter()
        .map(|line| serde_json::from_str::<serde_json::Value>(&line).unwrap());
    let rows = lines.filter_map(|line| line["rows"].as_array().cloned()).flatten();
    let mut rows: Vec<_> = rows.map(|row| format!("{} {}", row["key"], row["value"])).collect();
    rows.sort();
    rows
}
