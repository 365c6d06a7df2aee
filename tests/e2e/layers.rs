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
    let text = if is_code { fs::read_to_string(path).unwrap() } else { String::new() };
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    lines.filter(|line| !line.trim_start().starts_with("//")).map(|it| format!("{it}\n")).collect()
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

/// The modules that lie on a cycle, or lead to one.
fn tangled(source: &Path) -> Vec<String> {
    let (mut root, mut modules) = (String::new(), BTreeMap::<String, String>::new());
    for path in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path()) {
        match path.file_stem().unwrap().to_str().unwrap() {
            "lib" | "main" => root += &code(&path),
            name => *modules.entry(name.into()).or_default() += &code(&path),
        }
    }
    let mut homes: BTreeMap<&str, &str> = modules.keys().map(|it| (&**it, &**it)).collect();
    for import in root.split("use ").skip(1).map(|it| it.split(';').next().unwrap()) {
        let mut names = words(import).filter(|&word| word != "crate");
        if let Some(module) = names.next().filter(|&name| modules.contains_key(name)) {
            names.for_each(|name| _ = homes.entry(name).or_insert(module));
        }
    }
    let mut uses: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (module, code) in &modules {
        let names =
            code.match_indices("crate::").flat_map(|(at, it)| first_names(&code[at + it.len()..]));
        let used = names.filter_map(|name| homes.get(name).copied());
        uses.insert(module, used.filter(|used| used != module).collect());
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
    assert!(found.len() >= 20 && found.iter().all(|(_, it)| it.is_empty()), "{found:?}");
}

#[test]
fn a_cycle_is_found_through_groups_and_re_exports() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "pub use a::{A, Other};"),
        ("a.rs", "use crate::{c::{X, Y}, b};"),
        ("b.rs", "fn f(_: crate::Other) {}"),
        ("c.rs", "// crate::a"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(tangled(folder.path()), ["a", "b"]);
}
