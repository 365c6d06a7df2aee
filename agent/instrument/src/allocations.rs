//! Decides where allocations are woven.
//!
//! A class of the application reports its own objects, at the end of each constructor that calls
//! `super(...)`: that catches reflection too. Arrays have no constructor, and the JDK's are shared
//! with everything else, so those are reported after each `new` in a method of `makers`.
//!
//! A method with a `new` also tells the constructor its name, which spares `site` a walk of the stack.

use std::sync::{Arc, Mutex, OnceLock};

use jscript_plan::{Pattern, PatternId, Plan, TypeFacts, java_type_name};
use jscript_weaver::{Allocation, LoadedPool};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::matcher::Matcher;
use jscript_engine::Method;
use jscript_engine::Rules;
use jscript_inspect::LoadedClass;
use jscript_inspect::mentioned_types;
use jscript_jvm::Jni;

/// A method with more is a table, which might grow too large for the JIT or for a class file.
const MOST_TOLD: usize = 32;

/// Every class of the JDK starts with one of these, as do some others.
const JDK_PREFIXES: [&str; 9] = [
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "com.sun.",
    "org.w3c.",
    "org.xml.",
    "org.ietf.",
    "org.jcp.",
];

#[derive(Default)]
pub struct Allocations {
    pub(super) types: Vec<PatternId>,
    pub(super) makers: Vec<PatternId>,
    /// Only if a pattern asks about supertypes.
    jdk: OnceLock<LoadedJdk>,
    /// By name and descriptor.
    pub(super) methods: Mutex<FxHashMap<(String, String), Arc<Method>>>,
    /// By method, and a hash of what is made there.
    pub(super) sites: Mutex<FxHashMap<(usize, u64), usize>>,
}

/// What the classes that were loaded at the start tell of the JDK's hierarchy.
struct LoadedJdk {
    /// For each class, the patterns of types that it matches.
    matches: FxHashMap<String, Vec<PatternId>>,
    /// The patterns that a class of the JDK may match by a supertype.
    open: FxHashSet<PatternId>,
}

/// What is known, when a `new` is woven, of the rules that it fires.
pub(super) enum Made {
    /// The class and the rules of each level.
    Known(Vec<(String, Rules)>),
    Unresolved,
}

