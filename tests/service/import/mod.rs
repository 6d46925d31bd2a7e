//! Importing marketplaces, and connecting clients.
