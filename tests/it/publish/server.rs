//! An HTTP server on the loopback interface, whose state a test can read and change.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

pub struct Request {
    /// The server's own address, for links.
    pub origin: String,
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Response(pub u16, pub Vec<u8>);

impl Response {
    pub fn json(status: u16, value: Value) -> Self {
        Self(status, value.to_string().into_bytes())
    }

    pub fn gateway_timeout() -> Self {
        Self(504, b"<html><h1>Gateway Timeout</h1></html>".to_vec())
    }

    /// A compressed log in which the cause is far from either end.
    pub fn failed_log() -> Self {
        let filler = "[1/9] Building C object\n".repeat(200);
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        write!(packed, "{filler}src/kiln.c:3:10: fatal error: glaze.h: No such file or directory\n{filler}").unwrap();
        Self(200, packed.finish().unwrap())
    }
}

pub trait Service: Send + 'static {
    fn answer(&mut self, request: &Request) -> Response;
}

pub struct Server<S> {
    pub url: String,
    state: Arc<Mutex<S>>,
    listener: Arc<tiny_http::Server>,
}

impl<S: Service> Server<S> {
    pub fn start(service: S) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let server =
            Self { url: format!("http://{}", listener.server_addr()), state: Arc::new(service.into()), listener };
        let (origin, state, listener) = (server.url.clone(), server.state.clone(), server.listener.clone());
        std::thread::spawn(move || {
            for mut incoming in listener.incoming_requests() {
                let url = url::Url::parse(&format!("{origin}{}", incoming.url())).unwrap();
                let header =
                    |found: &tiny_http::Header| (found.field.to_string().to_lowercase(), found.value.to_string());
                let mut request = Request {
                    origin: origin.clone(),
                    method: incoming.method().to_string(),
                    path: url.path().to_owned(),
                    query: url.query_pairs().into_owned().collect(),
                    headers: incoming.headers().iter().map(header).collect(),
                    body: Vec::new(),
                };
                if incoming.as_reader().read_to_end(&mut request.body).is_ok() {
                    let Response(status, body) = state.lock().unwrap().answer(&request);
                    // The client may have been killed.
                    let _ = incoming.respond(tiny_http::Response::from_data(body).with_status_code(status));
                }
            }
        });
        server
    }

    pub fn state(&self) -> MutexGuard<'_, S> {
        self.state.lock().unwrap()
    }
}

impl<S> Drop for Server<S> {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}
