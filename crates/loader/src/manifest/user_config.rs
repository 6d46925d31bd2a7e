//! Values that the client asks the user for, at the top level or for one channel.

use super::MANIFEST_PATH;
use crate::{
    Origin, Rule,
    context::Context,
    report::Quoted,
    syntax::{Node, Shape, optional, required},
};

/// One entry of `userConfig`, used as `${user_config.KEY}`.
#[derive(Debug, Clone, PartialEq)]
pub struct UserOption {
    pub key: String,
    /// `string`, `number`, `boolean`, `directory` or `file`.
    pub kind: String,
    pub title: String,
    pub description: String,
    pub required: bool,
    pub sensitive: bool,
    pub origin: Origin,
    pub raw: serde_json::Value,
}

/// An MCP server that may send messages into a session.
#[derive(Debug, Clone, PartialEq)]
pub struct Channel {
    pub server: String,
    pub display_name: Option<String>,
    pub user_config: Vec<UserOption>,
    pub origin: Origin,
}

const DEFAULT: Shape = Shape::That(
    |node| node.to_text().is_some() || node.is_list() && node.items().iter().all(|item| item.as_str().is_some()),
    "a string, a number, a boolean or a list of strings",
);

const OPTION: Shape = Shape::Closed(&[
    required("type", Shape::Word(&["string", "number", "boolean", "directory", "file"])),
    required("title", Shape::Text),
    required("description", Shape::Text),
    optional("required", Shape::Bool),
    optional("default", DEFAULT),
    optional("options", Shape::List(&Shape::FILLED)),
    optional("multiple", Shape::Bool),
    optional("sensitive", Shape::Bool),
    optional("min", Shape::NUMBER),
    optional("max", Shape::NUMBER),
]);

const CHANNEL: Shape = Shape::Closed(&[
    required("server", Shape::FILLED),
    optional("displayName", Shape::Text),
    optional("userConfig", Shape::Any),
]);

/// The `userConfig` of the manifest or of a channel.
pub(super) fn options(cx: &mut Context<'_>, owner: &Node) -> Vec<UserOption> {
    let Some(config) = owner.get("userConfig") else { return Vec::new() };
    cx.conforms(Rule::ManifestInvalid, MANIFEST_PATH, "userConfig", config, &Shape::Map(&OPTION));
    let mut options = Vec::new();
    for (key, node) in config.entries() {
        if let Some((problem, fix)) = problem(key, node) {
            let message = format_args!("the option {} {problem}", Quoted(key));
            cx.report(Rule::ManifestInvalid, (MANIFEST_PATH, node.line), message, fix);
        }
        options.push(UserOption {
            key: key.to_owned(),
            kind: node.string("type").unwrap_or_default(),
            title: node.string("title").unwrap_or_default(),
            description: node.string("description").unwrap_or_default(),
            required: node.flag("required"),
            sensitive: node.flag("sensitive"),
            origin: Origin::new(MANIFEST_PATH, node.line),
            raw: node.to_json(),
        });
    }
    options
}

fn problem(key: &str, option: &Node) -> Option<(&'static str, &'static str)> {
    let starts_well = key.starts_with(|c: char| !c.is_ascii_digit());
    if !starts_well || !key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Some((
            "has a key that is not an identifier",
            "use letters, digits and `_`, and do not start with a digit",
        ));
    }
    let choices = option.get("options")?.items();
    let is_offered = |default: &Node| choices.iter().any(|choice| choice.as_str() == default.as_str());
    match option.get("default") {
        _ if option.str("type") != Some("string") || option.flag("sensitive") || option.flag("multiple") => {
            Some(("has `options`, which only a single string that is not sensitive can have", "remove `options`"))
        }
        _ if choices.is_empty() => Some(("has an empty list of `options`", "list the choices, or remove `options`")),
        Some(default) if !is_offered(default) => {
            Some(("has a default that is not among its `options`", "add it to them"))
        }
        None if !option.flag("required") => {
            Some(("has `options` but no way to choose one", "add a `default`, or `\"required\": true`"))
        }
        _ => None,
    }
}

pub(super) fn channels(cx: &mut Context<'_>, root: &Node) -> Vec<Channel> {
    let items = root.get("channels").map(Node::items).unwrap_or_default();
    let channel = |(index, node): (usize, &Node)| {
        cx.conforms(Rule::ManifestInvalid, MANIFEST_PATH, &format!("channels[{index}]"), node, &CHANNEL);
        Some(Channel {
            user_config: options(cx, node),
            server: node.string("server")?,
            display_name: node.string("displayName"),
            origin: Origin::new(MANIFEST_PATH, node.line),
        })
    };
    items.iter().enumerate().filter_map(channel).collect()
}
