//! The inspector's concerns in the light of a marketplace's rules and waivers.

use std::collections::{HashMap, HashSet};

use plugdepot_inspector::{Concern, Severity};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::baseline::Baseline;
use super::waivers::{Waiver, waivers_of};
use crate::Result;
use crate::model::{Marketplace, PluginName, RuleAction, Settings};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct JudgedConcern {
    #[serde(flatten)]
    pub concern: Concern,
    /// The last version that a person approved did not have it.
    pub new: bool,
    /// Why it was waived, if it was.
    pub waiver: Option<String>,
}

impl JudgedConcern {
    /// Whether it still needs a reviewer's eye.
    pub fn is_open(&self) -> bool {
        self.new && self.waiver.is_none()
    }

    pub fn is_open_at(&self, severity: Severity) -> bool {
        self.is_open() && self.concern.severity == severity
    }
}

pub(super) struct Judge<'a> {
    settings: &'a Settings,
    concerns: &'a [Concern],
    waivers: HashMap<String, Waiver>,
}

impl<'a> Judge<'a> {
    pub async fn load(
        db: &mut PgConnection,
        marketplace: &'a Marketplace,
        plugin: &PluginName,
        concerns: &'a [Concern],
    ) -> Result<Self> {
        Ok(Self::load_all(db, marketplace, &[(plugin, concerns)]).await?.remove(0))
    }

    /// One for each plugin, in the order given, from at most one query.
    pub async fn load_all(
        db: &mut PgConnection,
        marketplace: &'a Marketplace,
        plugins: &[(&PluginName, &'a [Concern])],
    ) -> Result<Vec<Self>> {
        let concerned = plugins.iter().filter(|(_, concerns)| !concerns.is_empty());
        let concerned: Vec<_> = concerned.map(|(plugin, _)| *plugin).collect();
        let all = if concerned.is_empty() { Vec::new() } else { waivers_of(db, marketplace, &concerned).await? };
        let judges = plugins.iter().map(|&(plugin, concerns)| {
            let key = plugin.key();
            let own = all.iter().filter(|waiver| waiver.plugin_key == key);
            let waivers = own.map(|waiver| (waiver.fingerprint.clone(), waiver.clone())).collect();
            Self { settings: &marketplace.settings, concerns, waivers }
        });
        Ok(judges.collect())
    }

    /// Leaves out the concerns whose rule is set to `allow`.
    pub fn judge(&self, baseline: Option<&Baseline>) -> Vec<JudgedConcern> {
        let seen = baseline.iter().flat_map(|baseline| &baseline.inspection.concerns);
        let seen: HashSet<_> = seen.map(|concern| &concern.fingerprint).collect();
        let shown = self.concerns.iter().filter(|concern| self.action_for(concern) != RuleAction::Allow);
        let judged = shown.map(|concern| JudgedConcern {
            concern: concern.clone(),
            new: !seen.contains(&concern.fingerprint),
            waiver: self.waivers.get(&concern.fingerprint).map(|waiver| waiver.reason.clone()),
        });
        judged.collect()
    }

    /// Those that refuse an upload.
    pub fn denied(&self) -> impl Iterator<Item = &Concern> {
        let let_in = |concern: &Concern| self.waivers.get(&concern.fingerprint).is_some_and(|waiver| waiver.by_admin);
        self.concerns.iter().filter(move |concern| self.action_for(concern) == RuleAction::Deny && !let_in(concern))
    }

    fn action_for(&self, concern: &Concern) -> RuleAction {
        self.settings.action_for(concern.code.code())
    }
}
