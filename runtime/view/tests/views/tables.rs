use jscript_plan::{Buckets, Value};

use crate::*;

fn histogram(scale: Buckets, values: impl IntoIterator<Item = i64>) -> Aggregation {
    let mut data = Aggregation::new("h", Function::Histogram(scale), None, Vec::new());
    values.into_iter().for_each(|value| data.record(vec![], Some(Number::Int(value.into()))));
    data
}

#[test]
fn rows_come_largest_first_with_ties_by_key_and_a_limit_is_told() {
    let rows = [("b", 5), ("c", 70), ("a", 5), ("d", 1)].map(|(key, n)| (vec![text(key)], n));
    assert_eq!(
        render_with(View::Table, Format::Text, &counts(&["name"], rows), &limit(3)),
        "@n\n  count  name\n     70  c\n      5  a\n      5  b\n  … and 1 smaller row\n"
    );
}

#[test]
fn json_has_the_promised_shapes() {
    let mut times = calls(&[("a.A.f a.A.g", 1, 40), ("a.A.f a.A.g", 1, 50)]);
    times.merge(vec![Key::Overflow], &spent(1, 7));
    let lines = run(Format::Json, &[View::Tree], |output| {
        output.print("hello").unwrap();
        output.show(View::Tree, &times, &limit(1)).unwrap();
        let sizes = histogram(Buckets::Linear { low: 0, high: 20, step: 10 }, [3, 12, 14]);
        output.show(View::Table, &sizes, &Options::default()).unwrap();
    });
    let expected = [
        r#"{"type":"print","text":"hello"}"#,
        r#"{"type":"aggregation","name":"calls","function":"stats","unit":"ns","keys":["path()"],"inclusive":true,"rows":[{"key":[["a.A.f","a.A.g"]],"value":{"count":2,"sum":90,"min":40,"max":50,"avg":45.0}},{"key":["(overflow)"],"value":{"count":1,"sum":7,"min":7,"max":7,"avg":7.0},"overflow":true}]}"#,
        r#"{"type":"aggregation","name":"h","function":"lhist","unit":null,"keys":[],"rows":[{"key":[],"value":{"count":3,"sum":29,"min":3,"max":14,"avg":9.666666666666666,"p50":12,"p90":14,"p99":14,"buckets":[[0,9,1],[10,19,2]]}}]}"#,
        r#"{"type":"summary","dropped":0,"lost":0,"unfollowed":0,"open_tasks":0,"errors":0,"classes":0,"methods":0,"skipped":[],"disarmed":[],"overflowed":0}"#,
    ];
    assert_eq!(String::from_utf8(lines).unwrap().lines().collect::<Vec<_>>(), expected);
}

#[test]
fn quantiles_are_within_one_percent() {
    let linear = |low, high, step| Buckets::Linear { low, high, step };
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scales = [Buckets::Logarithmic, linear(0, 10, 10), linear(-1000, 1001, 7)];
        let (scale, floats, widest) = (scales[seed as usize % 3], random.u8(..3), random.u8(1..64));
        let mut value = || {
            let whole = random.i64(..) >> random.u8(63 - widest..64);
            match random.u8(..2) < floats {
                true => Number::Float(whole as f64 * random.f64() / 1000.0),
                false => Number::Int(whole.into()),
            }
        };
        let mut values: Vec<Number> = (0..200).map(|_| value()).collect();
        let mut data = Aggregation::new("h", Function::Histogram(scale), None, Vec::new());
        values.iter().for_each(|&value| data.record(vec![], Some(value)));
        values.sort_by(|a, b| a.as_f64().total_cmp(&b.as_f64()));
        let measure = data.rows()[0].measure;
        for (share, rank) in [(0.0, 1), (0.25, 50), (0.5, 100), (0.9, 180), (1.0, 200)] {
            let (found, right) = (measure.quantile(scale, share), values[rank - 1].as_f64());
            assert!((found.as_f64() - right).abs() <= right.abs() / 100.0, "{seed}: {found:?}");
        }
        for (low, high, count) in measure.filled_buckets(scale) {
            let is_in = |value: &&Number| match (low, high, **value) {
                (Number::Int(low), Number::Int(high), Number::Int(it)) => {
                    (low..=high).contains(&it)
                }
                (Number::Int(low), Number::Int(high), Number::Float(it)) => {
                    (low..=high).contains(&(it.floor() as i128))
                }
                _ => (low.as_f64()..=high.as_f64()).contains(&value.as_f64()),
            };
            assert_eq!(values.iter().filter(is_in).count() as u64, count, "{seed}: {low:?}");
        }
    }
}

