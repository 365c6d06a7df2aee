//! The loop that takes the editor's messages, the workspace's changes and a trace's news in turn.

use std::error::Error;
use std::path::PathBuf;

use crossbeam_channel::select;
use lsp_server::{Connection, ErrorCode, Message, Response};
use lsp_types::notification::{self as told, Notification};
use lsp_types::request::{self as asked, Request};
use lsp_types::{
    InitializeParams, MessageType, PublishDiagnosticsParams, TextDocumentIdentifier, Uri,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use crate::client::Client;
use crate::document::{Document, Language, path_of};
use crate::methods::Methods;
use crate::outline::Outline;
use crate::tracing::{self, Settings, Tracer};
use crate::workspace::{TRACES, Watcher, Workspace};
use crate::{Host, script};

/// Speaks the protocol on standard input and output, until the editor ends it.
pub fn serve(host: &dyn Host) -> Result<(), Box<dyn Error>> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let about = json!({"name": "jscript", "version": env!("CARGO_PKG_VERSION")});
    connection
        .initialize_finish(id, json!({"capabilities": capabilities(), "serverInfo": about}))?;
    Server::new(host, &connection, serde_json::from_value(params)?)?.run(&connection)?;
    drop(connection);
    Ok(threads.join()?)
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true},
        "completionProvider": {"triggerCharacters": ["@"]},
        "hoverProvider": true,
        "codeLensProvider": {},
        "codeActionProvider": true,
        "callHierarchyProvider": true,
        "executeCommandProvider": {"commands": [tracing::TRACE, tracing::STOP]},
    })
}

struct Server<'a> {
    host: &'a dyn Host,
    client: Client,
    /// By their URIs.
    open: FxHashMap<String, Document>,
    /// The scripts that have changed since they were checked.
    unchecked: FxHashSet<String>,
    watcher: Watcher,
    /// `None` until it has been walked once.
    workspace: Option<Workspace>,
    /// Requests that wait for that.
    waiting: Vec<lsp_server::Request>,
    tracer: Tracer,
}

impl<'a> Server<'a> {
    fn new(
        host: &'a dyn Host,
        connection: &Connection,
        params: InitializeParams,
    ) -> std::io::Result<Self> {
        let mut roots = roots(&params);
        let traces = roots.first().cloned().map_or_else(std::env::current_dir, Ok)?.join(TRACES);
        if roots.is_empty() {
            roots.push(traces.clone());
        }
        let client = Client::new(connection.sender.clone(), params.capabilities);
        let settings =
            params.initialization_options.map(serde_json::from_value::<Settings>).transpose();
        let settings = settings.unwrap_or_else(|error| {
            client.tell(
                MessageType::WARNING,
                &format!("the initialization options are ignored: {error}"),
            );
            None
        });
        Ok(Server {
            host,
            client,
            open: FxHashMap::default(),
            unchecked: FxHashSet::default(),
            watcher: Watcher::start(roots),
            workspace: None,
            waiting: Vec::new(),
            tracer: Tracer::new(settings.unwrap_or_default(), traces),
        })
    }

    fn run(mut self, connection: &Connection) -> Result<(), Box<dyn Error>> {
        loop {
            // Checking may take a while, so what is typed meanwhile is checked once.
            let message = connection.receiver.try_recv().ok();
            if message.is_none() {
                self.check_scripts();
            }
            let message = match message {
                Some(message) => message,
                None => select! {
                    recv(connection.receiver) -> message => match message {
                        Ok(message) => message,
                        Err(_) => return Ok(()),
                    },
                    recv(self.watcher.changes) -> workspace => {
                        self.take_workspace(workspace?);
                        continue;
                    }
                    recv(self.tracer.lines) -> line => {
                        self.take_line(line?);
                        continue;
                    }
                },
            };
            match message {
                Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(()),
                Message::Request(request) => self.answer(request),
                Message::Response(answer) => {
                    self.tracer.take_answer(answer, self.host, &self.client)
                }
                Message::Notification(news) => {
                    if let Err(error) = self.take_news(news) {
                        self.client.tell(
                            MessageType::ERROR,
                            &format!("a malformed notification: {error}"),
                        );
                    }
                }
            }
        }
    }

    fn take_workspace(&mut self, workspace: Workspace) {
        self.workspace = Some(workspace);
        std::mem::take(&mut self.waiting).into_iter().for_each(|request| self.answer(request));
        self.client.refresh_lenses();
    }

    fn take_line(&mut self, line: Option<String>) {
        match line {
            Some(line) => self.tracer.take_line(line, &self.client),
            None => {
                self.tracer.finish(&self.client);
                self.watcher.look_now();
            }
        }
    }

