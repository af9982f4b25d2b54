//! Benchmarks of amux beside its peers.
