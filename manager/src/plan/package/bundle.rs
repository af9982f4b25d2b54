//! Makes a copy of a package into a plugin that one agent loads whole.

use std::collections::BTreeSet;
use std::path::Path;

use amux_model::{Error, Result};
use amux_package::{
    Hook, Layout, MCP_SCHEMA, Package, Skill, Support, expand, with_standard_placeholders,
};
use serde_json::{Value, json};

use super::{Translation, servers, skills};
use crate::files;
use crate::plan::merge::TRANSPORT_FIELDS;
use crate::target::{Bundling, Dialect, ServerNames};

const HOOKS: &str = "hooks/hooks.json";
const LANGUAGE_SERVERS: &str = ".lsp.json";

impl Translation<'_> {
    /// Rewrites the copy for `support`, and leaves in `self.package` only what the agent will get.
    ///
    /// A manifest that the agent reads is kept, unless a marketplace's entry `overrides` it.
    pub(super) fn bundle(
        &mut self,
        bundling: Bundling,
        support: Support,
        overrides: bool,
    ) -> Result<()> {
        let own = support.manifest_in(&self.package).cloned();
        let is_native = own.is_some() && !overrides;
        let (layout, file, mut manifest) = match own {
            Some(own) if is_native || own.layout != Layout::AgentPlugins => {
                (own.layout, own.file, own.fields)
            }
            _ => (support.writes, support.writes.manifest(), self.metadata()),
        };
        self.package.narrow(support, layout, is_native);
        manifest["name"] = json!(self.name);
        for rival in self.package.manifests.iter().map(|it| it.file).filter(|it| *it != file) {
            if bundling.rival_manifests.contains(&rival) {
                self.remove(rival)?;
            }
        }
        // Without a word from the manifest, agents look only in `skills/`, and not all go deeper.
        let is_usual = |skill: &Skill| Path::new(&skill.path).parent() == Some("skills".as_ref());
        if is_native && manifest["skills"].is_null() && !self.package.skills.iter().all(is_usual) {
            skills::gather(&mut self.package)?;
        } else if is_native {
            skills::mend(&self.package)?;
        } else {
            skills::gather(&mut self.package)?;
            self.describe_components(layout, &mut manifest)?;
        }
        // What the user is not told of must not run, and agents look in these places unasked.
        if self.package.hooks.is_empty() {
            self.remove(HOOKS)?;
        }
        if self.package.lsp_servers.is_empty() {
            self.remove(LANGUAGE_SERVERS)?;
        }
        self.write_servers(bundling, layout, is_native, &mut manifest)?;
        write(&self.package.root.join(file), &manifest)
    }

    fn metadata(&self) -> Value {
        let Package { version, description, author, homepage, license, .. } = &self.package;
        let mut manifest = json!({
            "name": self.name,
            "version": version.as_deref().unwrap_or(amux_model::UNVERSIONED),
            "description": description,
            "author": author.as_ref().map(|name| json!({ "name": name })),
            "homepage": homepage,
            "license": license,
        });
        manifest.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, v| !v.is_null()));
        manifest
    }

    fn describe_components(&self, layout: Layout, manifest: &mut Value) -> Result<()> {
        let package = &self.package;
        let mut set = |key: &str, value: Option<Value>| match (manifest.as_object_mut(), value) {
            (Some(fields), Some(value)) => drop(fields.insert(key.to_owned(), value)),
            (fields, _) => drop(fields.map(|fields| fields.shift_remove(key))),
        };
        let names_skills =
            !package.skills.is_empty() && matches!(layout, Layout::Codex | Layout::Kimi);
        set("skills", names_skills.then(|| json!("./skills/")));
        for (key, prompts) in [
            ("agents", &package.agents),
            ("commands", &package.commands),
            ("rules", &package.rules),
        ] {
            let is_usual = prompts.iter().all(|prompt| prompt.path.starts_with(&format!("{key}/")));
            let needs_list = !prompts.is_empty() && (!is_usual || layout == Layout::Kimi);
            set(key, needs_list.then(|| prompts.iter().map(|p| format!("./{}", p.path)).collect()));
        }
        set("lspServers", None);
        set("hooks", None);
        if layout == Layout::Gemini {
            // It would report each of them as broken on every start.
            for agent in files::children(&package.root.join("agents")) {
                files::clear(&agent)?;
            }
        }
        if !package.lsp_servers.is_empty() {
            let entries =
                package.lsp_servers.iter().map(|s| (s.name.clone(), self.expanded(&s.written)));
            write(&package.root.join(LANGUAGE_SERVERS), &entries.collect())?;
        }
        if layout == Layout::Kimi {
            set("hooks", Some(package.hooks.iter().map(|hook| self.flat_hook(hook)).collect()));
        } else if !package.hooks.is_empty() {
            let events: BTreeSet<_> = package.hooks.iter().map(|hook| &hook.event).collect();
            let groups = |event: &String| -> Value {
                let hooks = package.hooks.iter().filter(|hook| hook.event == *event);
                hooks.map(|hook| self.hook_group(hook)).collect()
            };
            let events: Value = events.into_iter().map(|event| (event, groups(event))).collect();
            write(&package.root.join(HOOKS), &json!({ "hooks": events }))?;
        }
        Ok(())
    }

    fn hook_group(&self, hook: &Hook) -> Value {
        let mut handler = self.expanded(&hook.written);
        if hook.layout == Layout::Cursor {
            return handler;
        }
        if let Some(fields) = handler.as_object_mut() {
            fields.retain(|key, _| !matches!(key.as_str(), "event" | "matcher"));
            fields.entry("type").or_insert(json!("command"));
        }
        json!({ "matcher": hook.matcher.as_deref().unwrap_or_default(), "hooks": [handler] })
    }

    fn flat_hook(&self, hook: &Hook) -> Value {
        let mut flat =
            json!({ "event": hook.event, "command": self.expanded(&hook.written["command"]) });
        if let Some(matcher) = hook.matcher.as_ref().filter(|matcher| *matcher != "*") {
            flat["matcher"] = json!(matcher);
        }
        flat
    }

    fn write_servers(
        &mut self,
        bundling: Bundling,
        layout: Layout,
        is_native: bool,
        manifest: &mut Value,
    ) -> Result<()> {
        // Agents that borrow Claude Code's layout read its servers in its spelling too.
        let claudes = Dialect::typed();
        let is_own = bundling.always_own_dialect || layout != Layout::Claude;
        let dialect = if is_own { &self.target.facts.dialect } else { &claudes };
        let mut entries = self.server_entries(dialect, Some(layout));
        for (server, entry) in self.package.servers.iter().zip(&mut entries) {
            // Fields that only the package's own agent knows, such as those for signing in.
            for (key, value) in crate::document::members(&server.written).filter(|_| is_native) {
                if !TRANSPORT_FIELDS.contains(&key.as_str()) && entry[key].is_null() {
                    entry[key] = value.clone();
                }
            }
        }
        let keeps_names = match bundling.server_names {
            ServerNames::Kept => true,
            ServerNames::Prefixed => false,
            ServerNames::PrefixedUnless(own) => is_native && layout == own,
        };
        let all = self.package.servers.iter().map(|server| server.name.clone());
        let names =
            if keeps_names { all.collect() } else { servers::prefixed_names(&self.name, all) };
        let servers: Value = names.into_iter().zip(entries).collect();
        let has_servers = !self.package.servers.is_empty();
        self.remove(".mcp.json")?;
        self.remove("mcp.json")?;
        manifest.as_object_mut().map(|fields| fields.shift_remove("mcpServers"));
        let root = &self.package.root;
        match layout {
            _ if !has_servers => {}
            Layout::AgentPlugins => {
                write(
                    &root.join("mcp.json"),
                    &json!({ "$schema": MCP_SCHEMA, "mcpServers": servers }),
                )?;
            }
            Layout::Gemini | Layout::Kimi => manifest["mcpServers"] = servers,
            _ => {
                let file = if layout == Layout::Cursor { "mcp.json" } else { ".mcp.json" };
                write(&root.join(file), &json!({ "mcpServers": servers }))?;
                manifest["mcpServers"] = json!(format!("./{file}"));
            }
        }
        Ok(())
    }

    /// `value` with the package's placeholders, in any spelling, written out.
    fn expanded(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => {
                expand(&with_standard_placeholders(text), &self.places.root, &self.places.data)
                    .into()
            }
            Value::Array(items) => items.iter().map(|item| self.expanded(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(k, v)| (k, self.expanded(v))).collect(),
            other => other.clone(),
        }
    }

    fn remove(&self, relative: &str) -> Result<()> {
        Ok(files::clear(&self.package.root.join(relative))?)
    }
}

pub(super) fn write(file: &Path, value: &Value) -> Result<()> {
    fs_err::create_dir_all(file.parent().unwrap_or(file))?;
    files::clear(file)?;
    let text = serde_json::to_string_pretty(value).map_err(Error::internal)?;
    Ok(fs_err::write(file, text + "\n")?)
}
