//! One spelling for a method, however a dump wrote it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// The names are forgotten when there are this many, so that memory stays bounded.
const MOST_NAMES: usize = 100_000;

/// What a slash means in a dialect's frames.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Slash {
    /// `app//shop.Cart.add`, `java.base@17/java.lang.Thread.run`
    #[default]
    EndsModule,
    /// `java/lang/Thread.run`
    SeparatesPackages,
}

/// Dumps repeat a few thousand frames endlessly, so each is worked out and stored once.
#[derive(Default)]
pub struct Names([FxHashMap<Box<[u8]>, Arc<str>>; 2]);

impl Names {
    /// `written` is a frame up to its opening parenthesis.
    pub fn of(&mut self, written: &[u8], slash: Slash) -> Arc<str> {
        let known = &mut self.0[slash as usize];
        if let Some(name) = known.get(written) {
            return name.clone();
        }
        if known.len() >= MOST_NAMES {
            known.clear();
        }
        let name: Arc<str> = normalize(&String::from_utf8_lossy(written), slash).into();
        known.insert(written.into(), name.clone());
        name
    }
}

fn normalize(written: &str, slash: Slash) -> String {
    let Some((class, method)) = written.rsplit_once('.') else { return written.into() };
    let class = without_serial(class);
    match slash {
        Slash::EndsModule => format!("{}.{method}", class.rsplit('/').next().unwrap_or(class)),
        Slash::SeparatesPackages => format!("{}.{method}", class.replace('/', ".")),
    }
}

/// A hidden class is named by an address, which differs from run to run.
fn without_serial(class: &str) -> &str {
    const LAMBDA: &str = "$$Lambda";
    if let Some(at) = class.find(LAMBDA) {
        return &class[..at + LAMBDA.len()];
    }
    match class.rsplit_once(['/', '+']) {
        Some((name, serial)) if serial.starts_with(|first: char| first.is_ascii_digit()) => name,
        _ => class,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_loaders_and_addresses_are_dropped() {
        for (written, name) in [
            ("app//a.B.c", "a.B.c"),
            ("java.base@17.0.1/java.lang.Thread.run", "java.lang.Thread.run"),
            ("loader/shop@1.0/a.B.<init>", "a.B.<init>"),
            ("app//a.B$$Lambda$92/0x0000000800cc1000.run", "a.B$$Lambda.run"),
            ("a.B$$Lambda+0x000000009f040210.run", "a.B$$Lambda.run"),
            ("java.base/a.LambdaForm$DMH/0x0000000800c0c000.invoke", "a.LambdaForm$DMH.invoke"),
        ] {
            assert_eq!(normalize(written, Slash::EndsModule), name);
        }
        assert_eq!(
            normalize("java/lang/Object.wait", Slash::SeparatesPackages),
            "java.lang.Object.wait"
        );
    }
}
