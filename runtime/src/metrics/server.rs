//! Just enough HTTP for a scraper. It only reads: nothing that a client sends can change the trace.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::time::{sleep, timeout};

const MOST_CLIENTS: usize = 64;
const LONGEST_REQUEST: u64 = 16 << 10;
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
    let seats = Arc::new(Semaphore::new(MOST_CLIENTS));
    while let Ok(seat) = Arc::clone(&seats).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely out of descriptors, which trying again at once would not cure.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let exchange = timeout(LONGEST_EXCHANGE, serve(stream, scrapes.clone()));
        // A client that fails or stalls harms only itself.
        tokio::spawn(async move { drop((exchange.await, seat)) });
    }
}

async fn serve(mut stream: TcpStream, scrapes: mpsc::Sender<Scrape>) -> io::Result<()> {
    let mut lines = BufReader::new((&mut stream).take(LONGEST_REQUEST)).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    while lines.next_line().await?.is_some_and(|header| !header.is_empty()) {}

    let mut words = request.split([' ', '?']);
    let method = words.next().unwrap_or_default();
    let (status, body) = match (method, words.next()) {
        ("GET" | "HEAD", Some("/metrics" | "/")) => {
            let (scrape, page) = oneshot::channel();
            // If this fails, so does the wait for the page.
            let _ = scrapes.send(scrape).await;
            page.await
                .map_or(("503 Service Unavailable", "The trace has ended.\n".into()), |page| {
                    ("200 OK", page)
                })
        }
        ("GET" | "HEAD", _) => ("404 Not Found", "The metrics are at /metrics.\n".into()),
        _ => ("405 Method Not Allowed", "Use GET /metrics.\n".into()),
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         X-Content-Type-Options: nosniff\r\nAllow: GET, HEAD\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all((head + if method == "HEAD" { "" } else { &body }).as_bytes()).await?;
    stream.shutdown().await
}
