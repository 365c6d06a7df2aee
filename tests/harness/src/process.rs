//! A child process whose output is kept, and for which no wait is endless.

use std::io::{Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// How long any one wait may take. Generous, since machines may be loaded: only a hang should reach it.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// A running child. Dropping it kills it.
pub struct Process {
    child: Child,
    command: String,
    stdout: Capture,
    stderr: Capture,
}

/// What a child left behind.
#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    /// Starts `command` with all three standard streams piped.
    #[track_caller]
    pub fn spawn(command: &mut Command) -> Self {
        let spawned =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let stdout = Capture::start(child.stdout.take().expect("piped"));
        let stderr = Capture::start(child.stderr.take().expect("piped"));
        Self { child, command: format!("{command:?}"), stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Its standard output so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    /// Its standard error so far.
    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// Writes a line to its standard input.
    #[track_caller]
    pub fn send(&mut self, line: &str) {
        if let Err(error) =
            writeln!(self.child.stdin.as_mut().expect("standard input is open"), "{line}")
        {
            self.fail(&format!("cannot send `{line}`: {error}"));
        }
    }

    /// Waits for the next line of standard output that contains `text`, and returns it.
    #[track_caller]
    pub fn await_stdout(&mut self, text: &str) -> String {
        self.stdout
            .next_line(text)
            .unwrap_or_else(|| self.fail(&format!("no `{text}` on standard output")))
    }

    /// Waits for the next line of standard error that contains `text`, and returns it.
    #[track_caller]
    pub fn await_stderr(&mut self, text: &str) -> String {
        self.stderr
            .next_line(text)
            .unwrap_or_else(|| self.fail(&format!("no `{text}` on standard error")))
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().expect("ask after a child").is_none()
    }

    /// Sends it a signal, unless it has ended.
    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            kill_process(Pid::from_child(&self.child), signal).expect("signal a child");
        }
    }

    /// Closes its standard input and waits for it to end.
    #[track_caller]
    pub fn wait(mut self) -> Finished {
        drop(self.child.stdin.take());
        let start = Instant::now();
        if !(self.stdout.await_end() && self.stderr.await_end()) {
            self.fail("it does not end");
        }
        while self.is_running() {
            if start.elapsed() > PATIENCE {
                self.fail("it does not end");
            }
            thread::sleep(Duration::from_millis(2));
        }
        Finished {
            status: self.child.wait().expect("it has ended"),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }

    #[track_caller]
    fn fail(&self, problem: &str) -> ! {
        // Its last words may still be in the pipe.
        thread::sleep(Duration::from_millis(200));
        panic!(
            "{}: {problem}\n--- stdout\n{}\n--- stderr\n{}",
            self.command,
            tail(&self.stdout()),
            tail(&self.stderr())
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() && !self.stderr().is_empty() {
            eprintln!("--- stderr of {}\n{}", self.command, tail(&self.stderr()));
        }
        // Both fail only if it has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Finished {
    /// Asserts that the exit status was 0.
    #[track_caller]
    pub fn success(self) -> Self {
        self.code(0)
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn code(self, expected: i32) -> Self {
        let Self { status, stdout, stderr } = &self;
        assert_eq!(
            status.code(),
            Some(expected),
            "{status}\n--- stdout\n{}\n--- stderr\n{}",
            tail(stdout),
            tail(stderr)
        );
        self
    }

    /// Asserts that standard error contains `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", tail(&self.stderr));
        self
    }
}

fn tail(text: &str) -> &str {
    let start = (text.len().saturating_sub(8000)..text.len()).find(|&at| text.is_char_boundary(at));
    &text[start.unwrap_or(0)..]
}

/// One output stream, read by a thread of its own.
struct Capture {
    shared: Arc<(Mutex<Captured>, Condvar)>,
    /// Where the first line that `next_line` has not passed begins.
    cursor: usize,
}

#[derive(Default)]
struct Captured {
    bytes: Vec<u8>,
    ended: bool,
}

impl Capture {
    fn start(mut stream: impl Read + Send + 'static) -> Self {
        let shared = Arc::new((Mutex::new(Captured::default()), Condvar::new()));
        let writer = Arc::clone(&shared);
        thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = stream.read(&mut buffer) {
                writer.0.lock().unwrap().bytes.extend_from_slice(&buffer[..length]);
                writer.1.notify_all();
            }
            writer.0.lock().unwrap().ended = true;
            writer.1.notify_all();
        });
        Self { shared, cursor: 0 }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.shared.0.lock().unwrap().bytes).into_owned()
    }

    fn next_line(&mut self, text: &str) -> Option<String> {
        let (captured, changed) = &*self.shared;
        let mut found = None;
        let still_waiting = |captured: &mut Captured| {
            while let Some(length) =
                captured.bytes[self.cursor..].iter().position(|&byte| byte == b'\n')
            {
                let line = String::from_utf8_lossy(&captured.bytes[self.cursor..][..length]);
                self.cursor += length + 1;
                if line.contains(text) {
                    found = Some(line.into_owned());
                    return false;
                }
            }
            !captured.ended
        };
        drop(changed.wait_timeout_while(captured.lock().unwrap(), PATIENCE, still_waiting));
        found
    }

    fn await_end(&self) -> bool {
        let (captured, changed) = &*self.shared;
        changed
            .wait_timeout_while(captured.lock().unwrap(), PATIENCE, |captured| !captured.ended)
            .unwrap()
            .0
            .ended
    }
}
