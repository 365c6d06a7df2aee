//! Words and brackets of Java, Kotlin or a script. Text that is being typed is seldom well formed,
//! so nothing here fails, and nothing recurses.

use crate::document::{Document, Language, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Literal,
    /// One character.
    Symbol,
}

#[derive(Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    /// The opening bracket that it stands in.
    pub parent: Option<usize>,
    /// For a bracket, the other one; for one that is not closed, the number of tokens. Otherwise
    /// the token itself.
    pub partner: usize,
}

#[derive(Default)]
pub struct Tokens<'a> {
    pub all: Vec<Token<'a>>,
    pub comments: Vec<Span>,
}

impl<'a> Tokens<'a> {
    pub fn of(document: &'a Document) -> Self {
        let (text, language) = (document.text.as_str(), document.language);
        let (mut tokens, mut open, mut start) = (Tokens::default(), Vec::new(), 0);
        while let Some(first) = text[start..].chars().next() {
            let rest = &text[start..];
            let (kind, length) = match first {
                '/' if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
                '/' if rest.starts_with("/*") => (None, comment(rest, language != Language::Java)),
                '`' if language == Language::Kotlin => (Some(Kind::Word), quoted(rest, language)),
                '"' | '\'' | '`' => (Some(Kind::Literal), quoted(rest, language)),
                _ if is_word_part(first) => {
                    (Some(Kind::Word), rest.find(|it| !is_word_part(it)).unwrap_or(rest.len()))
                }
                _ => (Some(Kind::Symbol), first.len_utf8()),
            };
            let span = start..start + length;
            start = span.end;
            match kind {
                _ if first.is_whitespace() => {}
                Some(kind) => tokens.push(kind, &text[span.clone()], span, &mut open),
                None => tokens.comments.push(span),
            }
        }
        let count = tokens.all.len();
        open.into_iter().for_each(|at| tokens.all[at].partner = count);
        tokens
    }

    fn push(&mut self, kind: Kind, text: &'a str, span: Span, open: &mut Vec<usize>) {
        let (at, mut partner) = (self.all.len(), self.all.len());
        // A brace also ends the other brackets that were left open inside it.
        while text == "}"
            && let Some(unclosed) = open.pop_if(|it| self.all[*it].text != "{")
        {
            self.all[unclosed].partner = at - 1;
        }
        let closes = |it: &mut usize| {
            matches!((self.all[*it].text, text), ("(", ")") | ("[", "]") | ("{", "}"))
        };
        if let Some(opening) = open.pop_if(closes) {
            (self.all[opening].partner, partner) = (at, opening);
        }
        self.all.push(Token { kind, text, span, parent: open.last().copied(), partner });
        if matches!(text, "(" | "[" | "{") {
            open.push(at);
        }
    }

    /// Empty where there is no such token.
    pub fn text(&self, at: usize) -> &'a str {
        self.all.get(at).map_or("", |token| token.text)
    }

    /// The text so many tokens earlier.
    pub fn before(&self, at: usize, back: usize) -> &'a str {
        self.text(at.wrapping_sub(back))
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.all.get(at).is_some_and(|token| token.kind == Kind::Word)
    }

    /// This token and those after it in the same bracket. A bracket stands for all that it holds.
    pub fn siblings(&self, first: usize) -> impl Iterator<Item = usize> {
        let parent = self.all.get(first).and_then(|token| token.parent);
        let next = |&at: &usize| Some(self.all.get(at)?.partner.max(at) + 1);
        std::iter::successors(Some(first), next)
            .take_while(move |&at| self.all.get(at).is_some_and(|token| token.parent == parent))
    }

    /// The tokens before this one in the same bracket, nearest first, in the same way.
    pub fn earlier(&self, of: usize) -> impl Iterator<Item = usize> {
        let parent = self.all[of].parent;
        let previous = |&at: &usize| at.checked_sub(1).map(|at| self.all[at].partner.min(at));
        std::iter::successors(Some(of), previous)
            .skip(1)
            .take_while(move |&at| self.all[at].parent == parent)
    }

    /// From one token to another, and if that opens a bracket, to its end.
    pub fn span(&self, first: usize, last: usize) -> Span {
        let last = self.all[last].partner.clamp(last, self.all.len() - 1);
        self.all[first].span.start..self.all[last].span.end
    }
}

pub fn is_word_part(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

/// The length of the block comment that the text starts with.
fn comment(text: &str, nests: bool) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < text.len() {
        match &text.as_bytes()[at..] {
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            [b'/', b'*', ..] if nests => (at, depth) = (at + 2, depth + 1),
            _ => at += 1,
        }
    }
    at
}

/// The length of the quoted text that the text starts with, with any code in `${...}`. One that may
/// not span lines ends with its line.
fn quoted(text: &str, language: Language) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 0);
    // What ends each string or piece of code that is open.
    let mut ends: Vec<&str> = Vec::new();
    while at < bytes.len() && (at == 0 || !ends.is_empty()) {
        let starts = |part: &str| bytes[at..].starts_with(part.as_bytes());
        let end = ends.last().copied().unwrap_or("}");
        let (spans_lines, has_escapes, has_code) = match (language, end) {
            (Language::Java, _) => (end.len() == 3, true, false),
            (Language::Kotlin, _) => (end.len() == 3, end.len() == 1, end.starts_with('"')),
            (Language::Script, _) => (end == "`", end != "`", end == "`"),
        };
        at += if starts(end) && !(end.len() == 3 && starts("\"\"\"\"")) {
            ends.pop();
            end.len()
        } else if end == "}" {
            let opening = ["\"\"\"", "\"", "'", "`", "{"].into_iter().find(|it| starts(it));
            ends.extend(opening.map(|it| if it == "{" { "}" } else { it }));
            opening.map_or(1, str::len)
        } else if starts("\n") && !spans_lines {
            return at;
        } else if starts("${") && has_code {
            ends.push("}");
            2
        } else {
            1 + usize::from(starts("\\") && has_escapes)
        };
    }
    at.min(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_tokens(file: &str, expected: &[&str]) {
        let document = Document::sample(file, &expected.join(" /* } */ "));
        let texts: Vec<_> = Tokens::of(&document).all.iter().map(|it| it.text).collect();
        assert_eq!(texts, expected);
    }

    #[test]
    fn brackets_in_strings_and_comments_are_none() {
        assert_tokens(
            "A.java",
            &[r#""\"{""#, "'{'", r"'\''", "\"\"\"\n\"{\\\"\"\"\"\"\"", "\"${\"", "é"],
        );
        assert_tokens("A.kt", &[r#""${ f { "}" } }""#, r#""""\""""#, r#""""a"""""#, "`a b`", "x"]);
        assert_tokens("a.rhai", &["`a\n${ `}` }`", "\"${\"", "x"]);
    }
}
