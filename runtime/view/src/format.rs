//! Views, formats, and which view can fill which format.

use std::fmt::{self, Display, Formatter};
use std::path::Path;
use std::str::FromStr;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Table,
    Tree,
    Graph,
    Flame,
    Cloud,
    Timeline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Csv,
    Dot,
    Svg,
    Folded,
    Pprof,
    Html,
    Perfetto,
}

impl View {
    pub const ALL: [View; 6] =
        [View::Table, View::Tree, View::Graph, View::Flame, View::Cloud, View::Timeline];

    /// The script's function for it.
    pub fn name(self) -> &'static str {
        match self {
            View::Table => "table",
            View::Tree => "tree",
            View::Graph => "graph",
            View::Flame => "flame",
            View::Cloud => "cloud",
            View::Timeline => "timeline",
        }
    }

    pub fn from_name(name: &str) -> Option<View> {
        View::ALL.into_iter().find(|view| view.name() == name)
    }

    /// The formats that it can fill, its own first.
    pub fn formats(self) -> &'static [Format] {
        use Format::*;
        match self {
            View::Table => &[Text, Csv, Json, Html],
            View::Tree => &[Text, Dot, Svg, Folded, Pprof, Json, Html],
            View::Graph => &[Dot, Svg, Text, Json, Html],
            View::Flame => &[Folded, Svg, Pprof, Json, Html],
            View::Cloud => &[Text, Svg, Json, Html],
            View::Timeline => &[Html, Perfetto, Json],
        }
    }
}

/// A file's ending chooses the first format that lists it.
const FORMATS: [(Format, &str, &[&str]); 9] = [
    (Format::Text, "text", &[".txt", ".text"]),
    (Format::Perfetto, "perfetto", &[".perfetto.json", ".perfetto"]),
    (Format::Json, "json", &[".json", ".jsonl", ".ndjson"]),
    (Format::Csv, "csv", &[".csv"]),
    (Format::Dot, "dot", &[".dot", ".gv"]),
    (Format::Svg, "svg", &[".svg"]),
    (Format::Folded, "folded", &[".folded", ".collapsed"]),
    (Format::Pprof, "pprof", &[".pprof", ".pb.gz", ".pprof.gz", ".prof"]),
    (Format::Html, "html", &[".html", ".htm"]),
];

/// Endings that promise a kind of file that no view writes.
const FOREIGN_ENDINGS: [&str; 8] =
    [".png", ".jpg", ".jpeg", ".gif", ".pdf", ".xlsx", ".jfr", ".gz"];

impl Format {
    pub fn name(self) -> &'static str {
        FORMATS.iter().find(|(format, ..)| *format == self).map_or("", |(_, name, _)| name)
    }

    /// The format that a file's name asks for, if it asks for one.
    pub fn of_file(path: &Path) -> Result<Option<Format>, Error> {
        let name = path.to_string_lossy().to_lowercase();
        let known = FORMATS.iter().find(|(.., endings)| endings.iter().any(|e| name.ends_with(e)));
        match (known, FOREIGN_ENDINGS.iter().find(|ending| name.ends_with(**ending))) {
            (None, Some(ending)) => Err(Error::Format(format!(
                "jscript writes no {ending} files: use another extension, or --format with one of {}",
                all_names()
            ))),
            _ => Ok(known.map(|(format, ..)| *format)),
        }
    }

    /// Fails unless something that a script with these views shows can be written in this format.
    pub(crate) fn check(self, views: &[View]) -> Result<(), Error> {
        let fills = |view: &View| view.formats().contains(&self);
        // These three also hold what the script prints.
        if matches!(self, Format::Text | Format::Json | Format::Html) || views.iter().any(fills) {
            return Ok(());
        }
        let mut possible = vec!["text"];
        for format in views.iter().flat_map(|view| view.formats()).chain(&[Format::Json]) {
            if !possible.contains(&format.name()) {
                possible.push(format.name());
            }
        }
        let able: Vec<String> =
            View::ALL.into_iter().filter(fills).map(|view| format!("{}()", view.name())).collect();
        Err(Error::Format(format!(
            "nothing that this script shows can be written as {self}, which needs {}; \
             this script can be written as {}",
            able.join(" or "),
            possible.join(", ")
        )))
    }
}

fn all_names() -> String {
    FORMATS.map(|(_, name, _)| name).join(", ")
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(wanted: &str) -> Result<Self, Error> {
        let found = FORMATS.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(wanted));
        found.map(|(format, ..)| *format).ok_or_else(|| {
            Error::Format(format!("unknown format {wanted:?}; the formats are {}", all_names()))
        })
    }
}

impl Display for Format {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
