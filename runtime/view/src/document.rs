//! Formats in which a file is one whole, and so can only be written at the end.

use std::io::{self, Write};

use jscript_plan::Function;

use crate::graph::{dot, graphviz};
use crate::svg::{self, Picture};
use crate::{Aggregation, Format, Options, View, cloud, flame};

/// How many `calls()` trees one file draws apart.
const MOST_PICTURES: usize = 50;

pub struct Shown {
    pub view: View,
    pub data: Aggregation,
    pub options: Options,
    /// How often the script showed it.
    pub times: u64,
}

#[derive(Clone, Copy)]
enum Kind {
    Dot,
    Svg,
    Folded,
    Pprof,
    Html,
}

pub struct Document {
    kind: Kind,
    pub shown: Vec<Shown>,
}

impl Document {
    pub fn for_format(format: Format) -> Option<Self> {
        let kind = match format {
            Format::Dot => Kind::Dot,
            Format::Svg => Kind::Svg,
            Format::Folded => Kind::Folded,
            Format::Pprof => Kind::Pprof,
            Format::Html => Kind::Html,
            Format::Text | Format::Json | Format::Csv | Format::Perfetto => return None,
        };
        Some(Document { kind, shown: Vec::new() })
    }

    /// Takes a view, in place of an earlier showing of the same. False if there is no room for it.
    pub fn add(&mut self, view: View, data: &Aggregation, options: &Options) -> bool {
        // A profile is the data itself, whichever view it was given to. Two would add up wrongly.
        let is_profile = matches!(self.kind, Kind::Folded | Kind::Pprof);
        let same = |old: &&mut Shown| {
            (&old.data.name, old.data.one_off) == (&data.name, data.one_off)
                && (is_profile
                    || !data.one_off && old.view == view && old.options.title == options.title)
        };
        let room = self.shown.len() < if is_profile { 1 } else { MOST_PICTURES };
        match self.shown.iter_mut().find(same) {
            Some(old) if data.one_off => {
                for row in data.unordered_rows() {
                    old.data.merge(row.key.to_vec(), &row.measure.stats);
                }
            }
            Some(old) => {
                old.times += u64::from(old.view == view);
                (old.data, old.options) = (data.clone(), options.clone());
            }
            None if room => {
                self.shown.push(Shown {
                    view,
                    data: data.clone(),
                    options: options.clone(),
                    times: 1,
                });
            }
            None => return false,
        }
        true
    }

    /// `page` renders HTML, which holds more than the views.
    pub fn render(&self, page: impl FnOnce() -> io::Result<Vec<u8>>) -> io::Result<Vec<u8>> {
        // Even a run that showed nothing leaves a file that its readers can open.
        let data = Aggregation::new("", Function::Count, None, Vec::new());
        let nothing = [Shown { view: View::Flame, data, options: Options::default(), times: 0 }];
        let shown = if self.shown.is_empty() { &nothing[..] } else { &self.shown };
        let mut out = Vec::new();
        let mut each = |write: fn(&mut Vec<u8>, &Shown) -> io::Result<()>| {
            shown.iter().try_for_each(|it| write(&mut out, it))
        };
        match self.kind {
            Kind::Dot => {
                each(|out, it| out.write_all(&dot::source(it.view, &it.data, &it.options)))
            }
            Kind::Folded => each(|out, it| flame::folded(out, &it.data, &it.options)),
            Kind::Pprof => each(|out, it| flame::pprof::write(out, &it.data, &it.options)),
            Kind::Svg => {
                let pictures = shown.iter().map(|it| draw(it.view, &it.data, &it.options));
                svg::write(&mut out, &pictures.collect::<io::Result<Vec<_>>>()?)
            }
            Kind::Html => return page(),
        }?;
        Ok(out)
    }
}

pub fn draw(view: View, data: &Aggregation, options: &Options) -> io::Result<Picture> {
    match view {
        View::Cloud => Ok(cloud::svg::draw(data, options)),
        View::Flame => Ok(flame::svg::draw(data, options)),
        View::Tree | View::Graph => graphviz::draw(&dot::source(view, data, options)),
        View::Table | View::Timeline => {
            Err(io::Error::other(format!("{}() is no picture", view.name())))
        }
    }
}
