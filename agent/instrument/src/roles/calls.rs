//! Follows a lambda's or a proxy's call to every method that it may reach.
//!
//! The JVM makes a hidden class for each lambda and method reference, and lets nobody change it. Its
//! code can be read though, and is one call. So the method that it calls is woven in its place.

use std::rc::Rc;
use std::sync::Arc;

use jscript_plan::{MethodFacts, PatternId, TypeFacts, is_interface_proxy, java_signature};
use jscript_weaver::Invocation;
use rustc_hash::FxHashMap;

use super::claims::Claim;
use super::survey::Survey;
use super::types::{Found, Type};
use super::{Condition, merge};
use crate::NO_ROOM;
use jscript_bus::lock;
use jscript_inspect::is_jdk_loader;
use jscript_inspect::values::BOXES;
use jscript_jvm::{Jni, MethodId, Weak};

/// References to references are followed through this many frames.
const LONGEST_CHAIN: usize = 3;
const HIDDEN: &str = "its class is hidden, and the JVM lets nobody change that";
const TO_JDK: &str = "the JVM hides a method reference's class, and where this one leads into the JDK, \
    telling its calls from all others would slow the whole JVM";

pub(super) struct Call {
    /// The class that it names.
    pub owner: String,
    pub name: String,
    pub descriptor: String,
    pub is_virtual: bool,
    pub purpose: Purpose,
}

pub(super) enum Purpose {
    Reference(Reference),
    /// A proxy stands in front of the target under this number, and counts for these patterns.
    Behind(u32, Vec<PatternId>),
    /// The claims on the method of this class, for proxies of the interface that wrap one of its objects.
    Front(Weak, Vec<Claim>),
}

pub(super) struct Reference {
    claims: Vec<Claim>,
    /// Of the interface's method.
    arity: isize,
    /// The frames that lead to the call, outermost first.
    callers: Vec<MethodId>,
    /// The identity hash of the lambda's loader.
    loader: Option<u32>,
    /// How to name it, should it be skipped.
    label: String,
}

