//! Logging in, in each of the ways that a broker can ask for.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use nkeys::KeyPair;
use serde_json::{Value, json};

use crate::site::Site;

const REFUSED: &str = "cannot log in to the broker";

/// With a map of one region, and a broker that refuses strangers.
fn guarded(config: &str) -> Site {
    let mut site = Site::with_config(&format!("jetstream {{}}\n{config}"));
    site.map = "--columns 1 --rows 1 --creatures 10 --ticks 2".into();
    site.run("0-0").fails_with(REFUSED);
    site
}

#[test]
fn a_password_comes_from_options_variables_or_the_url_and_is_never_shown() {
    let site = guarded(r#"authorization { user: ann, password: "s@cret" }"#);
    site.run("0-0 --user ann --password s@cret").succeeds();
    site.run_with("0-0", &[("NATS_USER", "ann"), ("NATS_PASSWORD", "s@cret")]).succeeds();
    site.run(&format!("0-0 --server nats://ann:s%40cret@{}", site.address())).succeeds();
    let wrong = site.run(&format!("0-0 --server nats://ann:hunter2@{}", site.address()));
    assert!(!wrong.fails_with(REFUSED).contains("hunter2"));
}

#[test]
fn a_token_logs_in() {
    let site = guarded("authorization { token: sesame }");
    site.run("0-0 --token sesame").succeeds();
    site.run(&format!("0-0 --server nats://sesame@{}", site.address())).succeeds();
}

/// The site's own broker, by a short form of 127.0.0.1 that the program takes for a host's name.
fn as_if_elsewhere(site: &Site) -> String {
    site.address().replace("127.0.0.1", "127.1")
}

#[test]
fn no_secret_is_sent_in_clear_text_to_a_broker_that_may_be_elsewhere() {
    // It would let each of these in.
    let mut site = Site::new();
    site.map = "--columns 1 --rows 1 --creatures 10 --ticks 2".into();
    let (here, elsewhere) = (site.address(), as_if_elsewhere(&site));
    site.run(&format!("0-0 --server {elsewhere}")).succeeds();
    for login in [
        format!("{elsewhere} --user ann --password sesame"),
        format!("{elsewhere} --token sesame"),
        format!("nats://ann:sesame@{elsewhere}"),
        format!("nats://sesame@{elsewhere}"),
        format!("{here},{elsewhere} --token sesame"),
    ] {
        let log = site.run(&format!("0-0 --server {login}")).fails_with("sent only over TLS");
        assert!(!log.contains("sesame"), "{log}");
    }
    site.run(&format!("0-0 --server wss://sesame@{here}")).fails_with("give a `nats://` or");
}

#[test]
fn an_nkey_logs_in() {
    let user = KeyPair::new_user();
    let site = guarded(&format!("authorization {{ users: [{{ nkey: {} }}] }}", user.public_key()));
    fs::write(site.folder.join("user.nk"), user.seed().unwrap() + "\n").unwrap();
    site.run("0-0 --nkey user.nk").succeeds();
    site.run(&format!("0-0 --nkey user.nk --server {}", as_if_elsewhere(&site))).succeeds();
    site.run("0-0 --nkey nowhere.nk").fails_with("cannot read nowhere.nk");
    site.run("0-0 --nkey user.nk --tlsca nowhere.pem").fails_with("cannot read nowhere.pem");
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, mut claims: Value) -> String {
    claims["version"] = 2.into();
    let header = json!({ "typ": "JWT", "alg": "ed25519-nkey" });
    let body = json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "nats": claims });
    let signed = [header, body].map(|part| BASE64.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

#[test]
fn a_credentials_file_logs_in() {
    let (operator, user) = (KeyPair::new_operator(), KeyPair::new_user());
    let (system, account) = (KeyPair::new_account(), KeyPair::new_account());
    let limits = json!({
        "subs": -1, "data": -1, "payload": -1, "conn": -1,
        "disk_storage": -1, "mem_storage": -1, "streams": -1, "consumer": -1,
    });
    let site = guarded(&format!(
        "operator: {:?}\nsystem_account: {system_key}\nresolver: MEMORY\n\
         resolver_preload: {{ {system_key}: {:?}, {}: {:?} }}",
        jwt(&operator, &operator, json!({ "type": "operator" })),
        jwt(&operator, &system, json!({ "type": "account" })),
        account.public_key(),
        jwt(&operator, &account, json!({ "type": "account", "limits": limits })),
        system_key = system.public_key(),
    ));

    let claims = json!({ "type": "user", "subs": -1, "data": -1, "payload": -1 });
    let section = |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n");
    let file = section("NATS USER JWT", jwt(&account, &user, claims))
        + &section("USER NKEY SEED", user.seed().unwrap());
    fs::write(site.folder.join("user.creds"), file).unwrap();
    site.run_with("0-0", &[("NATS_CREDS", "user.creds")]).succeeds();
    site.run(&format!("0-0 --creds user.creds --server {}", as_if_elsewhere(&site)))
        .fails_with("sent only over TLS");
    site.run("0-0 --creds broker.conf").fails_with("broker.conf is not a credentials file");
}
