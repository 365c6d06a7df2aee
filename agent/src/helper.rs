//! Defines the helper class, fitted to this JDK.

use std::sync::OnceLock;

use jscript_weaver::{ClassFile, replace_in_constants};

use jscript_jvm::{Jni, calls, is_jdk_8, jdk_version};

pub const HELPER_CLASS: &str = concat!("java/lang/invoke/", env!("HELPER_NAME"));

const BYTES: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/java/lang/invoke/JscriptHelper.class"));

pub fn define(jni: Jni) -> Result<(), String> {
    static IS_DEFINED: OnceLock<()> = OnceLock::new();
    if IS_DEFINED.get().is_some() {
        return Ok(());
    }
    let (memory, annotations) = match is_jdk_8() {
        true => ("sun/misc/Unsafe", "java/lang/invoke"),
        false => ("jdk/internal/misc/Unsafe", "jdk/internal/vm/annotation"),
    };
    let [inline, no_inline, stable] =
        ["ForceInline", "DontInline", "Stable"].map(|name| format!("{annotations}/{name}"));
    let names = [
        ("java/lang/invoke/JscriptHelper", HELPER_CLASS),
        ("java/lang/invoke/StandInUnsafe", memory),
        ("java/lang/invoke/StandInInline", &inline),
        ("java/lang/invoke/StandInNoInline", &no_inline),
        ("java/lang/invoke/StandInStable", &stable),
        ("StandInHandle", "MethodHandle"),
        ("compareAndSet", if is_jdk_8() { "compareAndSwap" } else { "compareAndSet" }),
        ("getReference", if jdk_version() < 12 { "getObject" } else { "getReference" }),
    ];
    let bytes = replace_in_constants(BYTES, &names)
        .and_then(|bytes| ClassFile::parse(&bytes)?.hidden_from_c1_inlining(|it| it.is_public()))
        .map_err(|error| error.to_string())?;
    if !calls::define_helper(jni, &bytes) {
        return Err("the JVM did not accept the agent's helper class; it may be out of memory, or too unlike HotSpot 8 to 25".into());
    }
    let _ = IS_DEFINED.set(());
    Ok(())
}
