//! The borders without a broker, and then the program as a user runs it. Needs `nats-server`.

mod borders;
mod credentials;
mod faults;
mod inbox_limit;
mod recovery;
mod site;
