//! Sends each view to the output, or to standard error if it cannot fill the chosen format.

use std::io::{self, Write};
use std::path::Path;

use crate::destination::Destination;
use crate::{Aggregation, Error, Format, Options, Summary, View, json, printable, table};

/// A run's results. Dropping it without [`Output::finish`] leaves an existing file as it was.
pub struct Output {
    destination: Destination,
    /// Without one, each view is written in its own.
    format: Option<Format>,
    /// Whether anything has been written that the next view must stand apart from.
    started: bool,
}

impl Output {
    /// Writes to the file, or else to standard output. `views` are all that the script may show,
    /// with `Table` for the aggregations that are printed at the end.
    pub fn open(
        path: Option<&Path>,
        format: Option<Format>,
        views: &[View],
    ) -> Result<Self, Error> {
        let format = match (format, path) {
            (None, Some(path)) => Format::of_file(path)?,
            _ => format,
        };
        let format = format.or(views.contains(&View::Timeline).then_some(Format::Html));
        format.map_or(Ok(()), |format| format.check(views))?;
        Ok(Output { destination: Destination::open(path)?, format, started: false })
    }

    /// The format that was chosen, by name or by the file's extension.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// Writes one line. `text` does not include the line's end.
    pub fn print(&mut self, text: &str) -> Result<(), Error> {
        let line = |out: &mut dyn Write| writeln!(out, "{}", printable(text));
        match self.format {
            None | Some(Format::Text) => {
                self.started = true;
                self.destination.write(line)
            }
            Some(Format::Json) => self.destination.write(|out| json::print(out, text)),
            Some(_) => self.aside(line),
        }
    }

    pub fn show(&mut self, view: View, data: &Aggregation, options: &Options) -> Result<(), Error> {
        match self.format.unwrap_or(view.formats()[0]) {
            Format::Json => self.destination.write(|out| json::aggregation(out, data, options)),
            Format::Csv => self.stream(options, |out| table::csv(out, data, options)),
            _ => self.stream(options, |out| table::text(out, data, options)),
        }
    }

    /// Passes on what has been written so far.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.destination.flush()
    }

    /// Completes the output. The caller shows the summary's text on standard error.
    pub fn finish(mut self, summary: &Summary) -> Result<(), Error> {
        if self.format == Some(Format::Json) {
            self.destination.write(|out| json::summary(out, summary))?;
        }
        self.destination.commit()
    }

    fn stream(
        &mut self,
        options: &Options,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";
        let before = match std::mem::replace(&mut self.started, true) {
            _ if options.refresh && self.destination.is_terminal() => CLEAR_SCREEN,
            true => "\n",
            false => "",
        };
        self.destination.write(|out| out.write_all(before.as_bytes()).and_then(|()| write(out)))
    }

    /// Writes to standard error. A failure there must not cost the results.
    fn aside(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        self.flush()?;
        let mut text = Vec::new();
        let _ = write(&mut text).and_then(|()| io::stderr().write_all(&text));
        Ok(())
    }
}
