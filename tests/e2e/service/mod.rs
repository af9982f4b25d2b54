//! `amux serve` and `amux schedule`. What needs a browser, an MCP client or an S3 server is in
//! `tests/service/`.

mod access;
mod api;
mod clients;
mod company;
mod limits;
mod model;
mod own_agents;
mod running;
#[cfg(unix)]
mod schedule;
pub mod serving;
