//! Sends each view to the output, or to standard error if it cannot fill the chosen format.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Format::{Csv, Dot, Folded, Html, Json, Perfetto, Pprof, Svg, Text};
use crate::destination::Destination;
use crate::document::{Document, Shown};
use crate::graph::{self, dot, graphviz};
use crate::html::{Listings, Page};
use crate::sources::Sources;
use crate::timeline::{columns::Trace, export};
use crate::{Aggregation, Error, Format, Methods, Options, Summary, Tasks, Timeline, View};
use crate::{cloud, flame, json, printable, table, tree};

/// What a script prints beyond this does not go into a page.
const MOST_PRINTED_BYTES: usize = 2 << 20;

/// A run's results. Dropping it without [`Output::finish`] leaves an existing file as it was.
pub struct Output {
    destination: Destination,
    /// Without one, each view is written in its own.
    format: Option<Format>,
    /// What is kept for a format that is written at the end.
    document: Option<Document>,
    /// Whether anything has been written that the next view must stand apart from.
    started: bool,
    /// The lines that go into a page.
    printed: String,
    timeline: Timeline,
    /// The options that `timeline()` was given, once it has been shown.
    timeline_options: Option<Options>,
    methods: Methods,
    sources: Option<Sources>,
    /// Only if a budget has allowed fewer than all.
    pub tasks: Option<Tasks>,
}

impl Output {
    /// Writes to the file, or else to standard output. `views` are all that the script may show,
    /// with `Table` for the aggregations that are printed at the end.
    pub fn open(
        path: Option<&Path>,
        format: Option<Format>,
        views: &[View],
    ) -> Result<Self, Error> {
        let format = match path.filter(|_| format.is_none()) {
            Some(path) => Format::of_file(path)?,
            None => format,
        };
        let format = format.or(views.contains(&View::Timeline).then_some(Html));
        format.map_or(Ok(()), |format| format.check(views))?;
        if format == Some(Svg) && views.iter().any(|it| matches!(it, View::Tree | View::Graph)) {
            graphviz::check()?;
        }
        let document = format.and_then(Document::for_format);
        Ok(Output {
            destination: Destination::open(path)?,
            format,
            document,
            started: false,
            printed: String::new(),
            timeline: Timeline::default(),
            timeline_options: None,
            methods: Methods::default(),
            sources: None,
            tasks: None,
        })
    }

    /// Has a page show the source of what it names, from these folders and jars.
    pub fn embed_source(&mut self, roots: &[PathBuf]) -> Result<(), Error> {
        if roots.is_empty() {
            return Ok(());
        }
        if self.format != Some(Html) {
            return Err(Error::Format("only a page shows --source: add -o FILE.html".into()));
        }
        self.sources = Some(Sources::open(roots)?);
        Ok(())
    }

    /// The format that was chosen, by name or by the file's extension.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// Writes one line. `text` does not include the line's end.
    pub fn print(&mut self, text: &str) -> Result<(), Error> {
        let line = |out: &mut dyn Write| writeln!(out, "{}", printable(text));
        match self.format {
            None | Some(Text) => {
                self.started = true;
                self.destination.write(line)
            }
            Some(Json) => self.destination.write(|out| json::print(out, text)),
            Some(Html) if self.printed.len() < MOST_PRINTED_BYTES => {
                self.printed.extend([&*printable(text), "\n"]);
                if self.printed.len() >= MOST_PRINTED_BYTES {
                    self.printed += "… the rest went to standard error.";
                }
                Ok(())
            }
            Some(Csv | Dot | Svg | Folded | Pprof | Html | Perfetto) => self.aside(line),
        }
    }

    pub fn show(&mut self, view: View, data: &Aggregation, options: &Options) -> Result<(), Error> {
        // The tree of one call is whole.
        let options = &if data.one_off { options.clone() } else { self.with_tasks(options) };
        if view == View::Timeline {
            // It is written at the end, when all kept events are in.
            self.timeline_options = Some(options.clone());
            return Ok(());
        }
        let format = self.format.unwrap_or(view.formats()[0]);
        let fills = view.formats().contains(&format);
        if fills && self.document.as_mut().is_some_and(|it| it.add(view, data, options)) {
            // Its note is told once, at the end.
            return Ok(());
        }
        let streams = fills && self.document.is_none();
        let mut remark = None;
        let text = |out: &mut dyn Write| as_text(out, view, data, options).map(|it| remark = it);
        match format {
            Text => self.stream(options, text),
            Json if streams => {
                self.methods.note_keys(data);
                self.destination.write(|out| json::aggregation(out, data, options))
            }
            Csv if streams => {
                self.stream(options, |out| table::csv(out, data, options).map(|it| remark = it))
            }
            Dot if streams => {
                self.stream(options, |out| out.write_all(&dot::source(view, data, options)))
            }
            Folded if streams => self.destination.write(|out| flame::folded(out, data, options)),
            Json | Csv | Dot | Svg | Folded | Pprof | Html | Perfetto => self.aside(text),
        }?;
        [&options.note, &remark].into_iter().flatten().try_for_each(|line| self.tell(line))
    }

