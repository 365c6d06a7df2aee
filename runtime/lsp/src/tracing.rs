//! "Trace this method": asks which JVM, runs `calltree` there, and shows the tree.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::{fs, thread};

use crossbeam_channel::{Receiver, Sender, unbounded};
use lsp_server::{RequestId, Response};
use lsp_types::request::ShowMessageRequest;
use lsp_types::{
    CodeAction, CodeActionOrCommand, Command, ExecuteCommandParams, MessageActionItem, MessageType,
    ShowMessageRequestParams,
};
use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;

use crate::Host;
use crate::client::Client;
use crate::outline::Declaration;
use crate::results::Results;

pub const TRACE: &str = "jscript.trace";
pub const STOP: &str = "jscript.stop";

/// Enough of a JVM's command to tell it by, on a button.
const COMMAND_CHARS: usize = 60;
/// A file's name may have 255 bytes.
const FILE_NAME_CHARS: usize = 200;

/// The editor's initialization options.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    duration: String,
    /// More params and options for `jscript run calltree`.
    arguments: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { duration: "10s".into(), arguments: Vec::new() }
    }
}

pub struct Tracer {
    settings: Settings,
    folder: PathBuf,
    /// The question of which JVM, and the pattern that waits for its answer.
    asked: Option<(RequestId, String)>,
    running: Option<Run>,
    /// Each line that the running trace writes to standard error, then `None`.
    pub lines: Receiver<Option<String>>,
    sender: Sender<Option<String>>,
}

struct Run {
    child: Child,
    /// Such as `work.Shop.checkout in pid 4242`.
    subject: String,
    file: PathBuf,
    said: Vec<String>,
    is_stopping: bool,
}

pub fn command(title: String, method: &Declaration) -> Command {
    Command::new(title, TRACE.into(), Some(vec![method.pattern().into()]))
}

impl Tracer {
    pub fn new(settings: Settings, folder: PathBuf) -> Self {
        let (sender, lines) = unbounded();
        Tracer { settings, folder, asked: None, running: None, lines, sender }
    }

    pub fn action(&self, method: Option<&Declaration>) -> Option<CodeActionOrCommand> {
        let command = match &self.running {
            Some(_) => Command::new("Stop tracing and show the tree".into(), STOP.into(), None),
            None => command("Trace this method".into(), method?),
        };
        let title = command.title.clone();
        Some(CodeAction { title, command: Some(command), ..CodeAction::default() }.into())
    }

    pub fn execute(
        &mut self,
        order: &ExecuteCommandParams,
        host: &dyn Host,
        client: &Client,
    ) -> Result<(), String> {
        let pattern = order.arguments.first().and_then(|it| it.as_str());
        match (&*order.command, pattern, &mut self.running) {
            (STOP, _, running) => running.iter_mut().for_each(Run::stop),
            (TRACE, _, Some(run)) => {
                client.tell(MessageType::WARNING, &format!("still tracing {}", run.subject))
            }
            (TRACE, Some(pattern), None) => self.ask(pattern, host, client),
            _ => return Err(format!("the commands are `{TRACE}`, with a pattern, and `{STOP}`")),
        }
        Ok(())
    }

    /// Asks even if there is only one JVM: it may be the editor's own, or production.
    fn ask(&mut self, pattern: &str, host: &dyn Host, client: &Client) {
        let choice = |(pid, command): (u32, String)| MessageActionItem {
            title: format!("{pid} {command:.COMMAND_CHARS$}"),
            properties: Default::default(),
        };
        let choices: Vec<_> = host.jvms().into_iter().map(choice).collect();
        if choices.is_empty() {
            return client.tell(
                MessageType::ERROR,
                "no JVM is running as this user; start your program first",
            );
        }
        let question = client.request::<ShowMessageRequest>(ShowMessageRequestParams {
            typ: MessageType::INFO,
            message: format!("Choose the JVM in which to trace {pattern}"),
            actions: Some(choices),
        });
        self.asked = Some((question, pattern.into()));
    }

