//! Passwords, sessions, device codes and trusted publishing.
