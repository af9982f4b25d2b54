//! The only place that prints. Data goes to stdout and all else to stderr, and no control
//! character from a stranger's text gets through.

use std::fmt::{Display, Write as _};
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use amux_model::{Error, Result, is_unprintable, plain_text};
use anstyle::{AnsiColor, Style};
use serde::Serialize;

/// Prints lines of data.
pub fn print(text: impl Display) -> Result<()> {
    to_stdout(&plain_text(&text.to_string()))
}

/// Prints a line of data in bold, and the lines under it.
pub fn print_headed(heading: &str, body: &str) -> Result<()> {
    print_led(heading, "", body)
}

/// Prints a line of data that starts in bold, and the lines under it.
pub fn print_led(lead: &str, rest: &str, body: &str) -> Result<()> {
    let is_plain = anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never;
    let bold = if is_plain { Style::new() } else { Style::new().bold() };
    let [lead, rest, body] = [lead, rest.trim_end(), body].map(plain_text);
    to_stdout(format!("{bold}{lead}{bold:#}{rest}\n{body}").trim_end())
}

/// Prints a value as JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value).map_err(Error::internal)?;
    // JSON lets some control characters stand unescaped.
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c != '\n' && is_unprintable(c) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    to_stdout(&escaped)
}

/// Tells the user something that is not data.
pub fn note(text: impl Display) {
    to_stderr("", Style::new(), &text);
}

/// Tells the user of something that went less than well.
pub fn warn(text: impl Display) {
    to_stderr("warning: ", AnsiColor::Yellow.on_default().bold(), &text);
}

/// Reports a failure, and gives the exit code for it.
pub fn failure(error: &Error, as_json: bool) -> ExitCode {
    if !as_json || json(&error.to_json()).is_err() {
        to_stderr("error: ", AnsiColor::Red.on_default().bold(), error);
    }
    ExitCode::from(error.code.exit_code())
}

/// `1 result`, `2,500 results`.
pub fn count(number: impl TryInto<u64>, one: &str, many: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {}", grouped(number), if number == 1 { one } else { many })
}

/// `1,250`.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// `a, b, c`.
pub fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn to_stdout(text: &str) -> Result<()> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        // The reader has all that it wanted, as with `amux browse | head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

fn to_stderr(label: &str, style: Style, text: &dyn Display) {
    let line = format!("{style}{label}{style:#}{}\n", plain_text(&text.to_string()));
    // With stderr gone, there is nowhere left to report that.
    let _ = anstream::stderr().write_all(line.as_bytes());
}
