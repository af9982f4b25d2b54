//! Runs a child process so that it cannot hang, flood or outlive amux.
//!
//! There is no shell: arguments go over as a vector. The child has no input and no terminal, so a
//! prompt fails at once. A timeout, an interrupt or dropping the future ends it with all that it
//! started.

mod interrupt;

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

pub use amux_model::quoted;
use amux_model::secret::{MASK, login, redact_address};
use amux_model::{Error, ErrorCode, ErrorKind, Result, decode, plain_text};
use futures_util::future::OptionFuture;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use secrecy::{ExposeSecret, SecretString};
use tokio::io::{AsyncRead, AsyncReadExt};

pub use self::interrupt::interrupt_children;

/// The most that a child may print on each of its two streams.
pub const MAX_OUTPUT_BYTES: usize = 32 << 20;
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(2);
#[cfg(unix)]
const SIGTERM: i32 = 15;
/// A daemon that the child left behind may keep its pipes open for good.
const DRAIN: Duration = Duration::from_millis(500);
const ERROR_LINES: usize = 12;
const ERROR_LINE_CHARS: usize = 500;

/// A program and its arguments. It displays as a shell line, with its secrets masked.
#[derive(Clone)]
#[must_use]
pub struct Command {
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, Option<OsString>)>,
    folder: Option<PathBuf>,
    timeout: Duration,
    secrets: Vec<SecretString>,
    stops_gracefully: bool,
    is_cleanup: bool,
    held_lock: Option<Arc<std::fs::File>>,
}

/// How a child ended.
#[derive(Clone, Debug)]
pub struct Output {
    /// Its exit code, or nothing if a signal ended it.
    pub code: Option<i32>,
    /// What it printed as data.
    pub stdout: String,
    /// What else it printed.
    pub stderr: String,
}

impl Output {
    /// Whether it exited with 0.
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }
}

/// Where `program` is, by its path or on `PATH`. Windows shims such as `npx.cmd` are found too.
pub fn find(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    which::which(program).ok()
}

impl Command {
    /// `program` is a path, or a name to look for on `PATH`.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().to_owned(),
            args: Vec::new(),
            env: Vec::new(),
            folder: None,
            timeout: DEFAULT_TIMEOUT,
            secrets: Vec::new(),
            stops_gracefully: false,
            is_cleanup: false,
            held_lock: None,
        }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Sets a variable on top of amux's own environment.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), Some(value.as_ref().to_owned())));
        self
    }

    /// Keeps a variable from the child.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), None));
        self
    }

    /// Sets the folder that it runs in.
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Replaces the time limit of two minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// For a child that ends its own children on SIGTERM, which it then gets in place of SIGKILL.
    pub fn stopping_gracefully(self) -> Self {
        Self { stops_gracefully: true, ..self }
    }

    /// For a child that puts things back after an interrupt, and so must not be ended by it.
    pub fn as_cleanup(self) -> Self {
        Self { is_cleanup: true, ..self }
    }

    /// Gives the child an empty, locked file as its input. If amux is killed, the lock then lasts
    /// until the child has ended too.
    pub fn holding(self, lock: Arc<std::fs::File>) -> Self {
        Self { held_lock: Some(lock), ..self }
    }

    /// Masks `secret`, which the child gets in a variable, if the child should print it.
    pub fn secret(mut self, secret: &str) -> Self {
        self.secrets.extend((!secret.is_empty()).then(|| secret.into()));
        self
    }

    /// Runs it, and fails with the child's own words unless it exits with 0.
    pub async fn run(&self) -> Result<Output> {
        let output = self.output().await?;
        if output.succeeded() { Ok(output) } else { Err(self.failure(&output)) }
    }

    /// Runs it. Any exit code is an outcome, not an error.
    pub async fn output(&self) -> Result<Output> {
        tracing::debug!("running {self}");
        let mut watch = (!self.is_cleanup).then(interrupt::Watch::start);
        let interrupted = OptionFuture::from(watch.as_mut().map(interrupt::Watch::interrupted));
        let mut group = self.spawn()?;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let ended = tokio::select! {
            biased;
            Some(()) = interrupted => {
                Err(Error::plugin("was interrupted").with_kind(ErrorKind::Interrupted))
            }
            ended = group.finish(&mut stdout, &mut stderr) => ended,
            () = tokio::time::sleep(self.timeout) => {
                let message = format!("did not finish within {:?}", self.timeout);
                Err(Error::new(ErrorCode::Timeout, message))
            }
        };
        let text = |bytes: &[u8]| decode(bytes).into_owned();
        let output = |code| Output { code, stdout: text(&stdout), stderr: text(&stderr) };
        ended.map(output).map_err(|error| {
            error.reworded(|how| format!("`{self}` {how}{}", self.last_words(&output(None))))
        })
    }

    /// The error for a run that did not do its job.
    pub fn failure(&self, output: &Output) -> Error {
        let how = match output.code {
            Some(code) => format!("exited with {code}"),
            None => "was ended by a signal".to_owned(),
        };
        Error::plugin(format!("`{self}` {how}{}", self.last_words(output)))
    }

    /// The end of what the child complained of, masked and fit for a terminal.
    pub fn complaint(&self, output: &Output) -> String {
        let said = if output.stderr.trim().is_empty() { &output.stdout } else { &output.stderr };
        let said = self.masked(said);
        let lines = said.lines().rev().filter(|line| !line.trim().is_empty()).take(ERROR_LINES);
        let mut lines: Vec<String> =
            lines.map(|line| line.trim_end().chars().take(ERROR_LINE_CHARS).collect()).collect();
        lines.reverse();
        plain_text(&lines.join("\n"))
    }

    fn last_words(&self, output: &Output) -> String {
        let complaint = self.complaint(output);
        if complaint.is_empty() { complaint } else { format!(": {complaint}") }
    }

    /// What a child prints has no structure, so only here are secrets found by their text.
    fn masked(&self, printed: &str) -> String {
        let values = self.env.iter().filter_map(|(_, value)| value.as_ref());
        let logins = self.args.iter().chain(values).filter_map(|word| login(word.to_str()?));
        let mut secrets: Vec<_> =
            self.secrets.iter().map(ExposeSecret::expose_secret).chain(logins).collect();
        // A secret that holds a shorter one must go first.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(printed.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    fn spawn(&self) -> Result<Group> {
        let name = self.program.display();
        let program = find(&self.program)
            .ok_or_else(|| Error::plugin(format!("`{name}` is not installed, or not on PATH")))?;
        let mut command = tokio::process::Command::new(program);
        let input = self.held_lock.as_ref().map(|lock| lock.try_clone()).transpose()?;
        let input = input.map_or_else(Stdio::null, Stdio::from);
        command.args(&self.args).stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let mut command = CommandWrap::from(command);
        // A session, not just a group: without a terminal, ssh cannot ask for a passphrase.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let cannot_start =
            |cause| Error::plugin(format!("`{name}` could not start: {cause}")).with_source(cause);
        let child = command.spawn().map_err(cannot_start)?;
        Ok(Group { child, has_exited: false, stops_gracefully: self.stops_gracefully })
    }
}

