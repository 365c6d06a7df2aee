//! Tells an override from a method that only shares its name, which `+` does not mean.

use std::rc::Rc;

use jscript_plan::{Alternative, MethodFacts, PatternId, TypeFacts};

use super::survey::Survey;
use super::types::{Found, Type};
use super::{SharedRoles, merge};
use crate::choices::Choice;
use jscript_jvm::Jni;

/// What a subinterface adds is no mere overload: `PreparedStatement.execute()` is a statement's too.
pub(super) fn is_mere_overload(alternative: &Alternative, found: &Found) -> bool {
    let Found { owner, member } = found;
    // Kotlin's `f-impl` has the code of the `f` that overrides.
    if !alternative.is_of_subtypes() || member.name.contains('-') {
        return false;
    }
    let names_it = |it: &&Rc<Type>| alternative.names_member(&it.facts(), &member.facts());
    let named: Vec<_> = owner.lineage().filter(names_it).collect();
    let takes_it_anyway =
        |it: &&Rc<Type>| Rc::ptr_eq(it, owner) || !alternative.picks_members_of(&it.name);
    if named.is_empty() || named.iter().any(takes_it_anyway) {
        return false;
    }
    let is_related = |it: &&Rc<Type>| {
        named.iter().any(|named| named.is_a(it) || (it.is_interface() && it.is_a(named)))
    };
    let promised = owner.lineage().filter(is_related).flat_map(Type::methods).map(|it| it.member);
    let mut promised =
        promised.filter(|it| it.name == member.name && it.is_inherited() && !it.is_static());
    !promised.any(|it| {
        owner.implementation(&it.name, &it.descriptor).is_some_and(|(it, _)| it.is(found))
    })
}

impl Survey<'_> {
    pub(super) fn note_overloads(&self, jni: Jni, class: &Rc<Type>) {
        for (choice, Choice { alternative, .. }) in self.choices.iter().enumerate() {
            let may_match = alternative.is_of_subtypes()
                && alternative.pattern.may_match_methods_of(&class.facts());
            if !may_match || class.is_hidden {
                continue;
            }
            for own in class.methods().filter(|it| !it.member.is_abstract()) {
                if !alternative.pattern.matches_method(&class.facts(), &own.member.facts()) {
                    continue;
                }
                let behind = class
                    .is_proxy()
                    .then(|| class.implementation(&own.member.name, &own.member.descriptor));
                let real = behind.flatten().map_or(own.clone(), |(real, _)| real);
                if is_mere_overload(alternative, &real) {
                    self.change_method(jni, &own, |roles| merge(&mut roles.overloads, [choice]));
                }
            }
        }
    }
}

impl SharedRoles {
    /// Whether the pattern, which fits the method's name, does so only by mistaking it for an override.
    pub fn is_mistaken_by(
        &self,
        pattern: PatternId,
        choices: &[Choice],
        (class, method): (&TypeFacts, &MethodFacts),
    ) -> bool {
        let overloads = &self.read().overloads;
        let matches = |(at, it): (usize, &Choice)| {
            it.pattern == pattern
                && !overloads.contains(&at)
                && it.alternative.pattern.matches_method(class, method)
        };
        overloads.iter().any(|&at| choices[at].pattern == pattern)
            && !choices.iter().enumerate().any(matches)
    }
}
