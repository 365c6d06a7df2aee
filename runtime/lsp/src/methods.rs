//! A result beside Java and Kotlin: lenses, and the call hierarchy.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyItem, CallHierarchyOutgoingCall, CodeLens, Position,
    Range, SymbolKind,
};
use rustc_hash::FxHashMap;

use crate::document::{Document, Span, path_of};
use crate::outline::{Declaration, Outline};
use crate::results::{Location, Results};
use crate::tokens::Tokens;
use crate::tracing;

pub struct Methods<'a> {
    pub results: &'a Results,
    pub sources: &'a [PathBuf],
    /// By their URIs.
    pub open: &'a FxHashMap<String, Document>,
}

/// Where a method is.
struct Place<'a> {
    document: Cow<'a, Document>,
    name: Span,
    whole: Span,
}

impl Methods<'_> {
    pub fn lenses(&self, document: &Document) -> Vec<CodeLens> {
        let (outline, Results { figures, name: file, .. }) = (Outline::of(document), self.results);
        let lens = |declared: &Declaration| {
            let name = self.name_of(document, &outline, declared)?;
            let mut title = figures.describe(*figures.methods.get(name)?);
            if let overloads @ 2.. =
                self.results.locations.get(name).map_or(0, |it| it.signatures.len())
            {
                title += &format!(" · {overloads} overloads together");
            }
            title += if self.results.is_incomplete { " · incomplete" } else { "" };
            let command = tracing::command(format!("{title} ({file})"), declared);
            Some(CodeLens {
                range: document.range(&declared.name_span),
                command: Some(command),
                data: None,
            })
        };
        outline.methods.iter().filter_map(lens).collect()
    }

    /// What the result calls a method. Names hold while a file is edited, so lines only choose
    /// among methods that may have the same name.
    fn name_of<'a>(
        &'a self,
        document: &Document,
        outline: &Outline,
        declared: &'a Declaration,
    ) -> Option<&'a str> {
        let holds =
            |declared: &Declaration, line: &u32| document.covers_line(&declared.span, *line);
        let is_here =
            |location: &Location| location.signatures.values().any(|line| holds(declared, line));
        let start = declared.name.split('*').next()?;
        let near = self.results.locations.range(start.to_owned()..);
        let mut near = near.take_while(|(name, _)| name.starts_with(start));
        if let Some((name, _)) = near.find(|(name, it)| declared.may_become(name) && is_here(it)) {
            return Some(name);
        }
        let overloads: Vec<_> =
            outline.methods.iter().filter(|it| it.name == declared.name).collect();
        let is_left_out = self.results.locations.get(&declared.name).is_some_and(|location| {
            let mut lines = location.signatures.values();
            (1..overloads.len()).contains(&lines.len())
                && lines.all(|line| overloads.iter().any(|it| holds(it, line)))
                && !is_here(location)
        });
        (declared.has_body && !is_left_out).then_some(&declared.name)
    }

    /// The traced method around the position.
    pub fn item_at(&self, document: &Document, position: Position) -> Option<CallHierarchyItem> {
        let (outline, figures) = (Outline::of(document), &self.results.figures);
        let declared = outline.at(document.offset(position))?;
        let name = self.name_of(document, &outline, declared)?;
        let detail = match figures.methods.get(name) {
            Some(figure) => figures.describe(*figure),
            None => figures.calls.get(name).map(|_| "had not returned".into())?,
        };
        Some(Place::of(Cow::Borrowed(document), declared).item(name, detail))
    }

    pub fn callers(&self, of: &CallHierarchyItem) -> Option<Vec<CallHierarchyIncomingCall>> {
        let (callee, figures) = (of.data.as_ref()?.as_str()?, &self.results.figures);
        let calls = figures.calls.iter().filter_map(|(caller, callees)| {
            let (detail, place) = (figures.describe(*callees.get(callee)?), self.find(caller));
            Some(CallHierarchyIncomingCall {
                from_ranges: place
                    .as_ref()
                    .map_or(vec![of.selection_range], |it| it.calls_of(callee)),
                from: item(place, caller, detail, of),
            })
        });
        Some(calls.collect())
    }

    pub fn callees(&self, of: &CallHierarchyItem) -> Option<Vec<CallHierarchyOutgoingCall>> {
        let (caller, figures) = (of.data.as_ref()?.as_str()?, &self.results.figures);
        let place = self.find(caller);
        let calls = figures.calls.get(caller).into_iter().flatten().map(|(callee, figure)| {
            CallHierarchyOutgoingCall {
                from_ranges: place
                    .as_ref()
                    .map_or(vec![of.selection_range], |it| it.calls_of(callee)),
                to: item(self.find(callee), callee, figures.describe(*figure), of),
            }
        });
        Some(calls.collect())
    }

    fn find(&self, method: &str) -> Option<Place<'_>> {
        let location = self.results.locations.get(method)?;
        let (folders, file) = location.file.rsplit_once('/').unwrap_or(("", &location.file));
        let package = folders.replace('/', ".");
        // Kotlin need not keep a file in its package's folder.
        let is_named = |path: &Path| path.file_name().is_some_and(|name| name == file);
        let open =
            self.open.values().filter(|it| path_of(&it.uri).is_some_and(|path| is_named(&path)));
        let saved = self
            .sources
            .iter()
            .filter(|path| is_named(path))
            .filter_map(|path| Document::read(path));
        open.map(Cow::Borrowed).chain(saved.map(Cow::Owned)).find_map(|document| {
            let outline = Outline::of(&document);
            if outline.package.trim_end_matches('.') != package {
                return None;
            }
            let is_it = |it: &&Declaration| self.name_of(&document, &outline, it) == Some(method);
            Some(match outline.methods.iter().find(is_it) {
                Some(declared) => Place::of(document, declared),
                // A lambda, or another method that the compiler made.
                None => {
                    let line = location.line.unwrap_or(1).saturating_sub(1);
                    let [start, end] =
                        [0, u32::MAX].map(|at| document.offset(Position::new(line, at)));
                    Place { document, name: start..end, whole: start..end }
                }
            })
        })
    }
}

