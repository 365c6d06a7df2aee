//! The cloud as a picture: sized by weight, coloured by package.

use super::Cloud;
use super::layout::{self, Rect};
use crate::escape::one_line;
use crate::scale::{Scale, share};
use crate::svg::palette::Palette;
use crate::svg::{MARGIN, Picture, font, xml};
use crate::{Aggregation, Options, Weight, names};

/// More cannot be read, and would take long to place.
const MOST_WORDS: usize = 500;
const LARGEST: f64 = 60.0;
const SMALLEST: f64 = 11.0;
const NARROWEST_PICTURE: f64 = 900.0;
/// The area in pixels that all words together may take, before the large ones shrink.
const INK: f64 = 400_000.0;
const LONGEST_PART: usize = 40;
/// The size of a class's name, against its method's.
const CLASS_SIZE: f64 = 0.6;

/// A word as it is drawn: `Shop.` in small letters, then `checkout`.
struct Label {
    class: String,
    method: String,
    size: f64,
}

impl Label {
    fn new(word: &str) -> Self {
        let (package, name) = names::split_package(word);
        let (class, method) = match name.rsplit_once('.') {
            Some((class, "<init>")) => ("new\u{a0}".into(), class),
            Some((class, method)) if !package.is_empty() => {
                (names::clip(&one_line(class), LONGEST_PART) + ".", method)
            }
            _ => (String::new(), name),
        };
        Label { class, method: names::clip(&one_line(method), LONGEST_PART), size: SMALLEST }
    }

    fn class_size(&self) -> f64 {
        (self.size * CLASS_SIZE).round().max(SMALLEST - 2.0)
    }

    fn text_width(&self) -> f64 {
        font::width(&self.class, self.class_size()) + font::width(&self.method, self.size)
    }

    /// With the space around it.
    fn room(&self) -> (i32, i32) {
        let height = self.size * (font::ASCENT + font::DESCENT) + 3.0;
        ((self.text_width() + self.size * 0.3 + 8.0).ceil() as i32, height.ceil() as i32)
    }
}

pub fn draw(data: &Aggregation, options: &Options) -> Picture {
    let cloud = Cloud::new(data, options, MOST_WORDS);
    let labels = labels(&cloud);
    let rects = layout::pack(labels.iter().map(Label::room));
    let extent = |edge: fn(&Rect) -> i32| f64::from(rects.iter().map(edge).max().unwrap_or(0));
    let (left, right) = (extent(|rect| -rect.x), extent(Rect::right));
    let (top, bottom) = (extent(|rect| -rect.y), extent(Rect::bottom));

    let width = (left + right + 2.0 * MARGIN).max(NARROWEST_PICTURE);
    let remark = if data.is_empty() { Some("No events.".into()) } else { cloud.remark() };
    let lines = [&options.note, &remark].into_iter().flatten().map(String::as_str);
    let mut picture = Picture::headed(width, &options.title_for(data), lines);
    let origin = ((width + left - right) / 2.0, picture.height + top);
    picture.height += top + bottom;

    let mut scale = Scale::of(data, options.weight);
    scale.unit = scale.unit.filter(|_| options.weight == Weight::Value);
    let palette = Palette::new(cloud.words.iter().map(|(word, weight)| (word.as_str(), *weight)));
    for (((word, weight), label), rect) in cloud.words.iter().zip(&labels).zip(&rects) {
        // `textLength` holds the word to its room in a font that is wider than foreseen.
        picture.body += &format!(
            "<g><title>{}: {}</title><text x=\"{:.1}\" y=\"{:.1}\" font-size=\"{}\" fill=\"{}\" \
             textLength=\"{:.1}\" lengthAdjust=\"spacingAndGlyphs\">\
             <tspan font-size=\"{}\" fill-opacity=\"0.72\">{}</tspan>{}</text></g>\n",
            xml(word),
            scale.show_value(*weight),
            origin.0 + f64::from(rect.x) + (f64::from(rect.width) - label.text_width()) / 2.0,
            origin.1 + f64::from(rect.y) + 1.5 + label.size * font::ASCENT,
            label.size,
            palette.colour(word),
            label.text_width(),
            label.class_size(),
            xml(&label.class),
            xml(&label.method),
        );
    }
    picture.add_legend(&palette, 1.0);
    picture
}

/// A word's size follows the square root of its weight, so its letters' area follows the weight.
fn labels(cloud: &Cloud) -> Vec<Label> {
    let mut labels: Vec<Label> = cloud.words.iter().map(|(word, _)| Label::new(word)).collect();
    let heaviest = cloud.words.iter().map(|(_, weight)| *weight).fold(0.0, f64::max);
    let mut largest = LARGEST;
    loop {
        for (label, (_, weight)) in labels.iter_mut().zip(&cloud.words) {
            label.size = (largest * share(*weight, heaviest).sqrt()).round().max(SMALLEST);
        }
        let ink: i32 = labels.iter().map(Label::room).map(|(width, height)| width * height).sum();
        if f64::from(ink) <= INK || largest <= 3.0 * SMALLEST {
            return labels;
        }
        largest -= 3.0;
    }
}
