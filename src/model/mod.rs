//! The one client for language models: Anthropic's Messages API, under a cap on spending.

use std::cell::Cell;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::tls::{TlsConfig, TlsProvider};

use crate::base::clock::{Clock, SystemClock};
use crate::base::text::shortened;
use crate::base::{Problem, Result};

const API_VERSION: &str = "2026-10-21";
const REQUEST_LIMIT: Duration = Duration::from_secs(180);
const RETRIES: u32 = 2;
const MAX_OUTPUT_TOKENS: u64 = 4096;

/// In dollars. Prices change, so the person gives them.
#[derive(Clone, Copy)]
pub struct Budget {
    pub cap: f64,
    /// For a million tokens of input, and of output.
    pub prices: [f64; 2],
}

pub struct Client {
    agent: ureq::Agent,
    url: String,
    key: String,
    model: String,
    budget: Budget,
    spent: Cell<f64>,
}

pub struct Reply {
    pub content: Vec<Value>,
    pub stop_reason: String,
    /// Input and output, as the API counted them.
    pub tokens: [u64; 2],
}

#[cfg(target_os = "linux")]
fn tls() -> TlsConfig {
    // The provider that replaces it builds a large C library.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder()
        .provider(TlsProvider::Rustls)
        .unversioned_rustls_crypto_provider(provider.into())
        .build()
}

#[cfg(not(target_os = "linux"))]
fn tls() -> TlsConfig {
    TlsConfig::builder()
        .provider(TlsProvider::NativeTls)
        .root_certs(ureq::tls::RootCerts::PlatformVerifier)
        .build()
}

fn failed(why: impl std::fmt::Display) -> Problem {
    Problem::failed("model-failed", format!("the model's API failed: {why}"))
        .hint("check the model's name, the key and the network")
}

impl Client {
    /// The key is `ANTHROPIC_API_KEY`, and `ANTHROPIC_BASE_URL` names another server.
    pub fn from_environment(model: &str, budget: Budget) -> Result<Self> {
        let variable = |name| {
            std::env::var(name)
                .ok()
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let key = variable("ANTHROPIC_API_KEY").ok_or_else(|| {
            Problem::invalid("usage", "a model needs a key").hint("set ANTHROPIC_API_KEY")
        })?;
        let base = variable("ANTHROPIC_BASE_URL")
            .unwrap_or_else(|| "https://api.anthropic.com".to_owned());
        let config = ureq::Agent::config_builder()
            .timeout_global(Some(REQUEST_LIMIT))
            .http_status_as_error(false)
            .max_redirects(0)
            .tls_config(tls());
        let url = format!("{}/v1/messages", base.trim_end_matches('/'));
        Ok(Self {
            agent: config.build().into(),
            url,
            key,
            model: model.to_owned(),
            budget,
            spent: Cell::new(0.0),
        })
    }

    pub fn spent(&self) -> f64 {
        self.spent.get()
    }

    fn cost(&self, [input, output]: [u64; 2]) -> f64 {
        (input as f64 * self.budget.prices[0] + output as f64 * self.budget.prices[1]) / 1e6
    }

    /// `most_input` bounds the request's tokens. It is not sent if it could cost more than is left.
    pub fn send(&self, mut request: Value, most_input: u64) -> Result<Reply> {
        (request["model"], request["max_tokens"]) = (json!(self.model), json!(MAX_OUTPUT_TOKENS));
        let (worst, mut tries) = (self.cost([most_input, MAX_OUTPUT_TOKENS]), 0);
        loop {
            if self.spent() + worst > self.budget.cap {
                let message =
                    format!("the next request could take the spending past ${}", self.budget.cap);
                return Err(Problem::failed("budget-spent", message).hint("raise --max-usd"));
            }
            // A request whose answer is lost may have been billed.
            let earlier = self.spent.replace(self.spent() + worst);
            let post = self
                .agent
                .post(&self.url)
                .header("anthropic-version", API_VERSION)
                .header("authorization", format!("Bearer {}", self.key));
            let mut response =
                post.content_type("application/json").send(request.to_string()).map_err(failed)?;
            let (status, text) =
                (response.status().as_u16(), response.body_mut().read_to_string().map_err(failed)?);
            let body: Value = serde_json::from_str(&text).unwrap_or_default();
            if status != 200 {
                self.spent.set(earlier);
                if tries == RETRIES || !matches!(status, 408 | 409 | 429 | 500..) {
                    return Err(failed(format!(
                        "status {status}: {}",
                        shortened(body["error"]["message"].as_str().unwrap_or_default(), 300)
                    )));
                }
                SystemClock::default().sleep(Duration::from_millis(500 << (2 * tries)));
                tries += 1;
                continue;
            }
            let counts = ["input_tokens", "output_tokens"].map(|key| body["usage"][key].as_u64());
            let ([Some(input), Some(output)], Some(content)) = (counts, body["content"].as_array())
            else {
                return Err(failed("its answer has no content or usage"));
            };
            self.spent.set(earlier + self.cost([input, output]));
            return Ok(Reply {
                content: content.clone(),
                stop_reason: body["stop_reason"].as_str().unwrap_or_default().to_owned(),
                tokens: [input, output],
            });
        }
    }
}
