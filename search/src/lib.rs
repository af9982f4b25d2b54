//! Builds and queries the amux index: analysis, duplicates and ranking.