impl Allocations {
    pub fn new(plan: &Plan) -> Self {
        // With no types, there is no need to search the makers.
        let has_types = |&(types, _): &(PatternId, _)| !plan.patterns[types].concat().is_empty();
        let (mut types, mut makers): (Vec<_>, Vec<_>) = plan
            .needs
            .each()
            .filter_map(jscript_plan::Probe::types_and_makers)
            .filter(has_types)
            .unzip();
        for ids in [&mut types, &mut makers] {
            ids.sort_unstable();
            ids.dedup();
        }
        Allocations { types, makers, ..Allocations::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.types.is_empty()
    }

    fn any(matcher: &Matcher, ids: &[PatternId], test: impl Fn(&Pattern) -> bool) -> bool {
        ids.iter().any(|&id| test(&matcher.patterns[id]))
    }

    /// Before any class is woven.
    pub fn prepare(&self, matcher: &Matcher, jni: Jni) {
        if self.is_empty() {
            return;
        }
        if Self::any(matcher, &self.types, Pattern::needs_supertypes) {
            self.jdk.get_or_init(|| jni.frame(|jni| self.survey_jdk(matcher, jni)));
        }
    }

    fn survey_jdk(&self, matcher: &Matcher, jni: Jni) -> LoadedJdk {
        let linked =
            matcher.tool.loaded_classes(jni).into_iter().filter(|&it| matcher.tool.is_prepared(it));
        let loaded =
            linked.filter_map(|it| LoadedClass::new(&matcher.tool, jni, it, &matcher.patterns));
        let matching = |class: LoadedClass| {
            let ids =
                self.types.iter().filter(|&&id| matcher.patterns[id].matches_type(&class.facts()));
            let ids: Vec<_> = ids.copied().collect();
            (class.name, ids)
        };
        let matches: FxHashMap<_, _> = loaded.filter(|class| class.in_jdk).map(matching).collect();
        let is_open = |id: &PatternId| {
            let pattern = &matcher.patterns[*id];
            pattern.needs_supertypes()
                && (pattern.named_classes().iter().any(|name| may_be_in_jdk(name))
                    || matches.values().any(|ids| ids.contains(id)))
        };
        LoadedJdk { open: self.types.iter().copied().filter(is_open).collect(), matches }
    }

    /// False means surely not. Does not read annotations.
    pub fn may_concern(&self, matcher: &Matcher, class: &TypeFacts) -> bool {
        let may_be_it = |types: &Pattern| types.needs_annotations() || types.matches_type(class);
        !class.in_jdk && Self::any(matcher, &self.types, may_be_it)
            || Self::any(matcher, &self.makers, |makers| makers.may_match_methods_of(class))
    }

    /// Whether transforming this linked class may weave an allocation. `was_seen` tells that the
    /// hook saw it load, and so knew all about it but its supertypes.
    pub fn may_be_in(&self, matcher: &Matcher, loaded: &LoadedClass, was_seen: bool) -> bool {
        let (tool, facts) = (&matcher.tool, loaded.facts());
        let is_open = |pattern: &Pattern| !was_seen || pattern.needs_supertypes();
        let undecided =
            Self::any(matcher, &self.types, is_open) || Self::any(matcher, &self.makers, is_open);
        if !undecided || loaded.name.ends_with("[]") || !self.may_concern(matcher, &facts) {
            return false;
        }
        let Some(pool) = tool.constant_pool(loaded.class) else { return true };
        let is_it = |types: &Pattern| {
            // Any of the types that the class mentions may be one of its annotations.
            let mentioned =
                if types.needs_annotations() { mentioned_types(&pool) } else { Vec::new() };
            let mut guesses = std::iter::once(&[][..]).chain(mentioned.chunks(1));
            guesses.any(|annotations| types.matches_type(&TypeFacts { annotations, ..facts }))
        };
        if !loaded.in_jdk && Self::any(matcher, &self.types, |types| is_open(types) && is_it(types))
        {
            return true;
        }
        let is_maker = |&id: &PatternId| {
            is_open(&matcher.patterns[id]) && matcher.patterns[id].may_match_methods_of(&facts)
        };
        let makers: Vec<_> = self.makers.iter().copied().filter(is_maker).collect();
        let Some(pool) = LoadedPool::parse(&pool).ok().filter(|_| !makers.is_empty()) else {
            return !makers.is_empty();
        };
        tool.methods(loaded.class).into_iter().filter_map(|it| tool.bytecode(it)).any(|code| {
            let all = pool.allocations(&code);
            all.iter().any(|new| self.made(matcher, new, &makers).is_some())
                || !loaded.in_jdk && self.tell_their_maker(matcher, &all)
        })
    }

    /// Whether a method with these `new`s is woven to give its name to some of their constructors.
    pub(super) fn tell_their_maker(&self, matcher: &Matcher, all: &[Allocation]) -> bool {
        let asking =
            all.iter().filter(|it| it.dimensions == 0 && self.asks_for_maker(matcher, &it.class));
        (1..=MOST_TOLD).contains(&asking.count())
    }

    /// As far as its internal name tells. Any other class finds its maker on the stack.
    pub(super) fn asks_for_maker(&self, matcher: &Matcher, class: &str) -> bool {
        let name = &class.replace('/', ".");
        let facts = TypeFacts { name, ..TypeFacts::default() };
        let matches = |types: PatternId, _| matcher.patterns[types].matches_type(&facts);
        !may_be_in_jdk(name)
            && Self::any(matcher, &self.types, |types| types.matches_type(&facts))
            && Rules::new(&matcher.plan, name, matches).read_site(&matcher.plan)
    }

    /// `None` if this `new`, in a method that matches these `makers`, fires nothing.
    pub(super) fn made(
        &self,
        matcher: &Matcher,
        new: &Allocation,
        makers: &[PatternId],
    ) -> Option<Made> {
        let name = match new.dimensions {
            0 => new.class.replace('/', "."),
            _ => java_type_name(&new.class),
        };
        let by_name = |name: &str| {
            let supertypes = &["java.lang.Object".into()];
            let facts =
                TypeFacts { name, in_jdk: may_be_in_jdk(name), supertypes, annotations: &[] };
            Rules::at_maker(&matcher.plan, &matcher.patterns, &facts, makers)
        };
        if new.dimensions > 0 {
            let levels = std::iter::successors(Some(&*name), |array| array.strip_suffix("[]"));
            let levels = levels.take(new.dimensions.into()).map(|it| (it.into(), by_name(it)));
            let levels: Vec<(String, Rules)> = levels.collect();
            return levels
                .iter()
                .any(|(_, rules)| !rules.is_empty())
                .then_some(Made::Known(levels));
        }
        if !may_be_in_jdk(&name) {
            return None;
        }
        let jdk = self.jdk.get();
        let rules = match jdk.and_then(|jdk| jdk.matches.get(&name)) {
            Some(matched) => Rules::new(&matcher.plan, &name, |types, wanted| {
                matched.contains(&types) && makers.contains(&wanted)
            }),
            None if jdk.is_some_and(|jdk| !jdk.open.is_empty()) => return Some(Made::Unresolved),
            None => by_name(&name),
        };
        // Only the JDK may define classes under `java.`.
        let is_surely_in_jdk = name.starts_with("java.");
        (!rules.is_empty()).then(|| match is_surely_in_jdk {
            true => Made::Known(vec![(name, rules)]),
            false => Made::Unresolved,
        })
    }
}

fn may_be_in_jdk(class: &str) -> bool {
    JDK_PREFIXES.iter().any(|prefix| class.starts_with(prefix))
}
