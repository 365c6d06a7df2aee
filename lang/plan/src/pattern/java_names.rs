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

pub(super) fn parameter_types(descriptor: &str) -> Vec<String> {
    let (parameters, _) = jscript_descriptor::signature_types(descriptor).unwrap_or_default();
    parameters.into_iter().map(java_type_name).collect()
}
