//! A Windows task. It is given as XML, because the flags of `schtasks` cap a command at 261
//! characters and cannot let a task run on battery.

use std::path::Path;

use amux_fetch::process::Command;

use super::{Job, Setup, folder_from, xml_text};

const NAME: &str = "amux-refresh";

pub(super) fn setup(job: &Job, home: &Path) -> Setup {
    let folder = folder_from("APPDATA", home.join("AppData").join("Roaming"));
    let file = folder.join("amux").join(format!("{NAME}.xml"));
    let schtasks = |verb| Command::new("schtasks").args([verb, "/TN", NAME]);
    let utf16 =
        format!("\u{feff}{}", task(job)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    Setup {
        start: vec![schtasks("/Create").arg("/XML").arg(&file).arg("/F")],
        stop: schtasks("/Delete").arg("/F"),
        ask: schtasks("/Query"),
        files: vec![(file, utf16)],
    }
}

fn task(job: &Job) -> String {
    let args: Vec<_> = job.args.iter().map(|arg| quoted(arg)).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Refresh the amux index every hour</Description></RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <Repetition><Interval>PT1H</Interval></Repetition>
      <StartBoundary>2025-01-01T00:00:00</StartBoundary>
      <RandomDelay>PT30M</RandomDelay>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec><Command>{}</Command><Arguments>{}</Arguments></Exec>
  </Actions>
</Task>
"#,
        xml_text(&quoted(&job.program)),
        xml_text(&args.join(" ")),
    )
}

/// Windows paths hold no quotes, but backslashes at the end would escape the closing one.
fn quoted(word: &str) -> String {
    let trailing = &word[word.trim_end_matches('\\').len()..];
    format!("\"{}{trailing}\"", word.replace('"', "\\\""))
}
