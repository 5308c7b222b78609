//! Starting with another `--inbox` loses neither letters nor an operator's settings.

use serde_json::{Value, json};

use crate::site::Site;

const MIB: i64 = 1 << 20;

/// A request about the eastern inbox, as plain JSON so that no setting is hidden.
async fn ask(site: &Site, verb: &str, request: &Value) -> Value {
    let subject = format!("STREAM.{verb}.steppe_1-0");
    let answer: Value = site.jetstream().await.request(subject, request).await.unwrap();
    assert_eq!(answer["error"], Value::Null);
    answer
}

async fn settings(site: &Site) -> Value {
    ask(site, "INFO", &json!({})).await["config"].take()
}

fn open_east(site: &Site, mebibytes: i64) {
    site.run(&format!("1-0 --ticks 0 --inbox {mebibytes}")).succeeds();
}

#[tokio::test]
async fn an_inbox_that_holds_letters_is_not_shrunk() {
    let mut site = Site::new();
    site.map += " --cargo 1500000";
    let east = site.run("1-0 --ticks 10");
    site.run("0-0 --ticks 5").succeeds();
    drop(east);
    let before = ask(&site, "INFO", &json!({})).await;
    assert!(before["state"]["bytes"].as_i64().unwrap() > MIB);

    site.run_both("--ticks 10 --inbox 1");
    assert_eq!(settings(&site).await["max_bytes"], 128 * MIB);
    site.verify(10).succeeds();
}

#[tokio::test]
async fn only_the_limit_changes_when_an_inbox_grows_or_an_empty_one_shrinks() {
    let site = Site::new();
    open_east(&site, 8);
    let mut own = settings(&site).await;
    own["description"] = json!("the east");
    own["placement"] = json!({ "cluster": "", "tags": ["ssd"] });
    own["subjects"] = json!(["steppe.1-0.*", "notes"]);
    own["max_msgs_per_subject"] = json!(5000);
    own["discard_new_per_subject"] = json!(true);
    ask(&site, "UPDATE", &own).await;
    let mut wanted = settings(&site).await;
    assert_eq!(wanted["placement"]["tags"], json!(["ssd"]));

    for mebibytes in [16, 2] {
        open_east(&site, mebibytes);
        wanted["max_bytes"] = json!(mebibytes * MIB);
        assert_eq!(settings(&site).await, wanted);
    }
}

#[tokio::test]
async fn an_inbox_that_was_left_closed_in_mid_change_is_reopened() {
    let site = Site::new();
    open_east(&site, 8);
    let mut closed = settings(&site).await;
    closed["subjects"] = json!(["steppe.1-0.*.closed"]);
    ask(&site, "UPDATE", &closed).await;
    site.run_both("--ticks 3 --inbox 8");
    site.verify(3).succeeds();
}