/// An item must be somewhere, so one whose source is not here stands at its neighbour.
fn item(
    place: Option<Place>,
    method: &str,
    detail: String,
    neighbour: &CallHierarchyItem,
) -> CallHierarchyItem {
    match place {
        Some(place) => place.item(method, detail),
        None => CallHierarchyItem {
            name: short_name(method).into(),
            detail: Some(format!("{detail} · no source in the workspace")),
            data: Some(method.into()),
            ..neighbour.clone()
        },
    }
}

impl<'a> Place<'a> {
    fn of(document: Cow<'a, Document>, declared: &Declaration) -> Self {
        Place { document, name: declared.name_span.clone(), whole: declared.span.clone() }
    }

    fn item(&self, method: &str, detail: String) -> CallHierarchyItem {
        CallHierarchyItem {
            name: short_name(method).into(),
            kind: SymbolKind::METHOD,
            tags: None,
            detail: Some(detail),
            uri: self.document.uri.clone(),
            range: self.document.range(&self.whole),
            selection_range: self.document.range(&self.name),
            data: Some(method.into()),
        }
    }

    /// Where it spells the callee's name; if nowhere, its own name.
    fn calls_of(&self, callee: &str) -> Vec<Range> {
        let written = callee.trim_end_matches(".<init>").rsplit(['.', '$']).next();
        let tokens = Tokens::of(&self.document);
        let calls = tokens.all.iter().enumerate().filter(|(at, token)| {
            Some(token.text) == written
                && (self.name.end..self.whole.end).contains(&token.span.start)
                && (matches!(tokens.text(at + 1), "(" | "{" | "<") || tokens.before(*at, 1) == ":")
        });
        let ranges: Vec<_> = calls.map(|(_, token)| self.document.range(&token.span)).collect();
        if ranges.is_empty() { vec![self.document.range(&self.name)] } else { ranges }
    }
}

/// Without the package.
fn short_name(method: &str) -> &str {
    method.rmatch_indices('.').nth(1).map_or(method, |(dot, _)| &method[dot + 1..])
}
