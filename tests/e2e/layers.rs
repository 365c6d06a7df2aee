//! Imports point one way: no top-level module of a crate uses itself by way of others.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use jscript_harness::repository;

/// The code of a file or of all in a folder, without comments and unit tests.
fn code(path: &Path) -> String {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.map(|entry| code(&entry.unwrap().path())).collect();
    }
    let is_code = path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs");
    let text =
        if is_code && path.exists() { fs::read_to_string(path).unwrap() } else { String::new() };
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    lines.filter(|line| !line.trim_start().starts_with("//")).map(|it| format!("{it}\n")).collect()
}

/// The code of a top-level module. In its own file, `super` is the crate.
fn below_root(path: &Path) -> String {
    let own = code(&if path.is_dir() { path.join("mod.rs") } else { path.into() });
    code(path) + &own.replace("super::", "crate::")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The first name of each path in what follows `crate::`.
fn first_names(text: &str) -> Vec<&str> {
    let (mut depth, mut starts) = (0, vec![0]);
    for (at, letter) in text.char_indices() {
        match letter {
            '{' => depth += 1,
            '}' => depth -= 1,
            ',' if depth == 1 && !text[at + 1..].trim_start().starts_with('}') => starts.push(at),
            _ => {}
        }
        if depth == 0 {
            break;
        }
    }
    starts.into_iter().filter_map(|at| words(&text[at..]).next()).collect()
}

/// The modules that lie on a cycle, or lead to one. What `lib.rs` or `main.rs` itself defines is the
/// module `crate`.
fn tangled(source: &Path) -> Vec<String> {
    let (mut root, mut modules) = (String::new(), BTreeMap::<String, String>::new());
    for path in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path()) {
        match path.file_stem().unwrap().to_str().unwrap() {
            "lib" | "main" => root += &code(&path),
            name => *modules.entry(name.into()).or_default() += &below_root(&path),
        }
    }
    let mut homes: BTreeMap<&str, &str> = modules.keys().map(|it| (&**it, &**it)).collect();
    let mut items = String::new();
    for statement in root.split_inclusive(';') {
        let mut names = words(statement).filter(|word| !matches!(*word, "pub" | "crate" | "self"));
        match (names.by_ref().find(|word| matches!(*word, "mod" | "use")), names.next()) {
            (Some("use"), Some(module)) if modules.contains_key(module) => {
                names.for_each(|name| _ = homes.entry(name).or_insert(module))
            }
            (None, _) => items += statement,
            _ => {}
        }
    }
    let is_item =
        |word| matches!(word, "const" | "enum" | "fn" | "static" | "struct" | "trait" | "type");
    for line in items.lines().filter(|line| !line.starts_with(' ')) {
        let name = words(line).skip_while(|word| !is_item(word)).find(|word| !is_item(word));
        homes.extend(name.map(|name| (name, "crate")));
    }
    // A bare module's name may as well be a variable's.
    let is_used = |name: &str| !modules.contains_key(name) || items.contains(&format!("{name}::"));
    let by_root = words(&items).filter(|name| is_used(name)).collect();
    let by_modules = modules.iter().map(|(module, code)| {
        let paths = code.match_indices("crate::").map(|(at, it)| &code[at + it.len()..]);
        (&**module, paths.flat_map(first_names).collect::<Vec<_>>())
    });
    let mut uses: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (module, names) in by_modules.chain([("crate", by_root)]) {
        let used = names.into_iter().filter_map(|name| homes.get(name).copied());
        uses.insert(module, used.filter(|&used| used != module).collect());
    }
    while let Some((&lowest, _)) =
        uses.iter().find(|(_, used)| used.iter().all(|it| !uses.contains_key(it)))
    {
        uses.remove(lowest);
    }
    uses.into_keys().map(String::from).collect()
}

#[test]
fn no_crate_has_an_import_cycle() {
    let manifest = fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    let members = manifest.split(']').nth(1).unwrap().split('"').skip(1).step_by(2);
    let members = members.filter(|it| repository().join(it).is_dir());
    let found: Vec<_> =
        members.map(|it| (it, tangled(&repository().join(it).join("src")))).collect();
    let cycles: Vec<_> = found.iter().filter(|(_, it)| !it.is_empty()).collect();
    assert!(found.len() >= 20 && cycles.is_empty(), "{cycles:?}");
}

fn tangled_among(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    tangled(folder.path())
}

#[test]
fn a_cycle_is_found_through_groups_and_re_exports() {
    let files = [
        ("lib.rs", "pub use a::{A, Other};"),
        ("a.rs", "use crate::{c::{X, Y}, b};"),
        ("b.rs", "fn f(_: super::Other) {}"),
        ("c.rs", "// crate::a"),
    ];
    assert_eq!(tangled_among(&files), ["a", "b"]);
}

#[test]
fn a_cycle_is_found_through_the_roots_own_items() {
    let with_root = |root| tangled_among(&[("lib.rs", root), ("a.rs", "use crate::Whole;")]);
    assert_eq!(with_root("mod a;\nuse a::Part;\npub struct Whole(Part);"), ["a", "crate"]);
    assert_eq!(with_root("mod a;\npub struct Whole(a::Part);"), ["a", "crate"]);
    assert_eq!(with_root("mod a;\npub use a::Part;\npub struct Whole { a: u8 }"), [""; 0]);
}
