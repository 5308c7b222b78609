//! Events, inputs, prediction, interpolation, rewinding, layers and replays.

mod damage;
mod events;
mod forge;
mod game;
mod inputs;
mod interpolation;
mod party;
mod prediction;
mod property;
mod replays;
mod sample;
mod views;
