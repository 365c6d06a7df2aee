//! Finds the roles that a linked class gives to methods: its own, and those that it inherits.

use super::claims::{Claim, Claimed};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use jscript_plan::proxied_class;
use jscript_plan::{MethodFacts, Pattern, TypeFacts, is_interface_proxy, java_signature};

use super::calls::{Call, Purpose};
use super::overloads::is_mere_overload;
use super::types::{Found, Type};
use super::{ClassKey, ClassRoles, Condition, Entry, MethodRoles, Role, Roles, merge};
use crate::NO_ROOM;
use crate::choices::Choice;
use jscript_bus::lock;
use jscript_inspect::is_jdk_loader;
use jscript_jvm::{Jni, Ref, Tool};

/// With more named types than this, looking at every class is quicker than testing it against each.
const FEW_TYPES: usize = 64;

pub struct Survey<'s> {
    pub(super) tool: &'s Tool,
    pub(super) roles: &'s Roles,
    pub(super) patterns: &'s [Pattern],
    pub(super) choices: &'s [Choice],
    /// Takes the memory for one more thing to remember, if there is that much.
    pub(super) has_room: &'s dyn Fn() -> bool,
    pub wants_annotations: bool,
    /// Calls whose targets are still to be looked for among the loaded classes.
    pub(super) new_calls: RefCell<Vec<Arc<Call>>>,
    /// The classes whose roles it has met.
    pub touched: RefCell<Vec<ClassKey>>,
    /// What matches but cannot be traced, and why.
    pub skipped: RefCell<Vec<(String, &'static str)>>,
}

impl<'s> Survey<'s> {
    /// `None` if the patterns mean nothing but what names tell.
    pub fn new(
        tool: &'s Tool,
        roles: &'s Roles,
        (patterns, choices): (&'s [Pattern], &'s [Choice]),
        has_room: &'s dyn Fn() -> bool,
    ) -> Option<Self> {
        let wants_annotations = patterns.iter().any(Pattern::needs_annotations);
        let gives_roles =
            |it: &Choice| it.alternative.is_narrow() || it.alternative.is_of_subtypes();
        let (new_calls, touched, skipped) = Default::default();
        let survey = Survey {
            tool,
            roles,
            patterns,
            choices,
            has_room,
            wants_annotations,
            new_calls,
            touched,
            skipped,
        };
        (wants_annotations || choices.iter().any(gives_roles)).then_some(survey)
    }

    pub fn all_loaded(&self, jni: Jni) {
        jni.frame(|jni| {
            let linked =
                self.tool.loaded_classes(jni).into_iter().filter(|&it| self.tool.is_prepared(it));
            let linked: Vec<_> = linked.map(|class| (class, self.tool.class_name(class))).collect();
            let is_named = |name: &str| {
                let facts = TypeFacts { name, ..TypeFacts::default() };
                self.choices.iter().any(|it| it.alternative.may_name_members_of(&facts))
            };
            let named: Vec<_> = linked.iter().filter(|(_, name)| is_named(name)).collect();
            for (class, name) in &linked {
                if self.wants_annotations
                    || named.len() > FEW_TYPES
                    || named.iter().any(|(named, _)| jni.is_subtype(*class, *named))
                    || proxied_class(name).is_some()
                    || is_interface_proxy(name)
                {
                    self.visit(jni, *class, false);
                }
            }
        });
        self.follow_new_calls(jni);
    }

    pub fn just_linked(&self, jni: Jni, class: Ref) {
        self.visit(jni, class, true);
        // No proxy wraps an object of a class that is only just linked.
        self.new_calls.borrow_mut().retain(|call| !matches!(call.purpose, Purpose::Front(..)));
        self.follow_new_calls(jni);
    }

    fn visit(&self, jni: Jni, class: Ref, is_new: bool) {
        jni.frame(|jni| {
            if is_jdk_loader(self.tool, jni, self.tool.loader(jni, class)) {
                let name = self.tool.class_name(class);
                // A hidden class's number would pass for its name, and its name for a package.
                let name = name.split("$$").next().unwrap_or_default();
                let facts = TypeFacts { name, in_jdk: true, ..TypeFacts::default() };
                if !self.choices.iter().any(|it| it.alternative.reaches(&facts)) {
                    return;
                }
            }
            let class = Type::new(self.tool, jni, class);
            let claimed = self.claimed_in(jni, &class);
            self.note_overloads(jni, &class);
            if class.is_proxy() {
                self.put_in_front(jni, &class, &claimed);
            } else {
                self.add_indirect_annotations(jni, &class);
                claimed.iter().for_each(|claimed| self.settle(jni, &class, claimed));
                self.await_proxies(jni, &class, &claimed);
            }
            if is_new {
                self.follow_open_calls(jni, &class);
            }
        });
    }

