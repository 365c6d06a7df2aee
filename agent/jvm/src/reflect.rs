//! What JVMTI tells of classes, methods and threads.

use std::ffi::c_char;
use std::ptr::null_mut;

use jni::sys::jobject;
use jscript_weaver::Kind;
use jvmti_sys::{jvmtiLineNumberEntry, jvmtiThreadInfo};

use super::jni::jni;
use super::tool::jvmti;
use super::{Field, Jni, Ref, Tool};

pub(crate) const ACC_STATIC: i32 = 0x8;
const NO_STRING: *mut *mut c_char = null_mut();

/// Safe to pass while its frame is on this thread's stack, or its class is held. Ask about one from
/// another thread's stack at once: once a collection has freed the method, the id tells nothing,
/// and before JDK-8313816 that of a replaced method points into freed memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct MethodId(pub(crate) usize);

/// As `jvmtiFrameInfo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Frame {
    pub method: MethodId,
    /// The bytecode's offset; -1 in a native method.
    pub location: i64,
}

impl Tool {
    pub fn loaded_classes<'a>(&self, _: Jni<'a>) -> Vec<Ref<'a>> {
        // SAFETY: it gives references in the caller's frame.
        unsafe { jvmti!(self, GetLoadedClasses() -> [Ref<'a>]) }.unwrap_or_default()
    }

    /// The live platform threads.
    pub fn all_threads<'a>(&self, _: Jni<'a>) -> Vec<Ref<'a>> {
        // SAFETY: it gives references in the caller's frame.
        unsafe { jvmti!(self, GetAllThreads() -> [Ref<'a>]) }.unwrap_or_default()
    }

    /// Such as `La/B;` or `[I`.
    pub fn class_descriptor(&self, class: Ref) -> String {
        let mut descriptor = null_mut();
        // SAFETY: of the two strings that it can allocate, only one is asked for.
        unsafe {
            let _ = jvmti!(self, GetClassSignature(class, &raw mut descriptor, NO_STRING));
            self.take_string(descriptor)
        }
    }

    /// Such as `a.B` or `int[]`.
    pub fn class_name(&self, class: Ref) -> String {
        jscript_plan::java_type_name(&self.class_descriptor(class))
    }

    /// Such as `B.java`, if the class file tells it.
    pub fn source_file(&self, class: Ref) -> Option<String> {
        // SAFETY: the name is a string that JVMTI allocates.
        unsafe { Some(self.take_string(jvmti!(self, GetSourceFileName(class) -> _).ok()?)) }
    }

    /// `None` for the boot loader.
    pub fn loader<'a>(&self, _: Jni<'a>, class: Ref) -> Option<Ref<'a>> {
        // SAFETY: it gives null or a reference in the caller's frame.
        unsafe { jvmti!(self, GetClassLoader(class) -> Option<Ref<'a>>) }.ok()?
    }

    /// Whether the class is linked. Only then are its members and interfaces known.
    pub fn is_prepared(&self, class: Ref) -> bool {
        self.status(class) & jvmti_sys::JVMTI_CLASS_STATUS_PREPARED != 0
    }

    pub fn is_initialised(&self, class: Ref) -> bool {
        self.status(class) & jvmti_sys::JVMTI_CLASS_STATUS_INITIALIZED != 0
    }

    fn status(&self, class: Ref) -> u32 {
        // SAFETY: a status is a `jint`.
        unsafe { jvmti!(self, GetClassStatus(class) -> u32) }.unwrap_or(0)
    }

    pub fn is_modifiable(&self, class: Ref) -> bool {
        // SAFETY: a `jboolean` is a byte.
        unsafe { jvmti!(self, IsModifiableClass(class) -> u8) }.is_ok_and(|it| it != 0)
    }

    /// Those that the class itself declares; `None` if it is not prepared.
    pub fn interfaces<'a>(&self, _: Jni<'a>, class: Ref) -> Option<Vec<Ref<'a>>> {
        // SAFETY: it gives references in the caller's frame.
        unsafe { jvmti!(self, GetImplementedInterfaces(class) -> [Ref<'a>]) }.ok()
    }

    pub fn constant_pool(&self, class: Ref) -> Option<Vec<u8>> {
        // SAFETY: the number of entries comes first, and then their bytes.
        unsafe { jvmti!(self, GetConstantPool(class, &mut 0i32) -> [u8]) }.ok()
    }

    /// Those that the class itself declares, in order.
    pub fn fields(&self, class: Ref) -> Vec<Field> {
        // SAFETY: a field's id is a word.
        let ids = unsafe { jvmti!(self, GetClassFields(class) -> [usize]) }.unwrap_or_default();
        // SAFETY: each is of this class.
        ids.into_iter().filter_map(|id| unsafe { self.field(class, id) }).collect()
    }

    /// # Safety
    /// The id must be that of a field of the class.
    unsafe fn field(&self, class: Ref, id: usize) -> Option<Field> {
        let (mut name, mut descriptor) = (null_mut(), null_mut());
        // SAFETY: the caller's promise. Of three strings, two are asked for.
        let (access, name, descriptor) = unsafe {
            let access = jvmti!(self, GetFieldModifiers(class, id) -> i32).ok()?;
            jvmti!(self, GetFieldName(class, id, &raw mut name, &raw mut descriptor, NO_STRING))
                .ok()?;
            (access, self.take_string(name), self.take_string(descriptor))
        };
        Some(Field {
            name: name.into(),
            kind: kind_of(&descriptor),
            is_static: access & ACC_STATIC != 0,
            is_string: descriptor == "Ljava/lang/String;",
            id,
        })
    }

    pub fn methods(&self, class: Ref) -> Vec<MethodId> {
        let _turn = self.turn_to_look_up_ids();
        // SAFETY: a method's id is a word.
        unsafe { jvmti!(self, GetClassMethods(class) -> [MethodId]) }.unwrap_or_default()
    }

    /// The name and the descriptor.
    pub fn method_name(&self, method: MethodId) -> Option<(String, String)> {
        let (mut name, mut descriptor) = (null_mut(), null_mut());
        // SAFETY: see `MethodId`. Of three strings, two are asked for.
        unsafe {
            jvmti!(self, GetMethodName(method, &raw mut name, &raw mut descriptor, NO_STRING))
                .ok()?;
            Some((self.take_string(name), self.take_string(descriptor)))
        }
    }

    pub fn method_access(&self, method: MethodId) -> u16 {
        // SAFETY: see `MethodId`. Modifiers are a `jint`.
        unsafe { jvmti!(self, GetMethodModifiers(method) -> i32) }.unwrap_or(0) as u16
    }

    /// Whether it is the old code of a method that has been replaced, which only old frames run.
    pub fn is_obsolete(&self, method: MethodId) -> bool {
        // SAFETY: see `MethodId`. It gives a `jboolean`.
        unsafe { jvmti!(self, IsMethodObsolete(method) -> u8) }.is_ok_and(|it| it != 0)
    }

    pub fn method_class<'a>(&self, _: Jni<'a>, method: MethodId) -> Option<Ref<'a>> {
        // SAFETY: see `MethodId`. It gives a reference in the caller's frame.
        unsafe { jvmti!(self, GetMethodDeclaringClass(method) -> Option<Ref<'a>>) }.ok()?
    }

    pub fn line(&self, frame: Frame) -> Option<i32> {
        let lines = self.lines(frame.method).into_iter();
        let begun = lines.filter(|line| line.start_location <= frame.location);
        begun.max_by_key(|line| line.start_location).map(|line| line.line_number)
    }

    /// The line of the method's first instruction that has one.
    pub fn first_line(&self, method: MethodId) -> Option<u32> {
        let first = self.lines(method).into_iter().min_by_key(|line| line.start_location);
        first.map(|line| line.line_number as u32)
    }

    fn lines(&self, method: MethodId) -> Vec<jvmtiLineNumberEntry> {
        // SAFETY: see `MethodId`. The entries are of this type.
        unsafe { jvmti!(self, GetLineNumberTable(method) -> [jvmtiLineNumberEntry]) }
            .unwrap_or_default()
    }

    pub fn current_thread<'a>(&self, jni: Jni<'a>) -> Option<Ref<'a>> {
        jni.local(self.this_thread())
    }

    pub fn thread_name(&self, jni: Jni, thread: Ref) -> Option<String> {
        // SAFETY: the name is a string that JVMTI allocates. The frame frees the other results.
        jni.frame(|_| unsafe {
            let info = jvmti!(self, GetThreadInfo(thread) -> jvmtiThreadInfo).ok()?;
            Some(self.take_string(info.name))
        })
    }

    /// Null would name the current thread too, but JDK 21 then waits until no virtual thread is
    /// being mounted or unmounted: for ever, if the probe fired in the code that does so.
    pub(crate) fn this_thread(&self) -> jobject {
        // SAFETY: it gives null or a reference.
        unsafe { jvmti!(self, GetCurrentThread() -> jobject) }.unwrap_or(null_mut())
    }

    pub fn current_depth(&self) -> usize {
        // SAFETY: a count is a `jint`.
        unsafe { jvmti!(self, GetFrameCount(self.this_thread()) -> i32) }.unwrap_or(0) as usize
    }

    /// The current thread's innermost frames, innermost first. See [`super::look_ups_can_race`].
    pub fn current_frames(&self, at_most: usize) -> Vec<Frame> {
        // SAFETY: the reference is new.
        unsafe { self.frames(self.this_thread(), at_most) }.unwrap_or_default()
    }

    /// # Safety
    /// `thread` must be null or a live reference.
    pub(crate) unsafe fn frames(&self, thread: jobject, at_most: usize) -> Option<Vec<Frame>> {
        let mut frames = Vec::<Frame>::with_capacity(at_most);
        let (buffer, _turn) = (frames.as_mut_ptr(), self.turn_to_look_up_ids());
        // SAFETY: the caller's promise. JVMTI tells how many frames it has filled in.
        unsafe {
            let len = jvmti!(self, GetStackTrace(thread, 0i32, at_most as i32, buffer) -> i32);
            frames.set_len(len.ok()? as usize);
        }
        Some(frames)
    }
}

/// The kind of a value with this descriptor.
pub fn kind_of(descriptor: &str) -> Kind {
    Kind::of(descriptor.as_bytes()).unwrap_or(Kind::Object)
}

impl<'a> Jni<'a> {
    /// The `Method` or `Constructor`. May leave an exception pending.
    pub(crate) fn reflected(
        self,
        class: Ref,
        method: MethodId,
        is_static: bool,
    ) -> Option<Ref<'a>> {
        self.local(jni!(self, ToReflectedMethod(class.raw(), method.0 as _, is_static)))
    }
}
