//! Finds the code that a class has for the methods that patterns name in its supertypes.

use std::rc::Rc;

use jscript_jvm::Jni;
use jscript_plan::Alternative;

use super::survey::Survey;
use super::types::{Found, Type};
use super::{Shown, merge};
use crate::choices::Choice;

const IN_JDK: &str =
    "it is inherited from the JDK, whose methods are traced only by their own full names";

/// An alternative means a method, perhaps under another name.
#[derive(Clone, PartialEq)]
pub(super) struct Claim {
    pub choice: usize,
    pub shown: Option<Shown>,
}

/// The claims on the code that a class has for one method of a type that they name.
pub(super) struct Claimed<'a> {
    pub target: Found<'a>,
    /// The most general class on whose objects the target is that method; `None` for all that have it.
    pub receiver: Option<Rc<Type<'a>>>,
    pub claims: Vec<Claim>,
}

impl Survey<'_> {
    pub(super) fn claimed_in<'a>(&self, jni: Jni, class: &Rc<Type<'a>>) -> Vec<Claimed<'a>> {
        let mut all: Vec<Claimed> = Vec::new();
        let reaching = self
            .choices
            .iter()
            .enumerate()
            .filter(|(_, it)| it.alternative.reaches(&class.facts()));
        for (choice, Choice { alternative, .. }) in reaching {
            for named in class.lineage() {
                let own = self.members_meant(jni, alternative, named).into_iter();
                let own = own.map(|method| (named, method));
                for (named, method) in own.chain(added_below(alternative, class, named)) {
                    let Some((target, shown)) = code_for(alternative, class, named, &method) else {
                        continue;
                    };
                    let facts = method.member.facts();
                    if [class, named].iter().any(|it| alternative.excludes(&it.facts(), &facts)) {
                        continue;
                    }
                    // Whatever a proxy intercepts, it has code of its own for.
                    if !class.is_proxy()
                        && !target.member.is_abstract()
                        && !alternative.reaches(&target.owner.facts())
                    {
                        self.note_in_jdk(&self.choices[choice], (named, &method), &target);
                        continue;
                    }
                    let is_for_all = target.owner.is_a(named) || target.member.is_static();
                    let receiver =
                        class.superclasses().filter(|it| !is_for_all && it.is_a(named)).last();
                    let is_same = |it: &Claimed| {
                        it.target.is(&target)
                            && it.receiver.as_ref().map(Rc::as_ptr) == receiver.map(Rc::as_ptr)
                    };
                    let at = all.iter().position(is_same).unwrap_or(all.len());
                    if at == all.len() {
                        all.push(Claimed {
                            target,
                            receiver: receiver.cloned(),
                            claims: Vec::new(),
                        });
                    }
                    merge(&mut all[at].claims, [Claim { choice, shown }]);
                }
            }
        }
        all
    }

    /// Names the method as skipped, unless it is one of the many that every class gets from the JDK.
    fn note_in_jdk(&self, choice: &Choice, (named, method): (&Type, &Found), target: &Found) {
        let alternative = &choice.alternative;
        let is_promised = method.member.is_abstract() && target.owner.superclass.is_some();
        let is_spelled =
            alternative.picks_members_of(&named.name) && !alternative.text.contains('*');
        if is_promised || (is_spelled && !named.in_jdk) {
            choice.note_match();
            self.skip(target, IN_JDK);
        }
    }

    /// The methods of this type, inherited ones too, that the alternative means and that need not
    /// have their code where they are declared.
    fn members_meant<'a>(
        &self,
        jni: Jni,
        alternative: &Alternative,
        named: &Rc<Type<'a>>,
    ) -> Vec<Found<'a>> {
        if alternative.is_annotation() {
            return self.annotated_promises(jni, alternative, named);
        }
        if !alternative.may_name_members_of(&named.facts()) {
            return Vec::new();
        }
        let inherits = named.is_interface() || alternative.picks_members_of(&named.name);
        let owners = named.lineage().take(if inherits { usize::MAX } else { 1 });
        let is_meant = |Found { owner, member }: &Found| {
            member.is_inherited()
                && !(member.is_static() && (owner.is_interface() || alternative.is_of_subtypes()))
                && !member.is_bridge()
                && alternative.names_member(&named.facts(), &member.facts())
        };
        owners.flat_map(Type::methods).filter(is_meant).collect()
    }
}

/// The overloads that the class's interfaces add below the named type, each with its interface. The
/// class may inherit their code from one that promises nothing.
fn added_below<'c, 'a>(
    alternative: &Alternative,
    class: &'c Rc<Type<'a>>,
    named: &Rc<Type<'a>>,
) -> Vec<(&'c Rc<Type<'a>>, Found<'a>)> {
    if !alternative.is_of_subtypes() || !alternative.may_name_members_of(&named.facts()) {
        return Vec::new();
    }
    let is_below = |it: &&Rc<Type>| it.is_interface() && it.is_a(named) && !Rc::ptr_eq(it, named);
    let is_meant = |Found { member, .. }: &Found| {
        member.is_abstract() && alternative.names_member(&named.facts(), &member.facts())
    };
    let added =
        |it: &'c Rc<Type<'a>>| it.methods().filter(is_meant).map(move |method| (it, method));
    class.lineage().filter(is_below).flat_map(added).collect()
}

/// What runs for this method of the named type on an object of `class`, if the alternative means
/// that, and the name to show it under.
fn code_for<'a>(
    alternative: &Alternative,
    class: &Rc<Type<'a>>,
    named: &Rc<Type<'a>>,
    Found { member, .. }: &Found<'a>,
) -> Option<(Found<'a>, Option<Shown>)> {
    let (target, _) = class.implementation(&member.name, &member.descriptor)?;
    if alternative.is_of_subtypes() || alternative.is_annotation() {
        return Some((target, None));
    }
    let (own, _) = named.implementation(&member.name, &member.descriptor)?;
    if !own.member.is_abstract() {
        return own.is(&target).then_some((target, None));
    }
    let shown = Shown { class: named.name.clone(), method: member.name.clone() };
    (named.is_interface() || alternative.picks_members_of(&named.name))
        .then_some((target, Some(shown)))
}
