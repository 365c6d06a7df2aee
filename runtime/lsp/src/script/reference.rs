//! The words of the language. The probe table says which there are, and the manual's tables what
//! each means.

use std::sync::LazyLock;

use jscript_plan::table::{PROBES, ProbeInfo};
use jscript_plan::{Field, Unit};
use lsp_types::CompletionItemKind;

const MANUAL: &str = include_str!("../../../../docs/language.md");

pub struct Entry<'a> {
    pub name: &'a str,
    pub kind: CompletionItemKind,
    /// Such as `stack(), stack(n)`.
    pub usage: String,
    /// In Markdown.
    pub meaning: String,
}

struct Row {
    /// The first heading of its table, such as `field`.
    table: &'static str,
    /// What its first cell has in backticks.
    forms: Vec<&'static str>,
    meaning: &'static str,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let cells = |line: &'static str| {
        let mut cells = line.strip_prefix("| ")?.split(" |").map(str::trim);
        cells.next().zip(cells.next())
    };
    let rows = MANUAL.split("\n\n").flat_map(|paragraph| {
        let mut lines = paragraph.lines().filter_map(cells);
        let table = lines.next().map_or("", |(heading, _)| heading);
        lines.map(move |(first, meaning)| Row {
            table,
            forms: first.split('`').skip(1).step_by(2).collect(),
            meaning,
        })
    });
    rows.collect()
});

fn name_in(form: &str) -> &str {
    form.split(['(', '[', '.', ' ']).next().unwrap_or(form)
}

fn entry<'a>(name: &'a str, kind: CompletionItemKind, tables: &[&str]) -> Entry<'a> {
    let forms =
        |row: &Row| row.forms.iter().copied().filter(|it| name_in(it) == name).collect::<Vec<_>>();
    match ROWS.iter().find(|row| tables.contains(&row.table) && !forms(row).is_empty()) {
        Some(row) => {
            // A row that explains several words does so in order.
            let is_shared = forms(row).len() < row.forms.len();
            let others =
                if is_shared { format!("`{}`: ", row.forms.join("`, `")) } else { String::new() };
            Entry {
                name,
                kind,
                usage: forms(row).join(", "),
                meaning: others + without_links(row.meaning).as_str(),
            }
        }
        None => Entry { name, kind, usage: name.into(), meaning: String::new() },
    }
}

/// The manual's links lead nowhere from an editor.
fn without_links(text: &str) -> String {
    let link = text
        .split_once("](")
        .and_then(|(before, after)| before.rsplit_once('[').zip(after.split_once(')')));
    link.map_or(text.into(), |((before, label), (_, after))| {
        format!("{before}{label}{}", without_links(after))
    })
}

pub fn probes<'a>() -> impl Iterator<Item = Entry<'a>> {
    PROBES.iter().map(|probe| {
        let mut entry = entry(probe.name, CompletionItemKind::EVENT, &["probe"]);
        entry.meaning +=
            &format!("\n\nFields: `{}`", probe.all_fields().collect::<Vec<_>>().join("`, `"));
        entry
    })
}

pub fn keyword(name: &str) -> Entry<'_> {
    entry(name, CompletionItemKind::KEYWORD, &["form"])
}

/// Those that all these probes have.
pub fn fields<'a>(probes: &[&'static ProbeInfo]) -> impl Iterator<Item = Entry<'a>> {
    let names = probes.first().into_iter().flat_map(|first| first.all_fields());
    names.filter(|name| !name.contains('(') && probes.iter().all(|it| it.has_field(name))).map(
        |name| {
            let mut entry = entry(name, CompletionItemKind::FIELD, &["field", "function"]);
            entry.usage += match Field::named(name).and_then(Field::unit) {
                Some(Unit::Nanoseconds) => "  // nanoseconds",
                Some(Unit::Bytes) => "  // bytes",
                None => "",
            };
            entry
        },
    )
}

/// Those that work anywhere, and those that all these probes have.
pub fn functions<'a>(probes: &[&'static ProbeInfo]) -> impl Iterator<Item = Entry<'a>> {
    let rows = ROWS.iter().filter(|row| row.table == "function");
    let mut names: Vec<_> = rows.flat_map(|row| &row.forms).map(|form| name_in(form)).collect();
    names.sort_unstable();
    names.dedup();
    let is_offered = |name: &&str| match PROBES.iter().any(|it| it.has_function(name)) {
        true => !probes.is_empty() && probes.iter().all(|it| it.has_function(name)),
        false => !PROBES.iter().any(|it| it.has_field(name)),
    };
    names
        .into_iter()
        .filter(is_offered)
        .map(|name| entry(name, CompletionItemKind::FUNCTION, &["function"]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_explains_every_probe_and_its_functions() {
        for (probe, entry) in PROBES.iter().zip(probes()) {
            assert!(!entry.meaning.starts_with('\n'), "{}", probe.name);
            let offered: Vec<_> = functions(&[probe]).map(|it| it.name).collect();
            for name in probe.functions.iter().chain(&["count", "print", "tree"]) {
                assert!(offered.contains(name), "{name} of {}", probe.name);
            }
        }
    }
}
