//! A change happens whole or not at all. This test's own binary makes the change through the
//! library, and ends abruptly just before or just after an entry of the journal.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use amux::{Amux, InstallOptions, Overrides, Settings};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::ways::{Case, NEW, Way};

/// Holds the agent, the verb and the moment, in the process that is to die.
const ORDER: &str = "AMUX_TEST_KILL";
const KILLED: i32 = 9;

/// Ends the process after so many of the journal's events. No destructor runs.
struct Killer(AtomicUsize);

impl<S: tracing::Subscriber> Layer<S> for Killer {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let about = event.metadata();
        if *about.level() == tracing::Level::TRACE
            && about.target().starts_with("amux_manager::apply")
            && self.0.fetch_sub(1, Ordering::SeqCst) == 0
        {
            std::process::exit(KILLED);
        }
    }
}

pub fn at_each_step(way: Way) {
    if let Ok(order) = std::env::var(ORDER) {
        return obey(&order);
    }
    let (case, mut random) = (Case::new(way), fastrand::Rng::with_seed(11));
    for verb in ["install", "update", "disable", "uninstall"] {
        let old = (case.state(), case.listed()["version"].clone());
        shell(&case, "rm -rf saved && cp -a home saved");
        let restore = || shell(&case, "rm -rf home && cp -a saved home");
        assert!(!is_killed(&case, verb, usize::MAX));
        let new = (case.state(), case.listed()["version"].clone());
        assert_ne!(old, new);

        let mut moment = 0;
        while {
            restore();
            is_killed(&case, verb, moment)
        } {
            // The command that settles the change may be killed in its turn.
            if random.u8(..4) == 0 {
                is_killed(&case, "list", random.usize(..moment + 2));
            }
            let listed = case.listed();
            let now = (case.state(), listed["version"].clone());
            assert!(now == old || now == new, "{verb} at {moment}: {now:#?}\n{old:#?}\n{new:#?}");
            assert!(listed.is_null() || listed["origin"] == "ours:tool", "{verb} at {moment}");
            moment += 1;
        }
        assert!(moment >= 6, "{verb} had only {moment} moments");
        assert_eq!(case.state(), new.0);
        case.publish(NEW, |_| {});
    }
}

fn is_killed(case: &Case, verb: &str, moment: usize) -> bool {
    let (amux, this_test) = (case.command(&[]), std::thread::current());
    let mut victim = Command::new(std::env::current_exe().unwrap());
    victim
        .args(["--exact", this_test.name().unwrap()])
        .current_dir(case.path("project"))
        .env_clear();
    victim.envs(amux.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let order = format!("{} {verb} {moment}", case.agent);
    let ended = victim.env(ORDER, order).stdin(Stdio::null()).output().unwrap();
    assert!(
        matches!(ended.status.code(), Some(0 | KILLED)),
        "{}",
        String::from_utf8_lossy(&ended.stdout)
    );
    !ended.status.success()
}

#[tokio::main(flavor = "current_thread")]
async fn obey(order: &str) {
    let [agent, verb, moment] = order.split(' ').collect::<Vec<_>>()[..] else { panic!("{order}") };
    let killer = Killer(moment.parse::<usize>().unwrap().into());
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(killer)).unwrap();
    let path = |name| std::env::var_os(name).map(Into::into);
    let (config, data_dir) = (path("AMUX_CONFIG"), path("AMUX_DATA_DIR"));
    let settings = Settings::load(&Overrides { config, data_dir, ..Overrides::default() });
    let (amux, agent) = (Amux::new(settings.unwrap()).unwrap(), agent.parse().unwrap());
    match verb {
        "install" => amux.install(agent, "ours:tool", &InstallOptions::default()).await.map(drop),
        "update" => amux.update(agent, "tool").await.map(drop),
        "disable" => amux.disable(agent, "tool").await.map(drop),
        "uninstall" => amux.uninstall(agent, "tool").await,
        _ => amux.list(agent).await.map(drop),
    }
    .unwrap();
}

fn shell(case: &Case, line: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", line])
            .current_dir(case.path(""))
            .status()
            .unwrap()
            .success()
    );
}