    /// One table of several aggregations, of which there must be one at least. JSON and HTML have
    /// each on its own.
    pub fn show_columns(
        &mut self,
        columns: &[&Aggregation],
        options: &Options,
    ) -> Result<(), Error> {
        let (given, options) = (options, &self.with_tasks(options));
        let text = |out: &mut dyn Write| table::columns::text(out, columns, options);
        let mut remark = None;
        match self.format {
            None | Some(Text) => self.stream(options, text),
            Some(Csv) => self.stream(options, |out| {
                table::columns::csv(out, columns, options).map(|it| remark = it)
            }),
            Some(Json | Html) => {
                let headings = table::columns::headings(columns, options);
                let mut note = given.note.clone();
                return columns.iter().zip(headings).try_for_each(|(data, heading)| {
                    let title = options.title.as_ref().map(|title| format!("{title}: {heading}"));
                    let options = Options { title, note: note.take(), ..options.clone() };
                    self.show(View::Table, data, &options)
                });
            }
            Some(Dot | Svg | Folded | Pprof | Perfetto) => self.aside(text),
        }?;
        [&options.note, &remark].into_iter().flatten().try_for_each(|line| self.tell(line))
    }

    /// One JVM's counts have changed.
    pub fn count_tasks(&mut self, before: Tasks, now: Tasks) {
        let all = self.tasks.get_or_insert_default();
        all.traced = (all.traced - before.traced).saturating_add(now.traced);
        all.begun = (all.begun - before.begun).saturating_add(now.begun);
    }

    fn with_tasks(&self, options: &Options) -> Options {
        let notes = options.note.iter().cloned().chain(self.tasks.map(|it| it.to_string()));
        Options { note: notes.reduce(|one, other| one + "\n" + &other), ..options.clone() }
    }

    /// Takes the events that were kept of this process, at any time before [`Output::finish`].
    pub fn timeline(&mut self, pid: u32) -> &mut Timeline {
        self.timeline.pid = pid;
        &mut self.timeline
    }

    /// Takes where methods are in their source, before a view names them.
    pub fn methods(&mut self) -> &mut Methods {
        &mut self.methods
    }

    /// Passes on what has been written so far.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.destination.flush()
    }

    /// Completes the output. The caller shows the summary's text on standard error.
    pub fn finish(mut self, summary: &Summary) -> Result<(), Error> {
        let options = self.timeline_options.take();
        let trace = Trace::new(std::mem::take(&mut self.timeline));
        let timeline = options.as_ref().map(|options| (&trace, options));
        match self.format {
            Some(Json) => self.destination.write(|out| {
                timeline.map_or(Ok(()), |(trace, _)| export::json_lines(out, trace))?;
                trace.calls.methods.iter().for_each(|method| self.methods.note(&method.name));
                json::methods(out, &self.methods)?;
                json::summary(out, summary)
            })?,
            Some(Perfetto) => self.destination.write(|out| export::perfetto(out, &trace))?,
            Some(Html) => {}
            None | Some(Text | Csv | Dot | Svg | Folded | Pprof) => {
                if timeline.is_some() {
                    self.tell(
                        "timeline() needs -o FILE.html, -o FILE.perfetto.json or --format json.",
                    )?;
                }
            }
        }
        if let Some(document) = self.document.take() {
            let printed = std::mem::take(&mut self.printed);
            let shown = &document.shown;
            let source =
                self.sources.take().map(|it| Listings::new(it, &self.methods, shown, &trace));
            let page =
                Page { shown, timeline, printed: &printed, summary, source: source.as_ref() };
            self.write_document(&document, || document.render(|| page.render()))?;
            source.iter().flat_map(|it| &it.warnings).try_for_each(|line| self.tell(line))?;
        }
        self.destination.commit()
    }

    /// The file that the results will replace.
    pub fn existing_file(&self) -> Option<std::path::PathBuf> {
        self.destination.existing().map(Into::into)
    }

    /// For results that may be wrong: they go beside an existing file, to the place returned.
    pub fn spare_existing_file(&mut self) -> Option<PathBuf> {
        self.destination.spare_existing()
    }

    fn write_document(
        &mut self,
        document: &Document,
        render: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> Result<(), Error> {
        let written = self.destination.write(|out| {
            out.write_all(&render()?)?;
            out.flush()
        });
        for Shown { view, data, options, times } in &document.shown {
            if matches!(written, Err(Error::Write { .. })) {
                // The trace cannot be had again, so its results go wherever they still can.
                let _ = as_text(&mut io::stderr().lock(), *view, data, options);
            } else if written.is_ok() {
                options.note.iter().try_for_each(|note| self.tell(note))?;
                if *times > 1 {
                    let call = format!("{}(@{})", view.name(), data.name);
                    self.tell(&format!(
                        "{call} was shown {times} times; the output holds the last."
                    ))?;
                }
            }
        }
        written
    }

    fn tell(&mut self, line: &str) -> Result<(), Error> {
        self.aside(|out| writeln!(out, "{}", printable(line)))
    }

    fn stream(
        &mut self,
        options: &Options,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";
        let apart = if std::mem::replace(&mut self.started, true) { "\n" } else { "" };
        let clears = options.refresh && self.destination.is_terminal();
        let before = if clears { CLEAR_SCREEN } else { apart };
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

/// Writes a view for a person to read. Returns a remark that the text has no place for.
fn as_text(
    out: &mut dyn Write,
    view: View,
    data: &Aggregation,
    options: &Options,
) -> io::Result<Option<String>> {
    match view {
        View::Cloud => return cloud::text(out, data, options),
        View::Tree | View::Flame => tree::text::write(out, data, options)?,
        View::Graph => graph::text::write(out, data, options)?,
        View::Table | View::Timeline => table::text(out, data, options)?,
    }
    Ok(None)
}
