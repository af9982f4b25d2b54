//! HTTP servers on loopback, and load for them.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::Value;
use ureq::Agent;

const CONNECTIONS: usize = 16;
/// No parameters.
pub const NONE: &[(&str, &str)] = &[];

/// A server that lives as long as this value.
pub struct Server {
    pub process: Child,
    pub root: String,
    pub client: Agent,
}

impl Server {
    /// Runs the command for a free port of 127.0.0.1, and waits until `probe` answers.
    pub fn start(command: impl FnOnce(u16) -> Command, probe: &str) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut command = command(address.port());
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let server = Self { process, root: format!("http://{address}"), client: client() };
        for _ in 0..2400 {
            if server.get(probe, NONE).is_ok() {
                return Ok(server);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        bail!("{command:?} did not start")
    }

    pub fn get(&self, path: &str, query: &[(&str, impl AsRef<str>)]) -> Result<Vec<u8>> {
        self.get_with(&self.client, path, query)
    }

    pub fn json(&self, path: &str, query: &[(&str, impl AsRef<str>)]) -> Result<Value> {
        Ok(serde_json::from_slice(&self.get(path, query)?)?)
    }

    /// Searches a second over 16 connections, with each query sent once.
    pub fn throughput(&self, path: &str, queries: &[Vec<(&str, String)>]) -> Result<f64> {
        let (next, start) = (AtomicUsize::new(0), Instant::now());
        let connection = || -> Result<()> {
            let client = client();
            while let Some(query) = queries.get(next.fetch_add(1, Ordering::Relaxed)) {
                self.get_with(&client, path, query)?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads = [(); CONNECTIONS].map(|()| scope.spawn(connection));
            threads.into_iter().try_for_each(|thread| thread.join().expect("a connection panicked"))
        })?;
        Ok(queries.len() as f64 / start.elapsed().as_secs_f64())
    }

    fn get_with(
        &self,
        client: &Agent,
        path: &str,
        query: &[(&str, impl AsRef<str>)],
    ) -> Result<Vec<u8>> {
        let request = client
            .get(format!("{}{path}", self.root))
            .query_pairs(query.iter().map(|(name, value)| (*name, value.as_ref())));
        Ok(request.call()?.body_mut().read_to_vec()?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// For a command that takes its address as its last argument.
pub fn listening(mut command: Command) -> impl FnOnce(u16) -> Command {
    move |port| {
        command.arg(format!("127.0.0.1:{port}"));
        command
    }
}

fn client() -> Agent {
    Agent::config_builder().proxy(None).build().into()
}
