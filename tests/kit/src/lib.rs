//! Local registries in the real wire shapes, for tests and demonstrations.
