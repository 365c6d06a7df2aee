//! Tells the weaver how to report a class's allocations; see [`super::allocations`].

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use jscript_plan::{Field, MethodFacts, PatternId, TypeFacts, java_signature};
use jscript_weaver::{Advice, Allocation, Argument, Call, ClassFile, Method, Point, Source, Wants};
use rustc_hash::FxBuildHasher;

use super::advice::{call, site_arguments};
use super::allocations::Made;
use super::facts::FileFacts;
use super::obstacles::obstacle;
use super::skip;
use crate::{Instrument, NO_ROOM};
use jscript_bus::lock;
use jscript_engine::Datum;
use jscript_engine::{AllocSite, Birthplace, Product, Rules};

const SITE_BYTES: usize = 300;
/// The token in which a constructor keeps its maker. No other advice uses it.
const MAKER: u8 = 200;

struct Job {
    method: Arc<jscript_engine::Method>,
    /// Whether it is a constructor that reports its object.
    constructs: bool,
    /// The patterns of makers that it matches, if it makes something that they want.
    makers: Vec<PatternId>,
    /// Whether it gives its name to the constructors that it calls.
    tells: bool,
    /// Whether it is a constructor that is given such a name.
    is_told: bool,
}

impl Job {
    /// Otherwise it only speeds up another's probe.
    fn fires(&self) -> bool {
        self.constructs || !self.makers.is_empty()
    }
}

pub struct AllocationAdviser<'a> {
    instrument: &'a Instrument,
    file: &'a ClassFile<'a>,
    class: &'a TypeFacts<'a>,
    forwarders: Arc<[Box<str>]>,
    /// For each method of the file.
    jobs: Vec<Option<Job>>,
    current: usize,
}

impl<'a> AllocationAdviser<'a> {
    /// `None` if there is nothing to weave.
    pub fn new(
        instrument: &'a Instrument,
        file: &'a ClassFile<'a>,
        class: &'a TypeFacts<'a>,
    ) -> Option<Self> {
        if instrument.allocations.is_empty() {
            return None;
        }
        let mut adviser = AllocationAdviser {
            instrument,
            file,
            class,
            forwarders: Arc::default(),
            jobs: Vec::new(),
            current: 0,
        };
        let is_wanted = !class.in_jdk && !file.is_abstract() && !adviser.own_rules().is_empty();
        let constructors = file.methods().iter().filter(|it| is_wanted && it.name == "<init>");
        let forwarders = constructors.filter(|constructor| file.calls_own_constructor(constructor));
        adviser.forwarders = forwarders.map(|it| Box::from(&*it.descriptor)).collect();
        let facts = FileFacts::new(file);
        adviser.jobs = file.methods().iter().map(|it| adviser.job(&facts, it, is_wanted)).collect();
        adviser.jobs.iter().any(Option::is_some).then_some(adviser)
    }

    fn own_rules(&self) -> Rules {
        let matches =
            |types: PatternId, _| self.instrument.patterns[types].matches_type(self.class);
        Rules::new(&self.instrument.plan, self.class.name, matches)
    }

    fn job(&self, methods: &FileFacts<'a>, method: &Method<'a>, is_wanted: bool) -> Option<Job> {
        let (instrument, allocations) = (self.instrument, &self.instrument.allocations);
        let (name, descriptor) = (&*method.name, &*method.descriptor);
        let annotations = methods.annotations(method, None);
        // Kotlin's stubs make the objects that are defaults.
        let facts =
            MethodFacts { is_bridge: method.is_bridge(), ..methods.of(method, &annotations) };
        let matches = |&id: &PatternId| instrument.patterns[id].matches_method(self.class, &facts);
        let mut makers: Vec<_> = allocations.makers.iter().copied().filter(matches).collect();
        let fires = |new: &Allocation| allocations.made(instrument, new, &makers).is_some();
        let all = if makers.is_empty() { Vec::new() } else { self.file.allocations(method) };
        let tells = !self.class.in_jdk && allocations.tell_their_maker(instrument, &all);
        if !all.iter().any(fires) {
            makers.clear();
        }
        let forwards = self.forwarders.iter().any(|known| **known == *descriptor);
        let constructs = is_wanted && name == "<init>" && !forwards;
        let is_told = is_wanted && name == "<init>" && self.own_rules().read_site(&instrument.plan);
        let fires = constructs || !makers.is_empty();
        if !fires && !tells && !is_told {
            return None;
        }
        let name = format!("{}.{name}", self.class.name);
        let found = match obstacle(self.class, &facts, method.access) {
            Some(reason) => Err(reason),
            None => self.method(&name, descriptor).ok_or(NO_ROOM),
        };
        if let Some(reason) = found.as_ref().err().filter(|_| fires) {
            skip(instrument, name + &java_signature(descriptor), *reason);
        }
        let method = found.ok().filter(|method| !method.is_disarmed())?;
        Some(Job { method, constructs, makers, tells, is_told })
    }

