//! References, fields, strings and arrays. These run in probes, so they call JNI directly, without
//! the checks and bookkeeping of the `jni` crate's `Env`.

use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

use jni::sys::{_jobject, JNI_OK, JNIEnv, jfieldID, jobject};
use jscript_plan::{Text, Value};
use jscript_weaver::Kind;
use smallvec::SmallVec;

/// The most references that a frame may ask for. It only quiets -Xcheck:jni: frames grow as needed.
const CAPACITY: i32 = 1 << 16;

/// Calls a JNI function.
macro_rules! call {
    ($jni:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: the environment is this thread's and references are live, by their lifetimes.
        // That an object is of the kind asked for is the rule in the module's documentation.
        unsafe { ((**$jni.env).v1_6.$function)($jni.env, $($argument),*) }
    };
}
pub(crate) use call as jni;

/// The current thread's JNI environment. Local references made through it last for `'a`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jni<'a> {
    pub(crate) env: *mut JNIEnv,
    frame: PhantomData<&'a ()>,
}

/// A local reference to an object.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Ref<'a>(NonNull<_jobject>, PhantomData<&'a ()>);

impl Ref<'_> {
    /// # Safety
    /// `raw` must be null or a reference that lasts as long as the result.
    pub unsafe fn from_raw(raw: jobject) -> Option<Self> {
        NonNull::new(raw).map(|raw| Ref(raw, PhantomData))
    }

    pub(crate) fn raw(self) -> jobject {
        self.0.as_ptr()
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Box<str>,
    pub kind: Kind,
    pub is_static: bool,
    /// Declared as `String`, which spares a look at the value's class.
    pub is_string: bool,
    pub(crate) id: usize,
}

impl Field {
    /// Where it lies in its objects. HotSpot keeps that in the id, above two bits that mark it so.
    pub fn offset(&self) -> Option<u64> {
        (self.id & 0b11 == 0b10).then_some(self.id as u64 >> 2)
    }
}

impl<'a> Jni<'a> {
    /// # Safety
    /// `env` must be the current thread's, and its top frame of references must last for `'a`.
    pub unsafe fn from_raw(env: *mut JNIEnv) -> Self {
        Jni { env, frame: PhantomData }
    }

