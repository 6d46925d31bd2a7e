//! Trusted publishing: a CI job trades the ID token that its provider signed for a short-lived publish token.

mod exchange;
mod job;
mod keys;
mod rules;

pub use exchange::CiIdentity;
pub(super) use keys::Keys;
pub use rules::{NewTrustedPublisher, TrustedPublisher};

use crate::access::Access;
use crate::model::keyword_enum;

keyword_enum! {
    /// Whose claims a job's ID token carries.
    CiProvider as "ci_provider" { Github, Gitlab }
}

impl CiProvider {
    fn public_issuer(self) -> &'static str {
        match self {
            Self::Github => "https://token.actions.githubusercontent.com",
            Self::Gitlab => "https://gitlab.com",
        }
    }
}

impl Access {
    /// The server fetches keys from an issuer, so only the operator can add one.
    fn allows_issuer(&self, provider: CiProvider, issuer: &str) -> bool {
        issuer == provider.public_issuer() || self.sign_in.options.ci_issuers.iter().any(|listed| listed == issuer)
    }
}
