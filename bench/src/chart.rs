//! Draws pairs of costs as horizontal bars.

use crate::report::Bar;

const WIDTH: f64 = 760.0;
const LEFT: f64 = 16.0;
const LONGEST_BAR: f64 = 480.0;
const TOP: f64 = 52.0;
const PAIR: f64 = 62.0;

pub fn draw(bars: &[Bar]) -> String {
    let height = TOP + PAIR * bars.len() as f64;
    let longest = bars.iter().map(|bar| bar.ours.max(bar.theirs)).fold(1.0, f64::max);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" \
         font-family=\"sans-serif\" font-size=\"12\" fill=\"#1f2328\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n\
         <text x=\"{LEFT}\" y=\"26\" font-size=\"15\" font-weight=\"bold\">Time added to each call</text>\n"
    );
    for (row, bar) in bars.iter().enumerate() {
        let top = TOP + PAIR * row as f64;
        let what = bar.what.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
        svg += &format!("<text x=\"{LEFT}\" y=\"{top}\" font-weight=\"bold\">{what}</text>\n");
        for (y, nanos, who, colour) in [
            (top + 6.0, bar.ours, "jscript", "#0969da"),
            (top + 23.0, bar.theirs, &bar.peer, "#afb8c1"),
        ] {
            let length = (nanos / longest * LONGEST_BAR).max(1.0);
            let (label_x, label_y) = (LEFT + length + 6.0, y + 11.0);
            svg += &format!(
                "<rect x=\"{LEFT}\" y=\"{y}\" width=\"{length:.1}\" height=\"14\" fill=\"{colour}\"/>\
                 <text x=\"{label_x:.1}\" y=\"{label_y}\">{nanos:.1} ns, {who}</text>\n"
            );
        }
    }
    svg + "</svg>\n"
}
