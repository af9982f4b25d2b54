//! Lists, installs, updates and removes plugins through each agent.

pub mod launch;
