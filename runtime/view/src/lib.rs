//! Draws results as text, data and pictures.
//!
//! An [`Aggregation`] holds rows, a [`View`] is a way to look at them, and an [`Output`] writes
//! views in a [`Format`].
//!
//! ```
//! use jscript_plan::{Function, Key};
//! use jscript_view::{Aggregation, Options, Output, Summary, View};
//!
//! let mut calls = Aggregation::new("calls", Function::Count, None, vec!["name".into()]);
//! calls.record(vec![Key::Text("Shop.checkout".into())], None);
//!
//! let mut output = Output::open(None, None, &[View::Table])?;
//! output.show(View::Table, &calls, &Options::default())?;
//! output.finish(&Summary::default())?;
//! # Ok::<(), jscript_view::Error>(())
//! ```

mod aggregation;
mod cloud;
mod destination;
mod diff;
mod document;
mod error;
mod escape;
mod flame;
mod format;
mod graph;
mod html;
mod json;
mod measure;
mod methods;
mod names;
mod options;
mod output;
mod scale;
mod sources;
mod summary;
mod svg;
mod table;
mod timeline;
mod tree;
mod units;

pub use aggregation::{Aggregation, Row, key_text};
pub use diff::{By, Diff, DiffOutput, Results};
pub use error::Error;
pub use escape::printable;
pub use format::{Format, View};
pub use measure::Measure;
pub use methods::{Location, Methods};
pub use options::{Options, Weight};
pub use output::Output;
pub use summary::{Clock, Skipped, Summary, Tasks};
pub use timeline::{Method, Span, Timeline};
pub use units::{counted, fmt_count, fmt_size, fmt_time};
