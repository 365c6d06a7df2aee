//! The page as a reader uses it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::{Deref, DerefMut};
use std::path::Path;

use jscript_harness::{Browser, Counts};
use serde_json::json;

/// Heights in the execution view, in pixels.
const RULER: f64 = 22.0;
const LANE_HEADING: f64 = 22.0;
const ROW: f64 = 17.0;

pub struct Page(Browser);

impl Page {
    pub fn open(file: &Path) -> Option<Page> {
        let mut browser = Browser::start()?;
        browser.open(file);
        Some(Page(browser))
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    pub fn press(&mut self, label: &str) {
        self.click("button, label", label);
    }

    pub fn filter(&mut self, field: &str, text: &str) {
        self.fill(&format!("input[name={field}]"), text);
    }

    /// The numbers in one column of a table, by the text in another.
    pub fn column(&mut self, names: &str, numbers: &str) -> Counts {
        let numbers =
            self.texts(numbers).into_iter().map(|it| it.replace(',', "").parse().unwrap_or(0));
        self.texts(names).into_iter().zip(numbers).collect()
    }

    /// The calls of each method in the current slice.
    pub fn calls(&mut self) -> Counts {
        self.press("Bottom-up");
        while !self.texts(".more").is_empty() {
            self.press("Show more");
        }
        self.column(".tree td.name", ".tree td.calls")
    }

    /// The middle of the first lane's one task, at a depth from 1.
    pub fn point(&mut self, depth: u32) -> (f64, f64) {
        let [x, y, width, _] = self.find("#execution canvas", "");
        let row =
            |row: u32| (x + width / 2.0, y + RULER + LANE_HEADING + ROW * (f64::from(row) + 0.5));
        // Pauses and waits, if there were any, each take a row above the calls.
        let first = (0..3).find(|&first| self.tooltip(row(first)).contains("Method"));
        row(first.expect("a call") + depth - 1)
    }

    pub fn select_range(&mut self, from: f64, to: f64) {
        let [x, y, width, _] = self.find("#execution canvas", "");
        self.drag((x + from * width, y + RULER / 2.0), (x + to * width, y + RULER / 2.0));
    }

    pub fn zoom(&mut self, at: (f64, f64), wheel: f64) {
        self.mouse("mouseWheel", at, json!({"deltaX": 0, "deltaY": -wheel}));
        self.await_drawing();
    }

    pub fn tooltip(&mut self, at: (f64, f64)) -> String {
        self.mouse("mouseMoved", at, json!({}));
        self.await_drawing();
        self.text("#tooltip:not([hidden])")
    }

    /// A hash of what the execution view has drawn.
    pub fn pixels(&mut self) -> u64 {
        let picture = self.eval("document.querySelector('#execution canvas').toDataURL()");
        BuildHasherDefault::<DefaultHasher>::new().hash_one(picture.as_str())
    }
}

impl Deref for Page {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.0
    }
}

impl DerefMut for Page {
    fn deref_mut(&mut self) -> &mut Browser {
        &mut self.0
    }
}
