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

pub struct Document {
    format: Format,
    pub shown: Vec<Shown>,
}

impl Document {
    pub fn for_format(format: Format) -> Option<Self> {
        let whole = matches!(
            format,
            Format::Dot | Format::Svg | Format::Folded | Format::Pprof | Format::Html
        );
        whole.then(|| Document { format, shown: Vec::new() })
    }

    /// Takes a view, in place of an earlier showing of the same. False if there is no room for it.
    pub fn add(&mut self, view: View, data: &Aggregation, options: &Options) -> bool {
        // A profile is the data itself, whichever view it was given to. Two would add up wrongly.
        let is_profile = matches!(self.format, Format::Folded | Format::Pprof);
        let same = |old: &&mut Shown| {
            (&old.data.name, old.data.one_off) == (&data.name, data.one_off)
                && (is_profile
                    || !data.one_off && old.view == view && old.options.title == options.title)
        };
        let room = self.shown.len() < if is_profile { 1 } else { MOST_PICTURES };
        match self.shown.iter_mut().find(same) {
            Some(old) if data.one_off => {
                for row in data.unordered_rows() {
                    old.data.merge(row.key.to_vec(), None, &row.measure.stats);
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

    pub fn render(&self) -> io::Result<Vec<u8>> {
        // Even a run that showed nothing leaves a file that its readers can open.
        let data = Aggregation::new("", Function::Count, None, Vec::new());
        let nothing = [Shown { view: View::Flame, data, options: Options::default(), times: 0 }];
        let shown = if self.shown.is_empty() { &nothing[..] } else { &self.shown };
        let mut out = Vec::new();
        let mut pictures = Vec::new();
        for Shown { view, data, options, .. } in shown {
            match self.format {
                Format::Svg => pictures.push(draw(*view, data, options)?),
                Format::Dot => out.write_all(&dot::source(*view, data, options))?,
                Format::Pprof => flame::pprof::write(&mut out, data, options)?,
                _ => flame::folded(&mut out, data, options)?,
            }
        }
        if self.format == Format::Svg {
            svg::write(&mut out, &pictures)?;
        }
        Ok(out)
    }
}

pub fn draw(view: View, data: &Aggregation, options: &Options) -> io::Result<Picture> {
    match view {
        View::Cloud => Ok(cloud::svg::draw(data, options)),
        View::Flame => Ok(flame::svg::draw(data, options)),
        _ => graphviz::draw(&dot::source(view, data, options)),
    }
}
