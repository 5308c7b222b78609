//! The borders without a broker, and then the program as a user runs it. Needs `nats-server`.

mod borders;
mod credentials;
mod faults;
#[cfg(target_os = "linux")]
#[path = "../../../../tests/support/folder_sync.rs"]
mod folder_sync;
mod inbox_limit;
mod recovery;
mod site;
