//! Fills a listing's variables, arguments and headers from the user's values.

use std::collections::{BTreeMap, BTreeSet};

use amux_model::secret::{Text, is_secret_name};
use amux_model::{McpArgument, McpInput, is_unprintable, plain_line};

use super::template::{Piece, agents_expand, is_example, pieces};
use super::{Launch, Refusal, Server, Variable};

/// Stands for a user's value in [`published`].
pub(super) const USERS: &str = "\u{fffc}";

/// What the listing alone decides of `text`, with [`USERS`] for each part that the user gives.
pub(super) fn published(text: &Text) -> String {
    text.published(USERS)
}

/// The user's values, and what one way to run a server has made of them so far.
pub(super) struct Inputs<'a> {
    values: &'a BTreeMap<String, String>,
    taken: BTreeSet<&'a str>,
    missing: Vec<Variable>,
    pub notices: Vec<String>,
}

impl<'a> Inputs<'a> {
    pub fn new(values: &'a BTreeMap<String, String>) -> Self {
        let (missing, notices) = Default::default();
        Self { values, taken: BTreeSet::new(), missing, notices }
    }

    /// How many of the user's values the listing has asked for.
    pub fn taken(&self) -> usize {
        self.taken.len()
    }

    /// The user's values that the listing has not asked for.
    pub fn others(&self) -> Vec<(&'a String, &'a String)> {
        self.values.iter().filter(|(name, _)| !self.taken.contains(name.as_str())).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    /// The value of `input`, which `--env` calls `name`; `None` if it is optional and not given.
    pub fn fill(&mut self, name: &str, input: &McpInput) -> Result<Option<Text>, Refusal> {
        let template = input.value.as_deref().filter(|value| !value.is_empty());
        let filled = match template.filter(|value| !is_example(value)) {
            Some(template) if self.given(name).is_none() => self.expand(template, input, name),
            None if self.given(name).is_none() && !input.is_required => None,
            _ => Some(self.variable(name, input, input.is_secret)),
        };
        match filled.as_ref().map(published) {
            Some(published) if agents_expand(&published) || published.contains(is_unprintable) => {
                let shown = published.replace(USERS, "...");
                Err(format!("its value `{shown}` could make an agent read your variables or files"))
            }
            _ => Ok(filled),
        }
    }

    /// The words that an argument puts on the command line.
    pub fn words(&mut self, argument: &McpArgument) -> Result<Vec<Text>, Refusal> {
        let input = &argument.input;
        let Some(option) = option_name(argument)? else {
            let names = [&input.name, input.value_hint.as_ref().unwrap_or(&input.name)];
            let name = names.into_iter().find(|name| !name.is_empty()).map(|n| variable_name(n));
            let name = name.or_else(|| input.value.is_none().then(|| "ARGUMENT".to_owned()));
            let filled = self.fill(&name.unwrap_or_default(), input)?;
            return Ok(filled.into_iter().collect());
        };
        let name = variable_name(&option);
        let is_switch = input.format.as_deref() == Some("boolean");
        if is_switch && input.is_required && input.value.is_none() && input.default.is_none() {
            return Ok(vec![option.into()]);
        }
        Ok(match self.fill(&name, input)? {
            Some(filled) if is_switch && filled.expose() == "true" => vec![option.into()],
            Some(filled) if is_switch && filled.expose() == "false" => Vec::new(),
            Some(filled) => vec![option.into(), filled],
            None => Vec::new(),
        })
    }

    /// [`Self::words`], or none if the user has `typed` that argument too.
    pub fn words_beside(
        &mut self,
        argument: &McpArgument,
        typed: &[String],
    ) -> Result<Vec<Text>, Refusal> {
        let is_typed = |text: &str| typed.iter().any(|word| word.split('=').next() == Some(text));
        let option = option_name(argument)?;
        if option.as_deref().or(argument.input.value.as_deref()).is_some_and(is_typed) {
            return Ok(Vec::new());
        }
        let missing = self.missing.len();
        let words = self.words(argument)?;
        // A word with no option and no value is for the user to fill in, as they have.
        if option.is_none()
            && self.missing.len() > missing
            && typed.iter().any(|it| !it.starts_with('-'))
        {
            self.missing.truncate(missing);
            return Ok(Vec::new());
        }
        Ok(words)
    }

    pub fn finish(&mut self, server: Server<Text>, version: Option<String>) -> Launch {
        Launch {
            server,
            version,
            has_typed_arguments: false,
            missing: std::mem::take(&mut self.missing),
            notices: self.notices.iter().map(|notice| plain_line(notice)).collect(),
        }
    }

    fn expand(&mut self, template: &str, input: &McpInput, name: &str) -> Option<Text> {
        let undeclared = McpInput { description: input.description.clone(), ..McpInput::default() };
        let declared = |variable: &str| input.variables.get(variable).unwrap_or(&undeclared);
        let pieces = pieces(template);
        let is_lacking = |piece: &Piece<'_>| {
            matches!(piece, Piece::Variable(variable)
                if self.given(variable).is_none() && preset(declared(variable)).is_none())
        };
        let is_required = input.is_required || input.variables.values().any(|v| v.is_required);
        if !is_required && pieces.iter().any(is_lacking) {
            return None;
        }
        Some(pieces.into_iter().fold(Text::default(), |filled, piece| match piece {
            Piece::Text(text) => filled.join(text),
            Piece::Variable(variable) => {
                let own = declared(variable);
                let secret = input.is_secret || own.is_secret || is_secret_name(name);
                filled.join(self.variable(&variable_name(variable), own, secret))
            }
        }))
    }

    /// The user's value, or else the publisher's. With neither, it notes that the value is missing.
    fn variable(&mut self, name: &str, input: &McpInput, secret: bool) -> Text {
        if let Some((key, value)) = self.given(name) {
            self.taken.insert(key);
            return Text::given(name, value, secret);
        }
        if let Some(value) = preset(input) {
            return value.into();
        }
        if !self.missing.iter().any(|variable| variable.name == name) {
            self.missing.push(Variable {
                name: name.to_owned(),
                description: plain_line(&input.description).chars().take(200).collect(),
                secret: secret || is_secret_name(name),
            });
        }
        Text::given(name, "", false)
    }

    fn given(&self, name: &str) -> Option<(&'a String, &'a String)> {
        let wanted = variable_name(name);
        let alike = || self.values.iter().find(|(key, _)| variable_name(key) == wanted);
        let found = self.values.get_key_value(name).or_else(alike);
        found.filter(|(_, value)| !value.is_empty() && !wanted.is_empty())
    }
}

/// The option of a named argument. Some publishers leave its dashes out.
pub(super) fn option_name(argument: &McpArgument) -> Result<Option<String>, Refusal> {
    let name = argument.input.name.trim();
    if name.is_empty() || argument.kind != "named" && !name.starts_with('-') {
        return Ok(None);
    }
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.=".contains(c)) {
        return Err(format!("`{name}` is not the name of an option"));
    }
    Ok(Some(if name.starts_with('-') { name.to_owned() } else { format!("--{name}") }))
}

/// `--api-key` and `X-Api-Key` as `API_KEY` and `X_API_KEY`.
pub fn variable_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_uppercase()
}

/// What the publisher offers for a variable. A secret's default is only ever an example.
fn preset(input: &McpInput) -> Option<&str> {
    let value = input.value.as_deref().or(input.default.as_deref())?;
    (!value.is_empty() && !input.is_secret && !is_example(value)).then_some(value)
}
