//! A server whose certificate a private authority signed.

use std::sync::Arc;

use amux_fetch::Client;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::Url;

use crate::{Site, reply, settings};

/// Gives the server's address, and its authority's certificate.
async fn serve(head: String) -> (Url, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "A private authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let own = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let chain = vec![own.signed_by(&key, &authority).unwrap().der().clone()];
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    // A first request installs the client's provider, which the server then shares.
    let site = Site::always("200 OK", "");
    site.client().get(&site.url).send().await.unwrap();
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap().clone();
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, key);
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/", listener.local_addr().unwrap()).parse().unwrap();
    let mut answer = Vec::new();
    reply(&mut answer, &head, b"inside").unwrap();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(mut stream) = acceptor.accept(stream).await else { continue };
            let _ = stream.read(&mut [0; 4096]).await;
            let _ = stream.write_all(&answer).await;
            let _ = stream.shutdown().await;
        }
    });
    (url, authority.pem())
}

async fn fetch(url: &Url, bundle: Option<&str>) -> amux_model::Result<Option<String>> {
    let (file, mut settings) = (tempfile::NamedTempFile::new().unwrap(), settings(""));
    fs_err::write(file.path(), bundle.unwrap_or_default()).unwrap();
    settings.ca_bundle = bundle.map(|_| file.path().to_owned());
    Client::new(&settings).trusting(url).get(url).text().await
}

#[tokio::test]
async fn a_private_authority_is_trusted_once_it_is_in_the_bundle() {
    let (url, authority) = serve("200 OK".to_owned()).await;
    assert_eq!(fetch(&url, Some(&authority)).await.unwrap().unwrap(), "inside");
    assert!(fetch(&url, None).await.unwrap_err().message.contains("`ca-bundle`"));
    assert!(fetch(&url, Some("no PEM")).await.unwrap_err().message.contains("no PEM certificate"));
}

#[tokio::test]
async fn a_redirect_may_not_drop_tls() {
    let plain = Site::always("200 OK", "");
    let (url, authority) = serve(format!("302 Found\nlocation: {}", plain.url)).await;
    assert!(fetch(&url, Some(&authority)).await.unwrap_err().message.contains("plain HTTP"));
    assert_eq!(plain.requests().len(), 0);
}
