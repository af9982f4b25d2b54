//! Plans an MCP server: one entry in the agent's settings.

use amux_model::secret::{Secret, Text};
use amux_model::{Error, ErrorKind, Result, Scope, WarningKind};
use amux_package::launch::{Launch, Server};
use amux_package::variables;
use serde_json::Value;

use super::merge::NewEntry;
use super::{Draft, Planner};
use crate::document::{Edit, members};
use crate::source::WrittenServer;
use crate::state::{self, State};
use crate::target::{Kind, ServerPackage, server_key};

/// Stands for what the user gave, in an entry that shows only what its publisher chose.
const GIVEN: &str = "\u{fffc}";

impl Planner<'_> {
    pub(super) async fn server(&self, launch: &Launch) -> Result<Draft> {
        let (name, table) = (&self.resolved.name, self.target.server_table(self.scope)?);
        let new = NewEntry {
            replaces_arguments: launch.has_typed_arguments,
            ..self.entry(&launch.server)?
        };
        let version = ServerPackage::of(&new.value).and_then(|it| it.version).map(str::to_owned);
        let mut goal = self.goal(Some(table.file.clone()));
        goal.state = State::Present { version, enabled: true };
        let present = self.present(&goal).await?;
        let mut draft = Draft::new(goal, table.file.clone(), present.clone());
        let keys = table.keys_of(name);
        let edits = match present.as_ref().map(|present| (present, &present.kind)) {
            Some((present, Kind::Server { entry: old, .. }))
                if server_key(old) == server_key(&new.value) =>
            {
                let written = present.record.as_ref().and_then(|record| record.servers.get(name));
                let published = written.map_or(&Value::Null, |it| &it.published);
                new.edits_over(old, published, &table.file, &keys)
            }
            Some(_) => return Err(self.taken(format!("{name} in {}", table.file.display()))),
            None => vec![new.edit_adding(&table.file, &keys)],
        };
        draft.steps.extend(edits.into_iter().map(Into::into));
        draft.replaces = true;
        draft.servers.insert(name.clone(), new.as_written());
        if self.scope == Scope::Project {
            let texts = launch.server.values().values();
            let secrets = texts.filter(|it| variables::referred_to(&it.expose()).is_none());
            let secrets = secrets.flat_map(Text::secrets).map(|it| it.name.clone());
            draft.warnings.extend(secrets.chain(references_in(&launch.server)).map(|name| {
                let agent = self.target.agent;
                WarningKind::Secret
                    .says(format!("`{name}` stays out of the project: set it where {agent} starts"))
            }));
        }
        self.expect_agents_settings(&mut draft)?;
        Ok(draft)
    }

    /// Moves the server to another version of its package, and keeps all else.
    pub(super) fn repin(&self) -> Result<Draft> {
        let nothing = || Error::internal("There is no pinned server to update");
        let (old, version) =
            self.updates.zip(self.resolved.version.as_ref()).ok_or_else(nothing)?;
        let Kind::Server { table, entry } = &old.kind else { return Err(nothing()) };
        let package = ServerPackage::of(entry).ok_or_else(nothing)?;
        let keys = [table.keys_of(&old.handle), vec![package.list.to_owned()]].concat();
        let (word, new_word) = (Value::from(package.word), Value::from(package.word_for(version)));
        let mut draft =
            Draft::new(self.goal(Some(table.file.clone())), table.file.clone(), Some(old.clone()));
        draft
            .steps
            .push(Edit::replace_item(&table.file, &keys, word.clone(), new_word.clone()).into());
        // An entry that was as amux wrote it stays so, and one that the user has changed stays theirs.
        draft.servers = old.record.as_ref().map_or_default(|record| record.servers.clone());
        if state::is_entry_as_written(old, &old.handle, entry) == Some(true) {
            let mut moved = entry.clone();
            let words = moved[package.list].as_array_mut().into_iter().flatten();
            words.filter(|it| **it == word).for_each(|it| it.clone_from(&new_word));
            draft.servers.entry(old.handle.clone()).or_default().digest =
                WrittenServer::digest_of(&moved);
        }
        Ok(draft)
    }

    /// `server` in the agent's own shape. In a project, its secrets are references to variables.
    fn entry(&self, server: &Server<Text>) -> Result<NewEntry> {
        let (agent, dialect) = (self.target.agent, &self.target.facts.dialect);
        let entry = |server: &Server| {
            dialect.entry(server).ok_or_else(|| {
                Error::plugin(format!("{agent} cannot connect to a server over SSE"))
            })
        };
        let published = entry(&server.map(|text| text.published(GIVEN)))?;
        let in_project = self.scope == Scope::Project;
        let secret = server.secrets().next().filter(|_| in_project);
        let refusal = |Secret { name, .. }: &Secret| {
            let why = "is a secret, and would have to be written to a file of the project";
            Error::plugin(format!("`{name}` {why}; install the server with `--global`"))
                .with_kind(ErrorKind::Unsafe)
        };
        // No agent fills a variable into every argument or address.
        let mut in_command_line = server.command_line().iter().flat_map(Text::secrets);
        if let Some(secret) = in_command_line.next().filter(|_| in_project) {
            return Err(refusal(secret));
        }
        let has_references = secret.is_some() || references_in(server).next().is_some();
        let spelled = |plain: fn(&Text) -> String| {
            let mut server = server.map(|text| match text {
                _ if variables::referred_to(&text.expose()).is_some() => text.expose(),
                _ if in_project => text.with_secrets_as(|it| format!("${{{}}}", it.name)),
                _ => plain(text),
            });
            if !has_references {
                return entry(&server);
            }
            let fields = variables::pass(&mut server, agent, dialect.variable)
                .map_err(|why| secret.map_or_else(|| Error::plugin(why).context(agent), refusal))?;
            let mut value = entry(&server)?;
            for (key, field) in members(&fields) {
                value[key] = field.clone();
            }
            Ok(value)
        };
        let (value, masked) = (spelled(Text::expose)?, spelled(Text::to_string)?);
        Ok(NewEntry { value, masked, published, replaces_arguments: false })
    }
}

/// The variables that the user has given in the place of values, as `${NAME}`. In a secret, only a
/// whole value is one, since a password may have any characters.
fn references_in(server: &Server<Text>) -> impl Iterator<Item = String> {
    let texts = server.command_line().iter().chain(server.values().values());
    texts.flat_map(|text| match variables::referred_to(&text.expose()) {
        Some(name) => vec![name.to_owned()],
        None => {
            variables::references(&text.to_string()).map(|(_, name, _)| name.to_owned()).collect()
        }
    })
}
