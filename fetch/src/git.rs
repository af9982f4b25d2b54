//! Fetches from git repositories with the user's own git, settings and credentials.
//!
//! It never prompts, runs no hooks and follows no submodules.

mod address;
mod cache;
mod page;
mod reach;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use amux_config::Settings;
use amux_model::secret::{login, redact_address, without_login};
use amux_model::{Error, ErrorKind, GitSource, Result};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use tempfile::TempDir;

pub use self::address::{Reach, expand, parse_source};
pub use self::cache::Checkouts;
pub use self::page::Page;
use crate::archive::relative_path;
use crate::process::Command;

const FETCH_TIMEOUT: Duration = Duration::from_mins(10);
static HAS_LFS: LazyLock<bool> = LazyLock::new(|| which::which("git-lfs").is_ok());
const QUESTION_TIMEOUT: Duration = Duration::from_secs(20);
/// Set when amux itself runs under git, as in a hook. They would aim our commands at that repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

/// The user's git, for addresses of one degree of trust.
#[derive(Clone)]
pub struct Git {
    reach: Reach,
    offline: bool,
    token: Option<String>,
    shared: Option<Checkouts>,
}

/// One commit's files in a temporary folder, which goes with the last clone of this.
#[derive(Clone, Debug)]
pub struct Checkout {
    /// The top of the repository.
    pub root: PathBuf,
    /// The source's folder: `root`, or the sub-path under it.
    pub folder: PathBuf,
    /// The commit's full hash.
    pub commit: String,
    /// When it was committed.
    pub committed_at: Option<Timestamp>,
    shown_url: String,
    _temporary: Arc<TempDir>,
}

impl Checkout {
    /// The folder at `path` in the repository.
    fn folder_at(&self, path: Option<&str>) -> Result<PathBuf> {
        let path = relative_path(path.unwrap_or_default())?;
        let folder = fs_err::canonicalize(self.root.join(&path)).ok();
        folder.filter(|real| real.starts_with(&self.root) && real.is_dir()).ok_or_else(|| {
            let message = format!("{} has no folder '{}'", self.shown_url, path.display());
            Error::plugin(message).with_kind(ErrorKind::NotFound)
        })
    }
}

impl Git {
    /// With `settings.offline`, only repositories on this machine answer.
    pub fn new(settings: &Settings, reach: Reach) -> Self {
        Self { reach, offline: settings.offline, token: None, shared: None }
    }

    /// Signs in to web addresses with `TOKEN` or `USER:TOKEN`, in place of the user's credentials.
    #[must_use]
    pub fn with_token(self, token: Option<String>) -> Self {
        Self { token, ..self }
    }

    /// Takes from `checkouts` what is fetched already, and leaves there what it fetches.
    #[must_use]
    pub fn sharing(self, checkouts: Option<Checkouts>) -> Self {
        Self { shared: checkouts, ..self }
    }

    /// The commit that `source` names right now, found without cloning.
    pub async fn head(&self, source: &GitSource) -> Result<String> {
        let wanted = revision(source)?;
        if source.commit.is_some() || (is_hash(wanted) && wanted.len() >= 40) {
            return Ok(wanted.to_owned());
        }
        let listed = self.refs(&source.url, &[wanted.to_owned(), format!("{wanted}^{{}}")]).await?;
        let hash_of = |name: String| {
            listed.lines().find_map(|line| line.strip_suffix(&name)?.strip_suffix('\t'))
        };
        // In git's own order. `^{}` is the commit under an annotated tag.
        let names = ["", "refs/tags/", "refs/heads/"].map(|kind| format!("{kind}{wanted}"));
        let found = names.into_iter().find_map(|n| hash_of(format!("{n}^{{}}")).or(hash_of(n)));
        found.or(Some(wanted).filter(|wanted| is_hash(wanted))).map(str::to_owned).ok_or_else(
            || {
                Error::plugin(format!(
                    "{} has no branch or tag '{wanted}'",
                    redact_address(&expand(&source.url))
                ))
            },
        )
    }

    /// Fetches `source` with as little history, and as few other files, as its server allows.
    pub async fn checkout(&self, source: &GitSource) -> Result<Checkout> {
        self.checkout_in(&tempfile::env::temp_dir(), source).await
    }

    /// Like [`Self::checkout`], under a folder whose owner clears up after a kill.
    pub async fn checkout_in(&self, parent: &Path, source: &GitSource) -> Result<Checkout> {
        // Another caller may have fetched what this one may not reach.
        self.allowed(&source.url).await?;
        let checkout = self.shared.clone().unwrap_or_default().get(self, parent, source).await?;
        Ok(Checkout { folder: checkout.folder_at(source.path.as_deref())?, ..checkout })
    }

