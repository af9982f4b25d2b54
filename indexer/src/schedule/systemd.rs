//! A systemd user timer, and the service that it starts.

use std::path::Path;

use amux_fetch::process::Command;

use super::{Job, Setup, folder_from};

const TIMER: &str = "amux-refresh.timer";
const TIMER_UNIT: &str = "\
[Unit]
Description=Refresh the amux index every hour

[Timer]
OnCalendar=hourly
RandomizedDelaySec=30min
Persistent=true

[Install]
WantedBy=timers.target
";

pub(super) fn setup(job: &Job, home: &Path) -> Setup {
    let folder = folder_from("XDG_CONFIG_HOME", home.join(".config")).join("systemd/user");
    let systemctl = |args: &[&str]| Command::new("systemctl").arg("--user").args(args);
    Setup {
        files: vec![
            (folder.join("amux-refresh.service"), service_unit(job).into()),
            (folder.join(TIMER), TIMER_UNIT.into()),
        ],
        start: vec![systemctl(&["daemon-reload"]), systemctl(&["enable", "--now", TIMER])],
        stop: systemctl(&["disable", "--now", TIMER]),
        ask: systemctl(&["is-enabled", TIMER]),
    }
}

fn service_unit(job: &Job) -> String {
    // systemd expands variables in arguments alone.
    let args: Vec<_> = job.args.iter().map(|arg| quoted(arg).replace('$', "$$")).collect();
    format!(
        "[Unit]\nDescription=Refresh the amux index\n\n\
         [Service]\nType=oneshot\nNice=10\nEnvironment={}\nExecStart={} {}\n",
        quoted(&format!("PATH={}", job.search_path)),
        quoted(&job.program),
        args.join(" "),
    )
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}
