//! The source files of what a page names, and the figures on their lines: `SourceData` of
//! `data.d.ts`.

use std::collections::BTreeMap;

use jscript_plan::{Key, Number};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::lines::{by_line, split_line};
use super::table::{Figure, unit_name};
use crate::document::Shown;
use crate::sources::{SourceFile, Sources};
use crate::timeline::columns::Trace;
use crate::units::counted;
use crate::{Aggregation, Methods, names, printable, table};

const MOST_BYTES: usize = 32 << 20;

#[derive(Default, Serialize)]
pub struct Listings {
    files: Vec<Listing>,
    methods: Vec<(String, usize, Option<u32>)>,
    figures: Vec<Figures>,
    /// What is missing or in doubt.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct Listing {
    path: String,
    lines: Vec<String>,
}

#[derive(Serialize)]
struct Figures {
    heading: String,
    unit: &'static str,
    values: Vec<(usize, u32, Figure)>,
}

impl Listings {
    pub fn new(sources: Sources, methods: &Methods, shown: &[Shown], trace: &Trace) -> Self {
        let (listings, by_file, by_label, by_name, bytes, left_out) = Default::default();
        let mut finder =
            Finder { sources, methods, listings, by_file, by_label, by_name, bytes, left_out };
        trace.names().for_each(|name| finder.add(name));
        let mut seen_paths = FxHashSet::default();
        let all = shown.iter().map(|it| &it.data).chain(&trace.lines);
        for key in all.flat_map(Aggregation::rows).flat_map(|row| row.key) {
            if let Key::Text(text) = key {
                finder.add(text);
            } else if let Key::Path(path) = key {
                let mut path = path;
                while let Some((name, parent)) = path.split_last()
                    && seen_paths.insert(path)
                {
                    finder.add(name);
                    path = parent;
                }
            }
        }

        let mut names = FxHashSet::default();
        for Shown { data, options, .. } in shown.iter().filter(|it| names.insert(&it.data.name)) {
            finder.add_figures(&options.title_for(data), data);
        }
        for data in &trace.lines {
            finder.add_figures(&data.name, data);
        }
        finder.finish()
    }
}

struct Finder<'a> {
    sources: Sources,
    methods: &'a Methods,
    listings: Listings,
    /// Indices into the listings' files.
    by_file: FxHashMap<String, Option<usize>>,
    by_label: FxHashMap<(String, usize), usize>,
    by_name: FxHashMap<String, Option<usize>>,
    bytes: usize,
    left_out: u64,
}

impl Finder<'_> {
    /// Takes any text. It may name a method or a class, with a signature or a line after that.
    fn add(&mut self, text: &str) {
        let name = split_line(text).map_or(text, |(name, _)| name);
        if self.by_name.contains_key(name) {
            return;
        }
        let (method, signature) = name.split_at(name.find('(').unwrap_or(name.len()));
        let location = self.methods.get(method);
        let file = match location {
            Some(location) => self.file(&location.file),
            None => guesses(method).iter().find_map(|file| self.file(file)),
        };
        let line = location.and_then(|it| it.signatures.get(signature).copied().or(it.line));
        self.listings.methods.extend(file.map(|file| (name.into(), file, line)));
        self.by_name.insert(name.into(), file);
    }

    fn file(&mut self, file: &str) -> Option<usize> {
        if let Some(&known) = self.by_file.get(file) {
            return known;
        }
        let found = self.sources.find(file).unwrap_or_else(|error| {
            self.listings.warnings.push(format!("cannot read the source of {file}: {error}"));
            None
        });
        let index = found.and_then(|found| self.embed(found));
        self.by_file.insert(file.into(), index);
        index
    }

    /// A file that is asked for with its extension and without is embedded once.
    fn embed(&mut self, SourceFile { label, text, rival }: SourceFile) -> Option<usize> {
        let Listings { files, warnings, .. } = &mut self.listings;
        let key = (label.clone(), text.len());
        if let Some(&known) = self.by_label.get(&key) {
            return Some(known);
        }
        if self.bytes + text.len() > MOST_BYTES {
            self.left_out += 1;
            return None;
        }
        self.bytes += text.len();
        warnings.extend(rival.map(|rival| {
            format!("the page shows {label}, not {rival}; give --source the right folder first")
        }));
        if text.contains(char::REPLACEMENT_CHARACTER) {
            warnings.push(format!("{label} is not UTF-8, so some of its letters are replaced"));
        }
        files.push(Listing {
            path: label,
            lines: printable(&text).lines().map(Into::into).collect(),
        });
        self.by_label.insert(key, files.len() - 1);
        Some(files.len() - 1)
    }

    /// A column for the value; for `stats` and histograms, one for the count and one for the sum.
    fn add_figures(&mut self, title: &str, data: &Aggregation) {
        let lines: BTreeMap<_, _> = by_line(data, |name| *self.by_name.get(name)?);
        let headings = table::headings(data.function);
        for (column, heading) in headings.iter().enumerate().take(2) {
            let figure = |measure| -> (Number, _) { table::numbers(data, measure)[column] };
            let Some(first) = lines.values().next() else { return };
            let values = lines.iter().map(|(&(file, line), it)| (file, line, Figure(figure(it).0)));
            self.listings.figures.push(Figures {
                heading: if headings.len() > 1 {
                    format!("{title} {heading}")
                } else {
                    title.into()
                },
                unit: unit_name(figure(first).1),
                values: values.collect(),
            });
        }
    }

    fn finish(mut self) -> Listings {
        let Listings { files, warnings, .. } = &mut self.listings;
        if self.left_out > 0 {
            let left_out = counted(self.left_out, "source file");
            warnings.push(format!("the page has no room for {left_out}: give --source less"));
        }
        if files.is_empty() && !self.by_name.is_empty() {
            warnings.push("--source has no file of any class in the results".into());
        }
        warnings.iter_mut().for_each(|text| text.insert_str(0, "warning: "));
        self.listings
    }
}

/// Where a class that was not traced may be: in a file that is named after its outermost class.
fn guesses(name: &str) -> Vec<String> {
    let (package, rest) = names::split_package(name);
    let class = rest.split(['$', '.', '[']).next().filter(|it| !it.is_empty());
    let stems = class.into_iter().chain(class.and_then(|it| it.strip_suffix("Kt")));
    let folders = package.split_terminator('.').map(|it| format!("{it}/")).collect::<String>();
    stems.map(|stem| format!("{folders}{stem}")).collect()
}
