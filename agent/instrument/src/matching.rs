//! Matches the methods of a class file against the patterns, and has the planner plan each match.

use std::cell::LazyCell;
use std::sync::{Arc, MutexGuard};

use jscript_plan::{MethodKey, PatternId, TypeFacts, java_signature};
use jscript_weaver::{ClassFile, Method};

use super::facts::FileFacts;
use super::obstacles::obstacle;
use super::roles::{Case, Cases, ClassRoles, shown_as_proxy, shown_if_found};
use super::skip;
use crate::Instrument;
use crate::NO_ROOM;
use jscript_bus::lock;
use jscript_engine::planner::{Declared, MethodPlan, NoRoom, Planner};

/// What to weave into one method.
pub struct Matched {
    /// With the number of its case. Without a guard there is just one.
    pub plans: Vec<(u8, Arc<MethodPlan>)>,
    pub guard: Option<GuardSite>,
}

pub struct GuardSite {
    pub id: usize,
    pub sees_exits: bool,
}

/// For each method of the file. `patterns` are those that may match any by its own name.
pub fn match_methods<'a>(
    instrument: &Instrument,
    file: &'a ClassFile<'a>,
    (class, roles): (&TypeFacts, &ClassRoles),
    patterns: &[PatternId],
) -> Vec<Option<Matched>> {
    let wants_annotations =
        class.in_jdk || patterns.iter().any(|&id| instrument.patterns[id].needs_annotations());
    // Taken once for the class, so that its data does not move between cores for each method.
    let mut planner: Option<MutexGuard<Planner>> = None;
    let methods = FileFacts::new(file);
    let class_name = LazyCell::new(|| instrument.names.intern(class.name));
    let mut match_method = |method: &Method<'a>| {
        let roles = roles.of(&method.name, &method.descriptor);
        let annotations =
            if wants_annotations { methods.annotations(method, roles) } else { Vec::new() };
        let facts = methods.of(method, &annotations);
        let choices = &instrument.choices;
        let matches = |&id: &PatternId| {
            instrument.patterns[id].matches_method(class, &facts)
                && !roles.is_some_and(|it| it.is_mistaken_by(id, choices, (class, &facts)))
        };
        let own: Vec<_> = patterns.iter().copied().filter(matches).collect();
        if !own.is_empty() {
            choices.iter().for_each(|choice| choice.try_on(class, &facts));
        }
        let is_wide = |id| {
            let mut wide =
                choices.iter().filter(|it| it.pattern == id && !it.alternative.is_narrow());
            wide.any(|it| it.alternative.pattern.matches_method(class, &facts))
        };
        let cases = Cases::new(roles, own, is_wide)?;
        if cases.all.is_empty() {
            return Ok(None);
        }
        obstacle(class, &facts, method.access).map_or(Ok(()), Err)?;
        let source = instrument.keeper.as_ref().and_then(|_| source_of(file, method));
        let planner = planner.get_or_insert_with(|| lock(&instrument.planner));
        let mut plans = Vec::new();
        for (number, Case { patterns, inner_patterns, shown, first_argument }) in
            (1..).zip(&cases.all)
        {
            let shown = shown.clone().or_else(|| shown_as_proxy(file, class.name, method));
            let is_found = instrument.plan.search.is_some();
            let shown =
                shown.or_else(|| is_found.then(|| shown_if_found(file, class.name, method))?);
            let shown_class = shown.as_ref().map(|shown| instrument.names.intern(&shown.class));
            let declared = Declared {
                hook: instrument.hook_among(patterns),
                class: shown_class
                    .as_ref()
                    .unwrap_or_else(|| &class_name)
                    .as_ref()
                    .ok_or(NO_ROOM)?,
                name: shown.as_ref().map_or(&method.name, |shown| &shown.method),
                descriptor: &method.descriptor,
                is_static: method.is_static(),
                first_argument: *first_argument,
                continuation: methods.continuation(method),
                source: source.as_deref(),
                patterns,
                inner_patterns,
            };
            let planned = planner.method(instrument, &declared).map_err(|NoRoom| NO_ROOM)?;
            plans.extend(planned.map(|plan| (number, plan)));
        }
        let Some((_, last)) = plans.last() else { return Ok(None) };
        let (name, descriptor) = (&method.name, &method.descriptor);
        let key = || MethodKey {
            class: class.name.into(),
            name: name.to_string(),
            descriptor: descriptor.to_string(),
        };
        instrument.traced.add(instrument, key, &plans);
        let guard = roles.filter(|_| cases.needs_guard()).map(|roles| {
            let id =
                cases.guard(instrument, &instrument.roles, roles, &last.method).ok_or(NO_ROOM)?;
            Ok(GuardSite { id, sees_exits: cases.is_about_proxies() })
        });
        Ok(Some(Matched {
            plans,
            guard: guard.transpose().map_err(|reason: &'static str| reason)?,
        }))
    };
    let match_or_skip = |method: &Method<'a>| {
        let name =
            || format!("{}.{}{}", class.name, method.name, java_signature(&method.descriptor));
        let matched = (!method.is_abstract()).then(|| match_method(method))?;
        matched.map_err(|reason: &str| skip(instrument, name(), reason)).ok()?
    };
    file.methods().iter().map(match_or_skip).collect()
}

fn source_of<'a>(file: &ClassFile<'a>, method: &Method<'a>) -> Option<String> {
    let line = file.first_line(method).map(|line| format!(":{line}"));
    Some(format!("{}{}", file.source_file()?, line.unwrap_or_default()))
}
