//! Crawls plugin registries into the amux store and publishes the index.
