//! Runs the real program on the samples of `testdata`. Expected values are what reference tools said of them.

#[path = "../samples/mod.rs"]
pub mod loader;

mod action;
mod audit;
mod backslashes;
mod bad_input;
mod carriers;
mod components;
mod conformance;
mod decoded;
mod deps;
mod detectors;
mod inference;
mod libraries;
mod library;
mod lines;
mod link;
mod linking;
mod listing;
mod liveness;
mod loading;
mod neighbours;
mod output;
mod packages;
mod recipes;
mod refs;
mod release;
mod relocs;
mod sbom;
mod size;
mod summary;
mod support;
mod symbols;
mod verify;
mod version;
mod walk;
