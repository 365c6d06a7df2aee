//! How wide text will be, without the font at hand.

/// These two have nearly the same widths, and other sans-serif fonts are narrower. So text stays
/// within the room measured here, whichever font the reader has.
pub const FAMILY: &str = "'DejaVu Sans',Verdana,sans-serif";

/// How far letters reach above and below the baseline, in ems.
pub const ASCENT: f64 = 0.8;
pub const DESCENT: f64 = 0.24;

/// DejaVu Sans from the space to the tilde, in hundredths of an em.
const ASCII_WIDTHS: [u8; 95] = [
    32, 41, 46, 84, 64, 96, 78, 28, 40, 40, 50, 84, 32, 37, 32, 34, 64, 64, 64, 64, 64, 64, 64, 64,
    64, 64, 34, 34, 84, 84, 84, 54, 100, 69, 69, 70, 78, 64, 58, 78, 76, 30, 30, 66, 56, 87, 75,
    79, 61, 79, 70, 64, 62, 74, 69, 99, 69, 62, 69, 40, 34, 40, 84, 50, 50, 62, 64, 55, 64, 62, 36,
    64, 64, 28, 28, 58, 28, 98, 64, 62, 64, 64, 42, 53, 40, 64, 60, 82, 60, 60, 53, 64, 34, 64, 84,
];
const OTHER_WIDTH: u8 = 110;

pub fn width(text: &str, size: f64) -> f64 {
    let of = |letter: char| ASCII_WIDTHS.get((letter as usize).wrapping_sub(32)).copied();
    text.chars().map(|letter| f64::from(of(letter).unwrap_or(OTHER_WIDTH))).sum::<f64>() * size
        / 100.0
}

/// As much of the text as fits the room, with `…` for the rest. Empty if too little does.
pub fn fit(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.into();
    }
    let mut left = room - width("…", size);
    let fits = |letter: &char| {
        left -= width(letter.encode_utf8(&mut [0; 4]), size);
        left >= 0.0
    };
    let start: String = text.chars().take_while(fits).collect();
    if start.len() < 3 { String::new() } else { start + "…" }
}
