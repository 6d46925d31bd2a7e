//! The service and its CLI, tested from outside: over HTTP, on real Postgres, with real git.

mod archives;
mod catalogs;
mod git;
mod import;
mod pages;
mod publish;
mod sign_in;
#[path = "../support/mod.rs"]
mod support;
