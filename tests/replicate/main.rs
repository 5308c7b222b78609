//! Replication, from a server's world to its clients' mirrors.

mod action;
mod damage;
mod features;
mod forge;
mod game;
mod ids;
mod limits;
mod loss;
mod marks;
mod network;
mod oracle;
mod property;
mod restarts;
mod schemas;
mod secrets;
mod values;
mod writes;
