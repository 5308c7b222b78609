//! Replication, from a server's world to its clients' mirrors.

mod damage;
mod features;
mod forge;
mod game;
mod limits;
mod network;
mod oracle;
mod property;
mod schemas;
