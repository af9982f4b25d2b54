//! A launchd agent.

use std::path::Path;

use amux_fetch::process::Command;
use amux_model::Result;

use super::{Job, Setup, xml_text};

const LABEL: &str = "amux.refresh";

pub(super) fn setup(job: &Job, home: &Path) -> Result<Setup> {
    let file = home.join(format!("Library/LaunchAgents/{LABEL}.plist"));
    let domain = format!("gui/{}", owner(&fs_err::metadata(home)?));
    let launchctl = |verb| Command::new("launchctl").arg(verb);
    Ok(Setup {
        start: vec![launchctl("bootstrap").arg(&domain).arg(&file)],
        stop: launchctl("bootout").arg(format!("{domain}/{LABEL}")),
        ask: launchctl("print").arg(format!("{domain}/{LABEL}")),
        files: vec![(file, property_list(job).into())],
    })
}

#[cfg(unix)]
fn owner(home: &std::fs::Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::uid(home)
}

#[cfg(not(unix))]
fn owner(_: &std::fs::Metadata) -> u32 {
    0
}

fn property_list(job: &Job) -> String {
    let words = std::iter::once(&job.program).chain(&job.args);
    let words: Vec<_> = words.map(|word| format!("<string>{}</string>", xml_text(word))).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>
    {}
  </array>
  <key>EnvironmentVariables</key>
  <dict><key>PATH</key><string>{}</string></dict>
  <key>StartInterval</key><integer>3600</integer>
  <key>RunAtLoad</key><true/>
  <key>ProcessType</key><string>Background</string>
</dict>
</plist>
"#,
        words.join("\n    "),
        xml_text(&job.search_path),
    )
}
