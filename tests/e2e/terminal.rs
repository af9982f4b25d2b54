//! What a person sees, in a real pseudo-terminal.

#![cfg(unix)]

use amux_testkit::Terminal;
use serde_json::json;

use crate::sandbox::Sandbox;

/// Starts the command on a terminal of this many columns and rows.
pub fn start(sandbox: &Sandbox, size: (u16, u16), args: &[&str]) -> Terminal {
    let mut command = sandbox.command(args);
    command.env("NO_COLOR", "1");
    Terminal::start(command, size)
}

/// All that the command prints to such a terminal.
pub fn on_screen(sandbox: &Sandbox, size: (u16, u16), args: &[&str]) -> String {
    let mut terminal = start(sandbox, size, args);
    assert_eq!(terminal.wait(), 0, "{}", terminal.written());
    terminal.written()
}

fn shop() -> Sandbox {
    let row = |id: &str, format: &str, author: &str, downloads: u32| {
        json!({
            "pluginId": id, "formats": [format], "agents": ["pi"], "author": author,
            "description": "查询 a database, and explains in many more words than a line can hold how it does so",
            "weeklyDownloads": downloads, "official": author == "Acme",
        })
    };
    let long = format!("io.github.someone/{}", "very-long-name-".repeat(3));
    let mut rows =
        vec![row("best", "mcp-server", "Acme", 9000), row(&long, "npm-package", "Someone", 800)];
    rows.extend((0..30).map(|n| row(&format!("skill-{n}"), "skill-file", "", 99 - n)));
    Sandbox::with_catalog(&rows)
}

#[test]
fn results_say_what_each_is_and_keep_ids_whole() {
    insta::assert_snapshot!(on_screen(&shop(), (80, 14), &["browse"]));
}

#[test]
fn the_best_result_stays_on_the_screen() {
    let shop = shop();
    for size @ (columns, rows) in [(80, 24), (100, 30), (160, 50)] {
        let shown = on_screen(&shop, size, &["search", "database"]);
        assert!(shown.starts_with("best  official MCP server by Acme"), "{shown}");
        // The command and the next prompt take a line each.
        assert!(shown.lines().count() + 2 <= rows.into(), "{shown}");
        assert!(shown.lines().all(|line| console::measure_text_width(line) <= columns.into()));
    }
    assert_eq!(on_screen(&shop, (80, 24), &["browse", "--limit", "30"]).lines().count(), 61);
    assert_eq!(shop.ids(&["browse"]).len(), 25);
}
