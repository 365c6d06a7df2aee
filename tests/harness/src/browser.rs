//! Headless Chromium, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{PATIENCE, tool};

const FLAGS: &str = "--headless --remote-debugging-pipe --window-size=1360,900 --disable-gpu \
    --disable-quic --no-first-run --disable-background-networking --disable-component-update \
    --disable-sync --disable-dev-shm-usage";

/// One tab. Any console message, uncaught error or request for more than the page is a panic.
pub struct Browser {
    child: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    last_id: u64,
    session: Value,
    url: String,
    _profile: TempDir,
}

impl Browser {
    /// Chromium's absence is reported by [`crate::cannot_run`].
    pub fn start() -> Option<Self> {
        let profile = TempDir::new().expect("a temporary folder");
        let mut child = Command::new("sh")
            // Chromium reads commands from descriptor 3 and answers on 4.
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#])
            .arg(tool("chromium")?)
            .args(FLAGS.split_whitespace())
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("sh starts");
        let commands = child.stdin.take().expect("piped");
        let answers = BufReader::new(child.stdout.take().expect("piped"));
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            let texts = answers.split(0).map_while(Result::ok);
            texts.flat_map(|text| serde_json::from_slice(&text)).try_for_each(|it| sender.send(it))
        });
        let (session, url) = Default::default();
        let mut browser =
            Browser { child, commands, messages, last_id: 0, session, url, _profile: profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        Some(browser)
    }

    /// Returns once the page has loaded and has been drawn.
    #[track_caller]
    pub fn open(&mut self, file: &Path) {
        self.url = format!("file://{}", file.display());
        self.call("Page.navigate", json!({"url": self.url}));
        let loaded =
            format!("location.href === {} && document.readyState === 'complete'", json!(self.url));
        crate::wait_until("the page to load", || self.eval(&loaded) == true);
        self.await_drawing();
    }

    /// The value of a JavaScript expression, once any promise has settled.
    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {}", answer["result"]);
        answer["result"]["value"].take()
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
            "{{ const it = [...document.querySelectorAll({selector})].find(it => it.textContent.includes({text}));
                it.scrollIntoView({{block: 'center'}});
                const {{x, y, width, height}} = it.getBoundingClientRect();
                [x, y, width, height] }}"
        );
        serde_json::from_value(self.eval(&script)).expect("a rectangle")
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let [x, y, width, height] = self.find(selector, text);
        let point = (x + (width / 2.0).min(100.0), y + height / 2.0);
        self.drag(point, point);
    }

    #[track_caller]
    pub fn drag(&mut self, from: (f64, f64), to: (f64, f64)) {
        for (kind, point) in [
            ("mouseMoved", from),
            ("mousePressed", from),
            ("mouseMoved", to),
            ("mouseReleased", to),
        ] {
            self.mouse(kind, point, json!({"button": "left", "clickCount": 1}));
        }
        self.await_drawing();
    }

    /// `params` are those of the protocol's `Input.dispatchMouseEvent`.
    #[track_caller]
    pub fn mouse(&mut self, kind: &str, (x, y): (f64, f64), mut params: Value) {
        (params["type"], params["x"], params["y"]) = (json!(kind), json!(x), json!(y));
        self.call("Input.dispatchMouseEvent", params);
    }

    /// Types into a field, in place of what it holds.
    #[track_caller]
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.eval(&format!(
            "{{ const it = document.querySelector({}); it.focus(); it.select() }}",
            json!(selector)
        ));
        self.call("Input.insertText", json!({"text": text}));
        self.await_drawing();
    }

    #[track_caller]
    pub fn await_drawing(&mut self) {
        self.eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": params});
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        self.commands
            .write_all(format!("{command}\0").as_bytes())
            .expect("Chromium reads commands");
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).expect("Chromium answers");
            match message["method"].as_str() {
                Some("Runtime.exceptionThrown" | "Runtime.consoleAPICalled") => {
                    panic!("the page wrote to the console: {message}")
                }
                // The browser's own remarks on speed depend on the machine's load.
                Some("Log.entryAdded") if message["params"]["entry"]["level"] == "error" => {
                    panic!("the page caused an error: {message}")
                }
                Some("Network.requestWillBeSent") => {
                    let url = message["params"]["request"]["url"].as_str().unwrap_or_default();
                    assert!(
                        url == self.url || url.starts_with("data:"),
                        "the page asked for {url}"
                    );
                }
                None if message["id"] == self.last_id => {
                    assert!(message["error"].is_null(), "{method}: {message}");
                    return message["result"].take();
                }
                _ => {}
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Its other processes end when this one does.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
