//! Single sign-on, against a real provider.

mod provider;
mod recheck;
mod sign_in;
