//! `alloc`, and the births that `free` and `survivor` go back to.

use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use jscript_plan::{Field, PatternId, Probe, Read, Root, TypeFacts};

use super::callers::Caller;
use super::{program, select};
use crate::classes::{LoadedClass, source_line};
use crate::jvm::{Frame, Jni, Ref};
use crate::site::{self, Datum, Handle, Method, Program, Selection, Subject, Thread, metered};
use crate::trace::{Name, Trace};
use crate::values::Java;

/// A probe's `types` and `makers`, if it goes back to allocations.
pub fn patterns(probe: Probe) -> Option<(PatternId, PatternId)> {
    match probe {
        Probe::Alloc { types, makers }
        | Probe::Free { types, makers }
        | Probe::Survivor { types, makers } => Some((types, makers)),
        _ => None,
    }
}

/// The rules that objects of one class fire, when made in one place.
#[derive(Hash)]
pub struct Rules {
    pub alloc: Selection,
    free: Selection,
    survivor: Selection,
}

impl Rules {
    /// `applies` is given each probe's `types` and `makers`.
    pub fn new(trace: &Trace, class: &str, applies: impl Fn(PatternId, PatternId) -> bool) -> Self {
        let applies = |probe| patterns(probe).is_some_and(|(types, makers)| applies(types, makers));
        let of = |is_kind: fn(Probe) -> bool| select(trace, class, |it| is_kind(it) && applies(it));
        Rules {
            alloc: of(|probe| matches!(probe, Probe::Alloc { .. })),
            free: of(|probe| matches!(probe, Probe::Free { .. })),
            survivor: of(|probe| matches!(probe, Probe::Survivor { .. })),
        }
    }

    /// For a class that is seen where it is made, in a method that matches these `makers`.
    pub fn at_maker(trace: &Trace, class: &TypeFacts, makers: &[PatternId]) -> Self {
        Rules::new(trace, class.name, |types, wanted| {
            makers.contains(&wanted) && trace.patterns[types].matches_type(class)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.alloc.is_empty() && self.free.is_empty() && self.survivor.is_empty()
    }

    /// Gate bits, one of which is set whenever a rule can fire; `None` if one always can.
    pub fn gate(&self, trace: &Trace) -> Option<u16> {
        let all = [&self.alloc, &self.free, &self.survivor];
        all.iter().try_fold(0, |gate, rules| Some(gate | rules.gate(&trace.plan)?))
    }
}

/// [`Rules`], ready to run.
pub struct Product {
    pub class: Name,
    alloc: Arc<Program>,
    pub free: Arc<Program>,
    pub survivor: Arc<Program>,
    /// Unless it is an array.
    size: Option<OnceLock<u64>>,
    reads_site: bool,
}

impl Product {
    /// `None` if there are no rules.
    pub fn new(trace: &Trace, class: &str, rules: &Rules) -> Option<Arc<Self>> {
        let is_site = |read: &Read| *read == Read::Field(Field::Site);
        let reads_site = |rules: &&Selection| {
            rules.reads(&trace.plan, is_site) || rules.reads_event(&trace.plan)
        };
        (!rules.is_empty()).then(|| {
            Arc::new(Product {
                class: trace.names.intern(class).unwrap_or_else(|| trace.names.unknown.clone()),
                alloc: program(trace, &rules.alloc),
                free: program(trace, &rules.free),
                survivor: program(trace, &rules.survivor),
                size: (!class.ends_with("[]")).then(OnceLock::new),
                reads_site: [&rules.free, &rules.survivor].iter().any(reads_site),
            })
        })
    }
}

/// A place in woven code where a new object shows.
pub struct AllocSite {
    pub method: Arc<Method>,
    pub shape: Shape,
}

pub enum Shape {
    /// The end of a constructor that has called its superclass's.
    Constructor {
        product: Arc<Product>,
        /// The descriptors of the class's constructors that call `this(...)`.
        forwarders: Arc<[Box<str>]>,
        /// The class is too old for woven code to rule out its subclasses.
        checks_class: bool,
    },
    /// After `new`. One product for each level of a multi-dimensional array.
    New(Vec<Option<Arc<Product>>>),
    /// After `new` of a class whose rules only its first object can tell.
    Unresolved { makers: Vec<PatternId>, product: OnceLock<Option<Arc<Product>>> },
}

pub fn made<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    site: Handle,
    object: Ref<'a>,
) {
    let Some(site) = trace.probes.memory.sites.get(site.middle()) else { return };
    metered(trace, thread, &site.method, true, |thread| match &site.shape {
        Shape::Constructor { product, checks_class, .. } => {
            let is_own = |class| *trace.tool.class_name(class) == *product.class.text;
            if !checks_class || jni.class_of(object).is_some_and(is_own) {
                Birth::new(site, product, object).fire(trace, jni, thread);
            }
        }
        Shape::New(levels) => fire_levels(trace, jni, thread, site, levels, object),
        Shape::Unresolved { makers, product } => {
            let product = product.get().unwrap_or_else(|| {
                let resolved = resolve(trace, jni, object, makers);
                product.get_or_init(|| resolved)
            });
            fire_levels(trace, jni, thread, site, std::slice::from_ref(product), object);
        }
    });
}

/// `None` too for a class outside the JDK, whose own constructors report it.
fn resolve(trace: &Trace, jni: Jni, object: Ref, makers: &[PatternId]) -> Option<Arc<Product>> {
    let class = LoadedClass::new(&trace.tool, jni, jni.class_of(object)?, &trace.patterns)?;
    let rules = class.in_jdk.then(|| Rules::at_maker(trace, &class.facts(), makers))?;
    Product::new(trace, &class.name, &rules)
}

fn fire_levels<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    site: &'a AllocSite,
    levels: &'a [Option<Arc<Product>>],
    object: Ref<'a>,
) {
    let Some((product, inner)) = levels.split_first() else { return };
    if let Some(product) = product {
        Birth::new(site, product, object).fire(trace, jni, thread);
    }
    if inner.iter().any(Option::is_some) {
        for index in 0..jni.array_len(object) {
            jni.frame(|jni| {
                let row = jni.object_element(object, index);
                row.inspect(|&row| fire_levels(trace, jni, thread, site, inner, row));
            });
        }
    }
}

