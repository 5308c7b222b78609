//! Connect tokens. The server takes only clients with a token that was made with its private key.
//!
//! Here the key and the tokens are files. A game keeps the key in its login service, which gives each
//! player a token over HTTPS.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use examples::support::Outcome;
use renet_netcode::{ConnectToken, NETCODE_KEY_BYTES, generate_random_bytes};

use super::protocol::{PROTOCOL, connection_id, unix_time};

/// The seconds for which a token can be used to connect, and after which a silent peer is given up.
const VALID_FOR: u64 = 300;
const TIMEOUT: i32 = 15;

#[derive(clap::Args)]
pub struct KeyFlags {
    /// The file to make
    #[arg(long)]
    out: PathBuf,
}

#[derive(clap::Args)]
pub struct TokenFlags {
    /// The file with the server's private key
    #[arg(long)]
    key: PathBuf,
    /// The address at which clients reach the server
    #[arg(long)]
    server: SocketAddr,
    /// Which player its holder is
    #[arg(long)]
    account: u32,
    /// The file to make
    #[arg(long)]
    out: PathBuf,
}

/// Only its owner can read the file, and none is replaced.
fn write_secret(path: &Path, bytes: &[u8]) -> Outcome {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written =
        options.write(true).create_new(true).open(path).and_then(|mut it| it.write_all(bytes));
    Ok(written.map_err(|error| format!("cannot make {}: {error}", path.display()))?)
}

pub fn make_key(flags: &KeyFlags) -> Outcome {
    write_secret(&flags.out, &generate_random_bytes::<NETCODE_KEY_BYTES>())
}

pub fn read_key(path: &Path) -> Outcome<[u8; NETCODE_KEY_BYTES]> {
    let bytes =
        fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let key = bytes.try_into().ok().filter(|key| *key != [0; NETCODE_KEY_BYTES]);
    Ok(key.ok_or_else(|| {
        format!(
            "{} is no key of {NETCODE_KEY_BYTES} random bytes: make one with `online key`",
            path.display()
        )
    })?)
}

pub fn make_token(TokenFlags { key, server, account, out }: &TokenFlags) -> Outcome {
    let (id, key, mut bytes) = (connection_id(*account), read_key(key)?, Vec::new());
    ConnectToken::generate(
        unix_time(),
        PROTOCOL,
        VALID_FOR,
        id,
        TIMEOUT,
        vec![*server],
        None,
        &key,
    )?
    .write(&mut bytes)?;
    write_secret(out, &bytes)
}

pub fn read_token(path: &Path) -> Outcome<ConnectToken> {
    let token = File::open(path).map_err(Into::into).and_then(|mut it| ConnectToken::read(&mut it));
    Ok(token.map_err(|error| format!("cannot read the token {}: {error}", path.display()))?)
}
