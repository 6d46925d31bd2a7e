//! A hooks module: JavaScript or TypeScript that runs inside the client.

use crate::{
    Origin, Rule,
    context::Context,
    files::path,
    report::Quoted,
    syntax::{Node, javascript, json},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Module {
    /// The script, from the plugin's root.
    pub path: String,
    /// Where a hooks file names it.
    pub origin: Origin,
}

pub(super) fn read(cx: &mut Context<'_>, hooks_file: &str, node: &Node) -> Option<Module> {
    let written = node.as_str()?;
    let origin = Origin::new(hooks_file, node.line);
    let path = path::resolve(path::parent(hooks_file), written).filter(|_| !path::is_absolute(written));
    let source = path.as_deref().and_then(|path| cx.file(path)).map(|file| json::decode(file.bytes()));
    let (problem, fix) = match source {
        None => ("is not in the plugin", "give its path from the folder of this file"),
        Some(source) if javascript::has_unmatched_bracket(&source) => ("does not parse", "match up its brackets"),
        Some(source) if !javascript::exports(&source, "register") => {
            ("does not export `register`", "add `export function register(on) { … }`")
        }
        Some(_) => return Some(Module { path: path?, origin }),
    };
    cx.report(Rule::ModuleInvalid, &origin, format_args!("the module {} {problem}", Quoted(written)), fix);
    None
}
