//! The only place that asks. Without a terminal, nobody is there to answer.

use std::io::IsTerminal;

use amux::{Origin, Prompter, Variable};
use amux_model::{Candidate, Error, ErrorKind, Result, plain_line};
use dialoguer::theme::Theme;
use dialoguer::{Input, Password};

use super::chooser::{self, Choices, Fixed, Take};
use super::find;

/// The person at the terminal, or `--yes` in their place.
pub struct User {
    pub says_yes: bool,
}

impl Prompter for User {
    fn supply(&self, origin: &Origin, variable: &Variable) -> Result<Option<String>> {
        if self.says_yes || !can_ask() {
            return Ok(None);
        }
        let about = Some(&variable.description).filter(|about| !about.is_empty());
        let about = about.map_or_default(|about| format!(" ({about})"));
        let question = format!("{origin} needs {}{about}:", variable.name);
        let value = if variable.secret { secret(&question) } else { line(&question) }?;
        Ok(Some(value).filter(|value| !value.is_empty()))
    }

    fn trusts(&self, origin: &Origin) -> Result<bool> {
        let question = format!("This project names {origin} as a source. Fetch from there?");
        Ok(self.says_yes || can_ask() && agrees(&question)?)
    }

    /// `--yes` agrees to a plan, and so does not say which plugin is meant.
    fn choose(&self, name: &str, candidates: &[Candidate]) -> Result<Option<usize>> {
        if !chooser::is_available() {
            return Ok(None);
        }
        // The question about its plan will show which plugin that is.
        if let [Candidate { detail: Some(only), .. }] = candidates
            && only.listing.has_name(name)
            && !self.says_yes
        {
            return Ok(Some(0));
        }
        let mut rows = Fixed(candidates.iter().map(find::choice).collect());
        Ok(choose(&format!("Which {name}?"), &mut rows, Take::One)?.pop())
    }
}

/// Has the user take at least one of `choices`.
pub fn choose(title: &str, choices: &mut dyn Choices, take: Take) -> Result<Vec<usize>> {
    Some(chooser::choose(title, choices, take)?)
        .filter(|keys| !keys.is_empty())
        .ok_or_else(declined)
}

/// Whether a person is there to answer.
pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Asks for a yes. Anything else is a no.
pub fn agrees(question: &str) -> Result<bool> {
    Ok(matches!(line(&format!("{question} [y/N]"))?.to_lowercase().as_str(), "y" | "yes"))
}

/// The error for a change that the user has not agreed to.
pub fn declined() -> Error {
    let why = if can_ask() {
        "Cancelled; nothing was changed"
    } else {
        "Nothing was changed: there is no terminal to confirm on. Pass `--yes`"
    };
    Error::validation(why).with_kind(ErrorKind::NeedsConsent)
}

/// Asks for one line.
fn line(question: &str) -> Result<String> {
    let input = Input::<String>::with_theme(&Bare).with_prompt(plain_line(question));
    answer(input.allow_empty(true).interact())
}

/// Asks for one line that is not shown as it is typed.
fn secret(question: &str) -> Result<String> {
    let input = Password::with_theme(&Bare).with_prompt(plain_line(question));
    answer(input.allow_empty_password(true).interact())
}

fn answer(typed: dialoguer::Result<String>) -> Result<String> {
    Ok(typed.map_err(std::io::Error::from)?.trim().to_owned())
}

/// Adds no colon to a question.
struct Bare;

impl Theme for Bare {
    fn format_input_prompt(
        &self,
        f: &mut dyn std::fmt::Write,
        prompt: &str,
        _: Option<&str>,
    ) -> std::fmt::Result {
        write!(f, "{prompt} ")
    }

    fn format_input_prompt_selection(
        &self,
        f: &mut dyn std::fmt::Write,
        prompt: &str,
        answer: &str,
    ) -> std::fmt::Result {
        write!(f, "{prompt} {answer}")
    }
}
