//! The ways in which a registry misbehaves.

use std::time::Duration;

use serde_json::json;

use crate::{Reply, Request};

/// A misbehaviour, and the requests that it strikes: all of them, unless narrowed.
#[derive(Clone, Debug)]
pub struct Fault {
    effect: Effect,
    path: String,
    spared: usize,
    times: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Reply(Reply),
    Silence,
    Reset,
    FirstPage,
    Delay(Duration),
    Trickle(Duration),
}

impl Fault {
    fn new(effect: Effect) -> Self {
        Self { effect, path: String::new(), spared: 0, times: usize::MAX }
    }

    /// Answers with `reply`, which may be a recording.
    pub fn reply(reply: Reply) -> Self {
        Self::new(Effect::Reply(reply))
    }

    /// Answers with an error status.
    pub fn status(status: u16) -> Self {
        Self::reply(Reply::text("Something went wrong").status(status))
    }

    /// Answers 200 with a web page, as a proxy's login does.
    pub fn html() -> Self {
        Self::reply(Reply::bytes("text/html", "<!doctype html><title>Sign in</title>"))
    }

    /// Answers 200 with JSON of no registry's shape.
    pub fn other_shape() -> Self {
        Self::reply(Reply::json(&json!({"message": "This API has moved"})))
    }

    /// Answers 200 with no body.
    pub fn empty() -> Self {
        Self::reply(Reply::bytes("application/json", ""))
    }

    /// Answers 429 with a block page and `Retry-After`.
    pub fn rate_limited(seconds: u32) -> Self {
        let page = Reply::bytes("text/html", "<html>You are being rate limited</html>");
        Self::reply(page.status(429).header("retry-after", &seconds.to_string()))
    }

    /// Takes the request and never answers.
    pub fn silence() -> Self {
        Self::new(Effect::Silence)
    }

    /// Answers as usual, but only after `wait`.
    pub fn delay(wait: Duration) -> Self {
        Self::new(Effect::Delay(wait))
    }

    /// Answers as usual and at once, but takes `time` to send the body, as a slow line does.
    pub fn trickle(time: Duration) -> Self {
        Self::new(Effect::Trickle(time))
    }

    /// Drops the connection instead of finishing the answer.
    pub fn reset() -> Self {
        Self::new(Effect::Reset)
    }

    /// Ignores cursors and offsets, so that every page is the first.
    pub fn looping() -> Self {
        Self::new(Effect::FirstPage)
    }

    /// Strikes only paths that hold `part`.
    #[must_use]
    pub fn on(self, part: &str) -> Self {
        Self { path: part.to_owned(), ..self }
    }

    /// Lets that many requests pass first.
    #[must_use]
    pub fn after(self, requests: usize) -> Self {
        Self { spared: requests, ..self }
    }

    /// Strikes that many times, then passes.
    #[must_use]
    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub(crate) fn strike(&mut self, request: &Request) -> Option<Effect> {
        if !request.path.contains(&self.path) {
            return None;
        }
        if self.spared > 0 {
            self.spared -= 1;
            return None;
        }
        self.times = self.times.checked_sub(1)?;
        Some(self.effect.clone())
    }
}
