//! What the HTTP clients share: the connection and the key.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, HeaderValue, RETRY_AFTER};
use serde_json::Value;
use url::Url;

use super::{Fault, FaultKind, Setting};
use crate::base::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// Far more than the longest reasoning. A server that sends more is not read to its end.
pub(super) const LARGEST_CHAT_BYTES: usize = 16 << 20;
/// Shorter keys are placeholders such as "none", and blanking those out would garble replies.
const SHORTEST_SECRET: usize = 8;

/// A server, and the key for it. It has no `Debug`, so that the key cannot be printed by accident.
#[derive(Clone)]
pub(super) struct Endpoint {
    pub url: Url,
    pub key: Option<String>,
    /// Where the key comes from.
    pub key_variable: &'static str,
    pub model: String,
    pub http: reqwest::Client,
}

impl Endpoint {
    pub fn new(url: Url, key: Option<String>, key_variable: &'static str, model: String) -> Result<Self> {
        // This fails only if the program that uses the library has chosen a provider already.
        #[allow(deprecated)] // For its lack of post-quantum key exchange; the alternative is a far heavier C build.
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would take the code to a host that the user did not name.
        let mut builder =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            // Plain HTTP must work on a machine with no root certificates.
            builder = builder.tls_certs_only([]);
        }
        let http = builder.build().map_err(|error| {
            Error::Invalid(format!("cannot set up HTTPS: {}; check the system's certificates", root_cause(&error)))
        })?;
        Ok(Self { url, key, key_variable, model, http })
    }

    /// The header that carries the key, if there is one. A key that no header can hold was refused before.
    pub fn key_header(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        let Some(key) = &self.key else { return headers };
        let is_azure = self.url.domain().is_some_and(|host| host.ends_with(".azure.com"))
            || self.url.query_pairs().any(|(name, _)| name == "api-version");
        let (name, value) =
            if is_azure { ("api-key", key.clone()) } else { ("authorization", format!("Bearer {key}")) };
        if let Ok(mut value) = HeaderValue::try_from(value) {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        headers
    }

    /// The URL without the parts that may hold a secret.
    pub fn shown(&self) -> String {
        format!("{}{}", self.host(), self.url.path().trim_end_matches('/'))
    }

    pub fn host(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub fn redact(&self, text: &str) -> String {
        let in_query = self.url.query_pairs().filter(|(name, _)| name != "api-version").map(|(_, value)| value);
        let secrets = self.key.as_deref().into_iter().chain(self.url.password()).map(Into::into).chain(in_query);
        secrets
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
            .fold(text.to_owned(), |text, secret| text.replace(&*secret, "[key]"))
    }

    pub fn transport_fault(&self, error: reqwest::Error) -> Fault {
        let is_connect = error.is_connect();
        let cause = root_cause(&error.without_url());
        if is_connect {
            let message =
                format!("cannot reach {}: {cause}; start the server, or check {}", self.shown(), Setting::BaseUrl);
            return Fault::new(FaultKind::Unreachable, self.redact(&message));
        }
        Fault::new(FaultKind::Transient, self.redact(&format!("the connection failed: {cause}")))
    }

    /// Sends JSON to a path below the URL, and gives the body of a successful response.
    pub async fn post(&self, path: &str, body: &Value, most_bytes: usize) -> Result<String, Fault> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{path}", self.url.path().trim_end_matches('/')));
        self.read(self.http.post(url).headers(self.key_header()).json(body).send().await, most_bytes).await
    }

    /// Gives the body of a successful response, and makes a fault of any other.
    pub async fn read(&self, response: reqwest::Result<reqwest::Response>, most_bytes: usize) -> Result<String, Fault> {
        let mut response = response.map_err(|error| self.transport_fault(error))?;
        let (status, mut body) = (response.status(), Vec::new());
        loop {
            match response.chunk().await {
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Err(error) if status.is_success() => return Err(self.transport_fault(error)),
                Ok(None) | Err(_) => break,
            }
            if body.len() > most_bytes {
                let message = format!("the reply is too large: {} sent more than {most_bytes} bytes", self.shown());
                return Err(Fault::new(FaultKind::Rejected, message));
            }
        }
        let body = String::from_utf8_lossy(&body);
        if status.is_success() {
            return Ok(body.into_owned());
        }
        Err(Fault { retry_after: retry_after(response.headers()), ..self.refusal(status, &body) })
    }
}

/// Whether the address is of this machine, so that a proxy would reach another.
fn is_loopback(url: &Url) -> bool {
    let address = match url.host() {
        Some(url::Host::Domain(name)) => return name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(url::Host::Ipv4(address)) => IpAddr::V4(address),
        Some(url::Host::Ipv6(address)) => address.to_canonical(),
        None => return false,
    };
    address.is_loopback() || address.is_unspecified()
}

fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    header("retry-after-ms").and_then(|text| seconds(text, 1e-3)).or_else(|| {
        let text = header(RETRY_AFTER.as_str())?;
        seconds(text, 1.0).or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
    })
}

/// A token count in a reply.
pub(super) fn count(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}
