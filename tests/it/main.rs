//! gpack as its users run it, judged by the distributions' own tools. One binary, since each takes long to link.

mod cache;
mod containers;
mod debian;
mod edits;
mod guessing;
mod hardship;
mod inspect;
mod limits;
mod loaded;
mod options;
mod ownership;
mod patches;
mod pipelines;
mod profiles;
mod publish;
mod reference;
mod refresh;
mod rpm;
mod sandbox;
mod sources;
mod stored;
mod support;
mod toolchains;
mod ubuntu;
mod update;
mod wrappers;
