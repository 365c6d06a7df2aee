//! Measures jscript beside its peers, in one run. Each tool's counts are checked, so a tool that
//! missed calls cannot win.

mod chart;
mod figure;
mod peers;
mod report;
mod suites;
mod timing;

use std::path::PathBuf;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use report::Report;
use suites::SUITES;

#[derive(Parser)]
struct Arguments {
    /// The suites to run; all of them by default
    #[arg(value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name)))]
    suites: Vec<String>,
    /// How many times to repeat each measurement, each in a fresh JVM
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Draw the costs for each call as an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Another build of jscript, for the suite `builds`
    #[arg(long, value_name = "BINARY")]
    baseline: Option<PathBuf>,
    /// Only the cases of `builds` with this in their names
    #[arg(long, value_name = "TEXT", default_value = "")]
    case: String,
}

fn main() -> std::io::Result<()> {
    let Arguments { suites, runs, chart, baseline, case } = Arguments::parse();
    let mut report = Report::new(runs.into(), baseline.map(|binary| (binary, case)));
    for suite in SUITES
        .iter()
        .filter(|suite| suites.is_empty() || suites.iter().any(|name| name == suite.name))
    {
        report.heading(suite.title);
        (suite.run)(&mut report);
    }
    chart.map_or(Ok(()), |file| std::fs::write(file, chart::draw(&report.bars)))
}
