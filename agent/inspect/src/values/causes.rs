//! An exception's cause, as `getCause` would give it.

use super::Java;
use super::layout::Shape;
use crate::values::Values;
use jscript_jvm::{Jni, Ref};

/// Causes can form a cycle.
const LONGEST_CHAIN: usize = 64;

/// Exceptions older than `Throwable.cause` keep theirs in a field of their own, on some JDKs or all.
pub fn shape_of(class: &str) -> Option<Shape> {
    Some(Shape::Throwable(match class {
        "java.lang.Throwable" => "cause",
        "java.lang.reflect.InvocationTargetException" => "target",
        "java.lang.reflect.UndeclaredThrowableException" => "undeclaredThrowable",
        "java.lang.ClassNotFoundException" => "ex",
        "java.lang.ExceptionInInitializerError"
        | "java.security.PrivilegedActionException"
        | "javax.management.MBeanException"
        | "javax.management.ReflectionException"
        | "org.xml.sax.SAXException" => "exception",
        "java.rmi.RemoteException" | "java.io.WriteAbortedException" => "detail",
        "javax.naming.NamingException" => "rootException",
        "javax.xml.transform.TransformerException" => "containedException",
        _ => return None,
    }))
}

/// An exception that has no cause holds itself in that field.
pub fn cause<'a>(values: &Values, jni: Jni<'a>, exception: Ref<'a>) -> Option<Ref<'a>> {
    let layout_of = |object| values.layouts.of(values, jni, object);
    let layout = layout_of(exception)?;
    let Shape::Throwable(own) = layout.shape else { return None };
    let fields =
        [layout.inherited_field(own), layout.field("cause"), layout.inherited_field("cause")];
    let is_cause = |&cause: &Ref<'a>| {
        !jni.is_same(cause, exception)
            && layout_of(cause).is_some_and(|it| matches!(it.shape, Shape::Throwable(_)))
    };
    fields.into_iter().filter_map(|field| jni.object_field(exception, field?)).find(is_cause)
}

/// The last of its causes, or null if it has none.
pub fn root_cause<'a>(values: &Values, jni: Jni<'a>, exception: Ref<'a>) -> Java<'a> {
    let mut chain = vec![exception];
    while let Some(next) = cause(values, jni, chain[chain.len() - 1])
        && chain.len() < LONGEST_CHAIN
        && !chain.iter().any(|&known| jni.is_same(known, next))
    {
        chain.push(next);
    }
    Java::of(chain[1..].last().copied(), false)
}
