//! The install side, as far as it needs no real agent.
