//! The HTTP server for scrapers. It only reads: nothing that a client sends can change the trace.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue, X_CONTENT_TYPE_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::time::{sleep, timeout};

const MOST_CLIENTS: usize = 64;
const LONGEST_REQUEST: usize = 16 << 10;
const LONGEST_EXCHANGE: Duration = Duration::from_secs(30);

/// A client that waits for the body of the page.
pub type Scrape = oneshot::Sender<String>;

pub struct Server {
    pub address: SocketAddr,
    scrapes: mpsc::Receiver<Scrape>,
}

impl Server {
    /// Serves on the current tokio runtime, for as long as that runs.
    pub async fn bind(address: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(address).await?;
        let (sender, scrapes) = mpsc::channel(MOST_CLIENTS);
        let address = listener.local_addr()?;
        tokio::spawn(accept(listener, sender));
        Ok(Self { address, scrapes })
    }

    /// The clients that are waiting now.
    pub fn scrapes(&mut self) -> Vec<Scrape> {
        std::iter::from_fn(|| self.scrapes.try_recv().ok()).collect()
    }
}

async fn accept(listener: TcpListener, scrapes: mpsc::Sender<Scrape>) {
    let permits = Arc::new(Semaphore::new(MOST_CLIENTS));
    while let Ok(permit) = Arc::clone(&permits).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely out of descriptors, which trying again at once would not cure.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let exchange = timeout(LONGEST_EXCHANGE, serve(stream, scrapes.clone()));
        // A client that fails or stalls harms only itself.
        tokio::spawn(async move { drop((exchange.await, permit)) });
    }
}

async fn serve(stream: TcpStream, scrapes: mpsc::Sender<Scrape>) -> hyper::Result<()> {
    let service = service_fn(move |request| respond(request, scrapes.clone()));
    http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .max_buf_size(LONGEST_REQUEST)
        .serve_connection(TokioIo::new(stream), service)
        .await
}

async fn respond(
    request: Request<Incoming>,
    scrapes: mpsc::Sender<Scrape>,
) -> Result<Response<String>, Infallible> {
    let (status, body) = match (request.method(), request.uri().path()) {
        (&Method::GET | &Method::HEAD, "/metrics" | "/") => {
            let (scrape, page) = oneshot::channel();
            // If this fails, so does the wait for the page.
            let _ = scrapes.send(scrape).await;
            match page.await {
                Ok(page) => (StatusCode::OK, page),
                Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "The trace has ended.\n".into()),
            }
        }
        (&Method::GET | &Method::HEAD, _) => {
            (StatusCode::NOT_FOUND, "The metrics are at /metrics.\n".into())
        }
        _ => (StatusCode::METHOD_NOT_ALLOWED, "Use GET /metrics.\n".into()),
    };
    let headers = [
        (CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (ALLOW, "GET, HEAD"),
    ];
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().extend(headers.map(|(name, it)| (name, HeaderValue::from_static(it))));
    Ok(response)
}
