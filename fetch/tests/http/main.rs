//! The HTTP client against servers on loopback that misbehave byte by byte.

mod limits;
mod origins;
mod politeness;
mod tls;

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

use amux_config::{Overrides, Settings};
use amux_fetch::Client;
use url::Url;

/// Answers each connection's one request by a script.
struct Site {
    url: Url,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `answer` gets the number of requests before this one.
    fn new(answer: impl Fn(usize, &mut TcpStream) -> std::io::Result<()> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = requests.clone();
        std::thread::spawn(move || {
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                log.lock().unwrap().push(head.join("\n").to_lowercase());
                let _ = answer(number, &mut stream);
            }
        });
        Self { url, requests }
    }

    fn always(head: impl Into<String>, body: impl Into<Vec<u8>>) -> Self {
        let (head, body) = (head.into(), body.into());
        Self::new(move |_, stream| reply(stream, &head, &body))
    }

    fn client(&self) -> Client {
        Client::new(&settings("")).trusting(&self.url)
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// `head` is the status, with any headers on further lines. Closing the connection ends the body.
fn reply(stream: &mut impl Write, head: &str, body: &[u8]) -> std::io::Result<()> {
    write!(stream, "HTTP/1.1 {}\r\nconnection: close\r\n\r\n", head.replace('\n', "\r\n"))?;
    stream.write_all(body)
}

fn settings(text: &str) -> Settings {
    let overrides = Overrides { data_dir: Some("unused".into()), ..Overrides::default() };
    let text = format!("default-registries = false\n{text}");
    Settings::parse(&text, Path::new("config.toml"), &overrides).unwrap()
}
