//! One local registry, on a thread of its own.

use std::fmt::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use amux_model::PluginDetail;
use axum::body::{Body, Bytes};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::oneshot;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use crate::fault::Effect;
use crate::{Fault, Protocol, Reply, Request, Stock};

/// A registry on a free port of 127.0.0.1. Dropping it closes the port.
pub struct Server {
    protocol: &'static Protocol,
    root: String,
    state: Arc<Mutex<State>>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

#[derive(Default)]
struct State {
    stock: Stock,
    faults: Vec<Fault>,
    requests: Vec<Request>,
}

impl Server {
    /// Serves `rows` in the shapes of `protocol`.
    pub fn start(
        protocol: &'static Protocol,
        rows: impl IntoIterator<Item = PluginDetail>,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        listener.set_nonblocking(true).unwrap();
        let root = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { stock: Stock::new(rows), ..State::default() }));
        let (own_root, own_state) = (root.clone(), Arc::clone(&state));
        let handle = move |request: axum::extract::Request| {
            let request = Request::read(&own_root, &request.into_parts().0);
            respond(own_state.lock().unwrap().take(protocol, request))
        };
        let compression = CompressionLayer::new().quality(CompressionLevel::Fastest);
        let routes = axum::Router::new().fallback(handle).layer(compression);
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                tokio::spawn(axum::serve(listener, routes).into_future());
                let _ = stopped.await;
            });
        });
        Self { protocol, root, state, running: Some((stop, thread)) }
    }

    /// Serves the protocol's first `count` samples.
    pub fn with_samples(protocol: &'static Protocol, count: usize) -> Self {
        Self::start(protocol, (0..count).map(protocol.sample))
    }

    /// Its address, without a closing slash.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// The `[registries.NAME]` table that points amux at it, with no rate limit to speak of.
    pub fn settings(&self, name: &str) -> String {
        let kind = self.protocol.kind;
        let mut table =
            format!("[registries.{name}]\nkind = '{kind}'\nrequests-per-second = 10000\n");
        for (key, path) in self.protocol.addresses {
            writeln!(table, "{key} = '{}{path}'", self.root).unwrap();
        }
        table
    }

    /// Publishes a row, new or again.
    pub fn add(&self, row: PluginDetail) {
        self.state().stock.put(Timestamp::now(), row);
    }

    /// Changes a row.
    pub fn change(&self, id: &str, edit: impl FnOnce(&mut PluginDetail)) {
        edit(&mut self.state().stock.touch(id).detail);
    }

    /// Lays `fields` over a row's wire form, for oddities that a catalog cannot express.
    pub fn patch(&self, id: &str, fields: Value) {
        self.state().stock.touch(id).patch = fields;
    }

    /// Removes a row.
    pub fn remove(&self, id: &str) {
        self.state().stock.touch(id).removed = true;
    }

    /// Adds a fault. Where several strike a request, the earliest wins.
    pub fn fail(&self, fault: Fault) {
        self.state().faults.push(fault);
    }

    /// Ends all faults.
    pub fn heal(&self) {
        self.state().faults.clear();
    }

    /// How many requests [`Self::take_requests`] would return.
    pub fn request_count(&self) -> usize {
        self.state().requests.len()
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state().requests)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl State {
    /// Notes a request, and gives its reply with the fault that strikes it.
    fn take(&mut self, protocol: &Protocol, mut request: Request) -> (Reply, Option<Effect>) {
        let answer = |request: &Request| (protocol.answer)(request, &self.stock);
        let effect = self.faults.iter_mut().find_map(|fault| fault.strike(&request));
        let reply = match &effect {
            None | Some(Effect::Delay(_) | Effect::Trickle(_)) => answer(&request),
            Some(Effect::FirstPage) => {
                let mut first = request.clone();
                first.query.retain(|name, _| !["cursor", "offset", "from"].contains(&&**name));
                answer(&first)
            }
            Some(Effect::Reply(reply)) => reply.clone(),
            Some(Effect::Silence | Effect::Reset) => Reply::text("").status(0),
        };
        request.status = reply.status;
        self.requests.push(request);
        (reply, effect)
    }
}

async fn respond((Reply { status, headers, body }, effect): (Reply, Option<Effect>)) -> Response {
    let body = match effect {
        Some(Effect::Silence) => std::future::pending().await,
        Some(Effect::Reset) => {
            let broken = async { Err::<Bytes, _>(std::io::Error::other("reset")) };
            return Response::new(Body::from_stream(stream::once(broken)));
        }
        Some(Effect::Delay(wait)) => {
            tokio::time::sleep(wait).await;
            body.into()
        }
        Some(Effect::Trickle(time)) => {
            let parts = body.chunks(body.len() / 20 + 1).map(Bytes::copy_from_slice);
            let late = move |part| async move {
                tokio::time::sleep(time / 20).await;
                Ok::<_, std::io::Error>(part)
            };
            Body::from_stream(stream::iter(parts.collect::<Vec<_>>()).then(late))
        }
        _ => body.into(),
    };
    let mut response = Response::builder().status(status);
    for (name, value) in headers {
        response = response.header(name, value);
    }
    response.body(body).unwrap()
}
