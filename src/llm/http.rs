//! What the HTTP clients share: the connection, the key, and what an error from a server means.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::{Fault, FaultKind, Setting};
use crate::base::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const QUOTED_CHARS: usize = 400;
/// Shorter keys are placeholders such as "none", and blanking those out would garble replies.
const SHORTEST_SECRET: usize = 8;

/// A server, and the key for it. It has no `Debug`, so that the key cannot be printed by accident.
#[derive(Clone)]
pub(super) struct Endpoint {
    pub url: Url,
    pub key: Option<String>,
    pub model: String,
    pub http: reqwest::Client,
}

impl Endpoint {
    pub fn new(url: Url, key: Option<String>, model: String) -> Result<Self> {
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
        Ok(Self { url, key, model, http })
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
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path().trim_end_matches('/'))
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

    /// Passes a successful response on, and makes a fault of any other.
    pub async fn checked(&self, response: reqwest::Result<Response>) -> Result<Response, Fault> {
        let response = response.map_err(|error| self.transport_fault(error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let retry_after = retry_after(response.headers());
        let body = response.text().await.unwrap_or_default();
        Err(Fault { retry_after, ..self.refusal(status, &body) })
    }

    pub fn refusal(&self, status: StatusCode, body: &str) -> Fault {
        let said: String = self.redact(&error_text(body)).chars().take(QUOTED_CHARS).collect();
        let body = body.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        let fatal = |advice: &str| (FaultKind::Fatal, format!("; {advice}"));
        let bad_key = || match self.key {
            Some(_) => fatal("check the key in OPENAI_API_KEY"),
            None => fatal(&format!("put your key in OPENAI_API_KEY, which {} openai sends", Setting::Llm)),
        };
        let (kind, advice) = match status.as_u16() {
            300..400 => fatal(&format!("focal follows no redirect, so pass the new address with {}", Setting::BaseUrl)),
            401 | 403 => bad_key(),
            400 if says(&["api key not valid", "invalid_api_key", "invalid api key"]) => bad_key(),
            code if code == 402 || says(&["insufficient_quota", "insufficient balance", "credit balance"]) => {
                fatal("the quota is used up, so add credit and run the command again")
            }
            429 => (FaultKind::RateLimited, String::new()),
            code if code == 404
                || code == 405
                || code == 400 && says(&["model_not_found", "model not exist", "invalid model", "unknown model"]) =>
            {
                fatal(&format!(
                    "check that the server has the model `{}` ({}), and {}",
                    self.model,
                    Setting::Model,
                    Setting::BaseUrl
                ))
            }
            code if code == 413
                || says(&[
                    "context length",
                    "context_length",
                    "context size",
                    "context window",
                    "is too long",
                    "is too large",
                ]) =>
            {
                (FaultKind::TooLong, String::new())
            }
            _ => (FaultKind::Transient, String::new()),
        };
        Fault::new(kind, format!("{} answered {status}: {}{advice}", self.shown(), said.trim_end_matches('.')))
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// The message in an error body of any of the shapes that servers use, on one line.
fn error_text(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
    let text = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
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
