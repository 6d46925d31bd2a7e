//! Reasons for a reviewer to look closer.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Check;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
pub struct Concern {
    pub code: Check,
    pub severity: Severity,
    pub file: String,
    pub line: Option<u32>,
    /// What was seen.
    pub message: String,
    /// Why that matters.
    pub why: String,
    /// The same in every release in which the flagged content is the same, wherever in its file it stands.
    /// For a secret it depends on the value alone.
    pub fingerprint: String,
}

/// Ordered from low to high.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema), schema(as = ConcernSeverity))]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Advice.
    Low,
    /// Worth a look.
    Medium,
    /// Needs a decision.
    High,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}
