//! All the CPU work of an upload, done before any of it touches the database.

use std::panic::resume_unwind;
use std::thread;

use bytes::Bytes;
use plugdepot_inspector::{Inspection, claims, inspect};
use plugdepot_loader::{LeftOut, Loader, MANIFEST_PATH, Plugin};

use super::changelog;
use crate::model::{Dependency, Digest, Finding, PluginName, Version, text};
use crate::registry::git_objects::Commit;
use crate::registry::release_detail::{Contents, display_text};
use crate::registry::search::document_words;
use crate::store::{HashedArchive, json_text};
use crate::{Code, Error, Result};

/// From this size on, hashing takes long enough to share between two cores.
const WORTH_A_THREAD: u64 = 1 << 20;

/// A valid plugin with a name and version that can be published.
pub(super) struct Candidate {
    pub name: PluginName,
    pub version: Version,
    pub plugin: Plugin,
    pub archive: HashedArchive,
    pub content_digest: Digest,
    pub git_commit: String,
    pub description: Option<String>,
    pub author: Option<String>,
    pub dependencies: Vec<Dependency>,
    pub claims: Vec<String>,
    pub component_kinds: Vec<String>,
    pub changelog: Option<String>,
    pub contents_json: String,
    pub search_words: Vec<String>,
    pub findings: Vec<Finding>,
    pub inspection: Inspection,
    pub left_out: Vec<LeftOut>,
}

impl Candidate {
    pub fn prepare(loader: &Loader, zip: Bytes) -> Result<Self> {
        let report = loader.load_zip(&zip);
        drop(zip);
        let mut findings: Vec<_> = report.findings.iter().map(Finding::from).collect();
        if report.errors().any(|finding| finding.code.exceeds_limit()) {
            return Err(refusal(Code::TooLarge, findings));
        }
        let valid = report.is_valid();
        let identity = report.plugin.as_ref().map(|plugin| identify(plugin, valid, &mut findings));
        let (Some(plugin), Some(Some((name, version))), true) = (report.plugin, identity, valid) else {
            return Err(refusal(Code::InvalidPlugin, findings));
        };

        let pack = || HashedArchive::new(plugin.files.to_zip());
        let examine = || (Contents::of(&plugin), Commit::of_release(&plugin.files).id(), inspect(&plugin));
        let (archive, (contents, git_commit, inspection)) = match plugin.files.total_bytes() > WORTH_A_THREAD {
            false => (pack(), examine()),
            true => thread::scope(|scope| {
                let (packing, examined) = (scope.spawn(pack), examine());
                (packing.join().unwrap_or_else(|panic| resume_unwind(panic)), examined)
            }),
        };
        let manifest = &plugin.manifest;
        let description = manifest.description.as_deref().map(|text| display_text(text, 1000));
        let mut component_kinds: Vec<_> = contents.summaries.iter().map(|summary| summary.kind.clone()).collect();
        component_kinds.sort();
        component_kinds.dedup();
        Ok(Self {
            archive,
            content_digest: Digest(plugin.files.digest()),
            git_commit,
            author: manifest.author.as_ref().map(|author| display_text(&author.name, 100)),
            dependencies: manifest.dependencies.iter().map(Dependency::from).collect(),
            claims: claims(&plugin).iter().map(|claim| text::one_line(claim, 200)).collect(),
            changelog: changelog::notes(&plugin.files, &version),
            contents_json: json_text(&contents),
            search_words: document_words(description.as_deref(), &contents),
            inspection,
            left_out: report.left_out,
            name,
            version,
            description,
            component_kinds,
            findings,
            plugin,
        })
    }
}

/// The registry asks more of a name and a version than the client does.
fn identify(plugin: &Plugin, valid: bool, findings: &mut Vec<Finding>) -> Option<(PluginName, Version)> {
    let mut refuse =
        |code, message: String, fix| findings.push(Finding::error(code, message, fix).at(MANIFEST_PATH, None));
    let name = plugin.name.parse::<PluginName>();
    // Where the loader has errors already, a bad name is among them.
    if let (Err(invalid), true) = (&name, valid) {
        refuse("unpublishable-name", invalid.to_string(), "rename the plugin");
    }
    let version = plugin.version.as_deref().filter(|version| !version.is_empty()).map(str::parse::<Version>);
    match &version {
        None => {
            let fix = "add \"version\": \"1.0.0\" to the manifest, or give a version with the upload";
            refuse("version-required", "a release needs a version".to_owned(), fix);
        }
        Some(Err(invalid)) => refuse("unpublishable-version", invalid.to_string(), "write it as MAJOR.MINOR.PATCH"),
        Some(Ok(_)) => {}
    }
    name.ok().zip(version?.ok())
}

/// Names the first error and its fix. All the findings go along, errors first.
pub(super) fn refusal(code: Code, mut findings: Vec<Finding>) -> Error {
    findings.sort_by_key(|finding| !finding.is_error());
    let others = findings.iter().skip(1).filter(|finding| finding.is_error()).count();
    let others = if others == 0 { String::new() } else { format!(" ({} more in the findings)", others) };
    let first = findings.first().map(ToString::to_string).unwrap_or_default();
    code.because(format!("{first}{others}")).with_findings(findings)
}
