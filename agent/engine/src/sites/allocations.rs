//! The places in woven code where a new object shows, and the rules that it fires.

use std::sync::{Arc, OnceLock};

use jscript_bus::SiteCounter;
use jscript_plan::{Context, Expr, Field, Pattern, PatternId, Plan, Probe, Read, TypeFacts};

use super::Method;
use crate::inputs::Inputs;
use crate::names::{Name, Names};
use crate::program::{Program, Selection};

/// The rules that objects of one class fire, when made in one place.
#[derive(Hash)]
pub struct Rules {
    pub alloc: Selection,
    free: Selection,
    survivor: Selection,
}

impl Rules {
    /// `applies` is given each probe's `types` and `makers`.
    pub fn new(plan: &Plan, class: &str, applies: impl Fn(PatternId, PatternId) -> bool) -> Self {
        let applies = |probe: Probe| {
            probe.types_and_makers().is_some_and(|(types, makers)| applies(types, makers))
        };
        let of = |is_kind: fn(Probe) -> bool| {
            Selection::of_class(plan, class, |it| is_kind(it) && applies(it))
        };
        Rules {
            alloc: of(|probe| matches!(probe, Probe::Alloc { .. })),
            free: of(|probe| matches!(probe, Probe::Free { .. })),
            survivor: of(|probe| matches!(probe, Probe::Survivor { .. })),
        }
    }

    /// For a class that is seen where it is made, in a method that matches these `makers`.
    pub fn at_maker(
        plan: &Plan,
        patterns: &[Pattern],
        class: &TypeFacts,
        makers: &[PatternId],
    ) -> Self {
        Rules::new(plan, class.name, |types, wanted| {
            makers.contains(&wanted) && patterns[types].matches_type(class)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.alloc.is_empty() && self.free.is_empty() && self.survivor.is_empty()
    }

    /// Whether any asks which method made the object.
    pub fn read_site(&self, plan: &Plan) -> bool {
        [&self.alloc, &self.free, &self.survivor].iter().any(|rules| reads_site(plan, rules))
    }

    /// Gate bits, one of which is set whenever a rule can fire; `None` if one always can.
    pub fn gate(&self, plan: &Plan) -> Option<u16> {
        let all = [&self.alloc, &self.free, &self.survivor];
        all.iter().try_fold(0, |gate, rules| Some(gate | rules.gate(plan)?))
    }

    /// Whether every object that passes their gate fires them all, and is not followed.
    fn hang_on_gate(&self, plan: &Plan) -> bool {
        let mut tests = self.alloc.0.iter().map(|rule| Vec::from_iter(rule.conjuncts(plan)));
        let Some(first) = tests.next() else { return false };
        matches!(first[..], [] | [Expr::Read(Read::Context(Context::Within(_)))])
            && tests.all(|others| others == first)
            && self.free.is_empty()
            && self.survivor.is_empty()
    }
}

fn reads_site(plan: &Plan, rules: &Selection) -> bool {
    rules.reads(plan, |read| *read == Read::Field(Field::Site)) || rules.reads_event(plan)
}

/// [`Rules`], ready to run.
pub struct Product {
    pub class: Name,
    pub alloc: Program,
    pub free: Program,
    pub survivor: Program,
    /// Unless it is an array.
    pub size: Option<OnceLock<u64>>,
    pub reads_site: bool,
    /// Whether a count could stand in for the predicates.
    pub hangs_on_gate: bool,
}

impl Product {
    /// `None` if there are no rules.
    pub fn new(plan: &Plan, names: &Names, class: &str, rules: &Rules) -> Option<Arc<Self>> {
        let program = |rules| Program::new(plan, rules, Inputs::default());
        (!rules.is_empty()).then(|| {
            Arc::new(Product {
                class: names.intern_or_unknown(class),
                alloc: program(&rules.alloc),
                free: program(&rules.free),
                survivor: program(&rules.survivor),
                hangs_on_gate: rules.hang_on_gate(plan),
                size: (!class.ends_with("[]")).then(OnceLock::new),
                reads_site: reads_site(plan, &rules.free) || reads_site(plan, &rules.survivor),
            })
        })
    }
}

/// A place in woven code where a new object shows.
pub struct AllocSite {
    pub method: Arc<Method>,
    pub place: Birthplace,
}

/// Where an object shows, and the last [`Birthplace::Call`] before its constructor began.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub site: &'a AllocSite,
    pub maker: Option<&'a AllocSite>,
    /// Where woven code would count what comes the same way.
    pub counter: SiteCounter,
}

pub enum Birthplace {
    /// Before a constructor of this class is called. Nothing fires here.
    Call { class: Name },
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
