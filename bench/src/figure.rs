//! One quantity, measured in several runs.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug)]
pub struct Figure {
    /// In the order measured, so that the runs of two figures pair up.
    runs: Vec<f64>,
    unit: &'static str,
    /// The same from the quickest rounds of all runs, which other guests of the machine slowed least.
    pub quickest: Option<f64>,
}

impl Figure {
    pub fn new(unit: &'static str, runs: impl IntoIterator<Item = f64>) -> Self {
        Figure { runs: runs.into_iter().collect(), unit, quickest: None }
    }

    pub fn median(&self) -> f64 {
        median(self.runs.iter().copied())
    }

    /// This over `other`, run by run.
    pub fn over(&self, other: &Figure) -> Figure {
        Figure::new("", self.runs.iter().zip(&other.runs).map(|(this, other)| this / other))
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// The median, then the least and the greatest.
impl Display for Figure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let median = self.median();
        let decimals = [100.0, 10.0, 0.1].iter().take_while(|&&bound| median.abs() < bound).count();
        let space = if matches!(self.unit, "" | "%") { "" } else { " " };
        write!(f, "{median:.decimals$}{space}{}", self.unit)?;
        if self.runs.len() > 1 {
            let least = self.runs.iter().copied().fold(f64::INFINITY, f64::min);
            let greatest = self.runs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            write!(f, " ({least:.decimals$} to {greatest:.decimals$})")?;
        }
        Ok(())
    }
}
