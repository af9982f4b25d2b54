//! `refresh`, `status` and `export`.
