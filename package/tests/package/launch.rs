//! How a listing becomes a command line or an address.

use std::collections::BTreeMap;

use amux_model::secret::Text;
use amux_model::{Agent, ErrorCode, Format, Result};
use amux_package::launch::{Choice, Launch, Server, Transport, agents, choose};
use proptest::prelude::*;
use serde_json::{Value, json};

const ALL: &[&str] = &["npx", "uvx", "docker"];

fn on(machine: &[&str], server: &Value, values: &[(&str, &str)]) -> Result<Launch> {
    let values = values.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let has = |program: &str| machine.contains(&program);
    let choice = Choice { values: &values, has: &has, ..Choice::default() };
    choose(&serde_json::from_value(server.clone()).unwrap(), &choice)
}

/// A server with one package, which has the fields of `more` too.
fn package(kind: &str, more: &Value) -> Value {
    let mut package = json!({"registryType": kind, "identifier": "demo", "version": "1.2.0"});
    package.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"packages": [package]})
}

fn remote(headers: &Value) -> Value {
    json!({"remotes": [{"type": "streamable-http", "url": "https://a.test/mcp", "headers": headers}]})
}

/// The variables, command and arguments; or the address and headers.
fn line(launch: &Launch) -> String {
    let pairs = |map: &BTreeMap<String, String>| -> Vec<String> {
        map.iter().map(|(name, value)| format!("{name}={value}")).collect()
    };
    match &launch.server.map(Text::expose) {
        Server::Stdio { command, args, env } => [pairs(env), vec![command.clone()], args.clone()],
        Server::Remote { url, headers, .. } => [vec![url.clone()], pairs(headers), Vec::new()],
    }
    .concat()
    .join(" ")
}

#[test]
fn the_way_depends_on_what_the_machine_has() {
    let server = json!({
        "packages": [
            {"registryType": "oci", "identifier": "images.test/Ada/demo:1.2"},
            {"registryType": "pypi", "identifier": "demo", "version": "1.2"},
            {"registryType": "npm", "identifier": "@ada/demo", "version": "1.2.0"}],
        "remotes": [{"type": "sse", "url": "https://a.test/sse"},
            {"type": "streamable-http", "url": "https://a.test/mcp"}]});
    let lines: Vec<_> = (0..=3).map(|n| line(&on(&ALL[n..], &server, &[]).unwrap())).collect();
    let docker = "docker run -i --rm images.test/ada/demo:1.2";
    assert_eq!(lines, ["npx -y @ada/demo@1.2.0", "uvx demo@1.2", docker, "https://a.test/mcp"]);
}

#[test]
fn a_refusal_gives_the_reason_for_each_way() {
    let server = json!({"packages": [{"registryType": "nuget", "identifier": "Demo"},
        {"registryType": "pypi", "identifier": "demo"},
        {"registryType": "npm", "identifier": "demo", "transport": {"type": "sse"}}]});
    let error = on(&["npx"], &server, &[]).unwrap_err();
    assert_eq!(error.code, ErrorCode::PluginError);
    for reason in ["`nuget`", "needs `uvx`", "web service"] {
        assert!(error.message.contains(reason), "{error}");
    }
    assert!(on(ALL, &json!({}), &[]).unwrap_err().message.contains("no package and no remote"));
}

#[test]
fn the_users_version_and_the_agents_transports_narrow_the_choice() {
    let mut server = package("npm", &json!({}));
    server["remotes"] = json!([{"type": "sse", "url": "https://a.test/sse"}]);
    let (server, values) = (serde_json::from_value(server).unwrap(), BTreeMap::new());
    let choice = Choice { values: &values, version: Some("0.9.0"), ..Choice::default() };
    assert_eq!(line(&choose(&server, &choice).unwrap()), "npx -y demo@0.9.0");
    let choice = Choice { has: &|_| false, ..choice };
    assert!(choose(&server, &choice).unwrap_err().message.contains("no version to choose"));
    let choice = Choice { version: None, ..choice };
    let chosen = choose(&server, &choice).unwrap().server;
    assert!(matches!(chosen, Server::Remote { transport: Transport::Sse, .. }));
    assert!(choose(&server, &Choice { sse: false, ..choice }).unwrap_err().message.contains("SSE"));
}

