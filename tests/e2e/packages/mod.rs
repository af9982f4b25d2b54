//! `validate`, `discover` and `add`.
