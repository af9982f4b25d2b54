//! Where requests and tokens may go.

use amux_config::Settings;
use amux_fetch::Client;

use crate::{Site, reply, settings};

fn redirecting_to(target: impl std::fmt::Display) -> Site {
    Site::always(format!("302 Found\nlocation: {target}"), "")
}

#[tokio::test]
async fn a_token_follows_redirects_only_within_its_origin() {
    let other = Site::always("200 OK", "there");
    let target = other.url.clone();
    let own = Site::new(move |number, stream| {
        let location = if number % 2 == 0 { "/next" } else { target.as_str() };
        reply(stream, &format!("307 Moved\nlocation: {location}"), b"")
    });
    // Cargo sets this variable for tests.
    let table =
        format!("[registries.a]\nkind='mcp'\nurl='{}'\ntoken-env='CARGO_PKG_NAME'", own.url);
    let settings = settings(&table);
    let client = Client::new(&settings).for_registry(&settings.registries[0]).unwrap();
    assert_eq!(client.get(&own.url).text().await.unwrap().unwrap(), "there");
    client.get(&own.url).authorization("Basic xyz").send().await.unwrap();

    let sent = own.requests();
    assert!(sent[..2].iter().all(|it| it.contains("authorization: bearer amux-fetch")), "{sent:?}");
    assert!(sent[2..].iter().all(|it| it.contains("authorization: basic xyz")), "{sent:?}");
    assert!(other.requests().iter().all(|it| !it.contains("authorization")));
}

#[tokio::test]
async fn a_listing_reaches_its_own_registry_and_no_other_private_origin() {
    let other = Site::always("200 OK", "secret");
    let own = redirecting_to(&other.url);
    let by_name = format!("http://localhost:{}/", other.url.port().unwrap());
    for url in [other.url.as_str(), &by_name, own.url.as_str()] {
        let error = own.client().get(url).listed().send().await.unwrap_err();
        assert!(error.message.contains("private address"), "{error}");
    }
    assert_eq!((own.requests().len(), other.requests().len()), (1, 0));
}

#[tokio::test]
async fn no_address_or_redirect_reads_a_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let file = url::Url::from_file_path(file.path()).unwrap();
    let site = redirecting_to(&file);
    for url in [&file, &site.url] {
        let error = site.client().get(url).send().await.unwrap_err();
        assert!(error.message.contains("no http:// or https://"), "{error}");
    }
}

#[tokio::test]
async fn a_loop_of_redirects_ends() {
    let site = redirecting_to("/");
    let error = site.client().get(&site.url).send().await.unwrap_err();
    assert!(error.message.contains("redirected 10 times"), "{error}");
}

#[tokio::test]
async fn offline_sends_nothing() {
    let site = Site::always("200 OK", "");
    let client = Client::new(&Settings { offline: true, ..settings("") }).trusting(&site.url);
    assert!(client.get(&site.url).send().await.unwrap_err().message.contains("--offline"));
    assert_eq!(site.requests().len(), 0);
}