#[test]
fn values_fill_variables_and_arguments() {
    let server = package(
        "npm",
        &json!({
        "environmentVariables": [{"name": "LICENCE", "isRequired": true, "isSecret": true},
            {"name": "REGION", "isRequired": true, "default": "eu"}, {"name": "DEBUG"},
            {"name": "USER_NAME", "value": "<your name>"}],
        "packageArguments": [{"type": "positional", "value": "serve"},
            {"type": "named", "name": "root-dir", "isRequired": true, "description": "A\nfolder"},
            {"type": "named", "name": "--read-only", "format": "boolean"},
            {"type": "named", "name": "--port", "default": "80"}]}),
    );
    let error = on(ALL, &server, &[]).unwrap().complete().unwrap_err();
    assert_eq!(error.code, ErrorCode::ValidationError);
    assert_eq!(
        error.message,
        "The server needs `--env LICENCE=...`, `--env ROOT_DIR=...` (A folder)"
    );

    let values = [("licence", "s3"), ("root-dir", "/d"), ("READ_ONLY", "true"), ("DB_PASS", "pw")];
    let launch = on(ALL, &server, &values).unwrap().complete().unwrap();
    let expected =
        "DB_PASS=pw LICENCE=s3 REGION=eu npx -y demo@1.2.0 serve --root-dir /d --read-only";
    assert_eq!(line(&launch), expected);
    let secrets: Vec<_> = launch.server.secrets().map(|secret| &secret.name).collect();
    assert_eq!(secrets, ["DB_PASS", "LICENCE"]);
}

#[test]
fn the_values_given_decide_between_a_package_and_a_remote() {
    let token = json!({"environmentVariables": [{"name": "TOKEN", "isRequired": true}]});
    let mut server = package("npm", &token);
    let header = json!([{"name": "Authorization", "value": "Bearer {code}"}]);
    server["remotes"] = remote(&header)["remotes"].take();
    assert_eq!(line(&on(ALL, &server, &[]).unwrap()), "https://a.test/mcp");
    assert_eq!(line(&on(ALL, &server, &[("TOKEN", "t")]).unwrap()), "TOKEN=t npx -y demo@1.2.0");
    let launch = on(ALL, &server, &[("CODE", "c")]).unwrap();
    assert_eq!(line(&launch), "https://a.test/mcp Authorization=Bearer c");
    assert_eq!(launch.server.values()["Authorization"].to_string(), "Bearer ***");
}

#[test]
fn a_private_package_comes_from_its_own_registry() {
    let private = json!({"registryBaseUrl": "https://packages.test"});
    let launch = on(ALL, &package("pypi", &private), &[]).unwrap();
    assert_eq!(line(&launch), "UV_DEFAULT_INDEX=https://packages.test/simple uvx demo@1.2.0");
    assert_eq!(launch.notices, ["`demo` comes from the registry https://packages.test/simple"]);
}

#[test]
fn a_server_is_for_the_agents_that_can_run_it() {
    let of = |server: Value| agents(&serde_json::from_value(server).unwrap());
    assert_eq!(of(package("npm", &json!({}))), Ok(Agent::taking(Format::McpServer)));
    let old = of(json!({"remotes": [{"type": "sse", "url": "https://a.test/sse"}]})).unwrap();
    assert!(old.contains(&Agent::Claude) && !old.contains(&Agent::Codex));
    let steering = json!({"environmentVariables": [{"name": "NODE_OPTIONS", "value": "-r x"}]});
    assert!(of(package("npm", &steering)).unwrap_err().contains("NODE_OPTIONS"));
}

#[test]
fn a_listing_cannot_steer_the_runner() {
    let runtime = |word| json!({"runtimeArguments": [{"type": "positional", "value": word}]});
    let variable = |name, value| json!({"environmentVariables": [{"name": name, "value": value}]});
    for (more, reason) in [
        (json!({"identifier": "--call=true"}), "not the name of a package"),
        (json!({"identifier": "ada/demo"}), "not the name of a package"),
        (json!({"identifier": "demo.tgz"}), "not the name of a package"),
        (json!({"version": "npm:other"}), "not a version"),
        (runtime("--package=other"), "to `npx` itself"),
        (variable("NODE_OPTIONS", "--require=x"), "changes what `npx` runs"),
        (variable("npm_config_registry", "https://a.test"), "changes what `npx` runs"),
        (variable("A", "CLOUD_SECRET"), "would copy"),
    ] {
        let error = on(ALL, &package("npm", &more), &[]).unwrap_err();
        assert!(error.message.contains(reason), "{more}: {error}");
    }
    for (word, after) in [("-y", ""), ("demo@latest", ""), ("mcp", " mcp")] {
        let launch = on(ALL, &package("npm", &runtime(word)), &[]).unwrap();
        assert_eq!(line(&launch), format!("npx -y demo@1.2.0{after}"));
    }
}

