//! A web server for an import to download from.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use tokio::net::TcpListener;

use crate::support::block_on;

#[derive(Clone)]
pub struct Web {
    pub url: String,
    files: Arc<Mutex<HashMap<String, Vec<u8>>>>,
    heard: Arc<Mutex<String>>,
}

impl Web {
    /// `/redirect?URL` redirects.
    pub fn start() -> Self {
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            let web = Self { url, files: Arc::default(), heard: Arc::default() };
            let this = web.clone();
            let answer = async move |request: Request| {
                *this.heard.lock().unwrap() += &format!("{} {:?}\n", request.uri(), request.headers());
                match (request.uri().path(), request.uri().query()) {
                    ("/redirect", Some(to)) => Redirect::to(to).into_response(),
                    (path, _) => {
                        this.files.lock().unwrap().get(path).cloned().ok_or(StatusCode::NOT_FOUND).into_response()
                    }
                }
            };
            tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
            web
        })
    }

    /// Returns its URL.
    pub fn serve(&self, path: &str, body: impl Into<Vec<u8>>) -> String {
        self.files.lock().unwrap().insert(path.to_owned(), body.into());
        format!("{}{path}", self.url)
    }

    /// The path and headers of every request.
    pub fn heard(&self) -> String {
        self.heard.lock().unwrap().clone()
    }
}
