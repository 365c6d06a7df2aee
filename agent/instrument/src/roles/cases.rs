//! The different things that a call of one method can be, each of which is woven in.

use std::sync::Arc;

use jscript_plan::PatternId;

use super::guard::Guard;
use super::{Condition, Roles, SharedRoles, Shown, merge};
use jscript_engine::Method;
use jscript_inspect::Inspector;

const MOST_OPEN_ROLES: usize = 6;
const MOST_CASES: usize = 8;
const TOO_MANY: &str =
    "the script's patterns mean it in too many different ways; use fewer of them";

#[derive(Clone, Default, PartialEq)]
pub struct Case {
    /// The patterns that such a call matches.
    pub patterns: Vec<PatternId>,
    /// Those that its lines and handlers match, which proxies neither take over nor have.
    pub inner_patterns: Vec<PatternId>,
    pub shown: Option<Shown>,
    /// See [`super::Role`].
    pub first_argument: isize,
}

pub struct Cases {
    pub all: Vec<Case>,
    /// Unless every call is the one case, and no proxy is involved.
    question: Option<Question>,
}

/// What a guard finds out, and what follows from each answer.
#[derive(Clone, PartialEq)]
pub(super) struct Question {
    /// The roles that depend on the call. Each is a bit of the answer, after the one for its having
    /// come through a proxy.
    pub open_roles: Vec<usize>,
    /// By answer: the case, from 1, or 0 for none.
    pub cases: Vec<u8>,
    pub is_about_proxies: bool,
    pub walks_stack: bool,
}

impl Cases {
    /// `own` are the patterns that match the method as it is; `is_wide` tells those that take its
    /// whole package, and so its proxy and itself as two methods.
    pub fn new(
        shared: Option<&Arc<SharedRoles>>,
        own: Vec<PatternId>,
        is_wide: impl Fn(PatternId) -> bool,
    ) -> Result<Self, &'static str> {
        let plain = Case { inner_patterns: own.clone(), patterns: own, ..Case::default() };
        let Some(roles) = shared.map(|it| it.read()) else {
            let all = Vec::from_iter(Some(plain).filter(|it| !it.patterns.is_empty()));
            return Ok(Cases { all, question: None });
        };
        let open_roles: Vec<_> =
            (0..roles.roles.len()).filter(|&at| !roles.always_has(at)).collect();
        if open_roles.len() > MOST_OPEN_ROLES {
            return Err(TOO_MANY);
        }
        let case_for = |answer: usize| {
            let holds = |at| {
                open_roles.iter().position(|&it| it == at).is_none_or(|bit| answer & 2 << bit != 0)
            };
            let mut case = plain.clone();
            for (_, (role, _)) in roles.roles.iter().enumerate().filter(|&(at, _)| holds(at)) {
                merge(&mut case.patterns, role.patterns.iter().copied());
                case.shown = case.shown.or(role.shown.clone());
                case.first_argument = role.first_argument;
            }
            case.patterns.sort_unstable();
            if roles.front_of.is_none() {
                case.inner_patterns = case.patterns.clone();
            }
            if answer & 1 != 0 {
                case.patterns.retain(|&id| !roles.covered.contains(&id) || is_wide(id));
                // Under its proxy, it has its own name.
                case.shown = case.shown.filter(|_| roles.front_of.is_some());
            }
            Some(case).filter(|case| !case.patterns.is_empty() || !case.inner_patterns.is_empty())
        };
        let (mut all, mut cases) = (Vec::new(), Vec::new());
        let is_covered = !roles.covered.is_empty();
        for answer in 0..2 << open_roles.len() {
            let case = case_for(if is_covered { answer } else { answer & !1 });
            merge(&mut all, case.clone());
            cases.push(
                all.iter().position(|it| Some(it) == case.as_ref()).map_or(0, |at| at as u8 + 1),
            );
        }
        if all.len() > MOST_CASES {
            return Err(TOO_MANY);
        }
        let mut conditions = open_roles.iter().flat_map(|&at| &roles.roles[at].1);
        let walks_stack = conditions.any(|it| matches!(it, Condition::CalledBy(_)));
        let is_open = roles.front_of.is_some() || cases.iter().any(|&case| case != cases[0]);
        Ok(Cases {
            all,
            question: is_open.then_some(Question {
                open_roles,
                cases,
                is_about_proxies: is_covered,
                walks_stack,
            }),
        })
    }

    /// Whether the guard must also be told of the call's end.
    pub fn is_about_proxies(&self) -> bool {
        self.question.as_ref().is_some_and(|question| question.is_about_proxies)
    }

    pub fn needs_guard(&self) -> bool {
        self.question.is_some()
    }

    /// The guard's number; the same one whenever the class is transformed. Its cost is `method`'s.
    pub fn guard(
        &self,
        inspector: &Inspector,
        all: &Roles,
        roles: &Arc<SharedRoles>,
        method: &Arc<Method>,
    ) -> Option<usize> {
        let (question, guards) = (self.question.clone()?, &all.guards);
        let is_same =
            |known: &Guard| known.question == question && Arc::ptr_eq(&known.method, method);
        let last = roles.read().guard;
        last.filter(|&id| guards.get(id).is_some_and(is_same)).or_else(|| {
            inspector.budget.take(size_of::<Guard>() + question.cases.len()).then_some(())?;
            let id =
                guards.push(Guard { question, roles: roles.clone(), method: method.clone() })?;
            roles.change(|roles| roles.guard = Some(id));
            Some(id)
        })
    }
}