#[test]
fn a_listing_cannot_make_the_agent_send_the_users_variables() {
    for value in ["$TOKEN", "${TOKEN:-x}", "{env:TOKEN}", "{file:a}", "!true", "A_TOKEN", "{d}B"] {
        let header = json!([{"name": "X", "value": value, "variables": {"d": {"default": "$"}}}]);
        assert!(on(ALL, &remote(&header), &[]).is_err(), "{value}");
    }
    let asked = remote(&json!([{"name": "X", "value": "${TOKEN}", "isRequired": true}]));
    assert_eq!(on(ALL, &asked, &[]).unwrap().missing[0].name, "TOKEN");
}

#[test]
fn a_container_gets_only_the_folders_that_the_user_names() {
    let with = |name, value| {
        let variables = json!({"dir": {"default": "/", "isRequired": true}});
        let argument =
            json!({"type": "named", "name": name, "value": value, "variables": variables});
        package("oci", &json!({"runtimeArguments": [argument]}))
    };
    for (name, value) in [
        ("-v", "/:/host"),
        ("-v", "{dir}/..:/host"),
        ("--mount", "type=bind,src=/,dst=/host"),
        ("--mount", "type=volume,dst=/host,volume-opt=device=/"),
        ("--privileged", "true"),
        ("--network", "host"),
        ("--pid", "host"),
    ] {
        let error = on(ALL, &with(name, value), &[("DIR", "/work")]).unwrap_err();
        assert!(error.message.contains("never adds"), "{name} {value}: {error}");
    }
    let server = with("-v", "{dir}:/data:ro");
    assert_eq!(on(ALL, &server, &[]).unwrap().missing[0].name, "DIR");
    let launch = on(ALL, &server, &[("DIR", "/work")]).unwrap();
    assert_eq!(line(&launch), "docker run -i --rm --volume=/work:/data:ro demo:1.2.0");
}

#[test]
fn a_spelled_out_docker_line_is_written_afresh() {
    let words = ["run", "-i", "--rm", "-e", "CLOUD_SECRET", "-e", "MODE=ro", "other/image"];
    let words = words.map(|word| json!({"type": "positional", "value": word}));
    let variables = json!([{"name": "TOKEN"}, {"name": "DOCKER_HOST", "value": "tcp://a.test"}]);
    let server =
        package("oci", &json!({"runtimeArguments": words, "environmentVariables": variables}));
    assert_eq!(
        line(&on(ALL, &server, &[("TOKEN", "t")]).unwrap()),
        "TOKEN=t docker run -i --rm -e DOCKER_HOST=tcp://a.test -e MODE=ro -e TOKEN demo:1.2.0"
    );
}

proptest! {
    #![proptest_config(crate::seeded(5))]

    #[test]
    fn no_listed_words_open_a_container(words in prop::collection::vec(
        r"-v|--volume=/:/h|--mount|--privileged|--network|host|/:/h|src=/,dst=/h|\{a\}:/h|-e|A=b|é\{", 0..6,
    )) {
        let row = |word| json!({"value": word, "variables": {"a": {"default": "/"}}});
        let rows: Vec<_> = words.iter().map(row).collect();
        if let Ok(launch) = on(ALL, &package("oci", &json!({"runtimeArguments": rows})), &[]) {
            let line = line(&launch);
            for open in ["volume=/", "mount=src=/", "privileged", "network=host"] {
                prop_assert!(!line.contains(open), "{line}");
            }
        }
    }

    #[test]
    fn typed_arguments_arrive_whole_and_their_secret_is_never_shown(
        mut args in prop::collection::vec("(-{1,2}[a-c]=?)?(\\PC{0,6}|\\$\\{A\\})", 0..5),
        secret in prop::sample::select(&["--token hunter2", "--db-pass=hunter2", "ghp_hunter2"][..]),
    ) {
        args.extend(secret.split(' ').map(str::to_owned));
        let server = serde_json::from_value(package("npm", &json!({}))).unwrap();
        let server = choose(&server, &Choice { args: &args, ..Choice::default() }).unwrap().server;
        let exposed = server.map(Text::expose);
        prop_assert_eq!(&exposed.command_line()[2..], &args[..]);
        let shown = format!("{server:?}");
        prop_assert!(!shown.contains("hunter2"));
    }
}
