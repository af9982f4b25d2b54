//! `amux schedule`, against stand-ins that record their arguments and remember one job.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use crate::sandbox::Sandbox;

const STAND_IN: &str = r#"#!/bin/sh
echo "$*" >> "$HOME/calls"
[ -e "$HOME/broken" ] && echo "Failed to connect to bus" >&2 && exit 1
case " $* " in
  *" is-enabled "* | *" print "* | *" /Query "*) [ -s "$HOME/job" ] ;;
  *" enable "* | *" bootstrap "* | *" /Create "*) [ ! -s "$HOME/job" ] && echo on > "$HOME/job" ;;
  *" disable "* | *" bootout "* | *" /Delete "*) [ -s "$HOME/job" ] && : > "$HOME/job" ;;
esac
"#;

fn with_stand_ins(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new(settings);
    for program in ["systemctl", "launchctl", "schtasks"] {
        let path = sandbox.write(&format!("bin/{program}"), STAND_IN);
        fs_err::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    sandbox
}

/// Takes a scheduler through its life. Gives the job's definition, and the calls that were made.
fn enable_and_disable(scheduler: &str) -> (Vec<u8>, String) {
    let sandbox = with_stand_ins("");
    let data = sandbox.path("R&D <100%> $x\\");
    let schedule = |action| {
        sandbox.json(&[
            "schedule",
            action,
            "--scheduler",
            scheduler,
            "--data-dir",
            data.to_str().unwrap(),
        ])
    };
    assert_eq!(schedule("status")["enabled"], false);
    schedule("enable");
    let files = schedule("enable")["files"].clone();
    assert_eq!(schedule("status")["enabled"], true);
    let definition = fs_err::read(files[0].as_str().unwrap()).unwrap();
    sandbox.write("home/job", "");
    assert_eq!(schedule("status")["enabled"], false);
    schedule("enable");

    for action in ["disable", "disable", "status"] {
        assert_eq!(schedule(action)["enabled"], false);
    }
    assert_eq!(fs_err::read(sandbox.path("home/job")).unwrap(), b"");
    assert!(
        files.as_array().unwrap().iter().all(|file| fs_err::read(file.as_str().unwrap()).is_err())
    );
    let owner = fs_err::metadata(sandbox.path("home")).unwrap().uid();
    let calls = fs_err::read_to_string(sandbox.path("home/calls")).unwrap();
    (definition, calls.replace(&format!("gui/{owner}"), "gui/UID"))
}

#[test]
fn a_systemd_timer() {
    let (service, calls) = enable_and_disable("systemd");
    let service = String::from_utf8(service).unwrap();
    assert!(service.contains(r#"amux" "refresh" "--if-stale" "--data-dir" "/"#), "{service}");
    assert!(service.contains(r#"/R&D <100%%> $$x\\" "--config" "/"#), "{service}");
    assert!(calls.contains("--user daemon-reload\n--user enable --now amux-refresh.timer"));
}

#[test]
fn a_launchd_agent() {
    let (list, calls) = enable_and_disable("launchd");
    let list = String::from_utf8(list).unwrap();
    assert!(list.contains(r"/R&amp;D &lt;100%&gt; $x\</string>"), "{list}");
    assert!(calls.contains("bootout gui/UID/amux.refresh\nbootstrap gui/UID /"), "{calls}");
}

#[test]
fn a_windows_task() {
    let (task, calls) = enable_and_disable("schtasks");
    let units: Vec<_> = task.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    let task = String::from_utf16(&units).unwrap();
    assert!(task.starts_with("\u{feff}<?xml"));
    assert!(task.contains(r#"/R&amp;D &lt;100%&gt; $x\\" "--config""#), "{task}");
    assert!(calls.contains("/Create /TN amux-refresh /XML /"), "{calls}");
}

#[test]
fn a_scheduler_that_fails_leaves_no_files() {
    let enable = ["schedule", "enable", "--scheduler", "systemd"];
    Sandbox::new("").run(&enable).failed(7, "`systemctl` is not installed");
    let sandbox = with_stand_ins("");
    sandbox.write("home/broken", "");
    sandbox.run(&enable).failed(7, "Failed to connect to bus").failed(7, "cron");
    assert_eq!(fs_err::read_dir(sandbox.path("home/.config/systemd/user")).unwrap().count(), 0);
}

#[test]
fn it_names_the_variables_that_the_job_will_lack() {
    let sandbox = with_stand_ins("server = 'http://127.0.0.1:1'\nserver-token-env = 'OUR_TOKEN'");
    assert!(sandbox.run(&["schedule", "enable"]).succeeded().stderr.contains("OUR_TOKEN"));
}
