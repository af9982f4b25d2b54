//! One object in S3, or in storage that speaks its protocol.
//!
//! Credentials, region and endpoint come from the usual `AWS_*` variables, or from the machine's
//! role.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use amux_config::Settings;
use amux_model::{Error, Result};
use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::{ClientConfigKey, ClientOptions, GetOptions, ObjectStore, RetryConfig};
use tokio::io::AsyncWriteExt;

use crate::http::{MAX_BYTES_IN_A_FILE, install_tls_provider};
use crate::{Client, Patience, Validators};

/// An `s3://bucket/key` address.
pub struct Object {
    address: String,
    bucket: Arc<AmazonS3>,
    key: object_store::path::Path,
}

impl Object {
    /// Whether `address` names an object.
    pub fn is_address(address: &str) -> bool {
        address.starts_with("s3://")
    }

    /// Prepares to read or write `address`. It sends nothing yet.
    pub fn new(settings: &Settings, address: &str) -> Result<Self> {
        let unusable = |cause: &dyn std::fmt::Display| Error::config(format!("{address}: {cause}"));
        let parts = address.strip_prefix("s3://").and_then(|rest| rest.split_once('/'));
        let (bucket, key) = parts
            .filter(|(bucket, key)| !bucket.is_empty() && !key.is_empty() && !key.ends_with('/'))
            .ok_or_else(|| unusable(&"expected s3://BUCKET/KEY"))?;
        Client::new(settings).ensure_online(address)?;
        install_tls_provider();
        let from_env = AmazonS3Builder::from_env();
        let setting = |key| from_env.get_config_value(&key).unwrap_or_default();
        // Whoever writes `http://` in the endpoint has already chosen it.
        let allows_http = setting(AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp)) == "true"
            || [AmazonS3ConfigKey::Endpoint, AmazonS3ConfigKey::S3Endpoint]
                .into_iter()
                .any(|key| setting(key).starts_with("http://"));
        let patience = Patience::CRAWL.scaled(settings.timeout_factor);
        let mut options = ClientOptions::new()
            .with_allow_http(allows_http)
            .with_timeout(patience.total)
            .with_read_timeout(patience.stall);
        if let Some(bundle) = &settings.ca_bundle {
            let roots = object_store::Certificate::from_pem_bundle(&fs_err::read(bundle)?);
            let roots = roots.map_err(|cause| unusable(&cause))?;
            options = roots.into_iter().fold(options, ClientOptions::with_root_certificate);
        }
        let retry_timeout = Duration::from_secs(15);
        let bucket = from_env
            .with_bucket_name(bucket)
            .with_client_options(options)
            .with_retry(RetryConfig { max_retries: 3, retry_timeout, ..RetryConfig::default() })
            .build()
            .map_err(|cause| unusable(&cause))?;
        let key = object_store::path::Path::parse(key).map_err(|cause| unusable(&cause))?;
        Ok(Self { address: address.to_owned(), bucket: Arc::new(bucket), key })
    }

    /// Streams the object to a nameless file in `folder`, unless it is still the `known` version.
    pub async fn download(
        &self,
        known: &Validators,
        folder: &Path,
    ) -> Result<Option<(fs_err::File, Validators)>> {
        let options = GetOptions { if_none_match: known.etag.clone(), ..GetOptions::default() };
        let object = match self.bucket.get_opts(&self.key, options).await {
            Err(object_store::Error::NotModified { .. }) => return Ok(None),
            Err(object_store::Error::NotFound { .. }) => return Err(self.failed("not found")),
            object => object.map_err(|cause| self.failed(cause))?,
        };
        if object.meta.size > MAX_BYTES_IN_A_FILE {
            return Err(self.failed("it is larger than 2 GB"));
        }
        let validators = Validators { etag: object.meta.e_tag.clone(), last_modified: None };
        let mut file = fs_err::File::from_parts(tempfile::tempfile_in(folder)?, folder);
        let mut chunks = object.into_stream();
        while let Some(chunk) = chunks.try_next().await.map_err(|cause| self.failed(cause))? {
            file.write_all(&chunk)?;
        }
        file.rewind()?;
        Ok(Some((file, validators)))
    }

    /// Replaces the object. Readers see the old one until the new one is whole.
    pub async fn upload(&self, mut content: impl Read) -> Result<()> {
        let mut writer =
            BufWriter::new(self.bucket.clone(), self.key.clone()).with_max_concurrency(2);
        let mut buffer = vec![0; 1 << 20];
        loop {
            let read = content.read(&mut buffer)?;
            if read == 0 {
                return writer.shutdown().await.map_err(|cause| self.failed(cause));
            }
            if let Err(cause) = writer.write_all(&buffer[..read]).await {
                // Parts that are left behind cost money, but the first error is the one to report.
                let _ = writer.abort().await;
                return Err(self.failed(cause));
            }
        }
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::plugin(format!("{}: {:.400}", self.address, cause.to_string())).recoverable()
    }
}
