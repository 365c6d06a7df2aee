//! The JVM's descriptors, written as Java programmers write them.

/// `[B` is `byte[]`; `La/B;` and `a/B` are `a.B`. A lone `I` is `int`, not a class of that name.
pub fn java_type_name(descriptor_or_internal_name: &str) -> String {
    let element = descriptor_or_internal_name.trim_start_matches('[');
    let dimensions = descriptor_or_internal_name.len() - element.len();
    let name = match element {
        "B" => "byte",
        "C" => "char",
        "D" => "double",
        "F" => "float",
        "I" => "int",
        "J" => "long",
        "S" => "short",
        "V" => "void",
        "Z" => "boolean",
        _ => element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(element),
    };
    name.replace('/', ".") + &"[]".repeat(dimensions)
}

/// `(int, java.lang.String)`: after a method's name, it is a pattern for that overload.
pub fn java_signature(descriptor: &str) -> String {
    format!("({})", parameter_types(descriptor).join(", "))
}

/// Under these, the third name of a package tells one project from another.
const SHARED_PACKAGES: [&str; 11] = [
    "org.springframework.",
    "org.apache.",
    "org.eclipse.",
    "org.jboss.",
    "com.google.",
    "com.github.",
    "io.github.",
    "uk.co.",
    "jp.co.",
    "br.com.",
    "au.com.",
];

/// The first two names of a class's package, or three where many share those; `""` for the unnamed
/// package.
pub fn app_package(class_name: &str) -> String {
    let is_shared = SHARED_PACKAGES.iter().any(|shared| class_name.starts_with(shared));
    let dots = class_name.match_indices('.').take(2 + usize::from(is_shared));
    class_name[..dots.last().map_or(0, |(dot, _)| dot)].to_owned()
}

/// For where the class's loader is not known.
pub fn is_jdk_class(name: &str) -> bool {
    ["java.", "javax.", "jdk.", "sun.", "com.sun."].iter().any(|package| name.starts_with(package))
}

pub(super) fn parameter_types(descriptor: &str) -> Vec<String> {
    let (parameters, _) = jscript_descriptor::signature_types(descriptor).unwrap_or_default();
    parameters.into_iter().map(java_type_name).collect()
}

/// Splits `com.acme.Shop.add` into `com.acme` and `Shop.add`. Other text has no package.
pub fn split_package(name: &str) -> (&str, &str) {
    let mut start = 0;
    for part in name.split('.') {
        if part.starts_with(|first: char| first.is_uppercase() || first == '$') {
            return (&name[..start.max(1) - 1], &name[start..]);
        }
        let plain = |letter: char| letter.is_alphanumeric() || letter == '_';
        if part.is_empty() || !part.chars().all(plain) {
            break;
        }
        start += part.len() + 1;
    }
    ("", name)
}

/// The library or product that a name belongs to, as far as its package tells: `java.util`,
/// `org.h2`, `org.apache.catalina`.
pub fn family(name: &str) -> &str {
    let (package, _) = split_package(name);
    let shared = ["org.apache.", "org.eclipse.", "com.google.", "com.github.", "io.github."];
    let parts = if shared.iter().any(|start| package.starts_with(start)) { 3 } else { 2 };
    package.match_indices('.').nth(parts - 1).map_or(package, |(end, _)| &package[..end])
}
