//! What the pictures share: their frame, their colours and the measure of their text.

pub mod font;
pub mod palette;

use std::io::{self, Write};

use crate::escape::one_line;
use crate::names::clip;
use palette::Palette;

pub const MARGIN: f64 = 24.0;
const INK: &str = "#1f2733";
const FAINT_INK: &str = "#5f6b7a";

/// SVG elements that fill a rectangle whose top left corner is the origin.
#[derive(Default)]
pub struct Picture {
    pub width: f64,
    pub height: f64,
    pub body: String,
}

impl Picture {
    /// Starts a picture with a title and lines of small print. It grows downwards.
    pub fn headed<'a>(width: f64, title: &str, lines: impl Iterator<Item = &'a str>) -> Self {
        let mut picture = Picture { width, height: MARGIN - 6.0, body: String::new() };
        picture.add_paragraph(title, 18.0, INK);
        for line in lines.flat_map(str::lines) {
            picture.add_paragraph(line, 12.0, FAINT_INK);
        }
        picture.height += 18.0;
        picture
    }

    fn add_paragraph(&mut self, text: &str, size: f64, colour: &str) {
        let text = clip(&one_line(text), 1000);
        let mut lines = vec![String::new()];
        for word in text.split_inclusive(' ') {
            match lines.last_mut() {
                Some(line) if font::width(&format!("{line}{word}"), size) < self.inner_width() => {
                    line.push_str(word);
                }
                _ => lines.push(word.into()),
            }
        }
        for line in lines {
            self.height += size * 1.5;
            self.add_text(MARGIN, size, colour, &line);
        }
    }

    fn add_text(&mut self, x: f64, size: f64, colour: &str, text: &str) {
        self.body += &format!(
            "<text x=\"{x:.0}\" y=\"{:.0}\" font-size=\"{size}\" fill=\"{colour}\">{}</text>\n",
            self.height,
            xml(text)
        );
    }

    pub fn inner_width(&self) -> f64 {
        self.width - 2.0 * MARGIN
    }

    /// Ends the picture with the key to its colours.
    pub fn add_legend(&mut self, palette: &Palette, opacity: f64) {
        let mut x = f64::INFINITY;
        self.height += 10.0;
        for (name, colour) in palette.legend() {
            let name = clip(&one_line(name), 60);
            let width = font::width(&name, 12.0) + 36.0;
            if x + width > self.width {
                (x, self.height) = (MARGIN, self.height + 20.0);
            }
            self.body += &format!(
                "<circle cx=\"{:.0}\" cy=\"{:.0}\" r=\"5\" fill=\"{colour}\" opacity=\"{opacity}\"/>",
                x + 5.0,
                self.height - 4.0
            );
            self.add_text(x + 15.0, 12.0, FAINT_INK, &name);
            x += width;
        }
        self.height += MARGIN;
    }
}

/// Writes one SVG file with the pictures one under another.
pub fn write(out: &mut dyn Write, pictures: &[Picture]) -> io::Result<()> {
    let width = pictures.iter().map(|picture| picture.width).fold(1.0, f64::max).ceil();
    let height = pictures.iter().map(|picture| picture.height.ceil()).sum::<f64>().max(1.0);
    writeln!(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"{}\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>",
        font::FAMILY
    )?;
    let mut top = 0.0;
    for picture in pictures {
        writeln!(out, "<g transform=\"translate(0 {top})\">\n{}</g>", picture.body)?;
        top += picture.height.ceil();
    }
    writeln!(out, "</svg>")
}

/// Text for an element's content.
pub fn xml(text: &str) -> String {
    one_line(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
