//! Reads the ids that are an agent's own, and in no index.

use amux_config::Kind;
use amux_fetch::git;
use amux_model::{ClawhubItem, Error, Format, NpmSpec, Result, Source, check_id};
use nodejs_semver::Range;

use crate::{Origin, Target, servers};

impl Target {
    /// What an id of the agent's own stands for. An agent's marketplace resolves its own ids.
    pub fn read_id(&self, id: &str, format: Option<Format>) -> Result<Origin> {
        check_id(id)?;
        let allows =
            |one| self.agent.takes(one) && format.is_none_or(|asked| asked.is_akin_to(one));
        let npm = NpmSpec::parse(id.strip_prefix("npm:").unwrap_or(id));
        let is_npm = npm.is_some() && allows(Format::NpmPackage);
        let is_entry = id.split_once('@').is_some_and(|(plugin, marketplace)| {
            let is_known = self.adapter.marketplace(self, marketplace).is_some();
            let may_be_built_in = !is_npm && Range::parse(marketplace).is_err();
            !plugin.is_empty()
                && !self.facts.marketplaces.is_empty()
                && (is_known || may_be_built_in)
        });
        let is_extension = !id.contains(['/', ':']) && id.contains('.');
        let source = if format == Some(Format::McpServer) {
            Source::Mcp(servers::package(id))
        } else if is_entry && allows(Format::AgentPlugin) {
            return Ok(Origin::Id(id.to_owned()));
        } else if let Some(spec) = npm.filter(|_| is_npm) {
            let version = spec.version.map(str::to_owned);
            Source::Npm { package: spec.name.to_owned(), version, registry: None }
        } else if is_extension && allows(Format::ExtensionTs) {
            Source::Extension { id: id.to_owned() }
        } else if let Some(name) = id.strip_prefix("clawhub:") {
            let is_skill = format.is_some_and(|format| format.is_akin_to(Format::SkillFile));
            self.on_clawhub(if is_skill { ClawhubItem::Skill } else { ClawhubItem::Plugin }, name)?
        } else if id.starts_with('@') && format.is_some() && allows(Format::SkillFile) {
            self.on_clawhub(ClawhubItem::Skill, id)?
        } else if self.facts.has_hub && id.matches('/').count() > 1 && allows(Format::SkillFile) {
            Source::HermesSkill { identifier: id.to_owned() }
        } else if self.host.project.join(id).is_dir() {
            return Ok(Origin::Path(self.host.project.join(id)));
        } else {
            // To git, `npm:name` would be a path on the host `npm`.
            let is_qualified =
                id.split_once(':').is_some_and(|(first, _)| !first.contains(['@', '/']));
            let git = git::parse_source(id).ok().filter(|_| !is_qualified);
            Source::Git(git.ok_or_else(|| self.unknown_id(id, npm.is_some()))?)
        };
        Ok(Origin::Source(source))
    }

    fn unknown_id(&self, id: &str, reads_as_npm: bool) -> Error {
        let mut error =
            self.wrong_format(format!("'{id}', which is no path, address or id in the index"));
        if reads_as_npm && self.agent.takes(Format::McpServer) {
            error.message += ". For an MCP server's npm package, add `--format mcp-server`";
        }
        error
    }

    fn on_clawhub(&self, item: ClawhubItem, id: &str) -> Result<Source> {
        let site = self.registry_of(Kind::Clawhub).and_then(|registry| registry.url.clone());
        let site = site.ok_or_else(|| Error::plugin("No registry of kind `clawhub` is enabled"))?;
        Ok(Source::Clawhub { site, item, id: id.to_owned() })
    }

    pub(crate) fn registry_of(&self, kind: Kind) -> Option<&amux_config::Registry> {
        self.host.settings.registries.iter().find(|registry| registry.kind == kind)
    }
}
