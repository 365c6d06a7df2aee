//! One chunk's events, whoever wrote them, in the order of time.

use std::cell::OnceCell;
use std::rc::Rc;

use jscript_bus::NameId;
use jscript_bus::recorded::Step;
use jscript_engine::PROXY_MARK;
use jscript_jfr::{Malformed, Object};
use jscript_plan::{MethodFacts, Pattern, TypeFacts, Value, is_jdk_class, java_type_name};

/// The end of a call that is still in progress.
pub const OPEN: u64 = u64::MAX;

#[derive(Default)]
pub struct Stretch {
    pub items: Vec<Item>,
    pub threads: Vec<Thread>,
    pub methods: Vec<Rc<Method>>,
    pub details: Vec<Rc<Details>>,
    /// The chunk before it is missing.
    pub follows_gap: bool,
}

#[derive(Clone, Copy)]
pub struct Item {
    pub time: u64,
    /// A call's; or a step's id.
    pub end: u64,
    pub thread: u32,
    /// A call's method, the place of an event's probe in the catalog, or a step's level.
    pub subject: u32,
    /// From 1; 0 for none.
    pub details: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Call(Exit),
    Step(Step),
    Event,
    ThreadGone,
}

/// How a call left its thread.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Seen,
    Lost,
    Suspended,
}

#[derive(Clone, Default)]
pub struct Thread {
    /// 0 for none.
    pub tid: u64,
    pub name: Option<Rc<str>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Method {
    pub class: String,
    pub name: String,
    pub descriptor: String,
    /// The strings that the agent matched it by.
    pub patterns: Vec<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub suspends: bool,
}

#[derive(Default)]
pub struct Details {
    pub values: Vec<Rc<Detail>>,
    /// Only other tools' events have one.
    pub stack: Option<Rc<Stack>>,
}

pub struct Detail {
    pub name: Box<str>,
    pub value: Value,
    pub on_entry: bool,
}

#[derive(Default)]
pub struct Stack {
    /// Innermost first, each with its line.
    pub frames: Vec<(Rc<Method>, Option<u32>)>,
    pub is_truncated: bool,
    /// As `stack()` gives it.
    pub names: OnceCell<Vec<NameId>>,
}

impl Stretch {
    pub fn add_details(&mut self, details: Details) -> u32 {
        self.details.push(Rc::new(details));
        self.details.len() as u32
    }

    pub fn details_of(&self, item: &Item) -> Option<&Rc<Details>> {
        self.details.get((item.details as usize).checked_sub(1)?)
    }

    /// Of calls that begin together, the one that ends last is the caller.
    pub fn sort(&mut self) {
        self.items.sort_by_key(|item| (item.time, !item.end));
    }
}

impl Thread {
    pub fn of(thread: Option<Object>) -> Result<Self, Malformed> {
        /// Above Java's own ids.
        const NATIVE: u64 = 1 << 32;
        let Some(thread) = thread else { return Ok(Thread::default()) };
        let id = |field| Ok(thread.int(field)?.filter(|&id| id > 0).map(|id| id as u64));
        let tid = id("javaThreadId")?.or(id("osThreadId")?.map(|id| NATIVE | id));
        let name = thread.text(&["javaName"])?.or(thread.text(&["osName"])?);
        Ok(Thread { tid: tid.unwrap_or(0), name: name.map(Rc::from) })
    }
}

impl Method {
    pub fn of(method: Option<Object>) -> Result<Self, Malformed> {
        let Some(method) = method else { return Ok(Method::named("(unknown)", "(unknown)")) };
        let text = |names| method.text(names).map(|it| it.unwrap_or_default().into_owned());
        let (class, name) = (text(&["type", "name"])?.replace('/', "."), text(&["name"])?);
        Ok(Method { class, name, descriptor: text(&["descriptor"])?, ..Method::default() })
    }

    pub fn named(class: &str, name: &str) -> Self {
        Method { class: class.into(), name: name.into(), ..Method::default() }
    }

    /// What an event's `name` or `class` stands for.
    pub fn of_subject(field: &str, text: &str) -> Option<Self> {
        match field {
            "name" => text.rsplit_once('.').map(|(class, name)| Method::named(class, name)),
            "class" => Some(Method::named(text, "")),
            _ => None,
        }
    }

    pub fn full_name(&self) -> String {
        if self.class.is_empty() {
            self.name.clone()
        } else {
            format!("{}.{}", self.class, self.name)
        }
    }

    /// As far as its name tells.
    pub fn fits(&self, pattern: &Pattern) -> bool {
        let in_jdk = is_jdk_class(&self.class);
        let class = TypeFacts { name: &self.class, in_jdk, ..TypeFacts::default() };
        let name = self.name.strip_suffix(PROXY_MARK).unwrap_or(&self.name);
        // No method of Java's has a hyphen.
        let kotlin_name = name.split_once('-').map(|(in_source, _)| in_source);
        let method = MethodFacts {
            name,
            descriptor: &self.descriptor,
            kotlin_name,
            ..MethodFacts::default()
        };
        if name.is_empty() {
            pattern.matches_type(&class)
        } else {
            pattern.matches_method(&class, &method)
        }
    }
}

impl Details {
    pub fn get(&self, name: &str, on_entry: bool) -> Option<&Value> {
        let found = self.values.iter().find(|it| it.on_entry == on_entry && *it.name == *name);
        found.map(|it| &it.value)
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.values.push(Rc::new(Detail {
            name: name.into(),
            value: value.into(),
            on_entry: false,
        }));
    }
}

/// As Java's source spells it.
pub fn class_name(event: &Object, field: &str) -> Result<Option<String>, Malformed> {
    Ok(event.text(&[field, "name"])?.map(|name| java_type_name(&name)))
}