#[test]
fn bars_cover_every_value_and_skip_long_gaps() {
    let bars = |data: &Aggregation| -> Vec<String> {
        let table = render(View::Table, Format::Text, data).replace('█', "");
        table
            .lines()
            .skip(3)
            .map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect()
    };
    assert_eq!(
        bars(&histogram(Buckets::Logarithmic, [-3, 0, 5, 6, 5000])),
        ["[-3, -1) 1", "-1 0", "0 1", "1 0", "[2, 4) 0", "[4, 8) 2", "…", "[4096, 8192) 1"]
    );
    assert_eq!(
        bars(&histogram(Buckets::Linear { low: 0, high: 15, step: 10 }, [i64::MIN, 12, i64::MAX])),
        ["< 0 1", "[0, 10) 0", "[10, 15) 1", ">= 15 1"]
    );
    assert_eq!(bars(&histogram(Buckets::Logarithmic, [i64::MIN, i64::MAX])).len(), 3);

    let mut floats = histogram(Buckets::Logarithmic, [0, 1]);
    for value in [-2.5, 0.3, 0.4, f64::INFINITY, f64::NAN] {
        floats.record(vec![], Some(Number::Float(value)));
    }
    let expected = "(-4, -2] 1;…;0 1;…;[0.25000, 0.50000) 2;[0.50000, 1) 0;[1, 2) 1;…;inf 1;NaN 1";
    assert_eq!(bars(&floats).join(";"), expected);
}

#[test]
fn csv_keeps_numbers_raw_and_disarms_formulas() {
    let rows = [(vec![text("=cmd(), \"x\""), Key::Int(-1)], 2), (vec![path("a b"), Key::Unit], 1)];
    assert_eq!(
        render(View::Table, Format::Csv, &counts(&["name", "args[0]"], rows)),
        "name,args[0],count\n\"'=cmd(), \"\"x\"\"\",-1,2\na;b,,1\n"
    );
}

#[test]
fn no_text_format_passes_a_control_character_on() {
    let data = counts(&[HOSTILE], [(vec![Key::Path([HOSTILE].into_iter().collect())], 1)]);
    let options = Options { title: Some(HOSTILE.into()), ..Options::default() };
    let mut outputs = vec![run(Format::Text, &[], |output| output.print(HOSTILE).unwrap())];
    for view in [View::Table, View::Tree, View::Graph, View::Flame, View::Cloud] {
        let textual = [Format::Text, Format::Csv, Format::Dot, Format::Svg, Format::Folded];
        for &format in view.formats().iter().filter(|format| textual.contains(format)) {
            outputs.push(render_with(view, format, &data, &options).into());
        }
    }
    for output in outputs.into_iter().map(|bytes| String::from_utf8(bytes).unwrap()) {
        assert!(
            output.contains("u{1b}") && !output.contains(['\u{1b}', '\0', '\u{202e}']),
            "{output}"
        );
    }
}

#[test]
fn a_wrong_option_is_named() {
    let set = |name, value: Value| Options::default().set(name, &value).unwrap_err();
    assert!(set("limt", 5.into()).starts_with("unknown option `limt`; the options are title"));
    assert!(set("limit", (-1).into()).contains("positive integer"));
    assert!(set("weight", "size".into()).contains("\"calls\""));
}
