//! `amux search` alone, in a real pseudo-terminal.

use amux_testkit::{Fault, Reply, Terminal};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};
use serde_json::json;

use super::{DOWN, ESC, SCREEN, Shop};
use crate::installed::site;
use crate::sandbox::Sandbox;
use crate::terminal::start;

fn picker(shop: &Shop, size: (u16, u16)) -> Terminal {
    let mut terminal = start(&shop.sandbox, size, &["search"]);
    terminal.wait_for(" shown");
    terminal
}

fn is_as_it_was(terminal: &Terminal) -> bool {
    let modes = tcgetattr(terminal.device()).unwrap().local_modes;
    let screen = terminal.screen();
    modes.contains(LocalModes::ECHO | LocalModes::ICANON)
        && !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste())
}

#[test]
fn it_searches_as_you_type_previews_and_marks_what_you_have() {
    let shop = Shop::open();
    shop.sandbox.json(&["install", "claude,gemini", "com.upstash/context7", "-y"]);
    let screens = [(80, 24), (160, 20)].map(|size| {
        let mut terminal = picker(&shop, size);
        terminal.wait_for("✓ claude, gemini");
        terminal.press("librar").wait_for("› librar ");
        terminal.wait_for(crate::installed::REMOTE)
    });
    insta::assert_snapshot!(screens.join("\n\n"));
}

#[test]
fn it_installs_several_into_the_agents_that_are_ticked() {
    let shop = Shop::open();
    let mut terminal = picker(&shop, (100, 40));
    // A tick outlasts the search that found it.
    terminal.press("pdf\t\x15slides\t\r");
    terminal.wait_for("Install for");
    let agents = terminal.press(DOWN).press(" ").wait_for("2 ticked");
    let plan = terminal.press("\r").wait_for("[y/N]");
    assert_eq!(shop.installed(), [""; 0]);
    assert_eq!(terminal.press("y\r").wait(), 0);
    assert_eq!(shop.installed(), ["claude:pdf", "claude:slides", "gemini:pdf", "gemini:slides"]);
    let agents: Vec<_> = agents.lines().filter(|line| !line.is_empty()).collect();
    insta::assert_snapshot!(shop.portable(&format!("{}\n\n{plan}", agents.join("\n"))));
}

#[test]
fn however_it_ends_the_terminal_is_as_it_was_and_nothing_is_installed() {
    let shop = Shop::open();
    for keys in [ESC, "\x03", "zzqqzz\r\x03"] {
        let mut terminal = picker(&shop, SCREEN);
        assert!(!is_as_it_was(&terminal));
        assert_eq!(terminal.press(keys).wait(), 0);
        assert!(is_as_it_was(&terminal));
    }
    let mut terminal = picker(&shop, SCREEN);
    kill_process(Pid::from_raw(terminal.id().cast_signed()).unwrap(), Signal::TERM).unwrap();
    assert_eq!(terminal.wait(), 130);
    assert!(is_as_it_was(&terminal));
    assert_eq!(shop.installed(), [""; 0]);
}

#[test]
fn a_strangers_text_and_a_paste_stay_text() {
    let shop = Shop::with(|rows| {
        rows[0]["author"] = "Acme\x1b[2J\u{202e}".into();
        rows[0]["description"] =
            format!("Forms\nRuns  nothing\x1b]0;x\x07{}", "寬".repeat(9000)).into();
    });
    let mut terminal = picker(&shop, SCREEN);
    let screen = terminal.press("\x1b[200~pdf\r\nforms\x1b[201~").wait_for("› pdf forms");
    assert!(
        screen.contains("by Acme[2J") && screen.contains("About         Forms Runs"),
        "{screen}"
    );
    assert!(!terminal.written().contains(['\x07', '\u{202e}']));
}

#[test]
fn any_keys_on_any_screen_break_nothing() {
    let shop = Shop::open();
    let keys =
        ["a", "p", "寬", " ", "\t", "\x14", "\x7f", "\x17", DOWN, "\x1b[A", "\x1b[6~", "\x1b[1;2B"];
    let mut random = fastrand::Rng::with_seed(7);
    for size in [(2, 2), (3, 40), (200, 3), (20, 6), (140, 5)] {
        let mut terminal = start(&shop.sandbox, size, &["search"]);
        terminal.wait_for_frame();
        for _ in 0..40 {
            terminal.press(random.choice(keys).unwrap()).wait_for_frame();
        }
        assert_eq!(terminal.press("\x03").wait(), 0, "{}", terminal.written());
    }
}

#[test]
fn enter_waits_for_a_slow_servers_answer_to_what_was_typed() {
    let page = |id: &str| {
        let row =
            json!({"pluginId": id, "registry": "hq", "agents": ["pi"], "formats": ["skill-file"]});
        Reply::text(&json!({"results": [row]}).to_string())
    };
    let server = site(&[]);
    server.fail(Fault::reply(page("old")).on("browse"));
    server.fail(Fault::reply(page("new")).on("search"));
    let sandbox = Sandbox::new(&format!("server = '{}'", server.root()));
    let mut terminal = start(&sandbox, SCREEN, &["search"]);
    terminal.wait_for("hq:old");
    terminal.press("new\r").wait_for("Chosen:   hq:new");
}

#[test]
fn without_a_terminal_it_asks_for_a_query() {
    Shop::open().sandbox.run(&["search"]).failed(2, "Give a query");
}

/// `cargo test --test e2e picture -- --ignored` draws the README's picture anew.
#[test]
#[ignore = "it writes to the docs"]
fn picture() {
    let shop = Shop::open();
    // Offline, the built-in registries are the starter catalogue.
    shop.sandbox.write("config.toml", "");
    fs_err::remove_dir_all(shop.sandbox.path("data")).unwrap();
    let mut terminal = Terminal::start(shop.sandbox.command(&["search", "--offline"]), (110, 24));
    terminal.wait_for(" shown");
    terminal
        .press(&format!("postgres database\t{DOWN}{DOWN}"))
        .wait_for("mcp-registry:com.supabase");
    terminal.wait_for("Source");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/picker.svg");
    fs_err::write(path, amux_testkit::svg(terminal.screen())).unwrap();
}
