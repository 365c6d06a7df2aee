//! What JVMTI tells of classes, methods and threads.

use std::ffi::c_char;
use std::ptr::null_mut;

use jni::sys::jobject;
use jscript_weaver::Kind;
use jvmti_sys::{jvmtiLineNumberEntry, jvmtiThreadInfo};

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
    pub(crate) fn take_refs<'a>(
        &self,
        jni: Jni<'a>,
        start: *mut jobject,
        len: i32,
    ) -> Vec<Ref<'a>> {
        self.take_array(start, len).into_iter().filter_map(|raw| jni.local(raw)).collect()
    }

    pub fn loaded_classes<'a>(&self, jni: Jni<'a>) -> Vec<Ref<'a>> {
        let (mut len, mut start) = (0i32, null_mut());
        let _ = jvmti!(self, GetLoadedClasses(&raw mut len, &raw mut start));
        self.take_refs(jni, start, len)
    }

    /// The live platform threads.
    pub fn all_threads<'a>(&self, jni: Jni<'a>) -> Vec<Ref<'a>> {
        let (mut len, mut start) = (0i32, null_mut());
        let _ = jvmti!(self, GetAllThreads(&raw mut len, &raw mut start));
        self.take_refs(jni, start, len)
    }

    /// Such as `La/B;` or `[I`.
    pub fn class_descriptor(&self, class: Ref) -> String {
        let mut descriptor = null_mut();
        let _ = jvmti!(self, GetClassSignature(class.raw(), &raw mut descriptor, NO_STRING));
        self.take_string(descriptor)
    }

    /// Such as `a.B` or `int[]`.
    pub fn class_name(&self, class: Ref) -> String {
        jscript_plan::java_type_name(&self.class_descriptor(class))
    }

    /// Such as `B.java`, if the class file tells it.
    pub fn source_file(&self, class: Ref) -> Option<String> {
        let mut name = null_mut();
        jvmti!(self, GetSourceFileName(class.raw(), &raw mut name)).ok()?;
        Some(self.take_string(name))
    }

    /// `None` for the boot loader.
    pub fn loader<'a>(&self, jni: Jni<'a>, class: Ref) -> Option<Ref<'a>> {
        let mut loader = null_mut();
        jvmti!(self, GetClassLoader(class.raw(), &raw mut loader)).ok()?;
        jni.local(loader)
    }

    /// Whether the class is linked. Only then are its members and interfaces known.
    pub fn is_prepared(&self, class: Ref) -> bool {
        let mut status = 0u32;
        let _ = jvmti!(self, GetClassStatus(class.raw(), &raw mut status));
        status & jvmti_sys::JVMTI_CLASS_STATUS_PREPARED != 0
    }

    pub fn is_modifiable(&self, class: Ref) -> bool {
        let mut modifiable = 0u8;
        let _ = jvmti!(self, IsModifiableClass(class.raw(), &raw mut modifiable));
        modifiable != 0
    }

    /// Those that the class itself declares; `None` if it is not prepared.
    pub fn interfaces<'a>(&self, jni: Jni<'a>, class: Ref) -> Option<Vec<Ref<'a>>> {
        let (mut len, mut start) = (0i32, null_mut());
        jvmti!(self, GetImplementedInterfaces(class.raw(), &raw mut len, &raw mut start)).ok()?;
        Some(self.take_refs(jni, start, len))
    }

    pub fn constant_pool(&self, class: Ref) -> Option<Vec<u8>> {
        let (mut entries, mut len, mut start) = (0i32, 0i32, null_mut());
        jvmti!(self, GetConstantPool(class.raw(), &raw mut entries, &raw mut len, &raw mut start))
            .ok()?;
        Some(self.take_array(start, len))
    }

    /// Those that the class itself declares, in order.
    pub fn fields(&self, class: Ref) -> Vec<Field> {
        let (mut len, mut start) = (0i32, null_mut::<usize>());
        let _ = jvmti!(self, GetClassFields(class.raw(), &raw mut len, &raw mut start));
        self.take_array(start, len).into_iter().filter_map(|id| self.field(class, id)).collect()
    }

    fn field(&self, class: Ref, id: usize) -> Option<Field> {
        let (mut name, mut descriptor, mut access) = (null_mut(), null_mut(), 0i32);
        jvmti!(self, GetFieldModifiers(class.raw(), id, &raw mut access)).ok()?;
        jvmti!(self, GetFieldName(class.raw(), id, &raw mut name, &raw mut descriptor, NO_STRING))
            .ok()?;
        let (name, descriptor) = (self.take_string(name), self.take_string(descriptor));
        Some(Field {
            name: name.into(),
            kind: kind_of(&descriptor),
            is_static: access & ACC_STATIC != 0,
            is_string: descriptor == "Ljava/lang/String;",
            id,
        })
    }

    pub fn methods(&self, class: Ref) -> Vec<MethodId> {
        let (mut len, mut start) = (0i32, null_mut());
        let _turn = self.turn_to_look_up_ids();
        let _ = jvmti!(self, GetClassMethods(class.raw(), &raw mut len, &raw mut start));
        self.take_array(start, len)
    }

    /// The name and the descriptor.
    pub fn method_name(&self, method: MethodId) -> Option<(String, String)> {
        let (mut name, mut descriptor) = (null_mut(), null_mut());
        jvmti!(self, GetMethodName(method, &raw mut name, &raw mut descriptor, NO_STRING)).ok()?;
        Some((self.take_string(name), self.take_string(descriptor)))
    }

    pub fn method_access(&self, method: MethodId) -> u16 {
        let mut access = 0i32;
        let _ = jvmti!(self, GetMethodModifiers(method, &raw mut access));
        access as u16
    }

    pub fn method_class<'a>(&self, jni: Jni<'a>, method: MethodId) -> Option<Ref<'a>> {
        let mut class = null_mut();
        jvmti!(self, GetMethodDeclaringClass(method, &raw mut class)).ok()?;
        jni.local(class)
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
        let (mut len, mut start) = (0i32, null_mut());
        let _ = jvmti!(self, GetLineNumberTable(method, &raw mut len, &raw mut start));
        self.take_array(start, len)
    }

    pub fn current_thread<'a>(&self, jni: Jni<'a>) -> Option<Ref<'a>> {
        let mut thread = null_mut();
        jvmti!(self, GetCurrentThread(&raw mut thread)).ok()?;
        jni.local(thread)
    }

    pub fn thread_name(&self, jni: Jni, thread: Ref) -> Option<String> {
        jni.frame(|_| {
            let mut info = jvmtiThreadInfo::default();
            jvmti!(self, GetThreadInfo(thread.raw(), &raw mut info)).ok()?;
            Some(self.take_string(info.name))
        })
    }

    /// Null would name the current thread too, but JDK 21 then waits until no virtual thread is
    /// being mounted or unmounted: for ever, if the probe fired in the code that does so.
    pub(crate) fn this_thread(&self) -> jobject {
        let mut thread = null_mut();
        let _ = jvmti!(self, GetCurrentThread(&raw mut thread));
        thread
    }

    pub fn current_depth(&self) -> usize {
        let (this_thread, mut depth) = (self.this_thread(), 0i32);
        let _ = jvmti!(self, GetFrameCount(this_thread, &raw mut depth));
        depth as usize
    }

    /// The current thread's innermost frames, innermost first. See [`super::look_ups_can_race`].
    pub fn current_frames(&self, at_most: usize) -> Vec<Frame> {
        let (mut frames, mut len) = (Vec::<Frame>::with_capacity(at_most), 0i32);
        let (this_thread, buffer) = (self.this_thread(), frames.as_mut_ptr());
        let _turn = self.turn_to_look_up_ids();
        if jvmti!(self, GetStackTrace(this_thread, 0i32, at_most as i32, buffer, &raw mut len))
            .is_ok()
        {
            // SAFETY: JVMTI filled in this many frames.
            unsafe { frames.set_len(len as usize) };
        }
        frames
    }
}

/// The kind of a value with this descriptor.
pub fn kind_of(descriptor: &str) -> Kind {
    Kind::of(descriptor.as_bytes()).unwrap_or(Kind::Object)
}
