//! OpenTelemetry's Java agent, which carries a span's context into executors.

use jscript_harness::{Launch, jar};

use crate::timing::{Tool, Watched};

const AGENT: &str = "io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0";

/// Makes a span of each call of this method, given as `a.B[c]`, and exports nothing.
pub struct OpenTelemetry(pub &'static str);

impl Tool for OpenTelemetry {
    fn start(&self, workload: &Launch) -> Watched {
        let silent =
            ["traces", "metrics", "logs"].map(|kind| format!("-Dotel.{kind}.exporter=none"));
        let launch = silent.into_iter().fold(workload.clone(), Launch::flag);
        let launch = (launch.flag(format!("-javaagent:{}", jar(AGENT).display())))
            .flag(format!("-Dotel.instrumentation.methods.include={}", self.0));
        Watched { jvm: launch.start(), check: Box::new(|_, _| {}) }
    }
}
