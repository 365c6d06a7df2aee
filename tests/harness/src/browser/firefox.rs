//! Headless Firefox, driven over Marionette, its own form of WebDriver.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Driver, Pointer, named_key};
use crate::{PATIENCE, tool, wait_until};

/// A free port, and no traffic of Firefox's own.
const PREFERENCES: &str = r#"
    user_pref("marionette.port", 0);
    user_pref("network.dns.disabled", true);
    user_pref("network.captive-portal-service.enabled", false);
    user_pref("network.connectivity-service.enabled", false);
    user_pref("network.trr.mode", 5);
    user_pref("dom.push.connection.enabled", false);
    user_pref("app.normandy.enabled", false);
    user_pref("datareporting.policy.dataSubmissionEnabled", false);"#;

/// Any uncaught error once the page has loaded is a panic.
pub struct Firefox {
    socket: BufReader<TcpStream>,
    last_id: u64,
    _process: Running,
}

struct Running {
    child: Child,
    profile: TempDir,
}

impl Firefox {
    pub fn start() -> Option<Self> {
        let profile = TempDir::new().expect("a temporary folder");
        fs::write(profile.path().join("user.js"), PREFERENCES).expect("write the preferences");
        let child = Command::new(tool("firefox-esr")?)
            .args(["--headless", "--marionette", "--no-remote", "--offline", "--profile"])
            .arg(profile.path())
            .env("HOME", profile.path())
            .envs([("MOZ_HEADLESS_WIDTH", "1360"), ("MOZ_HEADLESS_HEIGHT", "900")])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("Firefox starts");
        let process = Running { child, profile };
        let mut port = 0;
        wait_until("Firefox listens", || {
            let text = fs::read_to_string(process.profile.path().join("MarionetteActivePort"));
            port = text.ok().and_then(|text| text.trim().parse().ok()).unwrap_or(0);
            port > 0
        });
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).expect("Firefox accepts");
        socket.set_read_timeout(Some(PATIENCE)).expect("a timeout");
        let mut browser = Firefox { socket: BufReader::new(socket), last_id: 0, _process: process };
        let _greeting = browser.receive();
        browser.call("WebDriver:NewSession", json!({}));
        browser.call("WebDriver:SetWindowRect", json!({"width": 1360, "height": 900}));
        Some(browser)
    }

    /// Each message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.socket.read_until(b':', &mut length).expect("Firefox answers");
        let length = String::from_utf8_lossy(&length).trim_end_matches(':').parse();
        let mut message = vec![0; length.expect("a message's length")];
        self.socket.read_exact(&mut message).expect("a whole message");
        serde_json::from_slice(&message).expect("JSON")
    }

    fn call(&mut self, command: &str, params: Value) -> Value {
        self.last_id += 1;
        let message = json!([0, self.last_id, command, params]).to_string();
        let packet = format!("{}:{message}", message.len());
        self.socket.get_mut().write_all(packet.as_bytes()).expect("Firefox reads commands");
        let mut answer = self.receive();
        assert!(answer[2].is_null(), "{message}: {}", answer[2]);
        answer[3].take()
    }

    /// Releasing all afterwards also keeps the next click from making a double one.
    fn act(&mut self, held: Option<&str>, sources: Value) {
        if let Some(key) = held {
            let press = json!([{"type": "key", "id": "keys", "actions": [stroke("keyDown", key)]}]);
            self.call("WebDriver:PerformActions", json!({"actions": press}));
        }
        self.call("WebDriver:PerformActions", json!({"actions": sources}));
        self.call("WebDriver:ReleaseActions", json!({}));
    }
}

fn stroke(kind: &str, key: &str) -> Value {
    json!({"type": kind, "value": named_key(key).map_or(key.into(), |(_, code)| code.to_string())})
}

impl Driver for Firefox {
    fn navigate(&mut self, url: &str) {
        self.call("WebDriver:Navigate", json!({"url": url}));
    }

    fn eval(&mut self, expression: &str) -> Value {
        let script = format!(
            "window.onerror ??= (text) => void (window.failure = text);
             if (window.failure) throw new Error(window.failure);
             return ({expression});"
        );
        self.call("WebDriver:ExecuteScript", json!({"script": script, "args": []}))["value"].take()
    }

    fn point(&mut self, held: Option<&str>, steps: &[(Pointer, (f64, f64))]) {
        let action = |&(step, (x, y)): &(Pointer, (f64, f64))| {
            let (x, y) = (x as i64, y as i64);
            match step {
                Pointer::Move => json!({"type": "pointerMove", "x": x, "y": y}),
                Pointer::Down => json!({"type": "pointerDown", "button": 0}),
                Pointer::Up => json!({"type": "pointerUp", "button": 0}),
                Pointer::Wheel(by) => {
                    json!({"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": by})
                }
            }
        };
        let device = if matches!(steps, [(Pointer::Wheel(_), _)]) { "wheel" } else { "pointer" };
        let actions: Vec<Value> = steps.iter().map(action).collect();
        self.act(held, json!([{"type": device, "id": device, "actions": actions}]));
    }

    fn key(&mut self, held: Option<&str>, key: &str) {
        let actions = [stroke("keyDown", key), stroke("keyUp", key)];
        self.act(held, json!([{"type": "key", "id": "keys", "actions": actions}]));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Its other processes end when this one does.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
