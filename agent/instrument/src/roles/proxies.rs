//! Lets a generated proxy stand for the method behind it, since callers wait for both.

use jscript_engine::PROXY_MARK;
use std::rc::Rc;

use jscript_plan::{is_interface_proxy, proxied_class};
use jscript_weaver::{ClassFile, Method};

use super::calls::{Call, Purpose};
use super::claims::{Claim, Claimed};
use super::overloads::is_mere_overload;
use super::survey::Survey;
use super::types::{Found, Type};
use super::wrapping::Wrapped;
use super::{Condition, Shown, merge};
use crate::choices::Choice;
use jscript_bus::lock;
use jscript_jvm::{Jni, Weak};

const ACC_FINAL: u16 = 0x10;

/// The name for an intercepting method of a CGLIB proxy, however it was matched.
pub fn shown_as_proxy(file: &ClassFile, class: &str, method: &Method) -> Option<Shown> {
    let intercepts =
        method.access & ACC_FINAL != 0 && !method.is_static() && !method.name.starts_with("CGLIB$");
    let proxied = intercepts.then(|| proxied_class(class))??;
    (file.super_name()?.replace('/', ".") == proxied).then(|| marked(proxied, &method.name))
}

/// The name for a method that a search has found in another kind of proxy, whose own tells nothing.
pub fn shown_if_found(file: &ClassFile, class: &str, method: &Method) -> Option<Shown> {
    let behind = match is_interface_proxy(class) {
        true => file.interfaces().into_iter().next()?.replace('/', "."),
        false => proxied_class(class)?.into(),
    };
    (!method.name.starts_with('<')).then(|| marked(&behind, &method.name))
}

fn marked(class: &str, method: &str) -> Shown {
    Shown { class: class.into(), method: [method, PROXY_MARK].concat() }
}

/// The class or interface from which the proxy has this method.
fn base_of<'t, 'a>(proxy: &'t Type<'a>, real: &'t Found<'a>) -> &'t Rc<Type<'a>> {
    let superclass = proxy.superclass.iter().filter(|_| !is_interface_proxy(&proxy.name));
    superclass.chain(&proxy.interfaces).find(|it| it.is_a(&real.owner)).unwrap_or(&real.owner)
}

