//! Errors that point into the user's own text.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::{NotText, Sources, Span};

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub span: Option<Span>,
    hints: Vec<String>,
}

/// One or more.
#[derive(Debug)]
pub struct Errors(Vec<Diagnostic>);

/// Why a script does not compile. Its `Display` is the whole report, which starts with `error: `.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    report: String,
    pub problems: Vec<Problem>,
}

/// One error, for an editor.
#[derive(Clone, Debug)]
pub struct Problem {
    /// Its bytes in the script, counted with `\n` for each line's end. `None` if it lies elsewhere.
    pub span: Option<Range<usize>>,
    /// With a line for each hint.
    pub message: String,
}

const MAX_ERRORS_SHOWN: usize = 10;
const MAX_MESSAGE_CHARS: usize = 500;

impl From<NotText> for Diagnostic {
    fn from(error: NotText) -> Self {
        Diagnostic::nowhere(error.message).hint(error.hint)
    }
}

impl Diagnostic {
    pub fn at(span: Span, message: impl Into<String>) -> Self {
        Diagnostic { span: Some(span), ..Diagnostic::nowhere(message) }
    }

    pub fn nowhere(message: impl Into<String>) -> Self {
        Diagnostic { message: message.into(), span: None, hints: Vec::new() }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Offers the candidate that `name` most likely misspells, if there is one.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(near) => self.hint(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    pub fn or_hint(self, hint: impl Into<String>) -> Self {
        if self.hints.is_empty() { self.hint(hint) } else { self }
    }

    pub fn render(&self, sources: &Sources) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(tame(&self.message)));
        if let Some(span) = self.span {
            let source = &sources.0[span.file];
            let mark = AnnotationKind::Primary.span(span.start..span.end);
            group =
                group.element(Snippet::source(&source.text).path(&source.name).annotation(mark));
        }
        let hints = self.hints.iter().map(|hint| Level::HELP.message(tame(hint)));
        Renderer::plain().render(&[group.elements(hints)])
    }

    fn problem(&self, sources: &Sources) -> Problem {
        let mut message = match self.span.filter(|span| span.file > 0) {
            Some(span) => format!("{}:{}: ", sources.0[span.file].name, sources.line(span)),
            None => String::new(),
        };
        message += &tame(&self.message);
        message.extend(self.hints.iter().map(|hint| format!("\nhelp: {}", tame(hint))));
        let span = self.span.filter(|span| span.file == 0).map(|span| span.start..span.end);
        Problem { span, message }
    }
}

/// A message may quote the target's values, which must neither flood nor steer the terminal.
fn tame(message: &str) -> String {
    let mut tamed = String::new();
    for (count, letter) in message.chars().enumerate() {
        match letter {
            _ if count == MAX_MESSAGE_CHARS => return tamed + "…",
            _ if letter.is_control() => tamed.extend(letter.escape_default()),
            _ => tamed.push(letter),
        }
    }
    tamed
}

fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lowercase: String = name.to_lowercase().chars().take(64).collect();
    let distance = |candidate: &str| {
        let candidate: String = candidate.to_lowercase().chars().take(64).collect();
        strsim::osa_distance(&lowercase, &candidate)
    };
    let scored = candidates.into_iter().map(|candidate| (distance(candidate), candidate));
    let (distance, nearest) = scored.filter(|(_, candidate)| *candidate != name).min()?;
    (distance <= lowercase.len() / 3).then_some(nearest)
}

impl Errors {
    /// Runs every step, so that one fault does not hide the next.
    pub fn collect<T>(
        steps: impl IntoIterator<Item = Result<T, Diagnostic>>,
    ) -> Result<Vec<T>, Errors> {
        let (mut done, mut errors) = (Vec::new(), Vec::new());
        for step in steps {
            match step {
                Ok(result) => done.push(result),
                Err(error) => errors.push(error),
            }
            if errors.len() == MAX_ERRORS_SHOWN {
                break;
            }
        }
        if errors.is_empty() { Ok(done) } else { Err(Errors(errors)) }
    }
}

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Self {
        Errors(vec![error])
    }
}

impl Diagnostics {
    pub(crate) fn new(errors: &Errors, sources: &Sources) -> Self {
        let reports: Vec<String> = errors.0.iter().map(|error| error.render(sources)).collect();
        let problems = errors.0.iter().map(|error| error.problem(sources)).collect();
        Diagnostics { report: reports.join("\n\n"), problems }
    }
}

impl Display for Diagnostics {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

impl std::error::Error for Diagnostics {}
