//! Compares the results of two runs.

mod compare;
mod flame;
mod graph;
mod results;
mod text;

use std::path::Path;

use crate::destination::Destination;
use crate::{Error, Format, svg};
pub use compare::{By, Diff};
pub use results::Results;

/// Where a comparison goes.
pub struct DiffOutput {
    destination: Destination,
    format: Format,
}

impl DiffOutput {
    pub fn open(path: Option<&Path>, format: Option<Format>) -> Result<Self, Error> {
        let of_file = path.filter(|_| format.is_none()).map(Format::of_file).transpose()?;
        match format.or(of_file.flatten()).unwrap_or(Format::Text) {
            format @ (Format::Text | Format::Json | Format::Dot | Format::Svg) => {
                Ok(DiffOutput { destination: Destination::open(path)?, format })
            }
            other => Err(Error::Format(format!(
                "a comparison cannot be written as {other}; use text, json, dot for a graph or svg \
                 for a flame graph"
            ))),
        }
    }

    /// Text and graphs show the `top` largest changes of each aggregation.
    pub fn write(mut self, diff: &Diff, top: usize) -> Result<(), Error> {
        let trees: Vec<_> = diff.tables.iter().filter(|table| table.has_paths()).collect();
        if matches!(self.format, Format::Dot | Format::Svg) && trees.is_empty() {
            return Err(Error::Format(
                "a picture needs an aggregation whose key is a path or a stack, as those of calltree \
                 and flame are; these results can be compared as text or json"
                    .into(),
            ));
        }
        self.destination.write(|out| match self.format {
            Format::Json => text::json(out, diff),
            Format::Dot => {
                trees.iter().try_for_each(|it| out.write_all(&graph::source(it, diff.by, top)))
            }
            Format::Svg => {
                svg::write(out, &Vec::from_iter(trees.iter().map(|it| flame::draw(it, diff.by))))
            }
            _ => text::write(out, diff, top),
        })?;
        self.destination.commit()
    }
}
