//! Fetching from a real repository with the real git.

use std::path::Path;

use amux_config::{Overrides, Settings};
use amux_fetch::git::{Git, Reach};
use amux_model::GitSource;

fn git_in(folder: &Path, args: &str) -> String {
    let mut git = std::process::Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(folder);
    let ran = git.args("-c user.name=t -c user.email=t@t".split(' ').chain(args.split(' ')));
    let ran = ran.output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8(ran.stdout).unwrap().trim().to_owned()
}

fn commit(folder: &Path, text: &str) -> String {
    fs_err::create_dir_all(folder.join("sub dir")).unwrap();
    fs_err::write(folder.join("sub dir/file"), text).unwrap();
    fs_err::write(folder.join("top"), text).unwrap();
    git_in(folder, "add .");
    git_in(folder, "commit -m change");
    git_in(folder, "rev-parse HEAD")
}

#[tokio::test]
async fn refs_commits_and_sub_paths_are_fetched() {
    let folder = tempfile::tempdir().unwrap();
    git_in(folder.path(), "init");
    let first = commit(folder.path(), "one");
    git_in(folder.path(), "tag -a v1 -m release");
    let second = commit(folder.path(), "two");
    let offline = Overrides { offline: true, ..Overrides::default() };
    let git = Git::new(&Settings::parse("", Path::new("x"), &offline).unwrap(), Reach::Anywhere);
    let newest = GitSource { url: folder.path().display().to_string(), ..GitSource::default() };
    let tagged = GitSource { reference: Some("v1".into()), ..newest.clone() };
    let pinned = GitSource { commit: Some(first[..8].into()), ..newest.clone() };

    assert_eq!(git.head(&newest).await.unwrap(), second);
    assert_eq!(git.head(&tagged).await.unwrap(), first);
    for (source, commit, text) in
        [(&newest, &second, "two"), (&tagged, &first, "one"), (&pinned, &first, "one")]
    {
        let source = GitSource { path: Some("./sub dir".into()), ..source.clone() };
        let checkout = git.checkout(&source).await.unwrap();
        assert_eq!(&checkout.commit, commit);
        assert_eq!(fs_err::read_to_string(checkout.folder.join("file")).unwrap(), text);
        assert!(!checkout.root.join("top").exists());
    }
    assert!(git.checkout(&newest).await.unwrap().folder.join("top").exists());

    for (source, cause) in [
        (
            GitSource { reference: Some("gone".into()), ..newest.clone() },
            "couldn't find remote ref",
        ),
        (GitSource { reference: Some("--all".into()), ..newest.clone() }, "not a branch"),
        (GitSource { commit: Some("0123456".into()), ..newest.clone() }, "has no commit"),
        (GitSource { path: Some("../x".into()), ..newest.clone() }, "leads outside"),
        (GitSource { path: Some("gone".into()), ..newest.clone() }, "has no folder 'gone'"),
    ] {
        let error = git.checkout(&source).await.unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}
