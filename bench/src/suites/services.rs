//! `http`, `sql` and `pools` on Tomcat over H2, where a request does next to nothing.

use crate::peers::Jscript;
use crate::report::Report;
use crate::timing::{slowdowns, tomcat};

const REPEATS: u64 = 10;
const REQUESTS: u64 = 31 * REPEATS;
const STATEMENTS: u64 = 79 * REPEATS;

pub fn run(report: &mut Report) {
    let http = Jscript::new(&["http"], "requests", REQUESTS - 1).or_more();
    let sql = Jscript::new(&["sql"], "sql", STATEMENTS);
    let plain = Jscript::new(&["sql", "lines=false"], "sql", STATEMENTS);
    // A worker that finds the next request waiting serves that too.
    let pools = Jscript::new(&["pools"], "waits", REQUESTS / 10).or_more();
    let figures = slowdowns(report.runs, &tomcat(REPEATS), [&http, &sql, &plain, &pools]);
    for (script, figure) in ["http", "sql", "sql lines=false", "pools"].iter().zip(&figures) {
        report.bound(&format!("`{script}` on Tomcat over H2: slowdown"), figure, None);
    }
}
