//! Refreshes that are killed at seeded moments, with searches beside them.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use super::{LOCAL, lines, names_in, row_with, serve, site};
use crate::sandbox::Sandbox;

const ROWS: usize = 150;

/// Each edition changes every row, and replaces a few.
fn edition(number: usize) -> Vec<Value> {
    let fields = || json!({"description": number.to_string(), "readme": "Read me"});
    (number..number + ROWS).map(|id| row_with(&format!("tool-{id}"), fields())).collect()
}

/// The one edition that the command's rows are all of.
fn edition_in(sandbox: &Sandbox, command: &[&str]) -> usize {
    let rows = sandbox.json(command);
    let rows = rows.as_array().unwrap();
    let editions: BTreeSet<_> =
        rows.iter().map(|row| row["description"].as_str().unwrap()).collect();
    assert_eq!((rows.len(), editions.len()), (ROWS, 1), "{command:?}: {editions:?}");
    editions.first().unwrap().parse().unwrap()
}

fn kill_refreshes(sandbox: &Sandbox, kills: usize, offer: impl Fn(&[Value]) + Sync) {
    let searched = || edition_in(sandbox, &["search", "tool", "--limit", "200"]);
    let refresh = |number| {
        offer(&edition(number));
        let began = Instant::now();
        sandbox.run(&["refresh"]).succeeded();
        let took = began.elapsed();
        assert_eq!(searched(), number);
        took
    };
    refresh(0);
    let (took, mut random) = (refresh(1), fastrand::Rng::with_seed(8));
    std::thread::scope(|scope| {
        let killer = scope.spawn(|| {
            let (mut killed, mut number) = (0, 1);
            while killed < kills {
                let old = searched();
                number += 1;
                offer(&edition(number));
                let mut child =
                    sandbox.command(&["refresh"]).stderr(Stdio::null()).spawn().unwrap();
                std::thread::sleep(took.mul_f64(random.f64() * 1.2));
                let ended = child.kill().and_then(|()| child.wait()).unwrap();
                killed += usize::from(!ended.success());
                assert!([old, number].contains(&searched()));
                assert!((old..=number).contains(&edition_in(sandbox, &["export"])));
            }
        });
        while !killer.is_finished() {
            searched();
        }
    });
    refresh(0);
    assert_eq!(names_in(sandbox, "data"), ["current.json", "index", "index.lock", "store"]);
    assert_eq!(
        (names_in(sandbox, "data/index").len(), names_in(sandbox, "data/store").len()),
        (1, 2)
    );
}

fn kill_imports(kills: usize) {
    let sandbox = Sandbox::new(LOCAL);
    kill_refreshes(&sandbox, kills, |rows| drop(sandbox.write("ours.jsonl", lines(rows))));
}

fn kill_pulls(kills: usize) {
    let server = site();
    let sandbox = Sandbox::new(&format!("server = '{}'", server.root()));
    kill_refreshes(&sandbox, kills, |rows| serve(&server, rows));
}

#[test]
fn a_killed_refresh_leaves_the_old_or_the_new_state() {
    kill_imports(3);
}

#[test]
fn a_killed_pull_leaves_the_old_or_the_new_state() {
    kill_pulls(3);
}

#[test]
#[ignore = "takes minutes; .ci/steps/faults runs it"]
fn two_hundred_killed_refreshes() {
    kill_imports(200);
}

#[test]
#[ignore = "takes minutes; .ci/steps/faults runs it"]
fn two_hundred_killed_pulls() {
    kill_pulls(200);
}
