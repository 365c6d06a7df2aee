//! One tab of a headless browser, worked with the mouse and the keyboard.

mod chromium;
mod firefox;

use std::path::Path;

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
enum Pointer {
    Move,
    Down,
    Up,
    Wheel(i32),
}

/// `held` is `Shift` or `Control`.
trait Driver {
    fn navigate(&mut self, url: &str);
    fn eval(&mut self, expression: &str) -> Value;
    fn point(&mut self, held: Option<&str>, steps: &[(Pointer, (f64, f64))]);
    fn key(&mut self, held: Option<&str>, key: &str);
}

/// The code of a key that types no letter, for DevTools and for WebDriver.
fn named_key(key: &str) -> Option<(u8, char)> {
    Some(match key {
        "Backspace" => (8, '\u{e003}'),
        "Tab" => (9, '\u{e004}'),
        "Enter" => (13, '\u{e006}'),
        "Shift" => (16, '\u{e008}'),
        "Control" => (17, '\u{e009}'),
        "Escape" => (27, '\u{e00c}'),
        "PageDown" => (34, '\u{e00f}'),
        "End" => (35, '\u{e010}'),
        "ArrowLeft" => (37, '\u{e012}'),
        "ArrowUp" => (38, '\u{e013}'),
        "ArrowRight" => (39, '\u{e014}'),
        "ArrowDown" => (40, '\u{e015}'),
        _ => return None,
    })
}

/// A browser's absence is reported by [`crate::cannot_run`].
pub struct Browser(Box<dyn Driver>);

impl Browser {
    pub fn chromium() -> Option<Self> {
        Some(Browser(Box::new(chromium::Chromium::start()?)))
    }

    pub fn firefox() -> Option<Self> {
        Some(Browser(Box::new(firefox::Firefox::start()?)))
    }

    #[track_caller]
    pub fn open(&mut self, file: &Path) {
        self.follow(&format!("file://{}", file.display()));
    }

    /// Loads a link afresh. Returns once the page has been drawn.
    #[track_caller]
    pub fn follow(&mut self, link: &str) {
        for url in ["about:blank", link] {
            self.0.navigate(url);
            self.await_true(&format!(
                "location.href === {} && document.readyState === 'complete'",
                json!(url)
            ));
        }
        self.await_drawing();
    }

    /// Presses the browser's Back button.
    #[track_caller]
    pub fn back(&mut self) {
        self.eval(
            "new Promise(done => (addEventListener('popstate', () => done()), history.back()))",
        );
        self.await_drawing();
    }

    /// The value of a JavaScript expression, once any promise has settled.
    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        self.0.eval(expression)
    }

    #[track_caller]
    pub fn await_true(&mut self, expression: &str) {
        crate::wait_until(expression, || self.eval(expression) == true);
    }

    /// The text of each element that a CSS selector matches.
    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!(
            "[...document.querySelectorAll({})].map(it => it.textContent)",
            json!(selector)
        );
        serde_json::from_value(self.eval(&all)).expect("texts")
    }

    /// The left, top, width and height of the first element that matches and holds `text`.
    #[track_caller]
    pub fn find(&mut self, selector: &str, text: &str) -> [f64; 4] {
        let (selector, text) = (json!(selector), json!(text));
        let script = format!(
            "(() => {{
                const it = [...document.querySelectorAll({selector})].find(it => it.textContent.includes({text}));
                it.scrollIntoView({{block: 'center'}});
                const {{x, y, width, height}} = it.getBoundingClientRect();
                return [x, y, width, height];
            }})()"
        );
        serde_json::from_value(self.eval(&script)).expect("a rectangle")
    }

    /// Where to click on such an element.
    #[track_caller]
    pub fn place(&mut self, selector: &str, text: &str) -> (f64, f64) {
        let [x, y, width, height] = self.find(selector, text);
        (x + (width / 2.0).min(100.0), y + height / 2.0)
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let point = self.place(selector, text);
        self.drag(point, point);
    }

    /// Clicks with `Shift` or `Control` held.
    pub fn click_with(&mut self, held: &str, at: (f64, f64)) {
        self.point(Some(held), &[Pointer::Move, Pointer::Down, Pointer::Up].map(|step| (step, at)));
    }

    pub fn double_click(&mut self, at: (f64, f64)) {
        use Pointer::*;
        self.point(None, &[Move, Down, Up, Down, Up].map(|step| (step, at)));
    }

    pub fn drag(&mut self, from: (f64, f64), to: (f64, f64)) {
        use Pointer::*;
        self.point(None, &[(Move, from), (Down, from), (Move, to), (Up, to)]);
    }

    pub fn hover(&mut self, at: (f64, f64)) {
        self.point(None, &[(Pointer::Move, at)]);
    }

    pub fn wheel(&mut self, at: (f64, f64), down: i32) {
        self.point(None, &[(Pointer::Wheel(down), at)]);
    }

    /// Presses keys such as `a`, `Enter` or `Shift+Tab`, which spaces part.
    pub fn keys(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let (held, key) =
                key.split_once('+').map_or((None, key), |(held, key)| (Some(held), key));
            self.0.key(held, key);
        }
        self.await_drawing();
    }

    /// Pastes into a field, in place of what it holds.
    #[track_caller]
    pub fn fill(&mut self, selector: &str, text: &str) {
        let (selector, text) = (json!(selector), json!(text));
        self.eval(&format!(
            "[document.querySelector({selector})].map(it =>
                (it.focus(), it.select(), document.execCommand('insertText', false, {text})))"
        ));
        self.await_drawing();
    }

    #[track_caller]
    pub fn await_drawing(&mut self) {
        self.eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    fn point(&mut self, held: Option<&str>, steps: &[(Pointer, (f64, f64))]) {
        self.0.point(held, steps);
        self.await_drawing();
    }
}
