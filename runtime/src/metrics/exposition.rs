//! Prometheus's text format.

use std::collections::{BTreeMap, HashSet};

use jscript_plan::{Buckets, Function, Key, Number, Unit};
use jscript_view::{Aggregation, Measure, Summary, key_text};

use super::bounds::upper_bounds;
use super::names::{Stems, label_value, labels};

/// The most keys of one aggregation that get series of their own. The rest add up under `(overflow)`.
const MOST_KEYS: usize = 200;

/// Remembers which keys have series, since a counter that changed series would seem to go back.
#[derive(Default)]
pub struct Exposition {
    admitted: BTreeMap<String, HashSet<Vec<Key>>>,
}

impl Exposition {
    /// The body of one scrape. `jvms` is how many are still being traced.
    pub fn render<'a>(
        &mut self,
        aggregations: impl IntoIterator<Item = &'a Aggregation>,
        summary: &Summary,
        jvms: usize,
    ) -> String {
        let mut stems = Stems::default();
        let mut page = Page::default();
        for (name, kind, value, help) in [
            ("dropped", "counter", summary.dropped, "Events that did not fit a buffer."),
            ("lost", "counter", summary.lost, "Returns that the JVM hid."),
            ("errors", "counter", summary.errors, "Run-time errors of the script."),
            ("overflowed", "counter", summary.overflowed, "Updates whose key did not fit a table."),
            (
                "disarmed",
                "gauge",
                summary.disarmed.len() as u64,
                "Methods that --budget turned off.",
            ),
            ("jvms", "gauge", jvms as u64, "JVMs being traced."),
        ] {
            let name = stems.claim(&format!("jscript_trace_{name}"), "")
                + if kind == "counter" { "_total" } else { "" };
            page.family(&name, kind, help);
            page.sample(&name, &[], value);
        }
        let folded_name = stems.claim("jscript_trace_folded_keys", "");
        let mut folded = Vec::new();
        for aggregation in aggregations {
            let (series, folded_keys) = self.series(aggregation);
            page.aggregation(&stems.of(aggregation), aggregation, &series);
            folded.push((
                format!("aggregation={}", label_value(&format!("@{}", aggregation.name))),
                folded_keys,
            ));
        }
        page.family(
            &folded_name,
            "gauge",
            "Keys beyond the cap on series, which add up under (overflow).",
        );
        for (label, count) in folded {
            page.sample(&folded_name, &[&label], count);
        }
        page.0
    }

    /// The measures by their labels, and how many keys were over the cap.
    fn series(&mut self, aggregation: &Aggregation) -> (BTreeMap<String, Measure>, usize) {
        let admitted = self.admitted.entry(aggregation.name.clone()).or_default();
        admitted.retain(|key| aggregation.contains(key));
        let names = labels(&aggregation.keys);
        let labelled = |key: &[Key]| {
            let pairs = names
                .iter()
                .zip(key)
                .map(|(name, key)| format!("{name}={}", label_value(&key_text(key))));
            pairs.collect::<Vec<_>>().join(",")
        };
        let overflow = labelled(&vec![Key::Overflow; names.len()]);
        let (mut series, mut folded) = (BTreeMap::<String, Measure>::new(), 0);
        for row in aggregation.rows() {
            let has_series = admitted.contains(row.key)
                || admitted.len() < MOST_KEYS && admitted.insert(row.key.into());
            folded += usize::from(!has_series);
            // Distinct keys may also read alike, as 1 and "1" do.
            let labels = if has_series { labelled(row.key) } else { overflow.clone() };
            series
                .entry(labels)
                .and_modify(|sum| sum.add(row.measure))
                .or_insert_with(|| row.measure.clone());
        }
        (series, folded)
    }
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn aggregation(
        &mut self,
        stem: &str,
        aggregation: &Aggregation,
        series: &BTreeMap<String, Measure>,
    ) {
        let Aggregation { name, function, unit, .. } = aggregation;
        let help = format!("@{name} = {}()", function.name());
        let mut single = |suffix: &str, kind: &str, function: Function| {
            let name = format!("{stem}{suffix}");
            self.family(&name, kind, &help);
            for (labels, measure) in series {
                self.sample(&name, &[labels], in_base_unit(measure.value(function), *unit));
            }
        };
        let kind = match function {
            Function::Count | Function::Sum => return single("_total", "counter", *function),
            Function::Min | Function::Max => return single("", "gauge", *function),
            Function::Stats => {
                single("_min", "gauge", Function::Min);
                single("_max", "gauge", Function::Max);
                "summary"
            }
            Function::Avg => "summary",
            Function::Histogram(_) => "histogram",
        };
        self.family(stem, kind, &help);
        for (labels, measure) in series {
            if let Function::Histogram(scale) = function {
                self.buckets(&format!("{stem}_bucket"), labels, measure, *scale, *unit);
            }
            self.sample(&format!("{stem}_sum"), &[labels], in_base_unit(measure.stats.sum, *unit));
            self.sample(&format!("{stem}_count"), &[labels], measure.stats.count);
        }
    }

    fn buckets(
        &mut self,
        name: &str,
        labels: &str,
        measure: &Measure,
        scale: Buckets,
        unit: Option<Unit>,
    ) {
        let bounds = upper_bounds(scale, unit);
        for (&bound, so_far) in bounds.iter().zip(measure.counts_up_to(scale, &bounds)) {
            let le = format!("le=\"{}\"", in_base_unit(Number::Int(bound.into()), unit));
            self.sample(name, &[labels, &le], so_far);
        }
        self.sample(name, &[labels, "le=\"+Inf\""], measure.stats.count);
    }

    fn family(&mut self, name: &str, kind: &str, help: &str) {
        self.0 += &format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
    }

    fn sample(&mut self, name: &str, labels: &[&str], value: impl std::fmt::Display) {
        let labels: Vec<_> = labels.iter().copied().filter(|label| !label.is_empty()).collect();
        self.0 += &match labels.join(",").as_str() {
            "" => format!("{name} {value}\n"),
            labels => format!("{name}{{{labels}}} {value}\n"),
        };
    }
}

