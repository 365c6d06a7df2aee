//! What may be written at a place in a script, which need not compile.

use jscript_plan::table::ProbeInfo;

use crate::document::{Document, Span};
use crate::tokens::{Kind, Tokens, is_word_part};

pub const KEYWORDS: [&str; 6] = ["param", "const", "let", "fn", "import", "self"];

pub enum Context {
    /// Where a probe or a declaration begins.
    Top,
    /// In a clause with these probes, or with none in other code.
    Code(Vec<&'static ProbeInfo>),
    /// After `@`.
    Aggregation,
}

/// The word around the offset, which may be empty, and its context. `None` in comments, in strings,
/// and after a dot, where the names are the target's.
pub fn at(document: &Document, tokens: &Tokens, offset: usize) -> Option<(Span, Context)> {
    let text = &document.text;
    let holds = |span: &Span| span.start < offset && offset <= span.end;
    let literal = tokens.all.iter().find(|it| it.kind == Kind::Literal && holds(&it.span));
    let is_text = literal.is_some_and(|it| {
        let before = &text[it.span.start..offset];
        !before.starts_with('`') || before.rfind("${") <= before.rfind('}')
    });
    if is_text || tokens.comments.iter().any(holds) {
        return None;
    }
    let context = context(tokens, offset);
    let is_part = |it: char| is_word_part(it) || it == '-' && matches!(context, Context::Top);
    let before = text[..offset].trim_end_matches(is_part);
    let word = before.len()..text.len() - text[offset..].trim_start_matches(is_part).len();
    match before.chars().next_back() {
        Some('.') if !before.ends_with("..") => None,
        Some('@') => Some((word, Context::Aggregation)),
        _ => Some((word, context)),
    }
}

fn context(tokens: &Tokens, offset: usize) -> Context {
    let (mut probes, mut first, mut is_code) = (Vec::new(), "", false);
    for at in tokens.siblings(0).take_while(|&at| tokens.all[at].span.start < offset) {
        let token = &tokens.all[at];
        let is_past = tokens.all.get(token.partner).is_some_and(|end| end.span.end <= offset);
        // A block in a predicate or a value is followed by more of it.
        let ends_item = match token.text {
            ";" => true,
            "{" => is_past && (!is_code || first == "fn" || tokens.before(at, 1) == "/"),
            _ => false,
        };
        if ends_item {
            (probes, first, is_code) = (Vec::new(), "", false);
            continue;
        }
        if first.is_empty() {
            (first, is_code) =
                (token.text, KEYWORDS.contains(&token.text) && token.span.end < offset);
        }
        match token.text {
            "(" if !is_past && !is_code => return Context::Code(Vec::new()),
            "/" | "{" => is_code = true,
            _ if !is_code => probes.extend(probe_at(tokens, at)),
            _ => {}
        }
    }
    if is_code { Context::Code(probes) } else { Context::Top }
}

fn probe_at(tokens: &Tokens, at: usize) -> Option<&'static ProbeInfo> {
    let parts = (at..).step_by(2).take_while(|&part| part == at || tokens.before(part, 1) == "-");
    let name: Vec<_> = parts.map(|part| tokens.text(part)).collect();
    ProbeInfo::named(&name.join("-")).filter(|_| tokens.before(at, 1) != "-")
}
