//! npm's downloads service, which throttles long before the registry does.

use amux_model::{Agent, Format};
use amux_testkit::{Fault, sample};
use serde_json::json;

use crate::crawl::rig::Rig;

#[test]
fn counts_that_are_throttled_are_named_as_missing_and_come_with_the_next_refresh() {
    let rig = Rig::with_samples("npm", 1);
    rig.refresh();
    // The feed brings these, so no search gives their counts.
    for number in 0..10 {
        let id = format!("@ada/opencode-{number}");
        let mut row = sample(&id, &[Agent::OpenCode], Format::NpmPackage);
        row.listing.weekly_downloads = Some(7);
        rig.server.add(row);
    }
    let counted =
        || rig.refresh().values().filter(|row| row["weeklyDownloads"] == json!(7)).count();
    rig.server.fail(Fault::rate_limited(9999).on("/downloads/").after(4));
    assert_eq!(counted(), 4);
    let status = rig.status();
    assert_eq!(status["state"], "partial");
    assert!(status.to_string().contains("the downloads of 6 packages"), "{status:#}");

    rig.server.heal();
    assert_eq!(counted(), 10);
    assert_eq!(rig.status()["state"], "ok");
}
