//! `search`, `browse` and `info`.
