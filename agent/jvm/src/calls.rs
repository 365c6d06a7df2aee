//! The few things that only Java code can tell, asked by the agent for its own sake.

use std::os::fd::RawFd;

use jni::objects::{JClass, JObject, JString, JValue};
use jni::refs::Reference;
use jni::strings::JNIString;
use jni::{AttachGuard, Env, jni_sig, jni_str};

use super::{Jni, Ref, helper_class};

pub(crate) type Outcome<T> = jni::errors::Result<T>;

/// Runs `body`, and leaves no exception pending.
pub(crate) fn attempt<T>(jni: Jni, body: impl FnOnce(&mut Env) -> Outcome<T>) -> Option<T> {
    // SAFETY: the environment is this thread's, and the guard does not leave this function.
    let mut guard = unsafe { AttachGuard::from_unowned(jni.env) };
    let outcome = body(guard.borrow_env_mut());
    jni.clear_exception();
    outcome.ok()
}

pub(crate) fn borrow<'a>(env: &Env<'a>, object: Ref) -> JObject<'a> {
    // SAFETY: the reference outlives the call that it is passed to, and is not deleted.
    unsafe { JObject::from_raw(env, object.raw()) }
}

pub(crate) fn text(env: &mut Env, string: JObject) -> Outcome<String> {
    env.cast_local::<JString>(string)?.try_to_string(env)
}

fn helper<'a>(env: &mut Env<'a>) -> Outcome<JClass<'a>> {
    env.find_class(JNIString::new(helper_class()))
}

/// `Env` looks these up when it first meets a failure, and recurses without bound if the heap is
/// exhausted by then.
fn look_up_exceptions(env: &mut Env) -> Outcome<()> {
    use jni::exceptions::*;
    let context = &Default::default();
    JSecurityException::lookup_class(env, context)?;
    JOutOfMemoryError::lookup_class(env, context)?;
    JClassNotFoundException::lookup_class(env, context)?;
    JNoClassDefFoundError::lookup_class(env, context)?;
    JClassFormatError::lookup_class(env, context)?;
    JClassCircularityError::lookup_class(env, context)?;
    JLinkageError::lookup_class(env, context).map(drop)
}

/// Defines the helper class unless it is there, and initialises it.
pub fn define_helper(jni: Jni, bytes: &[u8]) -> bool {
    attempt(jni, look_up_exceptions);
    jni.define_boot_class(bytes);
    attempt(jni, |env| helper(env).map(drop)).is_some()
}

/// Hands both descriptors to the copy of this library that the helper is bound to.
pub fn serve(jni: Jni, socket: RawFd, held_until_live: RawFd) {
    attempt(jni, |env| {
        let (helper, arguments) = (helper(env)?, [socket, held_until_live].map(JValue::Int));
        env.call_static_method(helper, jni_str!("serve"), jni_sig!("(II)V"), &arguments).map(drop)
    });
}

/// Probes of this trace slot that found no stack to run on, since the last call.
pub fn take_missed(jni: Jni, slot: usize) -> u64 {
    let take = |env: &mut Env| {
        let (helper, slot) = (helper(env)?, JValue::Int(slot as i32));
        env.call_static_method(helper, jni_str!("takeMissed"), jni_sig!("(I)I"), &[slot])?.i()
    };
    jni.frame(|jni| attempt(jni, take)).map_or(0, |missed| missed.max(0) as u64)
}

/// Whether the helper could link its leaf calls.
pub fn has_leaf_calls(jni: Jni) -> bool {
    let read = |env: &mut Env| {
        let helper = helper(env)?;
        env.get_static_field(helper, jni_str!("HAS_LEAVES"), jni_sig!("Z"))?.z()
    };
    jni.frame(|jni| attempt(jni, read)).unwrap_or(false)
}