pub(super) struct Birth<'a> {
    site: &'a AllocSite,
    pub product: &'a Arc<Product>,
    pub object: Ref<'a>,
    /// Of a constructor.
    caller: OnceCell<Option<(Arc<Caller>, Frame)>>,
}

impl<'a> Birth<'a> {
    fn new(site: &'a AllocSite, product: &'a Arc<Product>, object: Ref<'a>) -> Self {
        Birth { site, product, object, caller: OnceCell::new() }
    }

    fn fire(&self, trace: &'a Trace, jni: Jni<'a>, thread: &mut Thread) {
        site::fire(trace, jni, thread, &self.product.alloc, self);
        if !self.product.free.is_empty() || !self.product.survivor.is_empty() {
            trace.probes.memory.tracker.follow(trace, jni, thread, self);
        }
    }

    pub fn size(&self, trace: &Trace) -> u64 {
        let ask = || trace.tool.object_size(self.object);
        self.product.size.as_ref().map_or_else(ask, |size| *size.get_or_init(ask))
    }

    /// The method that made it, if `free` or `survivor` will ask.
    pub fn site_for_later(&self, trace: &Trace, jni: Jni) -> Option<Name> {
        self.product.reads_site.then(|| self.site(trace, jni).cloned()).flatten()
    }

    fn site(&self, trace: &Trace, jni: Jni) -> Option<&Name> {
        let Shape::Constructor { forwarders, .. } = &self.site.shape else {
            return Some(&self.site.method.name);
        };
        self.caller(trace, jni, forwarders).map(|(caller, _)| &caller.name)
    }

    /// In the method that made it.
    fn line(&self, trace: &Trace, jni: Jni) -> Option<u16> {
        let frame = match &self.site.shape {
            Shape::Constructor { forwarders, .. } => self.caller(trace, jni, forwarders)?.1,
            Shape::New(_) | Shape::Unresolved { .. } => {
                trace.probes.memory.callers.firing(trace, jni, &self.site.method.name)?
            }
        };
        source_line(trace, jni, frame)
    }

    fn caller(
        &self,
        trace: &Trace,
        jni: Jni,
        forwarders: &[Box<str>],
    ) -> Option<&(Arc<Caller>, Frame)> {
        let constructor = &self.site.method.name;
        let is_constructing = |position: usize, frame: &Caller| {
            position == 0
                || frame.name.id == constructor.id && forwarders.contains(&frame.descriptor)
        };
        let find = || trace.probes.memory.callers.nearest(trace, jni, is_constructing);
        self.caller.get_or_init(find).as_ref()
    }
}

impl<'a> Subject<'a> for Birth<'a> {
    fn read(&self, trace: &'a Trace, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        Some(match read {
            Read::Field(Field::Class) => Datum::Name(&self.product.class),
            Read::Field(Field::Size) => Datum::of(self.size(trace) as i64),
            Read::Field(Field::Site) => Datum::of(self.site(trace, jni).map(|name| &*name.text)),
            Read::Field(Field::Line) => Datum::of(self.line(trace, jni).map(i64::from)),
            _ => return None,
        })
    }

    fn root(&self, _: Jni<'a>, root: &Root) -> Option<Java<'a>> {
        (*root == Root::Receiver).then_some(Java::Object(self.object))
    }
}