    /// The files that the working tree at `top` tracks, relative to it.
    pub async fn tracked_files(&self, top: &Path) -> Result<BTreeSet<PathBuf>> {
        // The repository's own settings could name a program for git to run.
        let list = self.git("").args(["-c", "core.fsmonitor=false", "ls-files", "-z"]);
        let listed = answer(&list.current_dir(top).timeout(QUESTION_TIMEOUT), "").await?;
        Ok(listed.split_terminator('\0').map(PathBuf::from).collect())
    }

    /// Fetches the folders `paths` of one commit, in place of the one that `source` names.
    async fn fetch(
        &self,
        parent: &Path,
        source: &GitSource,
        paths: &BTreeSet<String>,
    ) -> Result<Checkout> {
        let wanted = revision(source)?;
        let paths = paths.iter().map(|path| relative_path(path)).collect::<Result<Vec<_>>>()?;
        let is_sparse = paths.iter().all(|path| path.components().next().is_some());
        let url = self.allowed(&source.url).await?;
        let temporary = tempfile::Builder::new().prefix("amux-git-").tempdir_in(parent)?;
        // A package without a manifest is named after its folder.
        let root = fs_err::canonicalize(temporary.path())?.join(address::folder_name(&url));
        fs_err::create_dir(&root)?;
        let git = self.git(&url).current_dir(&root).timeout(FETCH_TIMEOUT);
        let run = async |args: &[&str]| answer(&git.clone().args(args), &url).await;

        run(&["init", "--quiet", "--template="]).await?;
        run(&["remote", "add", "--", "origin", &without_login(&url)]).await?;
        let mut shallow = vec!["fetch", "--quiet", "--no-tags", "--depth=1"];
        if is_sparse {
            only_check_out(&root, paths.iter().map(|path| pattern(path)))?;
            shallow.push("--filter=blob:none");
        }
        shallow.extend(["origin", wanted]);
        let fetched = match run(&shallow).await {
            Ok(_) => "FETCH_HEAD",
            // Not every server hands out a commit by its hash, and none by a short one.
            Err(_) if is_hash(wanted) => {
                run(&["fetch", "--quiet", "--tags", "origin"]).await?;
                wanted
            }
            Err(error) if error.message.contains("does not support shallow") => {
                run(&["fetch", "--quiet", "--no-tags", "origin", wanted]).await?;
                "FETCH_HEAD"
            }
            Err(error) => return Err(error),
        };
        let shown = redact_address(&url);
        let describe = ["log", "-1", "--no-show-signature", "--format=%H %ct", fetched, "--"];
        let described = run(&describe).await.unwrap_or_default();
        let is_pinned = |commit: &str| {
            source.commit.as_ref().is_none_or(|pin| commit.starts_with(&pin.to_ascii_lowercase()))
        };
        let (commit, seconds) = (described.trim().split_once(' '))
            .filter(|(commit, _)| is_pinned(commit))
            .ok_or_else(|| Error::plugin(format!("{shown} has no commit '{wanted}'")))?;
        let sparse = format!("core.sparseCheckout={is_sparse}");
        run(&["-c", &sparse, "checkout", "--quiet", "--detach", commit]).await?;
        // A link may lead to any other folder, and a copy must not depend on which were fetched.
        if is_sparse && has_dangling_link(&root) {
            only_check_out(&root, ["/*".to_owned()])?;
            run(&["-c", &sparse, "read-tree", "-mu", "HEAD"]).await?;
        }
        Ok(Checkout {
            folder: root.clone(),
            shown_url: shown,
            root,
            commit: commit.to_owned(),
            committed_at: seconds.parse().ok().and_then(|s| Timestamp::from_second(s).ok()),
            _temporary: temporary.into(),
        })
    }

    /// A line of `HASH<tab>NAME` for each ref of the repository that matches one of `patterns`.
    async fn refs(&self, address: &str, patterns: &[String]) -> Result<String> {
        let url = self.allowed(address).await?;
        let ask = self.git(&url).args(["ls-remote", "--", &without_login(&url)]).args(patterns);
        answer(&ask.timeout(QUESTION_TIMEOUT), &url).await
    }

    async fn allowed(&self, address: &str) -> Result<String> {
        address::check(address, self.reach, self.offline).await
    }