    /// The same one whenever the class is transformed.
    fn method(&self, name: &str, descriptor: &str) -> Option<Arc<jscript_engine::Method>> {
        let (instrument, key) = (self.instrument, (name.into(), descriptor.into()));
        let mut methods = lock(&instrument.allocations.methods);
        if let Some(known) = methods.get(&key) {
            return Some(known.clone());
        }
        let (name, class) =
            (instrument.names.intern(name)?, instrument.names.intern(self.class.name)?);
        let method = instrument
            .sites
            .add_method(jscript_engine::Method::new(name, class, descriptor, None))?;
        Some(methods.entry(key).or_insert(method).clone())
    }

    /// How many of these methods of the file were not woven before.
    pub fn count_new(&self, woven: &[usize]) -> u64 {
        let jobs = woven.iter().filter_map(|&at| self.jobs[at].as_ref());
        jobs.filter(|job| job.fires() && job.method.count()).count() as u64
    }

    fn constructed(&self, job: &Job) -> Vec<Call> {
        let mut rules = self.own_rules();
        let checks_class = !self.file.is_final() && !self.file.can_name_itself();
        let own = if self.file.is_final() { Argument::Object(None) } else { Argument::OwnClass };
        let object = [Argument::Object(Some(Source::This)), own];
        let mut calls = Vec::new();
        if !checks_class {
            calls = self.inline_counts(job, self.class.name, None, &mut rules, &object);
        }
        let place = || {
            let product = Product::new(
                &self.instrument.plan,
                &self.instrument.names,
                self.class.name,
                &rules,
            )?;
            Some(Birthplace::Constructor {
                product,
                forwarders: self.forwarders.clone(),
                checks_class,
            })
        };
        if !rules.is_empty() {
            let identity = (&rules, &self.forwarders, checks_class);
            calls.extend(self.report(
                job,
                identity,
                rules.gate(&self.instrument.plan),
                place,
                object,
            ));
        }
        calls
    }

    fn before_constructor(&self, job: &Job, class: &str) -> Option<Call> {
        let instrument = self.instrument;
        instrument.allocations.asks_for_maker(instrument, class).then_some(())?;
        let place =
            || Some(Birthplace::Call { class: instrument.names.intern(&class.replace('/', "."))? });
        Some(call("making", site_arguments(instrument, self.site(job, class, place)?)))
    }

    fn swap_maker(&self) -> Call {
        let [high, middle, _] = site_arguments(self.instrument, 0);
        Call {
            sets_token: true,
            token: MAKER,
            ..call("swapMaker", [high, middle, Argument::Token])
        }
    }

    fn after_new(&self, job: &Job, new: Allocation) -> Vec<Call> {
        let object = [Argument::Object(Some(Source::Top)), Argument::Object(None)];
        let mut levels = match self.instrument.allocations.made(self.instrument, &new, &job.makers)
        {
            None => return Vec::new(),
            Some(Made::Known(levels)) => levels,
            Some(Made::Unresolved) => {
                let (makers, product) = (job.makers.clone(), Default::default());
                let place = || Some(Birthplace::Unresolved { makers, product });
                return Vec::from_iter(self.report(job, (&new, &job.makers), None, place, object));
            }
        };
        let mut calls = Vec::new();
        if let [(class, rules)] = &mut levels[..] {
            let no_check = [Argument::Object(None), Argument::Object(None)];
            calls = self.inline_counts(job, class, Some(&job.method), rules, &no_check);
        }
        if levels.iter().any(|(_, rules)| !rules.is_empty()) {
            let gate = levels
                .iter()
                .try_fold(0, |gate, it| Some(gate | it.1.gate(&self.instrument.plan)?));
            let products = levels.iter().map(|(class, rules)| {
                Product::new(&self.instrument.plan, &self.instrument.names, class, rules)
            });
            let place = || Some(Birthplace::New(products.collect()));
            calls.extend(self.report(job, &levels, gate, place, object));
        }
        calls
    }

