//! The borders without a broker, and then the program as a user runs it. Needs `nats-server`.

mod borders;
mod credentials;
mod faults;
mod recovery;
mod site;
