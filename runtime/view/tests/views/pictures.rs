use jscript_plan::Path;

use crate::*;

fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    assert!(!document.descendants().any(|node| node.has_tag_name("script")));
    document
        .descendants()
        .filter(|it| it.is_text())
        .flat_map(|it| it.text())
        .map(String::from)
        .collect()
}

/// About 20,000 paths through 200 methods.
fn tangle() -> Aggregation {
    let mut random = fastrand::Rng::with_seed(7);
    let mut data = calls(&[]);
    let mut pending = vec![(Path::default(), 0, 1_000_000_000)];
    while let Some((parent, method, nanos)) = pending.pop() {
        let path = parent.child(format!("app.Part{}.m{method}", method % 9));
        data.merge(vec![Key::Path(path.clone())], &spent(random.u64(1..999), nanos));
        for callee in
            [method + 1 + method % 7, method * 3 + 2].into_iter().filter(|_| nanos > 30_000)
        {
            pending.push((path.clone(), callee % 200, nanos * random.i128(45..50) / 100));
        }
    }
    data
}

#[test]
fn a_large_graph_is_pruned_to_a_connected_one_that_graphviz_draws() {
    let data = tangle();
    assert!(data.len() > 20_000);
    for view in [View::Graph, View::Tree] {
        let dot = render(view, Format::Dot, &data);
        assert!(dot.len() < 100_000 && dot.contains("lighter nodes and"), "{dot}");
        let plain = through("dot", &["-Tplain"], dot.as_bytes());
        assert_eq!(plain.lines().filter(|line| line.starts_with("node ")).count(), 60);
        assert!((1..60).all(|node| dot.contains(&format!("-> n{node} "))));
    }
}

#[test]
fn markup_in_a_name_stays_text_in_every_picture() {
    let data = counts(&["stack()"], [(vec![Key::Path([HOSTILE].into_iter().collect())], 1)]);
    for view in [View::Tree, View::Graph, View::Flame, View::Cloud] {
        let texts = texts(&render(view, Format::Svg, &data));
        let kept = |text: &String| text.starts_with("=1+1 </text><script>&amp;\"];x->y;\\N\\u{1b}");
        assert!(texts.iter().any(kept), "{view:?}: {texts:?}");
    }
}

#[test]
fn a_cloud_does_not_depend_on_the_order_of_its_events() {
    let row = |n: u64| (vec![text(&format!("p{}.Class.method{n}", n % 12))], 1 + 500 / (n + 1));
    let forwards = counts(&["frame"], (0..150).map(row));
    let svg = render(View::Cloud, Format::Svg, &forwards);
    assert_eq!(svg, render(View::Cloud, Format::Svg, &counts(&["frame"], (0..150).rev().map(row))));
    assert!(texts(&svg).contains(&"The top 100 of 150 words.".into()));
    assert_eq!(
        render_with(View::Cloud, Format::Text, &forwards, &limit(2)),
        "p0.Class.method0:501\np1.Class.method1:251\n"
    );
}

#[test]
fn a_name_in_a_path_is_a_word_that_a_recursion_counts_once() {
    let stacks = counts(&["stack()"], [(vec![path("a b b")], 3), (vec![path("a")], 1)]);
    assert_eq!(render(View::Cloud, Format::Text, &stacks), "a:4\nb:3\n");
    assert_eq!(
        render(View::Cloud, Format::Text, &shop()),
        "a.Shop.buy:1000\na.Shop.sum:600\na.Item.<init>:100\n"
    );
}

#[test]
fn a_flames_boxes_are_as_wide_as_their_weights() {
    let svg = render(View::Flame, Format::Svg, &shop());
    let document = roxmltree::Document::parse(&svg).unwrap();
    let boxes = document.descendants().filter(|node| node.has_attribute("rx"));
    let widths: Vec<f64> =
        boxes.map(|it| it.attribute("width").unwrap().parse().unwrap()).collect();
    let shares: Vec<f64> = widths.iter().map(|width| (width / widths[0] * 100.0).round()).collect();
    assert_eq!(shares, [100.0, 60.0, 40.0, 10.0]);
}

#[test]
fn go_reads_the_profile() {
    let show =
        |output: &mut Output| output.show(View::Flame, &shop(), &Options::default()).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, run(Format::Pprof, &[View::Flame], show)).unwrap();
    let top = through("go", &["tool", "pprof", "-top", file.path().to_str().unwrap()], b"");
    let rows: Vec<Vec<&str>> = top.lines().map(|line| line.split_whitespace().collect()).collect();
    let flat_and_total =
        |name| rows.iter().find(|it| it.last() == Some(&name)).map(|it| (it[0], it[3]));
    assert_eq!(flat_and_total("a.Shop.buy"), Some(("300ns", "1000ns")), "{top}");
    assert_eq!(flat_and_total("a.Item.<init>"), Some(("100ns", "100ns")), "{top}");
}

#[test]
fn a_picture_with_nothing_in_it_is_still_a_picture() {
    for view in [View::Tree, View::Graph, View::Flame, View::Cloud] {
        assert!(texts(&render(view, Format::Svg, &calls(&[]))).contains(&"@calls".into()));
    }
    assert!(
        !texts(&String::from_utf8(run(Format::Svg, &[View::Cloud], |_| ())).unwrap()).is_empty()
    );
}
