//! Connecting to the broker, with the options and variables that the `nats` tool has.

use std::fs;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use async_nats::{Client, ConnectErrorKind, ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;
use tokio::time::{sleep, timeout};

const RECONNECT_PAUSE: Duration = Duration::from_millis(100);

const NEEDS_TLS: &str = "A password, a token or a credentials file is sent only over TLS, unless the \
                         broker is on loopback: give the broker a certificate, or log in with --nkey";

#[derive(clap::Args)]
#[command(next_help_heading = "The broker")]
pub struct Login {
    /// Its URL, or those of a cluster with commas between
    #[arg(long, short, value_name = "URL", env = "NATS_URL", hide_env_values = true)]
    server: String,
    /// A user's name
    #[arg(long, env = "NATS_USER", requires = "password")]
    user: Option<String>,
    /// That user's password
    #[arg(long, env = "NATS_PASSWORD", hide_env_values = true, requires = "user")]
    password: Option<String>,
    /// A token
    #[arg(long, env = "NATS_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// A file with a user's JWT and seed
    #[arg(long, value_name = "FILE", env = "NATS_CREDS")]
    creds: Option<PathBuf>,
    /// A file with a user's NKey seed
    #[arg(long, value_name = "FILE", env = "NATS_NKEY")]
    nkey: Option<PathBuf>,
    /// The authority that signed the broker's certificate; with it, TLS is required
    #[arg(long, value_name = "FILE", env = "NATS_CA")]
    tlsca: Option<PathBuf>,
    /// This client's certificate
    #[arg(long, value_name = "FILE", env = "NATS_CERT", requires = "tlskey")]
    tlscert: Option<PathBuf>,
    /// That certificate's private key
    #[arg(long, value_name = "FILE", env = "NATS_KEY", requires = "tlscert")]
    tlskey: Option<PathBuf>,
}

impl Login {
    /// Waits for a broker that is not up yet, but not for one that refuses.
    pub async fn connect(&self, patience: Duration) -> anyhow::Result<Client> {
        let servers = self.server.split(',').map(|url| url.trim().parse());
        let servers = servers.collect::<Result<Vec<ServerAddr>, _>>()?;
        // Built without WebSockets, async-nats would take these for plain TCP, and start no TLS.
        ensure!(!servers.iter().any(ServerAddr::is_websocket), "give a `nats://` or `tls://` URL");
        // Not the URLs, which may hold a password.
        let place = |server: &ServerAddr| format!("{}:{}", server.host(), server.port());
        let places = Vec::from_iter(servers.iter().map(place)).join(", ");

        let mut cause = "it gave no answer".to_string();
        let keep_trying = async {
            use ConnectErrorKind::{Dns, Io, TimedOut, Tls};
            loop {
                match self.options(&servers)?.connect(&servers).await {
                    Ok(client) => return Ok(client),
                    Err(error) if matches!(error.kind(), Dns | Io | TimedOut) => {
                        cause = error.to_string();
                    }
                    Err(error) if error.kind() == Tls && self.would_expose_a_secret(&servers) => {
                        bail!("cannot log in to the broker at {places}: {error}. {NEEDS_TLS}")
                    }
                    Err(error) => bail!("cannot log in to the broker at {places}: {error}"),
                }
                sleep(RECONNECT_PAUSE).await;
            }
        };
        let outcome = timeout(patience, keep_trying).await;
        outcome.map_err(|_| {
            anyhow!("cannot reach a broker at {places} within {patience:?}: {cause}")
        })?
    }

    /// Whether logging in sends something that an eavesdropper could log in with. An NKey only signs.
    fn sends_a_secret(&self, servers: &[ServerAddr]) -> bool {
        let is_in_url = servers[0].has_user_pass();
        is_in_url || self.password.is_some() || self.token.is_some() || self.creds.is_some()
    }

    fn would_expose_a_secret(&self, servers: &[ServerAddr]) -> bool {
        self.sends_a_secret(servers) && !servers.iter().all(is_loopback)
    }

    fn options(&self, servers: &[ServerAddr]) -> anyhow::Result<ConnectOptions> {
        let mut options = ConnectOptions::new()
            .reconnect_delay_callback(|attempt| RECONNECT_PAUSE * u32::from(attempt > 1))
            .event_callback(async |event| {
                if matches!(event, Event::Disconnected | Event::ServerError(_)) {
                    eprintln!("broker: {event}");
                }
            });

        let needs_tls = self.would_expose_a_secret(servers)
            || self.tlsca.is_some()
            || servers.iter().any(ServerAddr::tls_required);
        options = options.require_tls(needs_tls);
        if self.sends_a_secret(servers) && !needs_tls {
            // The other members of a cluster need not be on loopback.
            options = options.ignore_discovered_servers();
        }

        // async-nats parses the credentials in a URL, but does not send them.
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let in_url = (servers[0].username().map(decode), servers[0].password().map(decode));
        options = match (&self.user, &self.password, &self.token, in_url) {
            (Some(user), Some(password), ..) => {
                options.user_and_password(user.into(), password.into())
            }
            (_, _, Some(token), _) => options.token(token.into()),
            (.., (Some(user), Some(password))) => options.user_and_password(user, password),
            (.., (Some(token), None)) => options.token(token),
            _ => options,
        };
        if let Some(path) = &self.creds {
            let invalid = || format!("{} is not a credentials file", path.display());
            options = options.credentials(&read(path)?).with_context(invalid)?;
        }
        if let Some(path) = &self.nkey {
            options = options.nkey(read(path)?.trim().into());
        }
        // async-nats reads these itself, but its error does not say which is missing.
        for path in [&self.tlsca, &self.tlscert, &self.tlskey].into_iter().flatten() {
            read(path)?;
        }
        if let Some(path) = &self.tlsca {
            options = options.add_root_certificates(path.clone());
        }
        if let (Some(certificate), Some(key)) = (&self.tlscert, &self.tlskey) {
            options = options.add_client_certificate(certificate.clone(), key.clone());
        }
        Ok(options)
    }
}

/// It resolves no name, since the answer could be another by the time of connecting.
fn is_loopback(server: &ServerAddr) -> bool {
    let host = server.host();
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn read(path: &Path) -> anyhow::Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
