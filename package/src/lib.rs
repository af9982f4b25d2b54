//! Reads and validates plugin folders, manifests, skills and marketplaces.
