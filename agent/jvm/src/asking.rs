//! Calls into Java that may run on a thread of the target, with any amount of stack left. The
//! caller mutes that thread first, so that they are not traced.
//!
//! They bypass the `jni` crate's `Env`, which meets a failure by loading exception classes through
//! the thread's context loader, and recurses without bound if that fails too.

use std::ffi::{CStr, CString};

use jni::sys::jvalue;
use jscript_weaver::Parameter;

use super::jni::jni;
use super::reflect::ACC_STATIC;
use super::{Jni, MethodId, Ref, Tool, helper_class};

const LARGEST_RESOURCE: usize = 16 << 20;

/// What the JVM made, or else what it threw.
type Answer<'a> = Result<Ref<'a>, Option<Ref<'a>>>;

impl<'a> Jni<'a> {
    /// Leaves no exception pending.
    fn checked<T>(self, result: *mut T) -> Result<*mut T, Option<Ref<'a>>> {
        let thrown = self.local(jni!(self, ExceptionOccurred()));
        self.clear_exception();
        if thrown.is_some() || result.is_null() { Err(thrown) } else { Ok(result) }
    }

    fn answer(self, result: jni::sys::jobject) -> Answer<'a> {
        self.local(self.checked(result)?).ok_or(None)
    }

    /// Calls a method that has no parameters.
    fn ask(self, object: Ref, name: &CStr, signature: &CStr) -> Option<Ref<'a>> {
        let method = self.method_id(object, name, signature)?;
        self.answer(jni!(self, CallObjectMethodA(object.raw(), method, std::ptr::null()))).ok()
    }

    fn method_id(self, object: Ref, name: &CStr, signature: &CStr) -> Option<jni::sys::jmethodID> {
        let class = self.class_of(object)?.raw();
        self.checked(jni!(self, GetMethodID(class, name.as_ptr(), signature.as_ptr()))).ok()
    }

    fn read_to_end(self, stream: Ref) -> Option<Vec<u8>> {
        const CHUNK: i32 = 1 << 13;
        let read = self.method_id(stream, c"read", c"([B)I")?;
        let (buffer, mut bytes) =
            (self.answer(jni!(self, NewByteArray(CHUNK))).ok()?.raw(), Vec::new());
        while bytes.len() < LARGEST_RESOURCE {
            let len =
                jni!(self, CallIntMethodA(stream.raw(), read, [jvalue { l: buffer }].as_ptr()));
            self.checked(buffer).ok()?;
            if !(1..=CHUNK).contains(&len) {
                return Some(bytes);
            }
            let start = bytes.len();
            bytes.resize(start + len as usize, 0u8);
            jni!(self, GetByteArrayRegion(buffer, 0, len, bytes[start..].as_mut_ptr().cast()));
        }
        None
    }

    fn field_id(self, object: Ref, name: &CStr, signature: &CStr) -> Option<jni::sys::jfieldID> {
        let class = self.class_of(object)?.raw();
        self.checked(jni!(self, GetFieldID(class, name.as_ptr(), signature.as_ptr()))).ok()
    }

    fn elements(self, array: Ref) -> impl Iterator<Item = Ref<'a>> {
        (0..self.array_len(array)).filter_map(move |at| self.object_element(array, at))
    }

    fn load_helper(self, loader: Ref) -> Answer<'a> {
        let loader_class = self.class_of(loader).ok_or(None)?;
        // Found without a name, so that no loader is asked for it.
        let class = self.class_of(loader_class).ok_or(None)?.raw();
        let signature = c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
        let method = jni!(self, GetStaticMethodID(class, c"forName".as_ptr(), signature.as_ptr()));
        let method = self.checked(method)?;
        let name = CString::new(helper_class().replace('/', ".")).or(Err(None))?;
        let name = self.answer(jni!(self, NewStringUTF(name.as_ptr())))?;
        let arguments = [jvalue { l: name.raw() }, jvalue { z: false }, jvalue { l: loader.raw() }];
        self.answer(jni!(self, CallStaticObjectMethodA(class, method, arguments.as_ptr())))
    }
}

