//! Why a command failed, and so its exit status.

use std::fmt::Display;
use std::process::ExitCode;

#[derive(Debug)]
pub enum Failure {
    /// The target cannot be traced, or the work failed on the way: status 1.
    Target(String),
    /// The call is wrong: status 2.
    Usage(String),
    /// The script is wrong, and this is its finished report: status 2.
    Script(String),
    /// Whoever read standard output has gone, as `| head` does: status 0.
    Closed,
}

impl Failure {
    pub fn target(error: impl Display) -> Self {
        Self::Target(format!("{error:#}"))
    }

    pub fn usage(error: impl Display) -> Self {
        Self::Usage(format!("{error:#}"))
    }

    /// Tells the user, and gives the exit status.
    pub fn report(self) -> ExitCode {
        let (text, status) = match self {
            Self::Target(message) => (format!("error: {message}"), 1),
            Self::Usage(message) => (format!("error: {message}"), 2),
            Self::Script(report) => (report, 2),
            Self::Closed => return ExitCode::SUCCESS,
        };
        crate::console::tell(text.trim_end());
        status.into()
    }
}

impl From<jscript_attach::Error> for Failure {
    fn from(error: jscript_attach::Error) -> Self {
        Self::target(error)
    }
}

impl From<jscript_view::Error> for Failure {
    fn from(error: jscript_view::Error) -> Self {
        use jscript_view::Error::{Closed, Format, Open, Source};
        match error {
            Format(_) | Open { .. } | Source { .. } => Self::usage(error),
            Closed => Self::Closed,
            _ => Self::target(error),
        }
    }
}

impl From<crate::library::Error> for Failure {
    fn from(error: crate::library::Error) -> Self {
        Self::usage(error)
    }
}

impl From<jscript_lang::Diagnostics> for Failure {
    fn from(diagnostics: jscript_lang::Diagnostics) -> Self {
        Self::Script(diagnostics.to_string())
    }
}
