//! Reads, validates and repacks Claude Code plugins.
