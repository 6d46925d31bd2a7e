//! Single sign-on, against a real provider.

#[path = "../../service/sign_in/browser.rs"]
mod browser;
mod provider;
mod recheck;
mod sign_in;
