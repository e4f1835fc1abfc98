//! What an error from a server means. Servers agree on little but the status, so their words decide the rest.

use reqwest::StatusCode;
use serde_json::Value;

use super::http::Endpoint;
use super::{Fault, FaultKind, Setting};

const QUOTED_CHARS: usize = 400;

const BAD_KEY: &[&str] = &["api key not valid", "invalid_api_key", "invalid api key"];
const NO_CREDIT: &[&str] = &["insufficient_quota", "insufficient balance", "credit balance"];
const NO_MODEL: &[&str] = &["model_not_found", "model not exist", "invalid model", "unknown model"];
const FLAGGED: &[&str] =
    &["flagged", "moderation", "guardrail", "content_filter", "content filter", "content_policy", "content policy"];
const TOO_LONG: &[&str] =
    &["context length", "context_length", "context size", "context window", "is too long", "is too large"];
const REPLY_LIMIT: &[&str] = &["max_tokens", "max_completion_tokens", "maxoutputtokens"];
const OUT_OF_RANGE: &[&str] = &["range", "maximum", "exceed", "at most", "less than", "<="];

/// Whether a server's text has any of the phrases, which are in lower case.
pub(super) fn says(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

impl Endpoint {
    pub fn refusal(&self, status: StatusCode, body: &str) -> Fault {
        let status = if status.is_success() { inner_status(body).unwrap_or(status) } else { status };
        let (kind, advice) = match self.fatal_advice(status, body) {
            Some(advice) => (FaultKind::Fatal, format!("; {advice}")),
            None => (kind_of(status, body), String::new()),
        };
        let words = self.quote(&error_text(body));
        Fault::new(kind, format!("{} answered {status}: {}{advice}", self.shown(), words.trim_end_matches('.')))
    }

    /// The start of a server's text, on one line and with no secret.
    pub fn quote(&self, text: &str) -> String {
        excerpt(&self.redact(text))
    }

    /// What to do, if no request can succeed.
    fn fatal_advice(&self, status: StatusCode, body: &str) -> Option<String> {
        let (code, variable) = (status.as_u16(), self.key_variable);
        if status.is_redirection() {
            return Some(format!("focal follows no redirect, so pass the new address with {}", Setting::BaseUrl));
        }
        if is_flagged(status, body) {
            return None;
        }
        if matches!(code, 401 | 403) || code == 400 && says(body, BAD_KEY) {
            return Some(match self.key {
                Some(_) => format!("check the key in {variable}"),
                None => format!("put your key in {variable}"),
            });
        }
        if code == 402 || says(body, NO_CREDIT) {
            return Some("the quota is used up, so add credit and run the command again".into());
        }
        if matches!(code, 404 | 405) || code == 400 && says(body, NO_MODEL) {
            let (model, name, url) = (&self.model, Setting::Model, Setting::BaseUrl);
            return Some(format!("check that the server has the model `{model}` ({name}), and {url}"));
        }
        None
    }
}

fn is_flagged(status: StatusCode, body: &str) -> bool {
    matches!(status.as_u16(), 200 | 400 | 403 | 422 | 451) && says(body, FLAGGED)
}

fn kind_of(status: StatusCode, body: &str) -> FaultKind {
    match status.as_u16() {
        _ if is_flagged(status, body) => FaultKind::Refused,
        // Larger than a whole minute's allowance, so no wait helps.
        429 if says(body, &["request too large"]) => FaultKind::TooLong,
        429 => FaultKind::RateLimited,
        413 => FaultKind::TooLong,
        _ if says(body, TOO_LONG) || says(body, REPLY_LIMIT) && says(body, OUT_OF_RANGE) => FaultKind::TooLong,
        408 | 409 | 425 => FaultKind::Transient,
        400..500 => FaultKind::Rejected,
        _ => FaultKind::Transient,
    }
}

/// A gateway that has begun its response with a 200 gives the true status in the body.
fn inner_status(body: &str) -> Option<StatusCode> {
    let code = serde_json::from_str::<Value>(body).ok()?.pointer("/error/code")?.as_u64()?;
    StatusCode::from_u16(code.try_into().ok()?).ok().filter(|status| status.as_u16() >= 400)
}

/// The message in an error body of any of the shapes that servers use, with that of a provider behind a gateway.
fn error_text(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
    let text = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    match json.pointer("/error/metadata/raw") {
        Some(Value::String(raw)) => format!("{text}: {}", error_text(raw)),
        Some(raw @ (Value::Object(_) | Value::Array(_))) => format!("{text}: {}", error_text(&raw.to_string())),
        _ => text.into(),
    }
}

/// The start of a text, on one line.
pub(super) fn excerpt(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(QUOTED_CHARS).collect()
}
