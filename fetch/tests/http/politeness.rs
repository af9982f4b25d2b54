//! Rates, retries and conditional requests. Only lower bounds on time are checked.

use std::time::{Duration, Instant};

use crate::{Site, reply};

#[tokio::test]
async fn requests_name_amux_and_take_compression() {
    let site = Site::always("200 OK\netag: \"7\"", "");
    let first = site.client().get(&site.url).send().await.unwrap();
    site.client().get(&site.url).if_changed(&first.validators).send().await.unwrap();
    let sent = &site.requests()[1];
    for header in ["user-agent: amux/", "gzip", "if-none-match: \"7\""] {
        assert!(sent.contains(header), "{sent}");
    }
}

#[tokio::test]
async fn concurrent_requests_share_one_rate() {
    let site = Site::always("200 OK", "");
    let (client, began) = (site.client(), Instant::now());
    let requests = (0..5).map(|_| client.get(&site.url).rate("search", 10.0).send());
    futures_util::future::try_join_all(requests).await.unwrap();
    assert!(began.elapsed() >= Duration::from_millis(390));
}

#[tokio::test]
async fn retry_after_is_obeyed_and_has_a_floor() {
    let waited = |seconds: u64| async move {
        let site = Site::new(move |number, stream| match number {
            0 => reply(stream, &format!("429 Slow Down\nretry-after: {seconds}"), b""),
            _ => reply(stream, "200 OK", b""),
        });
        let began = Instant::now();
        assert_eq!(site.client().get(&site.url).send().await.unwrap().status, 200);
        began.elapsed().as_secs()
    };
    let (told_zero, told_two) = tokio::join!(waited(0), waited(2));
    assert!(told_zero >= 1 && told_two >= 2, "{told_zero} {told_two}");
}

#[tokio::test]
async fn a_wait_that_is_too_long_is_reported() {
    for wait in ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let site = Site::always(format!("429 Slow Down\nretry-after: {wait}"), "");
        let error = site.client().get(&site.url).send().await.unwrap_err();
        assert!(error.recoverable && error.message.contains("asks to wait"), "{error}");
        assert_eq!(site.requests().len(), 1);
    }
}

#[tokio::test]
async fn only_failures_that_may_pass_are_tried_again() {
    for (status, attempts) in [("500 Oops", 3), ("400 Bad", 1), ("401 Who", 1)] {
        let site = Site::always(status, "");
        let error = site.client().get(&site.url).send().await.unwrap_err();
        assert_eq!((site.requests().len(), error.recoverable), (attempts, attempts > 1));
    }
}
