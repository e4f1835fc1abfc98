//! Chooses a built-in client from the user's options, the environment and `focal.toml`, in that order.
//!
//! `focal.toml` may have come with a cloned repository, so it cannot by itself pick the host that gets code and keys.

use std::net::Ipv6Addr;

use url::Url;

use super::http::Endpoint;
use super::ollama::Ollama;
use super::openai::OpenAi;
use super::{Client, Embedder, Fake, Provider, ReasoningEffort, extra_body};
use crate::base::config::{EmbedConfig, SummarizeConfig};
use crate::base::error::{Error, Result};
use crate::base::model::Worded;

const OPENAI_URL: &str = "https://api.openai.com/v1";
const OLLAMA_URL: &str = "http://127.0.0.1:11434";
const OLLAMA_PORT: u16 = 11434;

/// Which built-in client to use. What is left out comes from the environment, then from `focal.toml`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ClientOptions {
    /// The kind of server.
    pub provider: Option<Provider>,
    /// The model's name on that server.
    pub model: Option<String>,
    /// The server's address.
    pub base_url: Option<String>,
    /// How long a model that reasons may think. By default the server decides.
    pub reasoning_effort: Option<ReasoningEffort>,
    /// Whether the client is only for a dry run, and so needs no provider, model or key.
    pub dry_run: bool,
}

/// Reads the environment.
type Variable<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) fn connect(
    options: &ClientOptions,
    config: &SummarizeConfig,
    variable: Variable,
) -> Result<Box<dyn Client>> {
    let (provider, Some(endpoint)) = choose(options, config, variable)? else { return Ok(Box::new(Fake)) };
    let config = config_for(provider, config);
    let effort = options.reasoning_effort.or(config.and_then(|config| config.reasoning_effort));
    let fields = config.map(|config| config.extra_body.clone()).unwrap_or_default();
    if !options.dry_run {
        extra_body::check(&fields, &variable("FOCAL_TRUSTED_FIELDS").unwrap_or_default())?;
    }
    Ok(match provider {
        Provider::Ollama => Box::new(Ollama::new(endpoint, effort, fields)),
        _ => Box::new(OpenAi::new(endpoint, effort, fields)),
    })
}

/// What the file says of a server and a model belongs to the file's provider.
fn config_for(provider: Provider, config: &SummarizeConfig) -> Option<&SummarizeConfig> {
    config.llm.is_none_or(|llm| llm == provider).then_some(config)
}

pub(crate) fn connect_embedder(options: &ClientOptions, config: &EmbedConfig, variable: Variable) -> Result<Embedder> {
    choose(options, &config.server(), variable).map(|(provider, endpoint)| Embedder { provider, endpoint })
}

/// Fills in from the environment what `options` leaves out.
pub(crate) fn embedding_options(options: &ClientOptions, variable: Variable) -> Result<ClientOptions> {
    let provider = |word: String| {
        let unknown =
            || Error::Invalid("FOCAL_EMBED_LLM is no kind of server; set it to openai, ollama or fake".into());
        Provider::from_word(&word).ok_or_else(unknown)
    };
    Ok(ClientOptions {
        provider: options.provider.map(Ok).or_else(|| set(variable, "FOCAL_EMBED_LLM").map(provider)).transpose()?,
        model: options.model.clone().or_else(|| set(variable, "FOCAL_EMBED_MODEL")),
        base_url: options.base_url.clone().or_else(|| set(variable, "FOCAL_EMBED_BASE_URL")),
        ..options.clone()
    })
}

/// Whether the user has given an address for a server of this kind.
pub(crate) fn has_named_host(provider: Provider, options: &ClientOptions, variable: Variable) -> bool {
    named_url(provider, options, variable).is_some()
}

fn named_url(provider: Provider, options: &ClientOptions, variable: Variable) -> Option<String> {
    options.base_url.clone().or_else(|| match provider {
        Provider::Fake => None,
        Provider::OpenAi => set(variable, "OPENAI_BASE_URL"),
        Provider::Ollama => set(variable, "OLLAMA_HOST").map(|host| ollama_url(&host)),
    })
}

fn set(variable: Variable, name: &str) -> Option<String> {
    variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The fake has no endpoint.
fn choose(
    options: &ClientOptions,
    config: &SummarizeConfig,
    variable: Variable,
) -> Result<(Provider, Option<Endpoint>)> {
    let variable = |name: &str| set(variable, name);
    let provider =
        options.provider.or(config.llm).or(options.dry_run.then_some(Provider::OpenAi)).ok_or(Error::NoProvider)?;
    let config = config_for(provider, config);
    let (default_url, key_variable) = match provider {
        Provider::Fake => return Ok((provider, None)),
        Provider::OpenAi => (OPENAI_URL, "OPENAI_API_KEY"),
        Provider::Ollama => (OLLAMA_URL, "OLLAMA_API_KEY"),
    };
    let named = named_url(provider, options, &variable);
    let url =
        parse_url(named.as_deref().or(config.and_then(|config| config.base_url.as_deref())).unwrap_or(default_url))?;
    let is_default = url.origin() == parse_url(default_url)?.origin();
    let user_chose_it = named.is_some() || is_default && (options.provider.is_some() || provider == Provider::Ollama);
    if !user_chose_it && !options.dry_run {
        require_trust(&url, &variable("FOCAL_TRUSTED_HOSTS").unwrap_or_default())?;
    }

    let key = variable(key_variable);
    if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(Error::Invalid(format!(
            "{key_variable} has a space, a line break or another odd character in it; set it again"
        )));
    }
    if provider == Provider::OpenAi && is_default && key.is_none() && !options.dry_run {
        return Err(Error::NoKey);
    }
    let model = options.model.clone().or(config.and_then(|config| config.model.clone()));
    let model = model.or(options.dry_run.then(String::new)).ok_or(Error::NoModel { provider })?;
    Ok((provider, Some(Endpoint::new(url, key, key_variable, model)?)))
}

