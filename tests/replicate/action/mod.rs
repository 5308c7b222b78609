//! Events, inputs, prediction, interpolation, rewinding, layers and replays.

mod events;
mod game;
mod inputs;
mod interpolation;
mod party;
mod prediction;
mod property;
mod replays;
mod views;
