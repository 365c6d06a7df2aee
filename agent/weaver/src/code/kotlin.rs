//! How Kotlin's compiler renames functions, and the stubs that it puts in front of them.

use super::{Code, Invocation};
use crate::Source;
use crate::class::{ClassFile, Method, signature_kinds};

const ACC_PRIVATE: u16 = 0x2;
const ACC_SYNTHETIC: u16 = 0x1000;
const CONTINUATION: &str = "kotlin/coroutines/jvm/internal/ContinuationImpl";
const SUSPEND_LAMBDA: &str = "kotlin/coroutines/jvm/internal/SuspendLambda";
const LAMBDA_BODY: &str = "invokeSuspend";
/// Of the hash after the name of a function that takes or returns a value class.
const HASH_LENGTH: usize = 7;

/// The name in the source of a method of a Kotlin class: `f` for `f-impl`, `f-Ab3_xyz` and `f$module`.
pub fn kotlin_name(name: &str, access: u16) -> &str {
    // Local functions and lambdas are private, and the compiler's own additions synthetic.
    let may_be_internal = access & (ACC_PRIVATE | ACC_SYNTHETIC) == 0;
    let name = match name.split_once('$') {
        Some((own, module)) if may_be_internal && !own.is_empty() && !module.contains('$') => own,
        _ => name,
    };
    let before_hash = || name.get(..name.len().checked_sub(HASH_LENGTH)?)?.strip_suffix('-');
    name.strip_suffix("-impl").or_else(before_hash).unwrap_or(name)
}

impl<'a> ClassFile<'a> {
    pub fn is_kotlin(&self) -> bool {
        self.annotations().iter().any(|name| name == "kotlin/Metadata")
    }

    /// Where a `suspend` function or lambda has its continuation.
    pub fn continuation_of(&self, method: &Method<'a>) -> Option<Source> {
        if method.name == LAMBDA_BODY {
            return (self.super_name()? == SUSPEND_LAMBDA).then_some(Source::This);
        }
        method
            .descriptor
            .ends_with("Lkotlin/coroutines/Continuation;)Ljava/lang/Object;")
            .then_some(())?;
        Some(Source::Parameter(signature_kinds(&method.descriptor)?.0.len() - 1))
    }

    /// Whether a method of a Kotlin class only passes its calls on to the function of its name: it
    /// fills in defaults, unboxes a value class, or serves `@JvmOverloads` or `@JvmStatic`.
    /// Of a class for a continuation, only a `suspend` lambda's body is anything more.
    pub fn is_kotlin_stub(&self, method: &Method<'a>) -> bool {
        match self.super_name().as_deref() {
            Some(CONTINUATION) => return true,
            Some(SUSPEND_LAMBDA) => return method.name != LAMBDA_BODY,
            _ => {}
        }
        if method.access & ACC_SYNTHETIC != 0 {
            return method.name.ends_with("$default");
        }
        let code = self.code(method).and_then(|code| Code::parse(code.body, &self.pool).ok());
        let Some(code) = code.filter(|_| method.name != "<init>") else { return false };
        let (class, name) = (self.name(), kotlin_name(&method.name, method.access));
        let passes_on = |call: &Invocation| {
            let is_own = matches!(call.class.strip_prefix(&*class), Some("" | "$Companion"));
            let callee = call.name.strip_suffix("$default").unwrap_or(&call.name);
            // A call that someone wrote has a line.
            let is_made_up =
                !code.lines.is_empty() && code.lines.iter().all(|line| line.start > call.offset);
            let unboxes = || {
                !method.is_static() && self.methods().iter().any(|other| other.name == "box-impl")
            };
            is_own && kotlin_name(callee, 0) == name && (is_made_up || unboxes())
        };
        Invocation::all_in(code.bytes, &self.pool).iter().any(passes_on)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mangling_is_taken_off_a_name() {
        for name in ["f", "f-impl", "f-a-6pd_w", "f$shop", "f-impl$shop", "f-ax6pdNw$shop"] {
            assert_eq!(kotlin_name(name, 0), "f");
        }
        let others = [("f$local", ACC_PRIVATE), ("f$annotations", ACC_SYNTHETIC), ("f-g", 0)];
        for (name, access) in others.into_iter().chain([("f$lambda$0", 0), ("éééé", 0)]) {
            assert_eq!(kotlin_name(name, access), name);
        }
    }
}