    fn take_news(&mut self, news: lsp_server::Notification) -> serde_json::Result<()> {
        fn params<N: Notification>(
            news: lsp_server::Notification,
        ) -> serde_json::Result<N::Params> {
            serde_json::from_value(news.params)
        }
        match &*news.method {
            told::DidOpenTextDocument::METHOD => {
                let opened = params::<told::DidOpenTextDocument>(news)?.text_document;
                let by_name = Language::of_file(opened.uri.path().as_str().as_ref());
                if let Some(language) = by_name.or(Language::named(&opened.language_id)) {
                    self.set(Document::new(opened.uri, language, &opened.text));
                }
            }
            told::DidChangeTextDocument::METHOD => {
                let change = params::<told::DidChangeTextDocument>(news)?;
                let uri = change.text_document.uri;
                if let Some((old, new)) =
                    self.open.get(uri.as_str()).zip(change.content_changes.last())
                {
                    self.set(Document::new(uri, old.language, &new.text));
                }
            }
            // It may be a module that the others import.
            told::DidSaveTextDocument::METHOD => self.unchecked.extend(self.open.keys().cloned()),
            told::DidCloseTextDocument::METHOD => {
                let uri = params::<told::DidCloseTextDocument>(news)?.text_document.uri;
                if self.open.remove(uri.as_str()).is_some_and(|it| it.language == Language::Script)
                {
                    self.publish(uri, Vec::new());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn set(&mut self, document: Document) {
        self.unchecked.insert(document.uri.as_str().into());
        self.open.insert(document.uri.as_str().into(), document);
    }

    fn check_scripts(&mut self) {
        for uri in std::mem::take(&mut self.unchecked) {
            if let Some(document) = self.open.get(&uri).filter(|it| it.language == Language::Script)
            {
                self.publish(document.uri.clone(), script::errors(document, self.host));
            }
        }
    }

    fn publish(&self, uri: Uri, diagnostics: Vec<lsp_types::Diagnostic>) {
        let params = PublishDiagnosticsParams { uri, diagnostics, version: None };
        self.client.notify::<told::PublishDiagnostics>(params);
    }

    fn answer(&mut self, request: lsp_server::Request) {
        let needs_results = [asked::CodeLensRequest::METHOD, asked::CallHierarchyPrepare::METHOD];
        if self.workspace.is_none() && needs_results.contains(&&*request.method) {
            return self.waiting.push(request);
        }
        let response = match self.dispatch(&request.method, request.params) {
            Some(Ok(result)) => Response::new_ok(request.id, result),
            Some(Err(why)) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, why),
            None => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, request.method),
        };
        self.client.send(response);
    }

    fn dispatch(&mut self, method: &str, params: Value) -> Option<Result<Value, String>> {
        Some(match method {
            asked::Completion::METHOD => on::<asked::Completion>(params, |it| {
                let at = it.text_document_position;
                Some(script::complete(self.script(&at.text_document)?, at.position).into())
            }),
            asked::HoverRequest::METHOD => on::<asked::HoverRequest>(params, |it| {
                let at = it.text_document_position_params;
                script::hover(self.script(&at.text_document)?, at.position, self.host)
            }),
            asked::CodeLensRequest::METHOD => on::<asked::CodeLensRequest>(params, |it| {
                let document = self.document(&it.text_document)?;
                Some(match document.language {
                    Language::Script => script::lenses(document, self.host),
                    _ => self.methods().map(|methods| methods.lenses(document)).unwrap_or_default(),
                })
            }),
            asked::CodeActionRequest::METHOD => on::<asked::CodeActionRequest>(params, |it| {
                let document = self.document(&it.text_document)?;
                let outline = Outline::of(document);
                // The cursor may stand in the indentation before the method.
                let method = outline.at(document.offset(it.range.start)).or_else(|| {
                    outline
                        .methods
                        .iter()
                        .find(|m| document.covers_line(&m.span, it.range.start.line + 1))
                });
                let is_wanted = it.context.only.is_none_or(|kinds| kinds.is_empty());
                Some(self.tracer.action(method).filter(|_| is_wanted).into_iter().collect())
            }),
            asked::CallHierarchyPrepare::METHOD => {
                on::<asked::CallHierarchyPrepare>(params, |it| {
                    let at = it.text_document_position_params;
                    Some(vec![
                        self.methods()?.item_at(self.document(&at.text_document)?, at.position)?,
                    ])
                })
            }
            asked::CallHierarchyIncomingCalls::METHOD => {
                on::<asked::CallHierarchyIncomingCalls>(params, |it| {
                    self.methods()?.callers(&it.item)
                })
            }
            asked::CallHierarchyOutgoingCalls::METHOD => {
                on::<asked::CallHierarchyOutgoingCalls>(params, |it| {
                    self.methods()?.callees(&it.item)
                })
            }
            asked::ExecuteCommand::METHOD => serde_json::from_value(params)
                .map_err(|error| error.to_string())
                .and_then(|order| self.tracer.execute(&order, self.host, &self.client))
                .map(|()| Value::Null),
            _ => return None,
        })
    }

    fn document(&self, named: &TextDocumentIdentifier) -> Option<&Document> {
        self.open.get(named.uri.as_str())
    }

    fn script(&self, named: &TextDocumentIdentifier) -> Option<&Document> {
        self.document(named).filter(|it| it.language == Language::Script)
    }

    fn methods(&self) -> Option<Methods<'_>> {
        let Workspace { results, sources } = self.workspace.as_ref()?;
        Some(Methods { results: results.as_ref()?, sources, open: &self.open })
    }
}

fn on<R: Request>(
    params: Value,
    answer: impl FnOnce(R::Params) -> R::Result,
) -> Result<Value, String> {
    serde_json::from_value(params)
        .map(answer)
        .and_then(serde_json::to_value)
        .map_err(|error| error.to_string())
}

#[expect(deprecated, reason = "some editors give only the one root")]
fn roots(params: &InitializeParams) -> Vec<PathBuf> {
    match params.workspace_folders.as_deref() {
        None | Some([]) => params.root_uri.iter().filter_map(path_of).collect(),
        Some(folders) => folders.iter().filter_map(|folder| path_of(&folder.uri)).collect(),
    }
}
