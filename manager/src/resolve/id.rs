//! Reads the ids that are an agent's own, and in no index.

use amux_config::Kind;
use amux_fetch::git;
use amux_model::{ClawhubItem, Error, ErrorKind, Format, NpmSpec, Result, Source, check_id};
use nodejs_semver::Range;

use crate::source::{Origin, servers};
use crate::target::Target;

/// What an id of the agent's own stands for. An agent's marketplace resolves its own ids.
pub fn read_id(target: &Target, id: &str, format: Option<Format>) -> Result<Origin> {
    check_id(id)?;
    let allows = |one| target.agent.takes(one) && format.is_none_or(|asked| asked.is_akin_to(one));
    let npm = NpmSpec::parse(id.strip_prefix("npm:").unwrap_or(id));
    let is_npm = npm.is_some() && allows(Format::NpmPackage);
    let is_extension = !id.contains(['/', ':']) && id.contains('.');
    let folder = target.host.project.join(id);
    let source = if format == Some(Format::McpServer) || servers::has_prefix(id) {
        Source::Mcp(servers::package(id))
    } else if allows(Format::AgentPlugin) && is_entry(target, id, is_npm)? {
        return Ok(Origin::Id(id.to_owned()));
    } else if let Some(spec) = npm.filter(|_| is_npm) {
        let version = spec.version.map(str::to_owned);
        Source::Npm { package: spec.name.to_owned(), version, registry: None }
    } else if is_extension && allows(Format::ExtensionTs) {
        Source::Extension { id: id.to_owned() }
    } else if let Some(name) = id.strip_prefix("clawhub-skill:") {
        on_clawhub(target, ClawhubItem::Skill, name)?
    } else if let Some(name) = id.strip_prefix("clawhub:") {
        let is_skill = format.is_some_and(|format| format.is_akin_to(Format::SkillFile));
        on_clawhub(target, if is_skill { ClawhubItem::Skill } else { ClawhubItem::Plugin }, name)?
    } else if id.starts_with('@') && format.is_some() && allows(Format::SkillFile) {
        on_clawhub(target, ClawhubItem::Skill, id)?
    } else if target.facts.installer.has_hub
        && id.matches('/').count() > 1
        && allows(Format::SkillFile)
    {
        Source::HermesSkill { identifier: id.to_owned() }
    } else if folder.is_dir() {
        return Ok(Origin::Path(folder));
    } else {
        // To git, `npm:name` would be a path on the host `npm`.
        let is_qualified = id.split_once(':').is_some_and(|(first, _)| !first.contains(['@', '/']));
        let git = git::parse_source(id).ok().filter(|_| !is_qualified);
        Source::Git(git.ok_or_else(|| unknown_id(target, id, npm.is_some()))?)
    };
    Ok(Origin::Source(source))
}

/// Whether `id` is `plugin@marketplace`. A colon would make it `REGISTRY:ID`, which only that
/// registry can resolve.
fn is_entry(target: &Target, id: &str, is_npm: bool) -> Result<bool> {
    let Some((plugin, marketplace)) = id.split_once('@') else { return Ok(false) };
    if plugin.is_empty()
        || plugin.contains([':', '/'])
        || target.facts.installer.marketplaces.is_none()
    {
        return Ok(false);
    }
    let may_be_built_in = !is_npm && Range::parse(marketplace).is_err();
    Ok(may_be_built_in || target.marketplace(marketplace)?.is_some())
}

fn unknown_id(target: &Target, id: &str, reads_as_npm: bool) -> Error {
    let error =
        target.wrong_format(format!("'{id}', which is no path, address or id in the index"));
    let hint = if reads_as_npm && target.agent.takes(Format::McpServer) {
        ". For an MCP server's npm package, add `--format mcp-server`"
    } else {
        ""
    };
    error.reworded(|message| format!("{message}{hint}")).with_kind(ErrorKind::NotFound)
}

fn on_clawhub(target: &Target, item: ClawhubItem, id: &str) -> Result<Source> {
    let registry = target.host.settings.registries.iter().find(|it| it.kind == Kind::Clawhub);
    let site = registry.and_then(|registry| registry.url.clone());
    let site = site.ok_or_else(|| Error::plugin("No registry of kind `clawhub` is enabled"))?;
    Ok(Source::Clawhub { site, item, id: id.to_owned() })
}