/// Asks the loader for the helper, as the JVM would at the first probe. It remembers a yes.
/// `None` if there was no stack or no heap left to ask with.
pub fn loader_sees_helper(tool: &Tool, jni: Jni, loader: Ref) -> Option<bool> {
    jni.frame(|jni| {
        let Err(thrown) = jni.load_helper(loader) else { return Some(true) };
        let class = tool.class_name(jni.class_of(thrown?)?);
        let ran_out = ["java.lang.StackOverflowError", "java.lang.OutOfMemoryError"];
        (!ran_out.contains(&&*class)).then_some(false)
    })
}

/// `None` if the class file gave the method no list of parameters.
pub fn parameters(jni: Jni, class: Ref, method: MethodId, access: u16) -> Option<Vec<Parameter>> {
    jni.frame(|jni| {
        let reflected = jni.reflected(class, method, i32::from(access) & ACC_STATIC != 0);
        jni.clear_exception();
        let list = jni.ask(reflected?, c"getParameters0", c"()[Ljava/lang/reflect/Parameter;")?;
        let read = |parameter: Ref| {
            let name = jni.field_id(parameter, c"name", c"Ljava/lang/String;")?;
            let access = jni.field_id(parameter, c"modifiers", c"I")?;
            let name = jni.local(jni!(jni, GetObjectField(parameter.raw(), name)));
            let name = name.map(|name| jni.text(name, jni.string_len(name)).to_string());
            let access = jni!(jni, GetIntField(parameter.raw(), access)) as u16;
            // JDK 8 gives an empty name for none.
            Some(Parameter { name: name.filter(|name| !name.is_empty()), access })
        };
        jni.elements(list).map(read).collect()
    })
}

/// A file, as the loader finds it.
pub fn resource(jni: Jni, loader: Ref, path: &str) -> Option<Vec<u8>> {
    jni.frame(|jni| {
        let signature = c"(Ljava/lang/String;)Ljava/io/InputStream;";
        let open = jni.method_id(loader, c"getResourceAsStream", signature)?;
        let path: Vec<u16> = path.encode_utf16().collect();
        let path = jni.answer(jni!(jni, NewString(path.as_ptr(), path.len() as i32))).ok()?;
        let arguments = [jvalue { l: path.raw() }];
        let stream = jni
            .answer(jni!(jni, CallObjectMethodA(loader.raw(), open, arguments.as_ptr())))
            .ok()?;
        let bytes = jni.read_to_end(stream);
        let close = jni.method_id(stream, c"close", c"()V")?;
        jni!(jni, CallVoidMethodA(stream.raw(), close, std::ptr::null()));
        jni.clear_exception();
        bytes
    })
}

/// The class that lists the JDK's groups of threads, virtual ones too. `None` before JDK 21.
pub fn thread_containers<'a>(jni: Jni<'a>) -> Option<Ref<'a>> {
    jni.answer(jni!(jni, FindClass(c"jdk/internal/vm/ThreadContainers".as_ptr()))).ok()
}

/// The members of one of the JDK's own concurrent sets.
pub fn members<'a>(jni: Jni<'a>, set: Ref) -> Option<Ref<'a>> {
    jni.ask(set, c"toArray", c"()[Ljava/lang/Object;")
}

/// For a class that is not prepared yet.
pub fn interfaces<'a>(jni: Jni<'a>, class: Ref) -> Vec<Ref<'a>> {
    let list = jni.ask(class, c"getInterfaces", c"()[Ljava/lang/Class;");
    list.into_iter().flat_map(|list| jni.elements(list)).collect()
}

pub fn protection_domain<'a>(jni: Jni<'a>, class: Ref) -> Option<Ref<'a>> {
    jni.ask(class, c"getProtectionDomain", c"()Ljava/security/ProtectionDomain;")
}
