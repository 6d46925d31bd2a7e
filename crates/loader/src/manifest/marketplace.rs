//! A `marketplace.json` in a plugin. It is never served, but the client's validator fails a plugin over it.

use super::{MARKETPLACE_PATH, PERSON};
use crate::{
    Rule,
    context::{Bom, Context},
    syntax::{Node, Shape, optional, required},
};

const NAME: Shape = Shape::TextThat(|name| !name.is_empty() && !name.contains(' '), "a name without spaces");
const SOURCE: Shape = Shape::That(
    |source| match source.as_str() {
        Some(path) => !path.split('/').any(|name| name == "..") && !path.starts_with('/'),
        None => source.str("source").is_some(),
    },
    "a path inside the marketplace, or an object with `source`",
);
const ENTRY: Shape =
    Shape::Open(&[required("name", NAME), required("source", SOURCE), optional("version", Shape::Text)]);
const MARKETPLACE: Shape =
    Shape::Open(&[required("name", NAME), required("owner", PERSON), required("plugins", Shape::List(&ENTRY))]);

fn read(cx: &mut Context<'_>) -> Option<Node> {
    // Unlike a component, it may be ignored.
    cx.files.get(MARKETPLACE_PATH)?;
    cx.json(MARKETPLACE_PATH, Bom::Allowed, Rule::MarketplaceInvalid)
}

pub(crate) fn check(cx: &mut Context<'_>) {
    if let Some(root) = read(cx) {
        cx.conforms(Rule::MarketplaceInvalid, MARKETPLACE_PATH, "", &root, &MARKETPLACE);
    }
}

/// Whether the marketplace offers a plugin that is not the folder it lies in.
pub(crate) fn lists_other_plugins(cx: &mut Context<'_>) -> bool {
    let is_elsewhere = |entry: &Node| !matches!(entry.str("source"), Some("." | "./"));
    read(cx).is_some_and(|root| root.get("plugins").is_some_and(|plugins| plugins.items().iter().any(is_elsewhere)))
}
