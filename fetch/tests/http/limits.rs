//! Answers that would cost unbounded time or memory, or are not what was asked for.

use std::io::{Read, Write};
use std::time::Duration;

use amux_fetch::Patience;
use amux_model::ErrorCode;
use serde_json::Value;

use crate::{Site, reply};

const HASTY: Patience = Patience { stall: Duration::from_millis(200), ..Patience::CRAWL };

#[tokio::test]
async fn silence_ends_in_a_timeout() {
    let site = Site::new(|_, stream| stream.read(&mut [0]).map(drop));
    let error = site.client().with_patience(HASTY).get(&site.url).send().await.unwrap_err();
    assert_eq!((error.code, error.recoverable), (ErrorCode::Timeout, true));
}

#[tokio::test]
async fn a_drip_ends_in_a_timeout() {
    let site = Site::new(|_, stream| {
        reply(stream, "200 OK", b"")?;
        loop {
            stream.write_all(b" ")?;
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    let error = site.client().with_patience(HASTY).get(&site.url).send().await.unwrap_err();
    assert_eq!(error.code, ErrorCode::Timeout);
}

#[tokio::test]
async fn an_endless_body_is_refused() {
    let site = Site::new(|_, stream| {
        reply(stream, "200 OK", b"")?;
        std::io::copy(&mut std::io::repeat(b' '), stream).map(drop)
    });
    let error = site.client().get(&site.url).send().await.unwrap_err();
    assert!(error.message.contains("larger than 16 MB"), "{error}");
}

#[tokio::test]
async fn the_limit_is_on_what_a_body_unpacks_to() {
    let bomb = zstd::encode_all(std::io::repeat(0).take(8 << 20), 1).unwrap();
    let (site, folder) =
        (Site::always("200 OK\ncontent-encoding: zstd", bomb), tempfile::tempdir().unwrap());
    let download = |limit| site.client().get(&site.url).limit(limit).download(folder.path());
    assert!(download(1 << 20).await.unwrap_err().message.contains("larger than 1 MB"));
    assert_eq!(download(8 << 20).await.unwrap().body.metadata().unwrap().len(), 8 << 20);
    assert_eq!(fs_err::read_dir(folder.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_body_that_breaks_off_is_fetched_again_whole() {
    let site = Site::new(|number, stream| {
        reply(stream, "200 OK\ncontent-length: 5", if number == 0 { b"wh" } else { b"whole" })
    });
    assert_eq!(site.client().get(&site.url).text().await.unwrap().unwrap(), "whole");
}

#[tokio::test]
async fn what_is_no_json_is_named() {
    let cases = [
        ("\n<html>", "an HTML page"),
        ("", "nothing"),
        ("{}", "another shape"),
        ("[1,", "broken JSON"),
    ];
    for (body, cause) in cases {
        let site = Site::always("200 OK", body);
        let error = site.client().get(&site.url).json::<Vec<u8>>().await.unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn not_found_is_an_ordinary_outcome() {
    let site = Site::always("404 Not Found", "<html>");
    assert_eq!(site.client().get(&site.url).json::<Value>().await, Ok(None));
    let error = site.client().get(&site.url).query("key", "secret").expect_json::<Value>().await;
    assert_eq!(error.unwrap_err().message, format!("{}: answered 404, not found", site.url));
}