impl Survey<'_> {
    /// Passes the claims on a hidden class's method on to what it calls.
    pub(super) fn see_through(
        &self,
        hidden: &Found,
        claims: &[Claim],
        arity: isize,
        mut callers: Vec<MethodId>,
    ) {
        claims.iter().for_each(|claim| self.choices[claim.choice].note_match());
        let calls = if hidden.owner.is_lambda() { hidden.calls() } else { Vec::new() };
        let call = calls.iter().find(|call| !converts(call)).or(calls.last());
        let Some(call) = call.filter(|_| callers.len() < LONGEST_CHAIN) else {
            return self.skip(hidden, HIDDEN);
        };
        let owner = call.class.replace('/', ".");
        // What `handler::handle` leads to counts by itself.
        let counts_anyway = |claim: &&Claim| {
            let (alternative, name, descriptor) =
                (&self.choices[claim.choice].alternative, &call.name, &call.descriptor);
            hidden.owner.interfaces.iter().any(|it| it.lineage().any(|it| it.name == owner))
                && alternative.names_member(
                    &TypeFacts { name: &owner, ..TypeFacts::default() },
                    &MethodFacts { name, descriptor, ..MethodFacts::default() },
                )
        };
        let claims: Vec<_> =
            claims.iter().filter(|it| !(call.is_virtual && counts_anyway(it))).cloned().collect();
        if claims.is_empty() {
            return;
        }
        callers.push(hidden.member.id);
        let signature = java_signature(&hidden.member.descriptor);
        let reference = Reference {
            claims,
            arity,
            callers,
            loader: hidden.owner.loader.map(|loader| self.tool.identity_hash(loader)),
            label: format!(
                "{}.{}{signature}, which is {owner}::{}",
                hidden.owner.name, hidden.member.name, call.name
            ),
        };
        self.follow(Call {
            owner,
            name: call.name.clone(),
            descriptor: call.descriptor.clone(),
            is_virtual: call.is_virtual && !is_body(&call.name),
            purpose: Purpose::Reference(reference),
        });
    }

    pub(super) fn follow(&self, call: Call) {
        let call = Arc::new(call);
        // First, so that a class which is linked meanwhile is either listed or finds it.
        if !is_body(&call.name) {
            if !(self.has_room)() {
                return self
                    .skipped
                    .borrow_mut()
                    .push((format!("{}.{}", call.owner, call.name), NO_ROOM));
            }
            lock(&self.roles.open_calls).entry(call.owner.clone()).or_default().push(call.clone());
        }
        self.new_calls.borrow_mut().push(call);
    }

    pub(super) fn follow_open_calls(&self, jni: Jni, class: &Rc<Type>) {
        let open: Vec<_> = {
            let open = lock(&self.roles.open_calls);
            class.lineage().filter_map(|it| open.get(&it.name)).flatten().cloned().collect()
        };
        let may_reach =
            |call: &&Arc<Call>| !class.in_jdk && (call.is_virtual || call.owner == class.name);
        open.iter().filter(may_reach).for_each(|call| self.reach(jni, call, class));
    }

    pub(super) fn follow_new_calls(&self, jni: Jni) {
        while !self.new_calls.borrow().is_empty() {
            jni.frame(|jni| self.find_targets(jni, &self.new_calls.take()));
        }
    }

    fn find_targets(&self, jni: Jni, calls: &[Arc<Call>]) {
        let tool = self.tool;
        let loaded = tool.loaded_classes(jni);
        let descriptor = |call: &Call| format!("L{};", call.owner.replace('.', "/"));
        let mut named: FxHashMap<_, _> =
            calls.iter().map(|it| (descriptor(it), Vec::new())).collect();
        let mut proxies = Vec::new();
        for &class in &loaded {
            let descriptor = tool.class_descriptor(class);
            named.get_mut(&descriptor).into_iter().for_each(|all| all.push(class));
            proxies.extend(descriptor.contains("$Proxy").then_some(class));
        }
        let in_jdk = |class| jni.frame(|jni| is_jdk_loader(tool, jni, tool.loader(jni, class)));
        for call in calls {
            let mut owners = named[&descriptor(call)].clone();
            if let Purpose::Reference(Reference { loader, label, .. }) = &call.purpose {
                if is_body(&call.name) {
                    owners.retain(|&it| {
                        tool.loader(jni, it).map(|it| tool.identity_hash(it)) == *loader
                    });
                }
                if owners.is_empty() {
                    self.skipped.borrow_mut().push((label.clone(), HIDDEN));
                } else if !is_body(&call.name) && owners.iter().all(|&owner| in_jdk(owner)) {
                    self.skipped.borrow_mut().push((label.clone(), TO_JDK));
                }
            }
            for &owner in &owners {
                let others = match call.purpose {
                    Purpose::Front(..) => &proxies[..],
                    _ if call.is_virtual => &loaded[..],
                    _ => std::slice::from_ref(&owner),
                };
                let reached =
                    others.iter().filter(|&&it| jni.is_subtype(it, owner) && tool.is_prepared(it));
                for &class in reached.filter(|&&it| is_body(&call.name) || !in_jdk(it)) {
                    jni.frame(|jni| self.reach(jni, call, &Type::new(tool, jni, class)));
                }
            }
        }
    }

    /// The call is made on this class, or on an object of it.
    fn reach(&self, jni: Jni, call: &Call, class: &Rc<Type>) {
        let own = class.declared(&call.name, &call.descriptor);
        let found = match (own, &call.purpose) {
            (_, Purpose::Behind(..)) if class.is_proxy() => None,
            (own, Purpose::Front(..)) => {
                own.filter(|_| is_interface_proxy(&class.name)).map(|it| (it, Vec::new()))
            }
            (Some(own), _)
                if class.is_proxy() || (class.name == call.owner && !own.member.is_inherited()) =>
            {
                Some((own, Vec::new()))
            }
            _ => class.implementation(&call.name, &call.descriptor),
        };
        let Some((target, bridges)) = found.filter(|(it, _)| !it.member.is_abstract()) else {
            return;
        };
        match &call.purpose {
            Purpose::Reference(reference) => self.reach_by(jni, reference, &target, bridges),
            Purpose::Front(wrapped, claims) => self.put_around(jni, &target, wrapped, claims),
            Purpose::Behind(number, patterns) if target.owner.is_lambda() => {
                let Some(body) = target.calls().into_iter().find(|call| !converts(call)) else {
                    return;
                };
                let Invocation { class, name, descriptor, .. } = body;
                let purpose = Purpose::Behind(*number, patterns.clone());
                self.follow(Call {
                    owner: class.replace('/', "."),
                    name,
                    descriptor,
                    is_virtual: false,
                    purpose,
                });
            }
            Purpose::Behind(..) if target.owner.is_hidden || target.owner.in_jdk => {}
            Purpose::Behind(number, patterns) => self.change_method(jni, &target, |roles| {
                merge(&mut roles.behind, [*number]);
                merge(&mut roles.covered, patterns.iter().copied())
            }),
        }
    }

    fn reach_by(&self, jni: Jni, reference: &Reference, target: &Found, bridges: Vec<MethodId>) {
        let Reference { claims, arity, label, .. } = reference;
        let callers = [reference.callers.clone(), bridges].concat();
        if target.owner.is_hidden {
            return self.see_through(target, claims, *arity, callers);
        }
        let is_body = is_body(&target.member.name) && target.member.is_private();
        if target.owner.in_jdk && !is_body {
            return self.skipped.borrow_mut().push((label.clone(), TO_JDK));
        }
        // Without line numbers, javac lets lambdas of different types share a body.
        let is_only_caller =
            is_body && callers.len() == 1 && self.tool.first_line(target.member.id).is_some();
        let condition = match is_only_caller {
            true => Condition::Always,
            false => Condition::CalledBy(callers.into_iter().rev().collect()),
        };
        self.assign(jni, target, claims, target.member.arity() - arity, condition);
    }
}

/// Whether javac, Kotlin or Scala made a method of this name for a lambda.
fn is_body(name: &str) -> bool {
    name.starts_with("lambda$") || name.contains("$lambda") || name.starts_with("$anonfun$")
}

/// Whether a lambda's class may make this call only to box or unbox a value.
fn converts(call: &Invocation) -> bool {
    let class = call.class.replace('/', ".");
    (BOXES.contains(&&*class) || class == "java.lang.Number")
        && (call.name == "valueOf" || call.name.ends_with("Value"))
}
