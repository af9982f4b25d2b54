//! Edits of a settings file that are killed at seeded moments, with listings beside them.

use std::process::Stdio;
use std::time::Instant;

use super::{REMOTE, read, with_agents};

const FILE: &str = "home/.cursor/mcp.json";

fn kill_edits(kills: usize) {
    let sandbox = with_agents(&[]);
    let history = format!("\"history\": \"{}\"", "word ".repeat(20_000));
    let text = format!(
        "{{\n  // Mine\n  {history},\n  \"mcpServers\": {{\n    \"mine\": {{}}\n  }}\n}}\n"
    );
    let folder = sandbox.write(FILE, &text).with_file_name("");
    let is_state = |entry: &fs_err::DirEntry| entry.file_name() == ".amux";
    let names = || fs_err::read_dir(&folder).unwrap().flatten().filter(|it| !is_state(it)).count();
    let install = ["install", "cursor", REMOTE, "--name", "new", "-y"];
    let uninstall = ["uninstall", "cursor", "new", "-y"];
    let began = Instant::now();
    sandbox.json(&install);
    let (took, mut random) = (began.elapsed(), fastrand::Rng::with_seed(3));
    let states = [text, read(&sandbox, FILE)];
    std::thread::scope(|scope| {
        let killer = scope.spawn(|| {
            let mut killed = 0;
            while killed < kills {
                let is_there = read(&sandbox, FILE) == states[1];
                let args = if is_there { &uninstall[..] } else { &install };
                let mut amux = sandbox.command(args);
                let mut child = amux.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
                if random.bool() {
                    std::thread::sleep(took.mul_f64(random.f64()));
                } else {
                    // Writing is a small part of the run, so half of the kills wait for it.
                    while names() == 1 && child.try_wait().unwrap().is_none() {}
                }
                let ended = child.kill().and_then(|()| child.wait()).unwrap();
                killed += usize::from(!ended.success());
                let left = read(&sandbox, FILE);
                assert!(states.contains(&left));
                if left == states[usize::from(is_there)] {
                    sandbox.json(args);
                }
                assert_eq!(
                    (read(&sandbox, FILE), names()),
                    (states[usize::from(!is_there)].clone(), 1)
                );
            }
        });
        while !killer.is_finished() {
            assert_eq!(sandbox.ids(&["list", "cursor"]).last().unwrap(), "mine");
        }
    });
}

#[test]
fn a_killed_edit_leaves_the_old_or_the_new_file() {
    kill_edits(4);
}

#[test]
#[ignore = "takes a minute; .ci/steps/agents runs it"]
fn two_hundred_kills() {
    kill_edits(200);
}
