//! The threads, methods and values that a chunk's events name by number. A number means the same
//! throughout a recording, since the JDK's reader counts on that.

use jscript_bus::control::{Declaration, RecordedMethod};
use jscript_jfr::{Encoder, Pool};
use rustc_hash::FxHashMap;

use crate::stored::about::Probe;
use crate::stored::{CLASS, JSON, METHOD, ON_ENTRY, STEPS, TEXT, THREAD, TRACED};

pub struct Stored {
    /// Its name and its value, as in a JSON object.
    pub member: String,
    pub is_path: bool,
    pub on_entry: bool,
}

#[derive(Clone, Copy, Default)]
struct Site {
    /// Given in the order of first calls, so that most take one byte or two.
    key: u64,
    is_in_chunk: bool,
}

pub struct Constants {
    /// The steps, and then the probes.
    texts: Vec<String>,
    /// For each pattern of the plan whose calls are stored, its one string.
    patterns: Vec<Option<String>>,
    methods: FxHashMap<u32, RecordedMethod>,
    /// A file and a line, by class, name and descriptor.
    sources: FxHashMap<[String; 3], (String, Option<u32>)>,
    sites: Vec<Site>,
    sites_seen: u64,
    sites_in_chunk: Vec<u32>,
    classes: FxHashMap<String, u64>,
    threads: Pool,
    values: FxHashMap<String, u64>,
    value_pool: Pool,
    values_seen: u64,
}

impl Constants {
    pub fn new(probes: &[Probe], patterns: Vec<Vec<String>>) -> Self {
        let steps = STEPS.map(|(_, name)| name.into());
        let only_string = |pattern: Vec<String>| {
            probes.iter().find(|it| it.is_on_calls() && it.pattern() == pattern)?;
            <[String; 1]>::try_from(pattern).ok().map(|[text]| text)
        };
        let (methods, sources, sites, sites_in_chunk, classes, values) = Default::default();
        Constants {
            texts: steps.into_iter().chain(probes.iter().map(Probe::to_string)).collect(),
            patterns: patterns.into_iter().map(only_string).collect(),
            methods,
            sources,
            sites,
            sites_seen: 0,
            sites_in_chunk,
            classes,
            threads: Pool::new(THREAD.id),
            values,
            value_pool: Pool::new(JSON.id),
            values_seen: 0,
        }
    }

    pub fn learn_method(&mut self, method: RecordedMethod) {
        self.methods.insert(method.site, method);
    }

    pub fn learn_source(&mut self, class: &str, file: &str, methods: Vec<Declaration>) {
        for Declaration { name, descriptor, line } in methods {
            self.sources.insert([class.into(), name, descriptor], (file.into(), line));
        }
    }

    pub fn add_thread(&mut self, key: u32, tid: u64, name: Option<&str>) {
        self.threads.add(key.into()).string(name).number(tid);
    }

    #[inline]
    pub fn method_key(&mut self, site: u32) -> u64 {
        match self.sites.get(site as usize) {
            Some(&Site { key, is_in_chunk: true }) => key,
            _ => self.add_site(site),
        }
    }

    #[cold]
    fn add_site(&mut self, number: u32) -> u64 {
        self.sites.resize(self.sites.len().max(number as usize + 1), Site::default());
        self.sites_in_chunk.push(number);
        let site = &mut self.sites[number as usize];
        if site.key == 0 {
            self.sites_seen += 1;
            site.key = self.sites_seen;
        }
        site.is_in_chunk = true;
        site.key
    }

    /// Those of the columns `values` and `paths`.
    #[inline]
    pub fn value_keys(&mut self, values: &[Stored]) -> [u64; 2] {
        if values.is_empty() {
            return [0; 2];
        }
        [false, true].map(|is_path| {
            let members = |on_entry| {
                let own =
                    values.iter().filter(|it| (it.is_path, it.on_entry) == (is_path, on_entry));
                Vec::from_iter(own.map(|it| &*it.member)).join(",")
            };
            match [members(true), members(false)].each_ref().map(String::as_str) {
                ["", ""] => 0,
                ["", rest] => self.json_key(format!("{{{rest}}}")),
                [entry, ""] => self.json_key(format!(r#"{{"{ON_ENTRY}":{{{entry}}}}}"#)),
                [entry, rest] => self.json_key(format!(r#"{{"{ON_ENTRY}":{{{entry}}},{rest}}}"#)),
            }
        })
    }

    fn json_key(&mut self, json: String) -> u64 {
        *self.values.entry(json).or_insert_with_key(|json| {
            self.values_seen += 1;
            self.value_pool.add(self.values_seen).string(&**json);
            self.values_seen
        })
    }

    /// Those of the chunk that ends. Adds an event for each of its methods.
    pub fn take(&mut self, events: &mut Encoder, time: u64) -> [Pool; 5] {
        let [mut texts, mut classes, mut methods] = [TEXT.id, CLASS.id, METHOD.id].map(Pool::new);
        (1..).zip(&self.texts).for_each(|(key, text)| _ = texts.add(key).string(&**text));
        let (mut listed, unknown) = (rustc_hash::FxHashSet::default(), unknown_method());
        for number in self.sites_in_chunk.drain(..) {
            let site = &mut self.sites[number as usize];
            site.is_in_chunk = false;
            let RecordedMethod { class, name, descriptor, patterns, suspends, .. } =
                self.methods.get(&number).unwrap_or(&unknown);
            let next = self.classes.len() as u64 + 1;
            let class_key = *self.classes.entry(class.clone()).or_insert(next);
            if listed.insert(class_key) {
                classes.add(class_key).string(&*class.replace('.', "/"));
            }
            methods.add(site.key).number(class_key).string(&**name).string(&**descriptor);
            let source = self.sources.get(&[class, name, descriptor].map(String::clone));
            let patterns = patterns.iter().filter_map(|&id| self.patterns.get(id)?.as_deref());
            let patterns = serde_json::Value::from_iter(patterns).to_string();
            events.event(TRACED.id, |event| {
                event.number(time).number(site.key).string(&*patterns);
                event.string(source.map(|(file, _)| &**file));
                event
                    .number(source.and_then(|(_, line)| *line).unwrap_or(0).into())
                    .flag(*suspends);
            });
        }
        self.values.clear();
        let threads = std::mem::replace(&mut self.threads, Pool::new(THREAD.id));
        let values = std::mem::replace(&mut self.value_pool, Pool::new(JSON.id));
        [texts, classes, methods, threads, values]
    }
}

/// For a JVM that was killed before it had told the name.
fn unknown_method() -> RecordedMethod {
    let [class, name, descriptor] = ["(unknown)", "(unknown)", "()V"].map(String::from);
    RecordedMethod { site: 0, class, name, descriptor, patterns: Vec::new(), suspends: false }
}
