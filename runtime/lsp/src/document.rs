//! A file's text, and places in it as the protocol counts them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, ops};

use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// A range of bytes in a text.
pub type Span = ops::Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Script,
    Java,
    Kotlin,
}

impl Language {
    pub fn of_file(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }

    /// By a file's extension, or by the editor's name for the language.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "rhai" | "jscript" => Some(Self::Script),
            "java" => Some(Self::Java),
            "kt" | "kotlin" => Some(Self::Kotlin),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub language: Language,
    /// Its lines end in `\n` alone, as the checker's spans count them.
    pub text: String,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn new(uri: Uri, language: Language, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Document { uri, language, line_starts: line_starts.collect(), text }
    }

    pub fn read(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        Some(Self::new(uri_of(path)?, Language::of_file(path)?, &String::from_utf8_lossy(&bytes)))
    }

    /// Such as `Shop.java`.
    pub fn file_name(&self) -> String {
        let last = self.uri.path().as_str().rsplit('/').next().unwrap_or_default();
        percent_decode_str(last).decode_utf8_lossy().into()
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.len());
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let before = self.text.get(self.line_starts[line]..offset).unwrap_or_default();
        Position::new(line as u32, before.encode_utf16().count() as u32)
    }

    pub fn range(&self, span: &Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A position past the end of its line stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else {
            return self.text.len();
        };
        let mut units = 0;
        let is_there = |letter: char| {
            units += letter.len_utf16();
            letter == '\n' || units > position.character as usize
        };
        self.text[start..].find(is_there).map_or(self.text.len(), |at| start + at)
    }

    /// Whether the span touches this line, counted from 1 as class files do.
    pub fn covers_line(&self, span: &Span, line: u32) -> bool {
        let Range { start, end } = self.range(span);
        (start.line + 1..=end.line + 1).contains(&line)
    }
}

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let bytes: Vec<u8> = percent_decode_str(uri.path().as_str()).collect();
    uri.scheme()?.eq_lowercase("file").then(|| OsStr::from_bytes(&bytes).into())
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED)).parse().ok()
}

#[cfg(test)]
impl Document {
    pub fn sample(name: &str, text: &str) -> Self {
        let path = Path::new("/").join(name);
        Self::new(uri_of(&path).unwrap(), Language::of_file(&path).unwrap(), text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf_16_units_whatever_ends_the_lines() {
        let document = Document::sample("a.rhai", "a\r\n😀é x\r\n");
        let x = document.text.find('x').unwrap();
        assert_eq!(document.position(x), Position::new(1, 4));
        assert_eq!(document.offset(Position::new(1, 4)), x);
        assert_eq!(document.offset(Position::new(0, 99)), 1);
        assert_eq!(document.offset(Position::new(99, 0)), document.text.len());
    }

    #[test]
    fn any_path_survives_as_a_uri() {
        let path = Path::new("/my shop/[é]#1/Shop$Cart%41.java");
        assert_eq!(path_of(&uri_of(path).unwrap()).as_deref(), Some(path));
    }
}