    pub(crate) fn local(self, raw: jobject) -> Option<Ref<'a>> {
        NonNull::new(raw).map(|raw| Ref(raw, PhantomData))
    }

    /// Frees the references that `body` makes, so its result can hold none.
    pub fn frame<T: 'static>(self, body: impl FnOnce(Jni) -> T) -> T {
        struct Pop<'a>(Jni<'a>);
        impl Drop for Pop<'_> {
            fn drop(&mut self) {
                jni!(self.0, PopLocalFrame(null_mut()));
            }
        }
        let _pop = (jni!(self, PushLocalFrame(CAPACITY)) == JNI_OK).then(|| Pop(self));
        body(self)
    }

    /// For a callback's frame, to which -Xcheck:jni charges the references of the frames below.
    pub(crate) fn widen_frame(self) {
        jni!(self, EnsureLocalCapacity(CAPACITY));
    }

    pub fn is_same(self, one: Ref, other: Ref) -> bool {
        jni!(self, IsSameObject(one.raw(), other.raw()))
    }

    pub fn class_of(self, object: Ref) -> Option<Ref<'a>> {
        self.local(jni!(self, GetObjectClass(object.raw())))
    }

    pub fn superclass(self, class: Ref) -> Option<Ref<'a>> {
        self.local(jni!(self, GetSuperclass(class.raw())))
    }

    /// A field of kind [`Kind::Object`]. A static field's holder is its class.
    pub fn object_field(self, holder: Ref, field: &Field) -> Option<Ref<'a>> {
        let (holder, id) = (holder.raw(), field.id as jfieldID);
        self.local(match (field.kind, field.is_static) {
            (Kind::Object, false) => jni!(self, GetObjectField(holder, id)),
            (Kind::Object, true) => jni!(self, GetStaticObjectField(holder, id)),
            _ => null_mut(),
        })
    }

    /// A field of any other kind.
    pub fn primitive_field(self, holder: Ref, field: &Field) -> Value {
        let (holder, id) = (holder.raw(), field.id as jfieldID);
        macro_rules! get {
            ($instance:ident, $static:ident) => {
                match field.is_static {
                    false => jni!(self, $instance(holder, id)),
                    true => jni!(self, $static(holder, id)),
                }
            };
        }
        match field.kind {
            Kind::Boolean => Value::Bool(get!(GetBooleanField, GetStaticBooleanField)),
            Kind::Byte => Value::Int(get!(GetByteField, GetStaticByteField).into()),
            Kind::Char => char_value(get!(GetCharField, GetStaticCharField)),
            Kind::Short => Value::Int(get!(GetShortField, GetStaticShortField).into()),
            Kind::Int => Value::Int(get!(GetIntField, GetStaticIntField).into()),
            Kind::Long => Value::Int(get!(GetLongField, GetStaticLongField)),
            Kind::Float => Value::Float(get!(GetFloatField, GetStaticFloatField).into()),
            Kind::Double => Value::Float(get!(GetDoubleField, GetStaticDoubleField)),
            Kind::Object => Value::Unit,
        }
    }

    pub fn string_len(self, string: Ref) -> usize {
        jni!(self, GetStringLength(string.raw())) as usize
    }

    /// Fills `units` from the start of a string that has at least as many.
    pub fn string_start(self, string: Ref, units: &mut [u16]) {
        jni!(self, GetStringRegion(string.raw(), 0, units.len() as i32, units.as_mut_ptr()));
    }

    /// The first `len` UTF-16 units of a string that has at least as many.
    pub fn text(self, string: Ref, len: usize) -> Text {
        self.text_from(string, 0, len)
    }

    /// The same from `start` on.
    pub fn text_from(self, string: Ref, start: usize, len: usize) -> Text {
        let mut units = SmallVec::<[u16; 64]>::from_elem(0, len);
        jni!(self, GetStringRegion(string.raw(), start as i32, len as i32, units.as_mut_ptr()));
        Text::from_utf16_lossy(&units)
    }

    pub fn array_len(self, array: Ref) -> usize {
        jni!(self, GetArrayLength(array.raw())) as usize
    }

    /// `None` for a null and beyond the end. Checking first spares the target an exception.
    pub fn object_element(self, array: Ref, index: usize) -> Option<Ref<'a>> {
        if index >= self.array_len(array) {
            return None;
        }
        self.local(jni!(self, GetObjectArrayElement(array.raw(), index as i32)))
    }

    /// `()` beyond the end.
    pub fn primitive_element(self, array: Ref, kind: Kind, index: usize) -> Value {
        macro_rules! get {
            ($function:ident, $type:ty) => {{
                let mut element = <$type>::default();
                jni!(self, $function(array.raw(), index as i32, 1, (&raw mut element).cast()));
                element
            }};
        }
        match kind {
            _ if index >= self.array_len(array) => Value::Unit,
            Kind::Boolean => Value::Bool(get!(GetBooleanArrayRegion, u8) != 0),
            Kind::Byte => Value::Int(get!(GetByteArrayRegion, i8).into()),
            Kind::Char => char_value(get!(GetCharArrayRegion, u16)),
            Kind::Short => Value::Int(get!(GetShortArrayRegion, i16).into()),
            Kind::Int => Value::Int(get!(GetIntArrayRegion, i32).into()),
            Kind::Long => Value::Int(get!(GetLongArrayRegion, i64)),
            Kind::Float => Value::Float(get!(GetFloatArrayRegion, f32).into()),
            Kind::Double => Value::Float(get!(GetDoubleArrayRegion, f64)),
            Kind::Object => Value::Unit,
        }
    }

    pub(crate) fn clear_exception(self) {
        jni!(self, ExceptionClear());
    }

    pub(crate) fn define_boot_class(self, bytes: &[u8]) -> Option<Ref<'a>> {
        let (start, len) = (bytes.as_ptr().cast(), bytes.len() as i32);
        let class = self.local(jni!(self, DefineClass(null_mut(), null_mut(), start, len)));
        self.clear_exception();
        class
    }
}

/// Half of a surrogate pair is no character.
pub fn char_value(unit: u16) -> Value {
    Value::Char(char::from_u32(unit.into()).unwrap_or(char::REPLACEMENT_CHARACTER))
}
