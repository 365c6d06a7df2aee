//! Help with writing a script.

mod check;
mod context;
mod reference;

use std::collections::BTreeMap;

use lsp_types::{
    CompletionItem, CompletionItemKind, Documentation, Hover, HoverContents, MarkupContent,
    MarkupKind, Position, TextEdit,
};

pub use check::{errors, lenses};

use crate::Host;
use crate::document::{Document, Span};
use crate::tokens::Tokens;
use context::{Context, KEYWORDS};
use reference::Entry;

pub fn complete(document: &Document, position: Position) -> Vec<CompletionItem> {
    let offset = document.offset(position);
    let Some((word, entries)) = entries_at(document, offset) else { return Vec::new() };
    let range = document.range(&(word.start..offset));
    let item = |Entry { name, kind, usage, meaning }: Entry| CompletionItem {
        label: name.into(),
        kind: Some(kind),
        detail: Some(usage),
        documentation: (!meaning.is_empty())
            .then(|| Documentation::MarkupContent(markdown(meaning))),
        text_edit: Some(TextEdit::new(range, name.into()).into()),
        ..CompletionItem::default()
    };
    entries.into_iter().map(item).collect()
}

pub fn hover(document: &Document, position: Position, host: &dyn Host) -> Option<Hover> {
    // The position is that of a character, so the place after it lies in the word.
    let after = Position::new(position.line, position.character.saturating_add(1));
    let (word, entries) = entries_at(document, document.offset(after))?;
    let entry = entries.into_iter().find(|entry| *entry.name == document.text[word.clone()])?;
    let mut text = format!("```rhai\n{}\n```\n{}", entry.usage, entry.meaning);
    if entry.kind == CompletionItemKind::EVENT
        && let Ok(program) = check::compile(document, host)
        && let Some(clause) = program.explanations().iter().find(|it| it.span.start == word.start)
    {
        text += &format!("\n\nThis clause {}", clause.lines.join("  \n"));
    }
    Some(Hover {
        contents: HoverContents::Markup(markdown(text)),
        range: Some(document.range(&word)),
    })
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// The word at the offset, and all that may stand there.
fn entries_at(document: &Document, offset: usize) -> Option<(Span, Vec<Entry<'_>>)> {
    let tokens = Tokens::of(document);
    let (word, context) = context::at(document, &tokens, offset)?;
    let entries: Vec<Entry> = match context {
        Context::Top => reference::probes().chain(KEYWORDS.map(reference::keyword)).collect(),
        Context::Code(probes) => (reference::fields(&probes).chain(reference::functions(&probes)))
            .chain(declared(document, &tokens))
            .collect(),
        Context::Aggregation => aggregations(&tokens, &word).collect(),
    };
    // The script's own names come last, and hide the others.
    let by_name: BTreeMap<_, _> = entries.into_iter().map(|entry| (entry.name, entry)).collect();
    Some((word, by_name.into_values().collect()))
}

/// The params, consts, globals and functions.
fn declared<'a>(document: &'a Document, tokens: &Tokens<'a>) -> impl Iterator<Item = Entry<'a>> {
    tokens.siblings(0).filter(|&at| tokens.is_word(at)).filter_map(|at| {
        let kind = match tokens.before(at, 1) {
            "param" | "const" => CompletionItemKind::CONSTANT,
            "let" => CompletionItemKind::VARIABLE,
            "fn" => CompletionItemKind::FUNCTION,
            _ => return None,
        };
        let line = document.text[tokens.all[at - 1].span.start..].lines().next()?;
        let (usage, help) = line.split_once("///").unwrap_or((line, ""));
        Some(Entry {
            name: tokens.text(at),
            kind,
            usage: usage.trim_end().into(),
            meaning: help.trim().into(),
        })
    })
}

/// All but the one that is being typed.
fn aggregations<'a>(tokens: &Tokens<'a>, typed: &Span) -> impl Iterator<Item = Entry<'a>> {
    let named =
        (0..tokens.all.len()).filter(|&at| tokens.is_word(at) && tokens.before(at, 1) == "@");
    named.filter(move |&at| tokens.all[at].span != *typed).map(|at| {
        let (name, kind) = (tokens.text(at), CompletionItemKind::VARIABLE);
        Entry { name, kind, usage: format!("@{name}"), meaning: String::new() }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` marks the cursor.
    fn offered(marked: &str) -> Vec<String> {
        let document = Document::sample("a.rhai", &marked.replace('|', ""));
        let position = document.position(marked.find('|').unwrap());
        complete(&document, position).into_iter().map(|item| item.label).collect()
    }

    #[test]
    fn what_is_offered_fits_the_place_though_the_script_is_unfinished() {
        for (text, wanted, unwanted) in [
            ("gc { } method-re|", "method-return", "duration"),
            ("fn f() { } gc /true/ { } |", "param", "print"),
            ("method-return(\"a\") /dur|", "duration", "gc"),
            ("method-return(\"a\") /true/ { if true { } |", "calls", "holds"),
            ("method-return(\"a\"), gc { print(`${du|}`)", "duration", "cause"),
            ("alloc-sample { |", "weight", "receiver"),
            ("gc { } END { | }", "tree", "within"),
            ("param over = 1; method-entry(|", "over", "args"),
            ("gc { } fn f() { |", "fmt_time", "duration"),
            ("gc { @pauses = count(); } END { table(@pa|", "pauses", "pa"),
        ] {
            let offered = offered(text);
            assert!(offered.contains(&wanted.into()), "{text}: {offered:?}");
            assert!(!offered.contains(&unwanted.into()), "{text}: {offered:?}");
        }
        for text in
            ["// a|", "method-entry(\"a|\") { }", "gc { print(`${1} a|`) }", "gc { args[0].|"]
        {
            assert_eq!(offered(text), [""; 0], "{text}");
        }
    }
}
