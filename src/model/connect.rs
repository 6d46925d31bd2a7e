//! The settings and commands that connect a client to a catalog.