    fn git(&self, url: &str) -> Command {
        let settings = [
            "core.hooksPath=/dev/null",
            "core.autocrlf=false",
            "core.sparseCheckoutCone=false",
            "credential.interactive=false",
            "fetch.recurseSubmodules=false",
            "submodule.recurse=false",
            "maintenance.auto=false",
            // A file that git-lfs cannot fetch stays a pointer, and may be one that nothing uses.
            "lfs.skipDownloadErrors=true",
        ];
        // Settings from dotfiles may name git-lfs where it is absent. Its files then stay pointers.
        let no_lfs = ["filter.lfs.required=false", "filter.lfs.process=", "filter.lfs.smudge="];
        let settings = settings.into_iter().chain(no_lfs.into_iter().filter(|_| !*HAS_LFS));
        // The address is checked already. This bounds where a redirect may lead.
        let protocols =
            if self.reach == Reach::Public { "https:ssh:file" } else { "https:http:ssh:git:file" };
        let git = Command::new("git")
            .args(settings.flat_map(|setting| ["-c", setting]))
            .env("GIT_ALLOW_PROTOCOL", protocols)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ASKPASS", "")
            .env("GCM_INTERACTIVE", "never")
            .env("SSH_ASKPASS_REQUIRE", "never")
            .env("LC_ALL", "C");
        // A login in the address would show in git's arguments, so it goes the way of a token.
        let login = login(url).map(|login| percent_decode_str(login).decode_utf8_lossy());
        let login =
            login.map(|it| if it.contains(':') { it.into_owned() } else { format!("{it}:") });
        let git =
            login.iter().chain(&self.token).take(1).fold(git, |git, it| signed_in(git, url, it));
        REPOSITORY_VARIABLES.into_iter().fold(git, Command::env_remove)
    }
}

/// Unlike a header, a credential helper is bound to one origin, so no redirect carries the token off.
fn signed_in(git: Command, url: &str, token: &str) -> Command {
    let origin = url::Url::parse(url).map(|url| url.origin());
    let Some(origin) = origin.ok().filter(url::Origin::is_tuple) else { return git };
    let (user, token) = token.split_once(':').unwrap_or(("x-access-token", token));
    let helper = format!("credential.{}.helper=", origin.ascii_serialization());
    // An empty helper drops the user's own, which would store the token.
    git.args(["-c", &helper, "-c", &format!(r#"{helper}!printf %s "$AMUX_GIT_LOGIN"; :"#)])
        .env("AMUX_GIT_LOGIN", format!("username={user}\npassword={token}\n"))
        .secret(if token.is_empty() { user } else { token })
}

/// What git printed, or its complaint without our long command line.
async fn answer(git: &Command, url: &str) -> Result<String> {
    let shown = redact_address(url);
    let output = git.output().await.map_err(|error| {
        error.reworded(|message| message.replace(&format!("`{git}`"), "git")).context(&shown)
    })?;
    if output.succeeded() {
        return Ok(output.stdout);
    }
    let error = Error::plugin(format!("git failed on {shown}: {}", git.complaint(&output)));
    Err(if output.stderr.contains("unable to access") { error.recoverable() } else { error })
}

fn only_check_out(root: &Path, patterns: impl IntoIterator<Item = String>) -> Result<()> {
    let lines: String = patterns.into_iter().map(|pattern| pattern + "\n").collect();
    fs_err::create_dir_all(root.join(".git/info"))?;
    Ok(fs_err::write(root.join(".git/info/sparse-checkout"), lines)?)
}

/// The sparse-checkout pattern for just this folder, which may be a link.
fn pattern(folder: &Path) -> String {
    let mut pattern = String::new();
    for part in folder {
        pattern.push('/');
        for c in part.to_string_lossy().chars() {
            pattern.extend(matches!(c, '*' | '?' | '[' | ' ').then_some('\\'));
            pattern.push(c);
        }
    }
    pattern
}

fn has_dangling_link(root: &Path) -> bool {
    let entries =
        walkdir::WalkDir::new(root).into_iter().filter_entry(|it| it.file_name() != ".git");
    entries.flatten().any(|entry| entry.file_type().is_symlink() && !entry.path().exists())
}

/// What to fetch, as a word that git cannot take for an option or a refspec.
fn revision(source: &GitSource) -> Result<&str> {
    let is_plain = |name: &str| {
        !name.is_empty()
            && !name.starts_with(['-', '+'])
            && !name.contains(|c: char| c.is_control() || " :^~?*[\\".contains(c))
    };
    match (source.commit.as_deref(), source.reference.as_deref()) {
        (Some(commit), _) if is_hash(commit) => Ok(commit),
        (Some(commit), _) => Err(Error::validation(format!("'{commit}' is not a commit's hash"))),
        (None, Some(name)) if is_plain(name) => Ok(name),
        (None, Some(name)) => Err(Error::validation(format!("'{name}' is not a branch or a tag"))),
        (None, None) => Ok("HEAD"),
    }
}

fn is_hash(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