/// Where the JDK itself has found a thread's id.
pub fn offset_of_tid(jni: Jni) -> Option<u64> {
    let read = |env: &mut Env| {
        let helper = helper(env)?;
        env.get_static_field(helper, jni_str!("TID"), jni_sig!("J"))?.j()
    };
    jni.frame(|jni| attempt(jni, read)).map(|offset| offset as u64)
}

/// Has the helper let go of the classes in which it has found the fields of this trace slot.
pub fn forget_fields(jni: Jni, slot: usize) {
    let forget = |env: &mut Env| {
        let (helper, slot) = (helper(env)?, JValue::Int(slot as i32));
        env.call_static_method(helper, jni_str!("forget"), jni_sig!("(I)V"), &[slot]).map(drop)
    };
    jni.frame(|jni| attempt(jni, forget));
}

/// Links the class without initialising it, as listing its public fields does.
pub fn link(jni: Jni, class: Ref) {
    let list = |env: &mut Env| {
        let (name, signature) =
            (jni_str!("getDeclaredFields0"), jni_sig!("(Z)[Ljava/lang/reflect/Field;"));
        env.call_method(borrow(env, class), name, signature, &[JValue::Bool(true)]).map(drop)
    };
    jni.frame(|jni| attempt(jni, list));
}

/// The first of these main attributes that a jar's manifest has.
pub fn manifest_attribute(jni: Jni, jar: &str, attributes: &[&str]) -> Option<String> {
    let look_up = |env: &mut Env, jar: &JObject| {
        let signature = jni_sig!("()Ljava/util/jar/Manifest;");
        let manifest = env.call_method(jar, jni_str!("getManifest"), signature, &[])?.l()?;
        let signature = jni_sig!("()Ljava/util/jar/Attributes;");
        let main = env.call_method(manifest, jni_str!("getMainAttributes"), signature, &[])?.l()?;
        for attribute in attributes {
            let (name, signature) =
                (env.new_string(attribute)?, jni_sig!("(Ljava/lang/String;)Ljava/lang/String;"));
            let value = env
                .call_method(&main, jni_str!("getValue"), signature, &[JValue::Object(&name)])?
                .l()?;
            if !value.is_null() {
                return text(env, value).map(Some);
            }
        }
        Ok(None)
    };
    let read = |env: &mut Env| {
        let (path, signature) = (env.new_string(jar)?, jni_sig!("(Ljava/lang/String;)V"));
        let jar =
            env.new_object(jni_str!("java/util/jar/JarFile"), signature, &[JValue::Object(&path)])?;
        let value = look_up(env, &jar);
        env.exception_clear();
        env.call_method(&jar, jni_str!("close"), jni_sig!("()V"), &[])?;
        value
    };
    jni.frame(|jni| attempt(jni, read)).flatten()
}

/// The class's file, as its loader finds it.
pub fn class_file(jni: Jni, class: Ref, name: &str) -> Option<Vec<u8>> {
    const CHUNK: usize = 1 << 16;
    let read = |env: &mut Env| {
        let path = env.new_string(format!("/{}.class", name.replace('.', "/")))?;
        let (method, signature) = (
            jni_str!("getResourceAsStream"),
            jni_sig!("(Ljava/lang/String;)Ljava/io/InputStream;"),
        );
        let stream = env
            .call_method(borrow(env, class), method, signature, &[JValue::Object(&path)])?
            .l()?;
        let (buffer, mut bytes) = (env.new_byte_array(CHUNK)?, Vec::new());
        while let Ok(len) = usize::try_from(
            env.call_method(
                &stream,
                jni_str!("read"),
                jni_sig!("([B)I"),
                &[JValue::Object(&buffer)],
            )?
            .i()?,
        ) {
            bytes.extend(&env.convert_byte_array(&buffer)?[..len]);
        }
        env.call_method(&stream, jni_str!("close"), jni_sig!("()V"), &[])?;
        Ok(bytes)
    };
    jni.frame(|jni| attempt(jni, read))
}
