//! The classes and methods that frameworks generate, which only their names give away.

/// What follows a class's name in that of a subclass that intercepts its calls.
const PROXIES: [&str; 7] = [
    "$$SpringCGLIB$$",
    "$$EnhancerBy",
    "$HibernateProxy",
    "_$$_jvst",
    "$Proxy$_$$_Weld",
    "$ByteBuddy$",
    "_ClientProxy",
];

/// The same for classes that a framework uses to reach or to stand in for the application's.
const HELPERS: [&str; 9] = [
    "$$FastClass",
    "$HibernateProxy",
    "$HibernateBasicProxy",
    "$HibernateInstantiator",
    "$HibernateAccessOptimizer",
    "_$$_jvst",
    "_Accessor_",
    "_Instantiator_",
    "$$KeyFactoryBy",
];

/// The class that a generated subclass of this name stands in front of.
pub fn proxied_class(name: &str) -> Option<&str> {
    let end = PROXIES.iter().filter_map(|mark| name.find(mark)).min()?;
    (!name.contains("$$FastClass")).then(|| &name[..end])
}

/// Whether `java.lang.reflect.Proxy` made the class.
pub fn is_interface_proxy(name: &str) -> bool {
    let number = name.rsplit('.').next().and_then(|simple| simple.strip_prefix("$Proxy"));
    number.is_some_and(|number| number.parse::<u64>().is_ok())
}

/// Whether a framework generated the method only to reach or to stand in for another.
pub fn is_generated_helper(class: &str, method: &str) -> bool {
    is_helper_class(class) && proxied_class(class).is_none() || is_helper_method(method)
}

pub(super) fn is_helper_class(name: &str) -> bool {
    HELPERS.iter().any(|mark| name.contains(mark))
}

pub(super) fn is_helper_method(name: &str) -> bool {
    name.starts_with("CGLIB$") || name.starts_with("$$_hibernate_")
}
