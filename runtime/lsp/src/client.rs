//! What the server says to the editor unasked.

use std::cell::Cell;
use std::path::Path;

use crossbeam_channel::Sender;
use lsp_server::{Message, RequestId};
use lsp_types::notification::{Notification, ShowMessage};
use lsp_types::request::{CodeLensRefresh, Request, ShowDocument};
use lsp_types::{ClientCapabilities, MessageType, ShowDocumentParams, ShowMessageParams};

use crate::document::uri_of;

pub struct Client {
    sender: Sender<Message>,
    capabilities: ClientCapabilities,
    last_request: Cell<i32>,
}

impl Client {
    pub fn new(sender: Sender<Message>, capabilities: ClientCapabilities) -> Self {
        Client { sender, capabilities, last_request: Cell::new(0) }
    }

    /// If the editor has gone, the server's loop ends at its next turn.
    pub fn send(&self, message: impl Into<Message>) {
        let _ = self.sender.send(message.into());
    }

    pub fn notify<N: Notification>(&self, params: N::Params) {
        self.send(lsp_server::Notification::new(N::METHOD.into(), params));
    }

    pub fn request<R: Request>(&self, params: R::Params) -> RequestId {
        self.last_request.set(self.last_request.get() + 1);
        let id = RequestId::from(self.last_request.get());
        self.send(lsp_server::Request::new(id.clone(), R::METHOD.into(), params));
        id
    }

    pub fn tell(&self, typ: MessageType, text: &str) {
        self.notify::<ShowMessage>(ShowMessageParams { typ, message: format!("jscript: {text}") });
    }

    pub fn refresh_lenses(&self) {
        let lenses = self.capabilities.workspace.as_ref().and_then(|it| it.code_lens.as_ref());
        if lenses.is_some_and(|it| it.refresh_support == Some(true)) {
            self.request::<CodeLensRefresh>(());
        }
    }

    /// Opens the file, or else says where it is.
    pub fn show(&self, file: &Path) {
        let showing = self.capabilities.window.as_ref().and_then(|it| it.show_document.as_ref());
        match uri_of(file).filter(|_| showing.is_some_and(|it| it.support)) {
            Some(uri) => drop(self.request::<ShowDocument>(ShowDocumentParams {
                uri,
                external: None,
                take_focus: Some(true),
                selection: None,
            })),
            None => self.tell(MessageType::INFO, &format!("see {}", file.display())),
        }
    }
}
