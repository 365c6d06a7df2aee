//! Java names, taken apart for labels and colours.

pub use jscript_plan::{family, split_package};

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