    fn settle(&self, jni: Jni, class: &Rc<Type>, Claimed { target, receiver, claims }: &Claimed) {
        if target.member.is_abstract() {
            return;
        }
        if target.owner.is_hidden {
            return self.see_through(target, claims, target.member.arity(), Vec::new());
        }
        let condition = match receiver {
            Some(receiver) => jni.weak(receiver.class).map(Condition::Receiver),
            None => Some(Condition::Always),
        };
        condition.into_iter().for_each(|condition| self.assign(jni, target, claims, 0, condition));
        if claims.iter().any(|claim| claim.shown.is_some()) && Rc::ptr_eq(&target.owner, class) {
            self.note_override(jni, target);
        }
    }

    /// An override that calls `super` would otherwise show twice under the interface's name.
    fn note_override(&self, jni: Jni, Found { owner, member }: &Found) {
        let above = owner.superclass.iter().chain(&owner.interfaces);
        let above = above.filter_map(|it| it.implementation(&member.name, &member.descriptor));
        for (overridden, _) in
            above.filter(|(it, _)| !it.member.is_abstract() && it.owner.in_jdk == owner.in_jdk)
        {
            self.change_method(jni, &overridden, |roles| {
                let is_first = roles.overriders.is_empty();
                roles.overriders.extend(jni.weak(owner.class));
                is_first
            });
        }
    }

    /// Gives the method the role that these claims make, less those that its own name settles.
    pub(super) fn assign(
        &self,
        jni: Jni,
        target: &Found,
        claims: &[Claim],
        first_argument: isize,
        condition: Condition,
    ) {
        let mut role = Role { patterns: Vec::new(), shown: None, first_argument };
        self.with_facts(jni, target, |class, method| {
            for Claim { choice, shown } in claims {
                let choice = &self.choices[*choice];
                if choice.alternative.excludes(class, method) {
                    continue;
                }
                choice.note_match();
                let is_matched = choice.alternative.pattern.matches_method(class, method)
                    && !is_mere_overload(&choice.alternative, target);
                if shown.is_some() || !is_matched {
                    merge(&mut role.patterns, [choice.pattern]);
                    // The traced stack knows a constructor by its name.
                    role.shown =
                        role.shown.take().or(shown.clone().filter(|_| method.name != "<init>"));
                }
            }
        });
        if !role.patterns.is_empty() {
            self.change_method(jni, target, |roles| roles.add(jni, role, condition));
        }
    }

    /// With all the annotations that they have, if any pattern asks.
    pub(super) fn with_facts<T>(
        &self,
        jni: Jni,
        found: &Found,
        body: impl FnOnce(&TypeFacts, &MethodFacts) -> T,
    ) -> T {
        let (of_class, of_method) =
            (self.class_annotations(jni, &found.owner), self.method_annotations(jni, found));
        body(
            &TypeFacts { annotations: &of_class, ..found.owner.facts() },
            &MethodFacts { annotations: &of_method, ..found.member.facts() },
        )
    }

    /// `change` tells whether the class's code must follow.
    pub(super) fn change_class(
        &self,
        jni: Jni,
        class: &Type,
        change: impl FnOnce(&mut ClassRoles) -> bool,
    ) {
        let Some(weak) = jni.weak(class.class).filter(|_| (self.has_room)()) else {
            return self.skipped.borrow_mut().push((class.name.clone(), NO_ROOM));
        };
        let key = class.key();
        let new =
            Entry { class: weak, roles: ClassRoles::default(), changes: 0, read: 0, woven: 0 };
        let mut classes = lock(&self.roles.classes);
        let entry = classes.entry(key).or_insert(new);
        entry.changes += u32::from(change(&mut entry.roles));
        self.touched.borrow_mut().push(key);
    }

    pub(super) fn change_method(
        &self,
        jni: Jni,
        found: &Found,
        change: impl FnOnce(&mut MethodRoles) -> bool,
    ) {
        let key = (found.member.name.clone(), found.member.descriptor.clone());
        self.change_class(jni, &found.owner, |class| {
            class.methods.entry(key).or_default().change(change)
        });
    }

    pub(super) fn skip(&self, Found { owner, member }: &Found, reason: &'static str) {
        let name = format!("{}.{}{}", owner.name, member.name, java_signature(&member.descriptor));
        self.skipped.borrow_mut().push((name, reason));
    }
}

impl MethodRoles {
    /// Tells whether the woven code must change.
    fn add(&mut self, jni: Jni, role: Role, condition: Condition) -> bool {
        let Some((_, known)) = self.roles.iter_mut().find(|(known, _)| *known == role) else {
            self.roles.push((role, vec![condition]));
            return true;
        };
        let holds_too = |known: &Condition| match (known, &condition) {
            (Condition::Always, _) => true,
            (Condition::Receiver(known), Condition::Receiver(new)) => {
                jni.upgrade(new).is_some_and(|new| jni.refers_to(known, new))
            }
            (Condition::Wraps(known), Condition::Wraps(new)) => {
                jni.upgrade(&new.class).is_some_and(|new| jni.refers_to(&known.class, new))
            }
            (Condition::CalledBy(known), Condition::CalledBy(new)) => known == new,
            _ => false,
        };
        if known.iter().any(holds_too) {
            return false;
        }
        let is_always = matches!(condition, Condition::Always);
        known.push(condition);
        is_always
    }
}