impl Survey<'_> {
    /// `claimed` tells what would run if the proxy did not intercept.
    pub(super) fn put_in_front(&self, jni: Jni, proxy: &Rc<Type>, claimed: &[Claimed]) {
        for front in proxy.methods().filter(|it| it.member.is_inherited() && !it.member.is_static())
        {
            let (name, descriptor) = (&front.member.name, &front.member.descriptor);
            let Some((real, _)) = proxy.implementation(name, descriptor) else { continue };
            let mut claims = self.claims_on(jni, &real, claimed);
            // A script that reads `receiver` wants the object that has the fields.
            claims.retain(|it| {
                !self.choices[it.choice].reads_receiver
                    || (it.shown.is_some() && real.member.is_abstract())
            });
            if claims.is_empty() {
                continue;
            }
            let fronted = marked(&base_of(proxy, &real).name, &real.member.name);
            claims
                .iter_mut()
                .for_each(|claim| _ = claim.shown.get_or_insert_with(|| fronted.clone()));
            self.stand_in_front(jni, &front, &real, &claims, Condition::Always);
        }
    }

    /// A class's method that a pattern names may be behind a proxy of any interface that has it.
    pub(super) fn await_proxies(&self, jni: Jni, class: &Rc<Type>, claimed: &[Claimed]) {
        let annotations = self.annotations_in(jni, class);
        let annotated = |it: &Choice| {
            let is_asked = annotations.iter().any(|name| it.alternative.pattern.asks_for(name));
            it.alternative.is_annotation()
                && !annotations.is_empty()
                && (is_asked || !claimed.is_empty())
        };
        let names_class = |it: &Choice| {
            let is_named = !it.alternative.is_of_subtypes()
                && it.alternative.may_name_members_of(&class.facts());
            !it.reads_receiver && (is_named || annotated(it))
        };
        if class.in_jdk
            || class.is_hidden
            || class.is_interface()
            || !self.choices.iter().any(names_class)
        {
            return;
        }
        let promised = class.lineage().filter(|it| it.is_interface()).flat_map(Type::methods);
        for Found { owner, member } in
            promised.filter(|it| it.member.is_inherited() && !it.member.is_static())
        {
            let Some((real, _)) = class.implementation(&member.name, &member.descriptor) else {
                continue;
            };
            let mut claims = self.claims_on(jni, &real, claimed);
            claims.retain(|it| {
                it.shown.is_none() && !real.owner.in_jdk && names_class(&self.choices[it.choice])
            });
            claims
                .iter_mut()
                .for_each(|it| it.shown = Some(marked(&class.name, &real.member.name)));
            if let Some(wrapped) = jni.weak(class.class).filter(|_| !claims.is_empty()) {
                let (name, descriptor) = (member.name.clone(), member.descriptor.clone());
                let purpose = Purpose::Front(wrapped, claims);
                self.follow(Call {
                    owner: owner.name.clone(),
                    name,
                    descriptor,
                    is_virtual: true,
                    purpose,
                });
            }
        }
    }

    pub(super) fn put_around(&self, jni: Jni, front: &Found, wrapped: &Weak, claims: &[Claim]) {
        let real = front.owner.implementation(&front.member.name, &front.member.descriptor);
        if let Some(((real, _), wrapped)) =
            real.zip(jni.upgrade(wrapped).and_then(|it| jni.weak(it)))
        {
            self.stand_in_front(jni, front, &real, claims, Condition::Wraps(Wrapped::new(wrapped)));
        }
    }

    fn stand_in_front(
        &self,
        jni: Jni,
        front: &Found,
        real: &Found,
        claims: &[Claim],
        condition: Condition,
    ) {
        let base = base_of(&front.owner, real);
        let number = self.number_of(marked(&base.name, &real.member.name));
        self.assign(jni, front, claims, 0, condition);
        self.change_method(jni, front, |roles| {
            roles.front_of = Some(number);
            merge(&mut roles.covered, claims.iter().map(|it| self.choices[it.choice].pattern))
        });
        self.cover(base, real, number, claims);
    }

    fn claims_on(&self, jni: Jni, real: &Found, claimed: &[Claimed]) -> Vec<Claim> {
        let of_members =
            claimed.iter().filter(|it| it.target.is(real)).flat_map(|it| it.claims.clone());
        let mut claims: Vec<_> = of_members.collect();
        self.with_facts(jni, real, |class, method| {
            for (choice, it) in self.choices.iter().enumerate() {
                let is_new = claims.iter().all(|claim| claim.choice != choice);
                if is_new
                    && it.alternative.pattern.matches_method(class, method)
                    && !is_mere_overload(&it.alternative, real)
                {
                    claims.push(Claim { choice, shown: None });
                }
            }
            claims.retain(|claim| {
                let alternative = &self.choices[claim.choice].alternative;
                let is_objects = real.owner.superclass.is_none() && !real.owner.is_interface();
                alternative.is_narrow() && !alternative.excludes(class, method) && !is_objects
            });
        });
        claims
    }

    /// Tells whatever the proxy may pass the call on to that it has been counted.
    fn cover(&self, base: &Rc<Type>, Found { member, .. }: &Found, number: u32, claims: &[Claim]) {
        let patterns: Vec<_> = claims.iter().map(|it| self.choices[it.choice].pattern).collect();
        // A repository's target has the method from an interface further up.
        let declares = |it: &&Rc<Type>| {
            base.is_interface() && it.declared(&member.name, &member.descriptor).is_some()
        };
        let owner = base.lineage().filter(declares).last().unwrap_or(base);
        self.follow(Call {
            owner: owner.name.clone(),
            name: member.name.clone(),
            descriptor: member.descriptor.clone(),
            is_virtual: true,
            purpose: Purpose::Behind(number, patterns),
        });
    }

    fn number_of(&self, fronted: Shown) -> u32 {
        let mut all = lock(&self.roles.fronted);
        merge(&mut all, [fronted.clone()]);
        all.iter().position(|known| *known == fronted).map_or(0, |at| at as u32 + 1)
    }
}
