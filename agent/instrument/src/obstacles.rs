//! Methods that match but must be left alone.

use jscript_plan::{MethodFacts, TypeFacts};

use jscript_inspect::values::BOXES;

pub const NO_ROOM: &str =
    "tracing it would pass the bound on memory; raise --memory or narrow the pattern";

const ACC_NATIVE: u16 = 0x100;
const INTRINSIC: &str = "it is an intrinsic, so compiled code would not call it";

/// A frame of these may begin as one thread and end as another.
const CONTINUATIONS: [&str; 2] =
    ["jdk.internal.vm.Continuation", "java.lang.VirtualThread$VThreadContinuation"];

/// JDK 8 does not mark its intrinsics. These are classes and their intrinsic methods.
const INTRINSICS_OF_JDK_8: [(&[&str], &str); 10] = [
    (
        &["java.lang.Math", "java.lang.StrictMath"],
        "abs sin cos tan atan2 sqrt log log10 pow exp min max addExact subtractExact multiplyExact \
         incrementExact decrementExact negateExact",
    ),
    (
        &BOXES,
        "valueOf booleanValue byteValue charValue shortValue intValue longValue floatValue doubleValue \
         numberOfLeadingZeros numberOfTrailingZeros bitCount reverseBytes floatToIntBits doubleToLongBits",
    ),
    (&["java.lang.String"], "compareTo indexOf equals"),
    (&["java.lang.StringBuilder", "java.lang.StringBuffer"], "<init> append toString"),
    (&["java.util.Arrays"], "copyOf copyOfRange equals"),
    (&["java.lang.ref.Reference"], "get"),
    (&["java.nio.Buffer", "sun.nio.cs.ISO_8859_1$Encoder"], "checkIndex encodeISOArray"),
    (
        &["java.math.BigInteger"],
        "multiplyToLen implSquareToLen implMulAdd implMontgomeryMultiply implMontgomerySquare",
    ),
    (&["sun.misc.Unsafe"], "getAndAddInt getAndAddLong getAndSetInt getAndSetLong getAndSetObject"),
    (&["java.lang.reflect.Method", "java.lang.Class"], "invoke cast"),
];

/// Why the method cannot be traced, if it cannot.
pub fn obstacle(class: &TypeFacts, method: &MethodFacts, access: u16) -> Option<&'static str> {
    if access & ACC_NATIVE != 0 {
        return Some("it is native");
    }
    if !class.in_jdk {
        return None;
    }
    let is_marked = |marks: &[&str]| {
        method.annotations.iter().any(|name| marks.iter().any(|mark| name.ends_with(mark)))
    };
    let is_listed = |&(classes, methods): &(&[&str], &str)| {
        classes.contains(&class.name) && methods.split_whitespace().any(|name| name == method.name)
    };
    if is_marked(&["IntrinsicCandidate"])
        || (jscript_jvm::is_jdk_8() && INTRINSICS_OF_JDK_8.iter().any(is_listed))
    {
        Some(INTRINSIC)
    } else if is_marked(&[".ChangesCurrentThread", ".JvmtiMountTransition", ".JvmtiHideEvents"]) {
        Some("it runs while a virtual thread is mounted or unmounted")
    } else if class.name == "java.lang.Object" && matches!(method.name, "<init>" | "finalize")
        || method.name == "finalize" && class.name == "java.lang.Enum"
    {
        Some("the JVM relies on its being empty")
    } else if CONTINUATIONS.iter().any(|prefix| class.name.starts_with(prefix))
        || (class.name, method.name) == ("java.lang.VirtualThread", "run")
    {
        Some("it runs while a virtual thread is mounted or unmounted")
    } else {
        None
    }
}
