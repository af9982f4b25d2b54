//! Search, browse and install plugins, skills and MCP servers for AI coding agents.
//!
//! [`Amux`] has the nine methods of the agent-mux plugin spec. What *exists* comes from the local
//! index, and what is *installed* is read from the agent on every call.
//!
//! ```no_run
//! use amux::{Agent, Amux, InstallOptions, Overrides, Query, Settings};
//!
//! # async fn example() -> amux::Result<()> {
//! let amux = Amux::new(Settings::load(&Overrides::default())?)?;
//!
//! let for_pi = Query { agents: vec![Agent::Pi], ..Query::default() };
//! let found = amux.search("web browser", &for_pi).await?;
//! let id = found[0].reference().to_string();
//! println!("{:?}", amux.info(&id, Some(Agent::Pi)).await?.versions);
//!
//! let installed = amux.install(Agent::Pi, &id, &InstallOptions::default()).await?;
//! for plugin in amux.update_all(Agent::Pi).await? {
//!     println!("{}@{} enabled={}", plugin.plugin_id, plugin.version, plugin.enabled);
//! }
//! amux.uninstall(Agent::Pi, &installed.plugin_id).await?;
//! # Ok(())
//! # }
//! ```
//!
//! A [`Job`] works out the same changes as the command line, to be shown before they are made.
//!
//! ```no_run
//! use amux::{Agent, Amux, Consent, ConsentReason, Plan, Selector, Unattended};
//!
//! # async fn example(amux: Amux, user_agrees: fn(&ConsentReason) -> bool) -> amux::Result<()> {
//! let job = amux.job(&Unattended);
//! for change in job.update(Agent::Claude, None, Selector::default()).await? {
//!     let reasons = change.plan().map_or(&[][..], Plan::consent);
//!     let consent = if reasons.iter().all(user_agrees) { Consent::Given } else { Consent::Withheld };
//!     change.apply(consent).await?;
//! }
//! # Ok(())
//! # }
//! ```

pub use amux_config::{Overrides, Settings};
pub use amux_core::*;
pub use amux_manager::apply::interrupt as interrupt_commands;
pub use amux_manager::plan::{ConsentReason, Plan};
pub use amux_manager::resolve::{Action, Freshness, InstallOptions, Resolved};
pub use amux_manager::state::{Goal, Selector, State};
pub use amux_manager::{Address, Host, Listed, Offers, Origin, Provenance, Step};
pub use amux_model::*;
pub use amux_package::Offer;
pub use amux_package::launch::Variable;
pub use amux_search::{Query, Sort};
