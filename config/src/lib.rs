//! Settings, built-in registries and paths for amux.
//!
//! [`Settings::load`] reads the settings file, lays the caller's [`Overrides`] on top, and
//! resolves the result, so the rest of amux never sees the file's own shape.

mod built_in;
mod file;
mod ranking_model;
mod registry;
mod serve;
mod settings;

pub use ranking_model::{DEFAULT_MODEL, ModelSource, RankingModel};
pub use registry::{Kind, NpmConvention, Registry, SERVER, STARTER};
pub use serve::ServeSettings;
pub use settings::{AgentSettings, Overrides, Settings};
