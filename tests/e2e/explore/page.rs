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
        Some(Page::in_browser(Browser::chromium()?, file))
    }

    /// In Chromium, and then in Firefox.
    pub fn in_each_browser(file: &Path) -> impl Iterator<Item = Page> {
        let browsers =
            [Browser::chromium, Browser::firefox].into_iter().filter_map(|start| start());
        browsers.map(|browser| Page::in_browser(browser, file))
    }

    fn in_browser(mut browser: Browser, file: &Path) -> Page {
        browser.open(file);
        Page(browser)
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

    pub fn search(&mut self, text: &str) {
        self.fill("#search", text);
    }

    /// What the side panel says under a heading.
    #[track_caller]
    pub fn fact(&mut self, name: &str) -> String {
        let at = self.texts("#details dt").iter().position(|it| it == name);
        let at = at.unwrap_or_else(|| panic!("no {name} in {}", self.text("#details")));
        self.texts("#details dd").swap_remove(at)
    }

    /// The full names in the rows that a selector matches.
    pub fn names(&mut self, rows: &str) -> Vec<String> {
        let cells = json!(format!("{rows} td [title]"));
        let titles =
            self.eval(&format!("[...document.querySelectorAll({cells})].map(it => it.title)"));
        serde_json::from_value(titles).unwrap()
    }

    /// The numbers in a column of a table, by the rows' full names. A dash counts as 0.
    pub fn counts(&mut self, table: &str, column: &str) -> Counts {
        let numbers = self.numbers(&format!("{table} td.{column}"));
        self.names(table).into_iter().zip(numbers).collect()
    }

    pub fn numbers(&mut self, cells: &str) -> Vec<i64> {
        let number =
            |text: String| if text == "–" { 0 } else { text.replace(',', "").parse().unwrap() };
        self.texts(cells).into_iter().map(number).collect()
    }

    /// Whether an element that matches is where the reader can see it.
    pub fn shows(&mut self, selector: &str) -> bool {
        let script = format!(
            "[...document.querySelectorAll({})].some(it => {{
                const box = it.getBoundingClientRect();
                return it.contains(document.elementFromPoint(box.x + 4, box.y + box.height / 2));
            }})",
            json!(selector)
        );
        self.eval(&script) == true
    }

    /// The numbers in one column of a table, by the text in another.
    pub fn column(&mut self, names: &str, numbers: &str) -> Counts {
        let numbers = self.numbers(numbers);
        self.texts(names).into_iter().zip(numbers).collect()
    }

    /// The calls of each method in the current slice.
    pub fn calls(&mut self) -> Counts {
        self.press("Bottom-up");
        while !self.texts(".tree .more").is_empty() {
            self.click(".tree button", "Show more");
        }
        self.counts(".tree", "calls")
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

    /// Points near the two ends of the stripe with that name, at a depth of the first lane.
    #[track_caller]
    pub fn ends_of(&mut self, name: &str, y: f64) -> [(f64, f64); 2] {
        let script = format!(
            "(() => {{
                const canvas = document.querySelector('#execution canvas');
                const {{left, right}} = canvas.getBoundingClientRect();
                const all = Array.from({{length: right - left}}, (_, x) => left + x).filter(clientX => {{
                    canvas.dispatchEvent(new PointerEvent('pointermove', {{clientX, clientY: {y}}}));
                    return document.querySelector('#tooltip:not([hidden]) h3')?.textContent === {};
                }});
                return [all[0], all.at(-1)];
            }})()",
            json!(name)
        );
        let ends: [f64; 2] =
            serde_json::from_value(self.eval(&script)).expect("the stripe is in view");
        ends.map(|x| (x, y))
    }

    pub fn tooltip(&mut self, at: (f64, f64)) -> String {
        self.hover(at);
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
