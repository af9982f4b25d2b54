//! Makes a copy of a package into a plugin that one agent loads whole.

use std::collections::BTreeSet;
use std::path::Path;

use amux_model::{Error, Result};
use amux_package::{Hook, Layout, MCP_SCHEMA, Package, Prompt, expand, with_standard_placeholders};
use serde_json::{Value, json};

use super::servers::TRANSPORT_FIELDS;
use super::support::Support;
use super::{Translation, skills};
use crate::files;
use crate::servers::Dialect;

const HOOKS: &str = "hooks/hooks.json";
const LANGUAGE_SERVERS: &str = ".lsp.json";
/// The events that all agents with hooks in Claude Code's style know. One unknown event can cost
/// an agent the whole file.
const SHARED_EVENTS: &[&str] = &[
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionRequest",
    "Notification",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "Stop",
];

impl Translation<'_> {
    /// Rewrites the copy for `support`, and leaves in `self.package` only what the agent will get.
    ///
    /// A manifest that the agent reads is kept, unless a marketplace's entry `overrides` it.
    pub(super) fn bundle(&mut self, support: Support, overrides: bool) -> Result<()> {
        let own =
            self.package.manifests.first().filter(|m| support.reads.contains(&m.layout)).cloned();
        let is_native = own.is_some() && !overrides;
        let (layout, file, mut manifest) = match own {
            Some(own) if is_native || own.layout != Layout::AgentPlugins => {
                (own.layout, own.file, own.fields)
            }
            _ => (support.writes, support.writes.manifest(), self.metadata()),
        };
        // A standard package has other components only in Copilot's own folder.
        let has_more = layout != Layout::AgentPlugins || support.reads.contains(&Layout::Copilot);
        self.keep_only(|kind| has_more && support.takes.contains(&kind));
        if !is_native {
            self.keep_translatable(layout);
        }
        if layout != Layout::AgentPlugins {
            manifest["name"] = json!(self.name);
            if support.reads.contains(&Layout::AgentPlugins)
                && self.package.has(Layout::AgentPlugins)
            {
                self.remove("plugin.json")?;
            }
        }
        if self.at.agent == amux_model::Agent::OpenClaw {
            // It would take the copy for a plugin of code, and refuse it for having none.
            self.remove(Layout::OpenClaw.manifest())?;
        }
        if is_native {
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
        self.write_servers(layout, is_native, &mut manifest)?;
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

    fn keep_translatable(&mut self, layout: Layout) {
        let package = &mut self.package;
        package.hooks.retain(|hook| {
            let is_shared = is_claude_style(hook.layout)
                && is_claude_style(layout)
                && SHARED_EVENTS.contains(&hook.event.as_str())
                && (layout != Layout::Kimi || hook.written["command"].is_string());
            hook.layout == layout || is_shared
        });
        // Gemini's commands are TOML, and its agents have a stricter front matter than the others'.
        let fits = |prompt: &Prompt| {
            layout != Layout::Gemini
                && Path::new(&prompt.path).extension().is_some_and(|e| e != "toml")
        };
        for prompts in [&mut package.agents, &mut package.commands, &mut package.rules] {
            prompts.retain(fits);
        }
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
        layout: Layout,
        is_native: bool,
        manifest: &mut Value,
    ) -> Result<()> {
        // Agents that borrow Claude Code's layout read its servers in its spelling too.
        let claudes = Dialect::default();
        let is_own = self.at.agent == amux_model::Agent::Codex || layout != Layout::Claude;
        let dialect = if is_own { &self.at.facts.dialect } else { &claudes };
        let mut entries = self.server_entries(dialect, Some(layout));
        for (server, entry) in self.package.servers.iter().zip(&mut entries) {
            // Fields that only the package's own agent knows, such as those for signing in.
            for (key, value) in crate::document::members(&server.written).filter(|_| is_native) {
                if !TRANSPORT_FIELDS.contains(&key.as_str()) && entry[key].is_null() {
                    entry[key] = value.clone();
                }
            }
        }
        let names = self.package.servers.iter().map(|server| &server.name);
        let servers: Value = names.zip(entries).collect();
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
        let path = self.package.root.join(relative);
        if files::is_taken(&path) {
            files::clear(&path)?;
        }
        Ok(())
    }
}

fn is_claude_style(layout: Layout) -> bool {
    matches!(layout, Layout::Claude | Layout::OpenPlugins | Layout::Codex | Layout::Kimi)
}

pub(super) fn write(file: &Path, value: &Value) -> Result<()> {
    fs_err::create_dir_all(file.parent().unwrap_or(file))?;
    files::clear(file)?;
    let text = serde_json::to_string_pretty(value).map_err(Error::internal)?;
    Ok(fs_err::write(file, text + "\n")?)
}
