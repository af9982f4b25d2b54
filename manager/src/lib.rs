//! Lists, installs, updates and removes plugins through each agent.
//!
//! Nothing here keeps a record of installs. A [`Target`] is one agent on this machine, and reads
//! that agent's own state on every call. A change is first a [`Plan`], which can be shown, and
//! [`Target::apply`] then makes it under the agent's lock, reads the state back, and undoes the
//! steps if that state is not the one asked for.
//!
//! ```no_run
//! use amux_manager::{Host, InstallOptions, Origin, Target};
//! use amux_model::{Agent, Result};
//!
//! async fn add_skill(host: &Host) -> Result<()> {
//!     let claude = Target::open(host, Agent::Claude).await?;
//!     let skill = Origin::Path("/srv/skills/pdf".into());
//!     let plan = claude.plan_install(&skill, None, &InstallOptions::default()).await?;
//!     claude.apply(plan).await?;
//!     Ok(())
//! }
//! ```

mod adapter;
mod agents;
mod apply;
mod clawhub;
mod document;
mod download;
mod files;
mod host;
mod id;
mod install;
mod installed;
mod marketplace;
mod npm;
mod options;
mod origin;
mod plan;
pub mod portable;
mod receipt;
mod resolve;
mod run;
mod screen;
mod servers;
mod skills;
mod target;
mod uninstall;
mod update;

pub use document::Edit;
pub use host::Host;
pub use installed::Installed;
pub use options::InstallOptions;
pub use origin::{Listed, Origin};
pub use plan::{Goal, Plan, State, Step};
pub use receipt::Receipt;
pub use run::Run;
pub use target::{Selector, Target};
pub use update::Freshness;
