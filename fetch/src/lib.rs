//! Polite, stateless downloads for amux: HTTP, npm settings, git, archives and object storage.
