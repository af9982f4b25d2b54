//! The nine methods, from Rust.

use amux::{Agent, ErrorCode, InstallOptions, Query};
use serde_json::json;

use super::{PI, npm_with, program};
use crate::sandbox::Sandbox;

/// Programs spawn these futures, so each must be able to move between threads.
fn sendable<T: Send>(future: T) -> T {
    future
}

/// The home is not this process's, so this also shows that agents are run in the host's.
#[tokio::test]
async fn the_nine_methods_work_in_another_home() -> amux::Result<()> {
    let row = json!({"pluginId": "tool", "agents": ["pi"], "formats": ["npm-package"]});
    let sandbox = Sandbox::with_catalog(&[row]);
    program(&sandbox, "pi", PI);
    let _npm = npm_with(&sandbox, &["tool"]);
    let amux = sandbox.library();

    let found = amux.search("tool", &Query::default()).await?;
    assert_eq!(amux.browse(&Query::default()).await?, found);
    assert_eq!(amux.info("tool", None).await?.listing.plugin_id, found[0].plugin_id);

    let old = InstallOptions { version: Some("1.2.0".into()), ..InstallOptions::default() };
    let installed = sendable(amux.install(Agent::Pi, "tool", &old)).await?;
    assert_eq!(amux.list(Agent::Pi).await?, [installed]);
    let updated = sendable(amux.update(Agent::Pi, "tool")).await?;
    assert_eq!(updated.version, "1.10.0");
    assert_eq!(sendable(amux.update_all(Agent::Pi)).await?, [updated]);
    sendable(amux.uninstall(Agent::Pi, "tool")).await?;
    assert_eq!(amux.uninstall(Agent::Pi, "tool").await.unwrap_err().code, ErrorCode::PluginError);
    Ok(())
}