impl Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = std::iter::once(&self.program).chain(&self.args);
        let words = words.map(|word| quoted(&redact_address(&word.to_string_lossy())));
        f.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// A running child with all that it started, which ends when this is dropped early.
struct Group {
    child: Box<dyn ChildWrapper>,
    has_exited: bool,
    stops_gracefully: bool,
}

impl Group {
    async fn finish(&mut self, stdout: &mut Vec<u8>, stderr: &mut Vec<u8>) -> Result<Option<i32>> {
        let (out, err) = (self.child.stdout().take(), self.child.stderr().take());
        let reading = async { tokio::try_join!(collect(out, stdout), collect(err, stderr)) };
        tokio::pin!(reading);
        let status = tokio::select! {
            read = &mut reading => {
                read?;
                self.child.inner_mut().wait().await?
            }
            status = self.child.inner_mut().wait() => {
                tokio::time::timeout(DRAIN, reading).await.ok().transpose()?;
                status?
            }
        };
        self.has_exited = true;
        Ok(status.code())
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.has_exited {
            // The group may be gone already, which is all that this is for.
            let _ = match self.stops_gracefully {
                #[cfg(unix)]
                true => self.child.signal(SIGTERM),
                _ => self.child.start_kill(),
            };
        }
    }
}

async fn collect(pipe: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) -> Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    while pipe.read_buf(into).await? > 0 {
        if into.len() > MAX_OUTPUT_BYTES {
            *into = Vec::new();
            return Err(Error::plugin(format!("printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)));
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str) -> Command {
        Command::new("sh").args(["-c", script, "sh"])
    }

    #[tokio::test]
    async fn arguments_arrive_whole_and_input_is_closed() {
        let command = shell("cat; printf %s \"$1$TAIL\"").arg("a b; $(id)").env("TAIL", "!");
        assert_eq!(command.run().await.unwrap().stdout, "a b; $(id)!");
    }

    #[tokio::test]
    async fn a_failure_shows_the_childs_words_without_secrets() {
        let command = shell("echo \"bad $KEY at $1\" >&2; exit 3").arg("https://ada:pw@host/");
        let command = command.env("KEY", "hunter2").secret("hunter2");
        let message = command.run().await.unwrap_err().message;
        let end = "sh https://host/` exited with 3: bad *** at https://***@host/";
        assert!(message.ends_with(end), "{message}");
    }

    #[tokio::test]
    async fn a_timeout_is_a_timeout() {
        let error = shell("sleep 60").timeout(Duration::from_millis(50)).run().await.unwrap_err();
        assert_eq!(error.code, ErrorCode::Timeout);
    }

    #[tokio::test]
    async fn giving_up_ends_grandchildren_too() {
        let mut group = shell("(echo started; exec sleep 600) & wait").spawn().unwrap();
        let mut pipe = group.child.stdout().take().unwrap();
        pipe.read_u8().await.unwrap();
        drop(group);
        // The pipe closes only once the grandchild is gone.
        let closed = tokio::time::timeout(Duration::from_mins(1), async {
            pipe.read_to_end(&mut Vec::new()).await
        });
        assert!(closed.await.is_ok());
    }

    #[tokio::test]
    async fn a_flood_is_cut_off() {
        let error = Command::new("yes").run().await.unwrap_err();
        assert!(error.message.contains("printed more than 32 MiB"), "{error}");
    }

    #[tokio::test]
    async fn a_missing_program_is_named() {
        let error = Command::new("no such program").run().await.unwrap_err();
        assert_eq!(error.message, "`no such program` is not installed, or not on PATH");
    }
}
