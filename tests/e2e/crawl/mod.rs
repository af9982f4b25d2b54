//! Each crawler against its local registry.
