//! `called_from`: the code that asked for a call, behind any reflection, bridges and proxies.

use std::sync::{PoisonError, RwLock};

use compact_str::format_compact;
use jscript_plan::{Value, is_interface_proxy, proxied_class};
use rustc_hash::FxHashMap;

use super::Stacks;
use jscript_engine::Name;
use jscript_jvm::{Frame, Jni, MethodId};

/// Room for a proxy's interceptors, or several proxies'.
const DEEPEST_LOOK: usize = 128;
const ENTRY_BYTES: usize = 32;
const ACC_BRIDGE: u16 = 0x40;
const ACC_SYNTHETIC: u16 = 0x1000;

/// How the names of methods that only pass a call on begin.
const REFLECTION: [&str; 7] = [
    "java.lang.reflect.",
    "java.lang.invoke.",
    "jdk.internal.reflect.",
    "sun.reflect.",
    "org.springframework.cglib.proxy.MethodProxy.",
    "net.sf.cglib.proxy.MethodProxy.",
    "org.springframework.util.ReflectionUtils.invokeMethod",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Caller,
    /// The compiler's: a bridge, an accessor, or what fills in Kotlin's default arguments.
    Bridge,
    Reflection,
    Proxy,
}

#[derive(Default)]
pub struct Plumbing(RwLock<FxHashMap<MethodId, Role>>);

impl Plumbing {
    fn role(&self, stacks: &Stacks, (name, frame): &(Name, Frame)) -> Role {
        if let Some(&role) =
            self.0.read().unwrap_or_else(PoisonError::into_inner).get(&frame.method)
        {
            return role;
        }
        let (class, method) = name.text.rsplit_once('.').unwrap_or_default();
        let access = stacks.tool.method_access(frame.method);
        let is_accessor = method.starts_with("access$") || method.ends_with("$default");
        let role = if REFLECTION.iter().any(|start| name.text.starts_with(start))
            || class.contains("$$FastClass")
            || method.starts_with("CGLIB$")
        {
            Role::Reflection
        } else if is_interface_proxy(class) || proxied_class(class).is_some() {
            Role::Proxy
        } else if access & ACC_BRIDGE != 0 || access & ACC_SYNTHETIC != 0 && is_accessor {
            Role::Bridge
        } else {
            Role::Caller
        };
        if stacks.engine.budget.take(ENTRY_BYTES) {
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(frame.method, role);
        }
        role
    }
}

impl Stacks {
    /// Whether it only passes a call on.
    pub(super) fn is_plumbing(&self, frame: &(Name, Frame)) -> bool {
        self.plumbing.role(self, frame) != Role::Caller
    }

    /// Such as `a.B.c:12`.
    pub(super) fn place(&self, jni: Jni, name: &Name, frame: Frame) -> Value {
        let with_line = |line| format_compact!("{}:{line}", name.text);
        Value::Text(self.source_line(jni, frame).map_or((*name.text).into(), with_line))
    }

    pub fn called_from(&self, jni: Jni) -> Value {
        let role = |frame: &(Name, Frame)| self.plumbing.role(self, frame);
        let mut frames = self.current_frames(jni, 2);
        if frames.get(1).is_some_and(|frame| role(frame) != Role::Caller) {
            frames = self.current_frames(jni, DEEPEST_LOOK);
        }
        let Some((callee, mut below)) = frames.split_first() else { return Value::Unit };
        let is_namesake =
            |it: &(Name, Frame)| it.0.text.rsplit('.').next() == callee.0.text.rsplit('.').next();
        loop {
            let (plumbing, rest) =
                below.split_at(below.iter().take_while(|it| role(it) != Role::Caller).count());
            // What follows reflection is an interceptor, if a proxy for this method stands behind it.
            let is_reflective = plumbing.last().is_some_and(|it| role(it) == Role::Reflection);
            let proxy = rest
                .iter()
                .position(is_namesake)
                .filter(|&at| is_reflective && role(&rest[at]) == Role::Proxy);
            match (proxy, rest.first().or(plumbing.first())) {
                (Some(at), _) => below = &rest[at..],
                (None, None) => return Value::Unit,
                (None, Some((name, frame))) => return self.place(jni, name, *frame),
            }
        }
    }
}
