//! The texts of a script and its modules, and places in them.

/// A reader need not read more than one byte past this.
pub const MAX_SCRIPT_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Script {
    /// What messages call it. Two modules of one name are taken to be the same.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Script {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Script { name: name.into(), bytes: bytes.into() }
    }
}

/// A range of bytes in one of the texts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub(crate) file: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    pub(crate) fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }
}

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Sources(pub Vec<Source>);

/// Why a file is no script.
pub struct NotText {
    pub message: String,
    pub hint: &'static str,
}

impl Sources {
    /// Returns the file's number.
    pub fn add(&mut self, script: Script) -> Result<usize, NotText> {
        let Script { name, bytes } = script;
        if bytes.len() > MAX_SCRIPT_BYTES {
            return Err(NotText {
                message: format!("{name} is too large to be a script"),
                hint: "a script may have 1 MiB; check that this is the right file",
            });
        }
        // A byte-order mark overrules the encoding.
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            let good = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            let (encoding, line) = (encoding.name(), good.split('\n').count());
            let message = format!("{name} is not {encoding} text, from line {line} on");
            return Err(NotText {
                message,
                hint: "save it as UTF-8, or check that this is the right file",
            });
        }
        let text = text.replace("\r\n", "\n");
        self.0.push(Source { name, text });
        Ok(self.0.len() - 1)
    }

    pub fn text(&self, span: Span) -> &str {
        &self.0[span.file].text[span.start..span.end]
    }

    /// The text on one line, for headings and messages.
    pub fn quote(&self, span: Span) -> String {
        self.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn line(&self, span: Span) -> usize {
        self.0[span.file].text[..span.start].matches('\n').count() + 1
    }
}
