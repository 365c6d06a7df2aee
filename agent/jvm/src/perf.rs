//! HotSpot's performance counters, read where the JVM keeps them. Unlike JNI and nearly all of
//! JVMTI, that works in the middle of a collection.

pub mod allocated;

use std::sync::atomic::{AtomicI64, AtomicU8, Ordering::Relaxed};

use jni::objects::{JByteBuffer, JValue};
use jni::{Env, jni_sig, jni_str};

use super::Jni;
use super::calls::attempt;

/// A counter's value, which the JVM keeps changing.
#[derive(Clone, Copy)]
pub struct Counter(&'static [AtomicU8]);

impl Counter {
    pub fn text(self) -> String {
        jscript_perfdata::text(self.0)
    }

    pub fn number(self) -> Option<i64> {
        let address = self.0.get(..8)?.as_ptr().cast::<AtomicI64>();
        // SAFETY: these eight bytes are aligned, and the JVM only ever writes them as a whole.
        address.is_aligned().then(|| unsafe { &*address }.load(Relaxed))
    }
}

/// Each counter with its name; none under `-XX:-UsePerfData`. Runs Java code.
pub fn counters(jni: Jni) -> Vec<(String, Counter)> {
    let memory =
        jni.frame(|jni| attempt(jni, modern_memory).or_else(|| attempt(jni, older_memory)));
    let counters = jscript_perfdata::counters(memory.unwrap_or_default());
    counters.map(|(name, value)| (name, Counter(value))).collect()
}

type Memory = jni::errors::Result<&'static [AtomicU8]>;

/// Attaching to the JVM numbered 0 gives this JVM's own counters.
fn modern_memory(env: &mut Env) -> Memory {
    let perf = env.alloc_object(jni_str!("jdk/internal/perf/Perf"))?;
    let signature = jni_sig!("(I)Ljava/nio/ByteBuffer;");
    let buffer = env.call_method(perf, jni_str!("attach"), signature, &[JValue::Int(0)])?.l()?;
    let buffer = env.cast_local::<JByteBuffer>(buffer)?;
    bytes_of(env, &buffer)
}

fn older_memory(env: &mut Env) -> Memory {
    let class = match crate::is_jdk_8() {
        true => jni_str!("sun/misc/Perf"),
        false => jni_str!("jdk/internal/perf/Perf"),
    };
    let (perf, mode) = (env.alloc_object(class)?, env.new_string("r")?);
    let signature = jni_sig!("(ILjava/lang/String;)Ljava/nio/ByteBuffer;");
    let arguments = [JValue::Int(0), JValue::Object(&mode)];
    let buffer = env.call_method(perf, jni_str!("attach"), signature, &arguments)?.l()?;
    let buffer = env.cast_local::<JByteBuffer>(buffer)?;
    bytes_of(env, &buffer)
}

fn bytes_of(env: &Env, buffer: &JByteBuffer) -> Memory {
    let start = env.get_direct_buffer_address(buffer)?;
    // SAFETY: the address is not null, and the JVM never unmaps its own counters.
    Ok(unsafe { std::slice::from_raw_parts(start.cast(), env.get_direct_buffer_capacity(buffer)?) })
}
