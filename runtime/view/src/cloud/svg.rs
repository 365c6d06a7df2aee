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
const LARGEST: f64 = 72.0;
const SMALLEST: f64 = 12.0;
const NARROWEST_PICTURE: f64 = 900.0;
/// The area in pixels that all words together may take, before the large ones shrink.
const INK: f64 = 460_000.0;
const LONGEST_PART: usize = 40;
/// The size of a caption, against its word's.
const CAPTION_SIZE: f64 = 0.34;
const SMALLEST_CAPTION: f64 = 8.0;

/// A word as it is drawn: `checkout`, under the small caption `Shop`.
struct Label {
    caption: String,
    word: String,
    size: f64,
}

/// One line of a label, with its baseline's distance from the label's top.
struct Line<'a> {
    text: &'a str,
    size: f64,
    baseline: f64,
}

impl Label {
    fn new(full_name: &str) -> Self {
        let (package, name) = names::split_package(full_name);
        let (caption, word) = match name.rsplit_once('.') {
            Some((class, "<init>")) => ("new", names::innermost(class)),
            Some((class, method)) if !package.is_empty() => (names::innermost(class), method),
            _ => ("", name),
        };
        let [caption, word] = [caption, word].map(|it| names::clip(&one_line(it), LONGEST_PART));
        Label { caption, word, size: SMALLEST }
    }

    fn lines(&self) -> [Line<'_>; 2] {
        let small = (self.size * CAPTION_SIZE).round().max(SMALLEST_CAPTION);
        let small = if self.caption.is_empty() { 0.0 } else { small };
        let word_top = small * (font::ASCENT + font::DESCENT);
        [
            Line { text: &self.caption, size: small, baseline: small * font::ASCENT },
            Line {
                text: &self.word,
                size: self.size,
                baseline: word_top + self.size * font::ASCENT,
            },
        ]
    }

    /// With the space around it.
    fn room(&self) -> (i32, i32) {
        let [caption, word] = self.lines();
        let width = font::width(caption.text, caption.size).max(font::width(word.text, word.size));
        let height = word.baseline + word.size * font::DESCENT;
        ((width + self.size * 0.2 + 10.0).ceil() as i32, (height + 5.0).ceil() as i32)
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
        let (colour, weight) = (palette.colour(word), scale.show_value(*weight));
        picture.body += &format!("<g fill=\"{colour}\"><title>{}: {weight}</title>", xml(word));
        for Line { text, size, baseline } in label.lines().into_iter().filter(|it| it.size > 0.0) {
            let width = font::width(text, size);
            let x = origin.0 + f64::from(rect.x) + (f64::from(rect.width) - width) / 2.0;
            let y = origin.1 + f64::from(rect.y) + baseline;
            // `textLength` holds the word to its room in a font that is wider than foreseen.
            picture.body += &format!(
                "<text x=\"{x:.1}\" y=\"{y:.1}\" font-size=\"{size}\" textLength=\"{width:.1}\" \
                 lengthAdjust=\"spacingAndGlyphs\">{}</text>",
                xml(text),
            );
        }
        picture.body += "</g>\n";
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
