//! A running server, and a client plain enough to send any header.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub const OURS: &str = "[registries.ours]\nkind = 'catalog'\nurl = 'ours.jsonl'\n";
pub const PATIENCE: Duration = Duration::from_mins(2);

pub struct Serving {
    pub child: Child,
    pub address: String,
    log: PathBuf,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: Vec<u8>,
}

/// `tool-0`, `tool-1` and so on, each more popular than the last. Odd ones are for Pi alone.
pub fn tools(count: usize) -> Vec<Value> {
    let tool = |n: usize| {
        json!({"pluginId": format!("tool-{n}"), "description": "Queries a database",
            "agents": [(["claude", "pi"][n % 2])], "formats": ["skill-file"], "weeklyDownloads": n})
    };
    (0..count).map(tool).collect()
}

/// Replaces the catalog that [`OURS`] names, in one step, since a server may be reading it.
pub fn stock(sandbox: &Sandbox, rows: &[Value]) {
    let lines: Vec<_> = rows.iter().map(Value::to_string).collect();
    fs_err::rename(sandbox.write("next", lines.join("\n")), sandbox.path("ours.jsonl")).unwrap();
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting");
        std::thread::sleep(Duration::from_millis(25));
    }
}

impl Serving {
    /// A server that leaves refreshes to the test.
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::with(sandbox, &["--no-refresh"])
    }

    /// The variables `READ`, `ADMIN` and `GIT_TOKEN` hold tokens, for settings that name them.
    pub fn with(sandbox: &Sandbox, args: &[&str]) -> Self {
        let log = sandbox.path(&format!("serve-{}.log", fastrand::u64(..)));
        let mut command = sandbox.command(&["serve", "--listen", "127.0.0.1:0"]);
        command.args(args).env("READ", "reader-one, reader-two").env("ADMIN", "admin-secret");
        command.env("GIT_TOKEN", "git-secret").env("PATH", std::env::var_os("PATH").unwrap());
        let child =
            command.stderr(fs_err::File::create(&log).unwrap().into_file()).spawn().unwrap();
        let mut serving = Self { child, address: String::new(), log };
        eventually(|| {
            assert!(serving.child.try_wait().unwrap().is_none(), "{}", serving.log());
            let url = serving.events("listening").pop().map(|event| event["url"].clone());
            serving.address = url.map_or_else(String::new, |url| url.as_str().unwrap()[7..].into());
            !serving.address.is_empty()
        });
        serving
    }

    #[cfg(unix)]
    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn log(&self) -> String {
        fs_err::read_to_string(&self.log).unwrap()
    }

    /// The log's lines with that message.
    pub fn events(&self, message: &str) -> Vec<Value> {
        let log = self.log();
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["message"] == message).collect()
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Sends `request`, such as `GET /`, and leaves the answer to be read.
    pub fn send(&self, request: &str, headers: &[&str]) -> TcpStream {
        let host = format!("Host: {}", self.address);
        let has_host = headers.iter().any(|header| header.starts_with("Host:"));
        let lines = [headers, &[host.as_str()][usize::from(has_host)..]].concat().join("\r\n");
        let mut stream = self.connect();
        stream.write_all(format!("{request} HTTP/1.0\r\n{lines}\r\n\r\n").as_bytes()).unwrap();
        stream
    }

    pub fn ask(&self, request: &str, headers: &[&str]) -> Reply {
        Reply::read(self.send(request, headers))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), &[])
    }

    /// The answer of an `/api/v1/` route that must succeed.
    #[track_caller]
    pub fn json(&self, route: &str) -> Value {
        let reply = self.get(&format!("/api/v1/{route}"));
        assert_eq!(reply.status, 200, "{}", reply.text());
        reply.json()
    }

    /// The value of the first sample that starts with `series`, or 0.
    pub fn metric(&self, series: &str) -> u64 {
        let all = self.ask("GET /metrics", &["Authorization: Bearer reader-one"]).text();
        let line = all.lines().find(|line| line.starts_with(series));
        line.map_or(0, |line| line.rsplit(' ').next().unwrap().parse().unwrap())
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Reply {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        // A server that answers before it has read everything resets the connection afterwards.
        let _ = stream.read_to_end(&mut bytes);
        let end = bytes.windows(4).position(|four| four == b"\r\n\r\n").expect("an answer");
        let head = String::from_utf8_lossy(&bytes[..end]).into_owned();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Checks that this is the command line's error JSON, and that it names `cause`.
    #[track_caller]
    pub fn failed(&self, status: u16, cause: &str) {
        assert_eq!(self.status, status, "{}", self.text());
        let failure = self.json();
        assert_eq!(failure["ok"], false);
        assert!(failure["error"]["message"].as_str().unwrap().contains(cause), "{failure}");
    }
}
