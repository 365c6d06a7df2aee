//! Java names, taken apart for labels and colours.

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

/// A name without its package, and a constructor as `new Shop`.
pub fn short(name: &str) -> String {
    let (_, rest) = split_package(name);
    rest.strip_suffix(".<init>").map_or_else(|| rest.into(), |class| format!("new {class}"))
}

/// `Cart` of `Shop$Cart`. An anonymous class or a lambda keeps the class around it.
pub fn innermost(class: &str) -> &str {
    match class.rsplit_once('$') {
        Some((outer, inner)) if inner.starts_with(char::is_uppercase) && !outer.ends_with('$') => {
            inner
        }
        _ => class,
    }
}

/// The library or product that a name belongs to, as far as its package tells: `java.util`,
/// `org.h2`, `org.apache.catalina`.
pub fn family(name: &str) -> &str {
    let (package, _) = split_package(name);
    let shared = ["org.apache.", "org.eclipse.", "com.google.", "com.github.", "io.github."];
    let parts = if shared.iter().any(|start| package.starts_with(start)) { 3 } else { 2 };
    package.match_indices('.').nth(parts - 1).map_or(package, |(end, _)| &package[..end])
}

/// At most `most` characters, the last of them `…` if any were cut.
pub fn clip(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        return text.into();
    }
    text.chars().take(most.saturating_sub(1)).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_java_name_loses_its_package() {
        assert_eq!(short("com.acme.Shop$Cart.add"), "Shop$Cart.add");
        assert_eq!(short("com.acme.Item.<init>"), "new Item");
        for other in ["Main.main", "a.b.c", "select a.B from t", "/shop/a.Html", "", "."] {
            assert_eq!(short(other), other);
        }
    }

    #[test]
    fn families() {
        assert_eq!(family("java.util.concurrent.Future.get"), "java.util");
        assert_eq!(family("org.apache.catalina.core.Valve.invoke"), "org.apache.catalina");
        assert_eq!(family("work.Shop.add"), "work");
    }
}
