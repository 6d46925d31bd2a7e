//! Uploads a plugin, unless the registry has its content already.

use anyhow::{Context, Result, bail};
use plugdepot_loader::{Loader, MANIFEST_PATH};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::catalog::Prepared;
use super::merge::write;
use super::outcome::{Outcome, Status};
use super::version::Series;
use crate::Code;
use crate::cli::client::{Client, has_code};
use crate::cli::document::Document;
use crate::cli::publish::upload;
use crate::model::{Digest, PluginName, Version, text};
use crate::registry::{Plugin, PluginPatch, Release, UploadOptions};

pub async fn submit(client: &Client, prepared: Prepared, dry_run: bool, outcome: &mut Outcome) -> Result<()> {
    let Prepared { name, mut files, mut edits, source, commit, fields } = prepared;
    let manifest = Document::parse(files.get(MANIFEST_PATH).context("it has no manifest")?.bytes())?;
    let (declared, digest) = (manifest.get(&["version"]), Digest(files.digest()));
    let releases = releases(client, &name).await?;
    let series = Series::new(declared.as_ref().and_then(Value::as_str), &releases);
    if let Some(release) = series.current(digest, || Digest::of(files.to_zip())) {
        (outcome.status, outcome.version) = (Status::Unchanged, Some(release.version.clone()));
        outcome.release = Some(release.clone());
        return Ok(());
    }

    let version = series.next()?;
    if declared != Some(json!(version)) {
        let declared = declared.map_or_else(|| "none".to_owned(), |declared| declared.to_string());
        edits.push(format!("set the version to {version}; upstream has {declared}"));
        manifest.set(&["version"], &json!(version))?;
        write(&mut files, MANIFEST_PATH, &manifest)?;
    }
    edits.extend(remark(&version, source.as_str(), &releases));
    let zip = files.to_zip();
    let report = Loader::new().load_files(files);
    if let [first, others @ ..] = &report.errors().collect::<Vec<_>>()[..] {
        let others = if others.is_empty() { String::new() } else { format!(" ({} more)", others.len()) };
        bail!("it is not a valid plugin: {first}{others}");
    }

    if !dry_run {
        let options = UploadOptions {
            upstream_source: Some(source),
            upstream_commit: commit,
            upstream_digest: Some(digest),
            ..Default::default()
        };
        outcome.release = Some(upload(client, zip.into(), &options).await?.release);
        // Later, these are the admin's to set.
        if releases.is_empty()
            && let Err(error) = categorise(client, &name, &fields).await
        {
            edits.push(format!("left out the category and tags: {error:#}"));
        }
    }
    outcome.status = if dry_run { Status::Ready } else { Status::Submitted };
    (outcome.version, outcome.edits) = (Some(version), edits);
    Ok(())
}

async fn releases(client: &Client, name: &PluginName) -> Result<Vec<Release>> {
    match client.list(&client.plugin_path(name, "/releases")).await {
        Err(error) if has_code(&error, Code::NotFound) => Ok(Vec::new()),
        releases => releases,
    }
}

/// What an admin would not expect of approving this version.
fn remark(version: &Version, source: &str, releases: &[Release]) -> Option<String> {
    if version.is_prerelease() {
        return Some("it is a pre-release, so it goes to the channel beta".to_owned());
    }
    let listed = releases.iter().find(|release| release.state.is_released() && !release.version.is_prerelease())?;
    let (old, old_source) = (&listed.version, listed.upstream.as_ref().map(|upstream| upstream.source.as_str()));
    if old > version {
        return Some(format!("it is lower than {old}, so it is listed only if you pin it"));
    }
    let old_source = old_source.unwrap_or("an upload");
    (old_source != source).then(|| format!("it follows {old}, which came from {}", text::one_line(old_source, 200)))
}

async fn categorise(client: &Client, name: &PluginName, entry: &Map<String, Value>) -> Result<()> {
    let mut patch = PluginPatch::deserialize(json!({ "category": entry.get("category"), "tags": entry.get("tags") }))?;
    patch.tags.iter_mut().for_each(|tags| tags.truncate(PluginPatch::MAX_TAGS));
    if patch.category.is_some() || patch.tags.is_some() {
        client.patch::<Plugin>(&client.plugin_path(name, ""), &patch).await?;
    }
    Ok(())
}