    /// Takes the rules that only count out of `rules`, and returns the calls that do so in Java.
    fn inline_counts(
        &self,
        job: &Job,
        class: &str,
        maker: Option<&jscript_engine::Method>,
        rules: &mut Rules,
        object: &[Argument; 2],
    ) -> Vec<Call> {
        let field = |field| match field {
            Field::Class => Some(Datum::of(class)),
            Field::Site => maker.map(|maker| Datum::Name(&maker.name)),
            _ => None,
        };
        let mut counts = Vec::new();
        let mut planner = lock(&self.instrument.planner);
        rules.alloc.0.retain(|rule| {
            planner
                .inline_counts(self.instrument, rule, &field)
                .map(|more| counts.extend(more))
                .is_none()
        });
        let count = |(gate, counter): (u16, usize)| {
            job.method.feed(counter);
            let [high, middle, _] = site_arguments(self.instrument, 0);
            let numbers = [gate as i16, counter as i16].map(Argument::Short);
            call("countMade", [[high, middle], numbers, object.clone()].concat())
        };
        counts.into_iter().map(count).collect()
    }

    /// The call to the agent.
    fn report(
        &self,
        job: &Job,
        identity: impl Hash,
        gate: Option<u16>,
        place: impl FnOnce() -> Option<Birthplace>,
        object: [Argument; 2],
    ) -> Option<Call> {
        let Some(site) = self.site(job, identity, place) else {
            skip(self.instrument, job.method.full_name(), NO_ROOM);
            return None;
        };
        let gate = Argument::Short(gate.unwrap_or(0) as i16);
        let maker = if job.is_told { Argument::Token } else { Argument::Long(None) };
        let arguments = site_arguments(self.instrument, site).into_iter().chain([gate, maker]);
        Some(Call { token: MAKER, ..call("made", arguments.chain(object)) })
    }

    /// Sites of one method with the same `identity` are one.
    fn site(
        &self,
        job: &Job,
        identity: impl Hash,
        place: impl FnOnce() -> Option<Birthplace>,
    ) -> Option<usize> {
        let instrument = self.instrument;
        let key = (Arc::as_ptr(&job.method) as usize, FxBuildHasher.hash_one(identity));
        let mut sites = lock(&instrument.allocations.sites);
        let add = || {
            let site = AllocSite { method: job.method.clone(), place: place()? };
            instrument.budget.take(SITE_BYTES).then(|| instrument.sites.allocations.push(site))?
        };
        let site = sites.get(&key).copied().or_else(add)?;
        sites.insert(key, site);
        Some(site)
    }
}

impl Advice for AllocationAdviser<'_> {
    fn begin(&mut self, method: &Method) -> Option<Wants> {
        let is_it = |it: &Method| it.name == method.name && it.descriptor == method.descriptor;
        // Methods are begun in the order of the file.
        self.current += self.file.methods()[self.current..].iter().position(is_it)?;
        let job = self.jobs[self.current].as_ref()?;
        Some(Wants { allocations: !job.makers.is_empty() || job.tells, ..Wants::default() })
    }

    fn calls(&mut self, point: Point) -> Vec<Call> {
        match (&self.jobs[self.current], point) {
            (Some(job), Point::Return) if job.constructs => self.constructed(job),
            (Some(job), Point::Entry) if job.is_told => vec![self.swap_maker()],
            (Some(job), Point::BeforeDelegation { .. }) if job.is_told && !job.constructs => {
                vec![self.swap_maker()]
            }
            (Some(job), Point::Construction { class }) if job.tells => {
                Vec::from_iter(self.before_constructor(job, class))
            }
            (Some(job), Point::Allocation { class, dimensions, .. }) => {
                self.after_new(job, Allocation { class: class.into(), dimensions })
            }
            _ => Vec::new(),
        }
    }
}
