//! The HTTP client for everything but the API. It trusts the system's certificates and honours proxy variables.

use std::{sync::OnceLock, time::Duration};

use anyhow::{Context, Result, anyhow, bail};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
/// How long a server may send nothing.
const STALL_DEADLINE: Duration = Duration::from_secs(30);
const TEXT_DEADLINE: Duration = Duration::from_secs(60);

/// The status and the body. Any status is an answer; an error means unreachable, too large or late.
pub async fn get_text(url: &str, max_bytes: usize) -> Result<(u16, String)> {
    let read = async {
        let answer = get(url).await?;
        let status = answer.status();
        let mut body = Vec::new();
        let collect = |chunk: &[u8]| {
            body.extend_from_slice(chunk);
            Ok(())
        };
        answer.stream(max_bytes, collect).await?;
        Ok((status, String::from_utf8_lossy(&body).into_owned()))
    };
    let late = |_| anyhow!("the answer took more than {} s", TEXT_DEADLINE.as_secs());
    tokio::time::timeout(TEXT_DEADLINE, read).await.map_err(late)?
}

/// An answer whose body has not been read yet.
pub struct Answer(reqwest::Response);

pub async fn get(url: &str) -> Result<Answer> {
    let url = reqwest::Url::parse(url).context("the address is not a URL")?;
    let host = url.host_str().unwrap_or_default().to_owned();
    let response = client()?.get(url).send().await.map_err(cause);
    response.map(Answer).with_context(|| format!("cannot reach {host}"))
}

/// There is one, because each holds a copy of the system's certificates.
fn client() -> Result<&'static reqwest::Client> {
    static CLIENT: OnceLock<reqwest::Client> = OnceLock::new();
    if let Some(client) = CLIENT.get() {
        return Ok(client);
    }
    // An error means that it is installed already.
    #[allow(deprecated, reason = "ring is what the API client and the lab's keys are built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder()
        .user_agent(concat!("labctl/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_DEADLINE)
        .read_timeout(STALL_DEADLINE)
        .build()?;
    Ok(CLIENT.get_or_init(|| client))
}

impl Answer {
    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    /// Hands the body to `sink` as it arrives.
    pub async fn stream(mut self, max_bytes: usize, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut received = 0;
        while let Some(chunk) = self.0.chunk().await.map_err(cause).context("the answer was cut short")? {
            received += chunk.len();
            if received > max_bytes {
                bail!("the answer is larger than {max_bytes} bytes");
            }
            sink(&chunk)?;
        }
        Ok(())
    }
}

/// The innermost reason. The layers around it repeat the URL, which may hold a mirror's token.
fn cause(error: reqwest::Error) -> anyhow::Error {
    anyhow!("{}", anyhow::Error::from(error.without_url()).root_cause())
}