    pub fn take_answer(&mut self, answer: Response, host: &dyn Host, client: &Client) {
        let Some((_, pattern)) = self.asked.take_if(|(question, _)| *question == answer.id) else {
            return;
        };
        let choice = answer.response_result.unwrap_or_default();
        let pid = choice["title"].as_str().and_then(|title| title.split(' ').next()?.parse().ok());
        match pid.map(|pid| self.start(&pattern, pid, host)).transpose() {
            Ok(run) => self.running = run,
            Err(error) => {
                let folder = self.folder.display();
                client.tell(
                    MessageType::ERROR,
                    &format!("cannot start a trace in {folder}: {error}"),
                );
            }
        }
    }

    fn start(&self, pattern: &str, pid: u32, host: &dyn Host) -> io::Result<Run> {
        if !self.folder.exists() {
            fs::create_dir(&self.folder)?;
            fs::write(self.folder.join(".gitignore"), "*\n")?;
        }
        let plain = |it: &char| it.is_ascii_alphanumeric() || "._$".contains(*it);
        let name: String = pattern.chars().filter(plain).take(FILE_NAME_CHARS).collect();
        let file = self.folder.join(format!("{name}.json"));
        let mut command = host.command();
        command.args(["run", "calltree", &format!("root={pattern}"), &format!("--pid={pid}")]);
        command.arg(format!("--for={}", self.settings.duration)).arg("-o").arg(draft(&file));
        command.arg("--format=json").args(&self.settings.arguments);
        // The server's own input and output are the protocol's.
        let mut child =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let (stderr, sender) = (child.stderr.take(), self.sender.clone());
        thread::spawn(move || {
            let lines =
                stderr.into_iter().flat_map(|it| BufReader::new(it).lines().map_while(Result::ok));
            lines.map(Some).chain([None]).try_for_each(|line| sender.send(line))
        });
        let subject = format!("{pattern} in pid {pid}");
        Ok(Run { child, subject, file, said: Vec::new(), is_stopping: false })
    }

    pub fn take_line(&mut self, line: String, client: &Client) {
        if line.starts_with("Tracing ") {
            client.tell(MessageType::INFO, &line);
        } else if let Some(run) = &mut self.running {
            run.said.push(line);
        }
    }

    pub fn finish(&mut self, client: &Client) {
        let Some(mut run) = self.running.take() else { return };
        let from = |start: &str| {
            run.said
                .iter()
                .position(|line| line.starts_with(start))
                .map(|at| run.said[at..].join("\n"))
        };
        let outcome = run.child.wait();
        let written = draft(&run.file);
        let results = Results::read(&written);
        if outcome.is_ok_and(|status| status.success()) {
            let nothing = results
                .is_none()
                .then(|| format!("no call of {} ended during the trace", run.subject));
            from("warning")
                .iter()
                .chain(&nothing)
                .for_each(|it| client.tell(MessageType::WARNING, it));
        } else {
            let cause = from("error").unwrap_or_else(|| "it was killed".into());
            client.tell(MessageType::ERROR, &format!("could not trace {}: {cause}", run.subject));
        }
        let Some(results) = results else { return drop(fs::remove_file(written)) };
        let tree = run.file.with_extension("txt");
        let title =
            format!("{}{}", run.subject, if results.is_incomplete { " (incomplete)" } else { "" });
        let saved = fs::rename(written, &run.file).map_err(|error| error.to_string());
        match saved
            .and_then(|()| results.write_tree(&tree, &title).map_err(|error| error.to_string()))
        {
            Ok(()) => client.show(&tree),
            Err(error) => {
                client.tell(MessageType::ERROR, &format!("cannot save the tree: {error}"))
            }
        }
    }
}

/// A trace that sees nothing must not replace one that did.
fn draft(file: &Path) -> PathBuf {
    file.with_extension("part")
}

impl Run {
    /// A second signal would make it give up on its last events.
    fn stop(&mut self) {
        if !std::mem::replace(&mut self.is_stopping, true) {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        }
    }
}

/// No trace outlasts the editor.
impl Drop for Tracer {
    fn drop(&mut self) {
        self.running.iter_mut().for_each(Run::stop);
    }
}