/// Prometheus measures time in seconds.
fn in_base_unit(number: Number, unit: Option<Unit>) -> String {
    match (number, unit) {
        (_, Some(Unit::Nanoseconds)) => (number.as_f64() / 1e9).to_string(),
        (Number::Int(integer), _) => integer.to_string(),
        (Number::Float(float), _) => float.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(exposition: &mut Exposition, aggregation: &Aggregation) -> Vec<String> {
        let page = exposition.render([aggregation], &Summary::default(), 1);
        page.lines().filter(|line| line.starts_with("jscript_a")).map(String::from).collect()
    }

    #[test]
    fn each_function_has_its_metric() {
        let linear = Function::Histogram(Buckets::Linear { low: 0, high: 4, step: 2 });
        for (function, unit, expected) in [
            (Function::Count, None, "a_total 2"),
            (Function::Sum, Some(Unit::Bytes), "a_bytes_total 8"),
            (Function::Max, Some(Unit::Nanoseconds), "a_seconds 0.000000005"),
            (Function::Avg, None, "a_sum 8;a_count 2"),
            (Function::Stats, None, "a_min 3;a_max 5;a_sum 8;a_count 2"),
            (
                linear,
                None,
                r#"a_bucket{le="-1"} 0;a_bucket{le="1"} 0;a_bucket{le="3"} 1;a_bucket{le="+Inf"} 2;a_sum 8;a_count 2"#,
            ),
        ] {
            let mut aggregation = Aggregation::new("a", function, unit, vec![]);
            aggregation.record(vec![], Some(Number::Int(3)));
            aggregation.record(vec![], Some(Number::Int(5)));
            assert_eq!(
                samples(&mut Exposition::default(), &aggregation).join(";").replace("jscript_", ""),
                expected
            );
        }
    }

    #[test]
    fn keys_over_the_cap_add_up_and_never_change_series() {
        let mut exposition = Exposition::default();
        let mut aggregation = Aggregation::new("a", Function::Count, None, vec!["id".into()]);
        (0..203).for_each(|id| aggregation.record(vec![Key::Int(id)], None));
        assert_eq!(
            samples(&mut exposition, &aggregation)[0],
            r#"jscript_a_total{id="(overflow)"} 3"#
        );

        (0..50).for_each(|_| aggregation.record(vec![Key::Int(202)], None));
        let later = samples(&mut exposition, &aggregation);
        assert_eq!(
            (later.len(), later[0].as_str()),
            (MOST_KEYS + 1, r#"jscript_a_total{id="(overflow)"} 53"#)
        );
    }
}
