//! A flame graph: each box is as wide as its weight, and stands on its caller.

use jscript_plan::Path;

use crate::escape::one_line;
use crate::scale::{percent, share};
use crate::svg::palette::Palette;
use crate::svg::{MARGIN, Picture, font, xml};
use crate::tree::{ROOT, Tree};
use crate::units::counted;
use crate::{Aggregation, Options, names};

const WIDTH: f64 = 1280.0;
const ROW_HEIGHT: f64 = 18.0;
const FONT_SIZE: f64 = 11.0;
const OPACITY: f64 = 0.42;
const DEFAULT_LIMIT: usize = 10_000;
/// In pixels.
const NARROWEST: f64 = 0.25;
const DEEPEST: usize = 500;

/// How one box looks.
pub struct Paint {
    pub colour: &'static str,
    pub opacity: f64,
    /// Follows its name in its tooltip.
    pub remark: String,
}

pub fn draw(data: &Aggregation, options: &Options) -> Picture {
    draw_boxes(data, options, None)
}

/// With a look for each box, by its path, in place of colours by package.
pub fn draw_painted(data: &Aggregation, options: &Options, paint: Painter) -> Picture {
    draw_boxes(data, options, Some(paint))
}

type Painter<'p> = &'p dyn Fn(&Path) -> Paint;

fn draw_boxes(data: &Aggregation, options: &Options, painter: Option<Painter>) -> Picture {
    let tree = Tree::new(data, options.weight);
    let width_of = |node| share(tree.weight(node), tree.weight(ROOT)) * (WIDTH - 2.0 * MARGIN);
    let kept = tree.heaviest(options.limit.unwrap_or(DEFAULT_LIMIT));
    let visible = |&node: &usize| width_of(node) >= NARROWEST && tree.nodes[node].depth <= DEEPEST;
    let drawn: Vec<usize> = (1..tree.nodes.len()).filter(|&it| kept[it]).filter(visible).collect();

    let mut remark = tree.closing_line();
    if drawn.len() + 1 < tree.nodes.len() {
        let left_out = counted((tree.nodes.len() - 1 - drawn.len()) as u64, "frame");
        remark += &format!("; {left_out} too narrow or too deep to draw");
    }
    let lines = options.note.as_deref().into_iter().chain([remark.as_str()]);
    let mut picture = Picture::headed(WIDTH, &options.title_for(data), lines);

    let by_package = drawn.iter().filter(|_| painter.is_none());
    let palette = Palette::new(by_package.map(|&it| (&*tree.nodes[it].name, tree.weight(it))));
    let rows = drawn.iter().map(|&node| tree.nodes[node].depth).max().unwrap_or(0);
    picture.height += rows as f64 * ROW_HEIGHT;
    // Where each node's next child starts.
    let mut next_x = vec![MARGIN; tree.nodes.len()];
    let mut paths = vec![Path::default(); tree.nodes.len()];
    for index in drawn {
        let (node, width) = (&tree.nodes[index], width_of(index));
        let (x, y) = (next_x[node.parent], picture.height - node.depth as f64 * ROW_HEIGHT);
        next_x[index] = x;
        next_x[node.parent] += width;
        let Paint { colour, opacity, remark } = match painter {
            Some(paint) => {
                paths[index] = paths[node.parent].child(node.name.clone());
                paint(&paths[index])
            }
            None => {
                let share = percent(tree.weight(index), tree.weight(ROOT));
                let remark = format!("{}, {share}", tree.scale.show_weight(node.total));
                Paint { colour: palette.colour(&node.name), opacity: OPACITY, remark }
            }
        };
        picture.body += &format!(
            "<g><title>{} ({remark})</title><rect x=\"{x:.2}\" y=\"{y:.0}\" width=\"{:.2}\" \
             height=\"{}\" rx=\"2\" fill=\"{colour}\" opacity=\"{opacity:.2}\"/>",
            xml(&node.name),
            width - (width / 4.0).min(1.0),
            ROW_HEIGHT - 1.0,
        );
        let label = label(&one_line(&node.name), width - 8.0);
        if !label.is_empty() {
            let (x, y, label) = (x + 4.0, y + 12.5, xml(&label));
            picture.body += &format!(
                "<text x=\"{x:.1}\" y=\"{y:.1}\" font-size=\"{FONT_SIZE}\">{label}</text>"
            );
        }
        picture.body += "</g>\n";
    }
    picture.add_legend(&palette, OPACITY);
    picture
}

/// The fullest form of the name that fits. The method's name is the last part to go.
fn label(name: &str, room: f64) -> String {
    let (package, short) = (names::split_package(name).0, names::short(name));
    let (class, method) = short.rsplit_once('.').filter(|_| !package.is_empty()).unzip();
    let inner =
        class.zip(method).map(|(class, method)| format!("{}.{method}", names::innermost(class)));
    let forms = [Some(name), Some(&short), inner.as_deref()];
    match forms.into_iter().flatten().find(|form| font::width(form, FONT_SIZE) <= room) {
        Some(form) => form.into(),
        None => font::fit(method.unwrap_or(&short), FONT_SIZE, room),
    }
}
