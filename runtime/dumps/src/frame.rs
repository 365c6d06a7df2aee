//! One spelling for a method, however a dump wrote it.

use std::sync::Arc;

use memchr::{memchr, memmem};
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
pub struct Names {
    known: [FxHashMap<Box<[u8]>, Known>; 2],
    /// For [`crate::Dump::files`].
    pub files: Vec<(Arc<str>, String)>,
}

struct Known {
    name: Arc<str>,
    has_file: bool,
}

impl Names {
    /// `written` is a frame up to its opening parenthesis, and `line` all of it.
    pub fn of(&mut self, written: &[u8], slash: Slash, line: &[u8]) -> Arc<str> {
        let known = &mut self.known[slash as usize];
        let mut tell_file = |name: &Arc<str>| {
            file(written, line).map(|file| self.files.push((name.clone(), file))).is_some()
        };
        if let Some(Known { name, has_file }) = known.get_mut(written) {
            *has_file = *has_file || tell_file(name);
            return name.clone();
        }
        if known.len() >= MOST_NAMES {
            known.clear();
        }
        let name: Arc<str> = normalize(&String::from_utf8_lossy(written), slash).into();
        known.insert(written.into(), Known { name: name.clone(), has_file: tell_file(&name) });
        name
    }
}

/// From `(Cart.java:12)` or `(java.base@17/Thread.java:833)`. Only the line number tells a file from
/// the parameter types that some dialects write there.
fn file(written: &[u8], line: &[u8]) -> Option<String> {
    let after = &line[memmem::find(line, written)? + written.len()..];
    let (file, number) = after.split_at(memchr(b':', after)?);
    let file = file.strip_prefix(b"(")?.rsplit(|byte| b"(/".contains(byte)).next()?;
    let is_file = matches!(number.get(1)?, b'0'..=b'9' | b'-')
        && file.contains(&b'.')
        && !file.contains(&b')');
    is_file.then(|| String::from_utf8_lossy(file).into())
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
    fn only_a_frames_own_location_is_its_file() {
        for (line, expected) in [
            ("at a.B.c(shop@1.0/B.java:12) ~[shop.jar:1.0]", Some("B.java")),
            ("at a.B.c(B.kt:12(Compiled Code))", Some("B.kt")),
            ("INFO (Log.java:7) at a.B.c(Native Method) ~[shop.jar:1.0]", None),
            ("at a.B.c(Unknown Source:-1)", None),
            ("* a.B.c(java.lang.String) bci:7 line:38", None),
        ] {
            assert_eq!(file(b"a.B.c", line.as_bytes()).as_deref(), expected, "{line}");
        }
    }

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
