//! Headless Chromium, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Driver, Pointer, named_key};
use crate::{PATIENCE, tool};

const FLAGS: &str = "--headless --remote-debugging-pipe --window-size=1360,900 --disable-gpu \
    --disable-quic --no-first-run --disable-background-networking --disable-component-update \
    --disable-sync --disable-dev-shm-usage";

/// Any console message, uncaught error or request for more than the page is a panic.
pub struct Chromium {
    child: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    last_id: u64,
    session: Value,
    url: String,
    _profile: TempDir,
}

impl Chromium {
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
        let (session, url, last_id) = Default::default();
        let mut browser =
            Chromium { child, commands, messages, last_id, session, url, _profile: profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        Some(browser)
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
                        url.split('#').next() == Some(&self.url) || url.starts_with("data:"),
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

fn modifiers(held: Option<&str>) -> u8 {
    held.map_or(0, |key| if key == "Shift" { 8 } else { 2 })
}

impl Driver for Chromium {
    fn navigate(&mut self, url: &str) {
        self.url = url.split('#').next().unwrap_or(url).into();
        self.call("Page.navigate", json!({"url": url}));
    }

    fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {}", answer["result"]);
        answer["result"]["value"].take()
    }

    fn point(&mut self, held: Option<&str>, steps: &[(Pointer, (f64, f64))]) {
        let mut clicks = 0;
        for &(step, (x, y)) in steps {
            clicks += u8::from(step == Pointer::Down);
            let mut params = match step {
                Pointer::Move => json!({"type": "mouseMoved"}),
                Pointer::Down => json!({"type": "mousePressed"}),
                Pointer::Up => json!({"type": "mouseReleased"}),
                Pointer::Wheel(by) => json!({"type": "mouseWheel", "deltaX": 0, "deltaY": by}),
            };
            (params["x"], params["y"]) = (json!(x), json!(y));
            params["modifiers"] = json!(modifiers(held));
            if clicks > 0 {
                (params["button"], params["clickCount"]) = (json!("left"), json!(clicks));
            }
            self.call("Input.dispatchMouseEvent", params);
        }
    }

    fn key(&mut self, held: Option<&str>, key: &str) {
        let (code, text) = match named_key(key) {
            Some((code, _)) => (code, if key == "Enter" { "\r" } else { "" }),
            None => (0, key),
        };
        for kind in ["keyDown", "keyUp"] {
            let params = json!({
                "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code,
                "modifiers": modifiers(held),
            });
            self.call("Input.dispatchKeyEvent", params);
        }
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Its other processes end when this one does.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