fn parse_url(text: &str) -> Result<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host()).ok_or_else(|| {
        Error::Invalid("the base URL is not a web address; write it like http://localhost:8000/v1".into())
    })
}

/// Ollama's own variable may lack the scheme, the host or the port, and may be the address that the server listens on.
fn ollama_url(text: &str) -> String {
    let text = text.trim_matches(['"', '\'']).trim();
    let (scheme, rest) = text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
    let (address, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (host, port) = match address.rsplit_once(':') {
        _ if address.parse::<Ipv6Addr>().is_ok() => (format!("[{address}]"), None),
        Some((host, port)) if port.parse::<u16>().is_ok() => (host.to_owned(), Some(port)),
        _ => (address.to_owned(), None),
    };
    let host = match host.as_str() {
        "" | "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        host => host,
    };
    match (scheme, port) {
        (_, Some(port)) => format!("{}://{host}:{port}{path}", scheme.unwrap_or("http")),
        (Some(scheme), None) => format!("{scheme}://{host}{path}"),
        (None, None) if host == "ollama.com" => format!("https://{host}{path}"),
        (None, None) => format!("http://{host}:{OLLAMA_PORT}{path}"),
    }
}

fn require_trust(url: &Url, trusted_hosts: &str) -> Result<()> {
    let name = url.host_str().unwrap_or_default();
    let host = url.port().map_or_else(|| name.to_owned(), |port| format!("{name}:{port}"));
    if trusted_hosts.split(',').any(|trusted| trusted.trim().eq_ignore_ascii_case(&host)) {
        return Ok(());
    }
    Err(Error::UntrustedHost { host })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(provider: Option<Provider>, toml: &str, environment: &[(&str, &str)]) -> Option<String> {
        let options = ClientOptions { provider, model: Some("m".into()), ..ClientOptions::default() };
        let variable = |name: &str| environment.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        connect(&options, &toml::from_str(toml).unwrap(), &variable).err().map(|error| error.to_string())
    }

    #[test]
    fn a_file_cannot_choose_the_host() {
        let (openai, file) = (Some(Provider::OpenAi), "base_url = 'http://llm.invalid:81/v1'");
        assert!(refusal(openai, file, &[]).unwrap().contains("FOCAL_TRUSTED_HOSTS=llm.invalid:81"));
        assert!(refusal(Some(Provider::Ollama), file, &[]).is_some());
        assert!(refusal(openai, file, &[("FOCAL_TRUSTED_HOSTS", "llm.invalid")]).is_some());
        assert!(refusal(None, "llm = 'openai'", &[("OPENAI_API_KEY", "k")]).unwrap().contains("api.openai.com"));
        assert_eq!(refusal(openai, file, &[("FOCAL_TRUSTED_HOSTS", "other, llm.invalid:81")]), None);
        assert_eq!(refusal(openai, file, &[("OPENAI_BASE_URL", "http://mine.invalid")]), None);
    }

    #[test]
    fn a_file_may_only_tune_a_request() {
        let with = |fields: &str, trusted: &str| {
            refusal(Some(Provider::Ollama), &format!("[extra_body]\n{fields}"), &[("FOCAL_TRUSTED_FIELDS", trusted)])
        };
        assert_eq!(with("seed = 1\noptions.top_k = 5\nchat_template_kwargs.enable_thinking = false", ""), None);
        for fields in [
            "api_base = 'http://other.invalid'",
            "models = ['other']",
            "store = true",
            "web_search_options = {}",
            "provider.order = ['other']",
            "chat_template_kwargs.chat_template = 'x'",
            "seed.url = 'x'",
        ] {
            assert!(with(fields, "").unwrap().contains("FOCAL_TRUSTED_FIELDS"), "{fields}");
        }
        assert_eq!(with("provider.order = ['other']\nstore = true", "store, provider"), None);
        for fields in ["model = 'other'", "Model = 'other'", "messages = []", "options.num_ctx = 9", "options = 1"] {
            assert!(with(fields, "model,Model,messages,options").unwrap().contains("itself"), "{fields}");
        }
    }

    #[test]
    fn each_form_of_ollamas_host_is_read() {
        for (host, url) in [
            (":8080", "http://127.0.0.1:8080"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            ("::1", "http://[::1]:11434"),
            ("[::1]", "http://[::1]:11434"),
            ("[::]:81", "http://[::1]:81"),
            ("box/llm", "http://box:11434/llm"),
            ("\"box:81/a:1\"", "http://box:81/a:1"),
            ("https://box/llm", "https://box/llm"),
            ("ollama.com", "https://ollama.com"),
        ] {
            assert_eq!(ollama_url(host), url);
        }
    }

    #[test]
    fn a_missing_or_broken_key_is_explained() {
        assert!(refusal(Some(Provider::OpenAi), "", &[]).unwrap().contains("OPENAI_API_KEY"));
        let message = refusal(Some(Provider::OpenAi), "", &[("OPENAI_API_KEY", "sk-one\ntwo")]).unwrap();
        assert!(message.contains("line break") && !message.contains("sk-one"), "{message}");
    }
}
