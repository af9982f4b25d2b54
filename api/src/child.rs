//! The `amux` commands that the server runs beside itself.

use std::path::Path;
use std::time::Duration;

use amux_config::Settings;
use amux_fetch::process::Command;

/// `amux` with the server's own settings and data folder, ready for a subcommand.
pub(crate) fn amux(program: &Path, settings: &Settings) -> Command {
    // An empty `--server` overrides the settings file's, since a server never asks another.
    let mut command = Command::new(program)
        .stopping_gracefully()
        .args(["--server", "", "--data-dir"])
        .arg(&settings.data_dir);
    if settings.config_file.exists() {
        command = command.arg("--config").arg(&settings.config_file);
    }
    command.args(settings.offline.then_some("--offline"))
}

/// A refresh of these registries, or of all. The limit only ends one that has hung.
pub(crate) fn refresh(amux: &Command, registries: &[String]) -> Command {
    let only = registries.iter().flat_map(|name| ["--registry", name]);
    amux.clone().arg("refresh").args(only).timeout(Duration::from_hours(12))
}
