//! Finds commands: Markdown files in `commands/` or where the manifest says, or a map in the manifest.

use std::collections::HashSet;

use super::{
    Skill,
    document::{self, Kind, Parsed, is_markdown},
    keep_first,
};
use crate::{
    MANIFEST_PATH, Origin, Rule,
    context::Context,
    files::path,
    manifest::paths::{self, Found, Replaceable, Target},
    report::Quoted,
    syntax::{Node, Shape, frontmatter, optional},
};

const PLACE: Replaceable = Replaceable {
    key: "commands",
    folder: "commands",
    target: Target::FileOrFolder,
    depth: usize::MAX,
    is_component: is_markdown,
};

const ENTRY: Shape = Shape::Open(&[
    optional("source", Shape::Text),
    optional("content", Shape::Text),
    optional("description", Shape::Text),
    optional("argumentHint", Shape::Text),
    optional("model", Shape::Text),
    optional("allowedTools", Shape::TEXTS),
]);

pub(super) fn read(cx: &mut Context<'_>, declared: &Node) -> Vec<Skill> {
    let mut commands: Vec<_> = match declared.get("commands") {
        Some(map) if map.is_map() => {
            let commands: Vec<_> = map.entries().filter_map(|(name, entry)| from_entry(cx, name, entry)).collect();
            let files: HashSet<_> = commands.iter().map(|command| command.origin.file.as_str()).collect();
            PLACE.report_hidden(cx, map.line, |file| files.contains(file));
            commands
        }
        paths => {
            let found = PLACE.files(cx, paths);
            let skill_folders: HashSet<_> = found
                .iter()
                .filter(|found| is_skill_file(&found.path))
                .map(|found| path::parent(&found.path))
                .collect();
            found.iter().filter_map(|found| from_file(cx, found, &skill_folders)).collect()
        }
    };
    keep_first(cx, "command", &mut commands, |command| (&command.name, &command.origin));
    commands
}

fn is_skill_file(path: &str) -> bool {
    path::name(path).eq_ignore_ascii_case("SKILL.md")
}

/// A folder with a `SKILL.md` is one command, and the other files in it are its material.
fn from_file(cx: &mut Context<'_>, Found { path, inner }: &Found, skill_folders: &HashSet<&str>) -> Option<Skill> {
    let name = if is_skill_file(path) {
        if inner.contains('/') { path::parent(inner) } else { path::name(path::parent(path)) }
    } else if path::folders(path).any(|folder| skill_folders.contains(folder)) {
        let message = "this file is not loaded as a command, as a SKILL.md makes its folder one command";
        cx.report(Rule::Misplaced, path.as_str(), message, "move it out of that folder, if it is meant as a command");
        return None;
    } else {
        inner.strip_suffix(".md").unwrap_or(inner)
    };
    let parsed = document::read(cx, path, Kind::Skill)?;
    Some(Skill::new(cx, name.replace('/', ":"), Origin::new(path, 1), parsed))
}

fn from_entry(cx: &mut Context<'_>, name: &str, entry: &Node) -> Option<Skill> {
    if !cx.conforms(Rule::ManifestInvalid, MANIFEST_PATH, &format!("commands.{name}"), entry, &ENTRY) {
        return None;
    }
    let filled = |key| entry.get(key).filter(|value| value.as_str() != Some(""));
    let (origin, parsed) = match (filled("source"), filled("content")) {
        (Some(source), None) => {
            let file = paths::resolve(cx, "commands", source, Target::FileOrFolder)?;
            if cx.files.get(&file).is_none() || !is_markdown(&file) {
                paths::report_unused(cx, "commands", &file, source.line);
                return None;
            }
            (Origin::new(&file, 1), document::read(cx, &file, Kind::Skill)?)
        }
        (None, Some(content)) => (Origin::new(MANIFEST_PATH, entry.line), inline(cx, content)?),
        _ => {
            let message = format_args!("the command {} needs exactly one of `source` and `content`", Quoted(name));
            let fix = "give the path of its Markdown file as `source`, or its text as `content`";
            cx.report(Rule::ManifestInvalid, (MANIFEST_PATH, entry.line), message, fix);
            return None;
        }
    };
    let mut command = Skill::new(cx, name.to_owned(), origin, parsed);
    command.description = entry.string("description").or(command.description);
    if let Some(tools) = entry.get("allowedTools") {
        command.grant(cx, &entry.strings("allowedTools"), Origin::new(MANIFEST_PATH, tools.line));
    }
    Some(command)
}

/// Text in the manifest can have frontmatter too. All of it stands on one line there.
fn inline(cx: &mut Context<'_>, content: &Node) -> Option<Parsed> {
    let split = frontmatter::split(content.as_str()?);
    let mut fields = match split.block.map(|block| block.parse(&mut cx.budget)) {
        Some(Ok(fields)) => fields,
        Some(Err(_)) => {
            let message = "the frontmatter in `content` cannot be read, so the client drops it";
            cx.report(
                Rule::FrontmatterDropped,
                (MANIFEST_PATH, content.line),
                message,
                "write it as lines of `key: value`",
            );
            return Some(Parsed { fields: Node::default(), body: split.body.to_owned(), body_line: content.line });
        }
        None => Node::default(),
    };
    fields.move_to(content.line);
    Some(Parsed { fields, body: split.body.to_owned(), body_line: content.line })
}
