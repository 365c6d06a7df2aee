use jscript_plan::Path;
use jscript_view::Weight;

use crate::*;

#[test]
fn a_callers_time_includes_its_callees() {
    let expected = "\
@calls
  calls   total       %   self      %
      2  1.00us  100.0%  300ns  30.0%  a.Shop.buy
      4   600ns   60.0%  200ns  20.0%  ├ a.Shop.sum
      8   400ns   40.0%  400ns  40.0%  │ └ a.Shop.sum
     20   100ns   10.0%  100ns  10.0%  └ a.Item.<init>
34 calls on 4 paths; the deepest is a.Shop.sum, at depth 3
";
    assert_eq!(render(View::Tree, Format::Text, &shop()), expected);
}

#[test]
fn samples_add_up_towards_the_root_under_their_other_keys() {
    let rows = [("run work", 6), ("run", 1), ("", 1)];
    let rows = rows.map(|(names, count)| (vec![Key::Int(7), path(names)], count));
    let overflow = (vec![Key::Overflow, Key::Overflow], 2);
    let data = counts(&["pid", "stack()"], rows.into_iter().chain([overflow]));
    let expected = "\
@n
  total      %  self      %
      8  80.0%     1  10.0%  pid=7
      7  70.0%     1  10.0%  └ run
      6  60.0%     6  60.0%    └ work
      2  20.0%     2  20.0%  (overflow)
10 events on 4 paths; the deepest is work, at depth 2
";
    assert_eq!(render(View::Tree, Format::Text, &data), expected);
}

#[test]
fn what_is_folded_is_still_counted_and_the_overflow_row_stays() {
    let mut data = shop();
    data.merge(vec![Key::Overflow], &spent(5, 900));
    let options = Options { weight: Weight::Calls, ..limit(2) };
    let expected = "\
@calls
  calls   total       %   self      %
      2  1.00us  100.0%  300ns  30.0%  a.Shop.buy
     20   100ns   10.0%  100ns  10.0%  ├ a.Item.<init>
     12   600ns   60.0%                └ … 2 paths
      5                                (overflow)
2 lighter paths folded; the option `limit` or --format json shows them
39 calls on 5 paths; the deepest is a.Shop.sum, at depth 3
";
    assert_eq!(render_with(View::Tree, Format::Text, &data, &options), expected);
}

#[test]
fn a_call_that_has_not_returned_has_its_callees_time() {
    let tree = render(View::Tree, Format::Text, &calls(&[("main work", 3, 90)]));
    assert!(tree.contains("-   90ns  100.0%   0ns    0.0%  main\n"), "{tree}");
}

#[test]
fn folded_stacks_hold_self_weights() {
    assert_eq!(
        render(View::Flame, Format::Folded, &shop()),
        "a.Shop.buy 300\na.Shop.buy;a.Shop.sum 200\na.Shop.buy;a.Shop.sum;a.Shop.sum 400\n\
         a.Shop.buy;a.Item.<init> 100\n"
    );
}

#[test]
fn a_graph_counts_a_recursions_time_once() {
    let dot = render(View::Graph, Format::Dot, &shop());
    assert!(dot.contains(r"Shop.sum\n12 calls\ntotal 600ns (60.0%)\nself 600ns"), "{dot}");
    assert!(
        dot.contains(r"new Item\n20 calls") && dot.contains("n1 -> n1 [label=\" 8×\""),
        "{dot}"
    );
}

#[test]
fn pairs_make_a_graph_even_where_no_root_leads() {
    let rows = [("", "a", 1), ("a", "b", 5), ("x", "y", 3), ("y", "x", 2)];
    let data = counts(&["caller", "name"], rows.map(|(a, b, n)| (vec![text(a), text(b)], n)));
    let expected = "\
@n
  total  from      to
      5  a     ->  b
      3  x     ->  y
      2  y     ->  x
      1            a
11 calls on 3 edges
";
    assert_eq!(render(View::Graph, Format::Text, &data), expected);
}

#[test]
fn a_stack_overflows_worth_of_recursion_is_drawn() {
    let mut data = calls(&[]);
    let mut path = Path::default();
    for depth in 0..50_000 {
        path = path.child("a.A.dive");
        data.merge(vec![Key::Path(path.clone())], &spent(1, 50_000 - depth));
    }
    for (view, format) in
        [(View::Tree, Format::Text), (View::Graph, Format::Dot), (View::Flame, Format::Svg)]
    {
        let drawn = render(view, format, &data);
        assert!(drawn.contains("a.A.dive, at depth 50000") && drawn.len() < 200_000, "{view:?}");
    }
}
