//! Other plugins that a plugin needs.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{
    MANIFEST_PATH,
    name::{INSTALLABLE, is_installable},
};
use crate::{
    Rule,
    context::Context,
    report::Quoted,
    syntax::{Node, Shape, optional, required},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    pub name: String,
    /// `None` means the marketplace of the plugin that depends on it.
    pub marketplace: Option<String>,
    /// In a valid plugin, this parses as a [`VersionRange`].
    pub version: Option<String>,
}

const OBJECT_FORM: Shape = Shape::Open(&[required("name", INSTALLABLE), optional("marketplace", INSTALLABLE)]);
const TEXT_FORM: Shape =
    Shape::TextThat(|text| split(text).is_some(), "`name`, `name@marketplace` or an object with `name`");

pub(super) fn read(cx: &mut Context<'_>, root: &Node) -> Vec<Dependency> {
    let items = root.list("dependencies");
    items.iter().enumerate().filter_map(|(index, item)| dependency(cx, index, item)).collect()
}

fn dependency(cx: &mut Context<'_>, index: usize, node: &Node) -> Option<Dependency> {
    let shape = if node.is_map() { &OBJECT_FORM } else { &TEXT_FORM };
    if !cx.conforms(Rule::ManifestInvalid, MANIFEST_PATH, &format!("dependencies[{index}]"), node, shape) {
        return None;
    }
    if let Some(text) = node.as_str() {
        let (name, marketplace) = split(text)?;
        if text.contains("@^") || marketplace.is_some_and(|name| semver::Version::parse(name).is_ok()) {
            let message = format_args!("the client does not read a version from {}", Quoted(text));
            let fix = "write the dependency as `{\"name\": …, \"version\": …}`";
            cx.report(Rule::DependencyMisread, (MANIFEST_PATH, node.line), message, fix);
        }
        return Some(Dependency { name: name.to_owned(), marketplace: marketplace.map(str::to_owned), version: None });
    }
    if let Some(version) = node.get("version") {
        cx.conforms(Rule::DependencyMisread, MANIFEST_PATH, "version", version, &Shape::Text);
    }
    if let Some(Err(error)) = node.str("version").map(VersionRange::from_str) {
        let fix = "write a range as npm does, such as `^1.2.0` or `>=1.0.0 <3.0.0`";
        cx.report(Rule::DependencyRangeInvalid, (MANIFEST_PATH, node.line_of("version")), error, fix);
    }
    Some(Dependency {
        name: node.string("name")?,
        marketplace: node.string("marketplace"),
        version: node.string("version"),
    })
}

/// `name` or `name@marketplace`, either with an `@^range` that the client drops.
fn split(text: &str) -> Option<(&str, Option<&str>)> {
    let id = text.rsplit_once("@^").filter(|(_, range)| !range.contains('@')).map_or(text, |(id, _)| id);
    let (name, marketplace) = id.split_once('@').map_or((id, None), |(name, marketplace)| (name, Some(marketplace)));
    (is_installable(name) && marketplace.is_none_or(is_installable)).then_some((name, marketplace))
}

/// A range of versions as npm writes them: `^1.2`, `1.x || >=2.5.0`, `1.0.0 - 1.4.0`.
///
/// ```
/// let range: plugdepot_loader::VersionRange = "~1.2 || 3.x".parse()?;
/// assert!(range.matches(&semver::Version::new(1, 2, 9)));
/// assert!(!range.matches(&semver::Version::new(2, 0, 0)));
/// # Ok::<(), plugdepot_loader::InvalidRange>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionRange {
    text: String,
    range: nodejs_semver::Range,
}

impl VersionRange {
    const MAX_BYTES: usize = 256;

    /// As in npm, a pre-release matches only a range that names a pre-release of the same version.
    pub fn matches(&self, version: &semver::Version) -> bool {
        nodejs_semver::Version::parse(version.to_string()).is_ok_and(|version| self.range.satisfies(&version))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} is not a version range", Quoted(.0))]
pub struct InvalidRange(String);

impl FromStr for VersionRange {
    type Err = InvalidRange;

    fn from_str(text: &str) -> Result<Self, InvalidRange> {
        // The library skips words that it cannot read, where npm refuses the range.
        let is_sound =
            text.len() <= Self::MAX_BYTES && text.split("||").flat_map(str::split_whitespace).all(is_comparator);
        let range = is_sound.then(|| nodejs_semver::Range::parse(if text.trim().is_empty() { "*" } else { text }).ok());
        Ok(Self { text: text.to_owned(), range: range.flatten().ok_or_else(|| InvalidRange(text.to_owned()))? })
    }
}

/// An operator, a version with up to three parts, or both.
fn is_comparator(word: &str) -> bool {
    let version = word.trim_start_matches(['<', '>', '=', '~', '^', 'v']);
    let is_part =
        |part: &str| matches!(part, "x" | "X" | "*") || part.parse::<u64>().is_ok_and(|n| n.to_string() == part);
    matches!(version, "" | "-") || semver::Version::parse(version).is_ok() || version.splitn(3, '.').all(is_part)
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
