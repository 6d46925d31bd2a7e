//! Runs the Bash grammar within fixed bounds.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// The parser is fed in pieces of this size, so that its rereading of the input can be counted.
const CHUNK: usize = 128;
/// How often the input may be read over. Ordinary scripts need a few times; crafted ones would need thousands.
const MAX_PASSES: usize = 64;

/// Valid shell that the grammar refuses, each with text of the same shape that it takes. Values come from the source.
const RESPELLINGS: [(&str, &str); 6] = [
    // The client fills these in before the shell starts.
    ("${user_config.", "${user_config_"),
    ("10#$", "10+$"),
    ("16#$", "16+$"),
    ("<<<", "<  "),
    ("! >", ": >"),
    ("\\\r\n", " \\\n"),
];

/// Parses shell text, or gives `None` if that takes far more work than its length warrants.
pub fn parse(source: &str) -> Option<Tree> {
    let input = mask(source);
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar matches the parser's version");

    // Work is counted rather than timed, so that a busy machine gives the same report.
    let budget = Cell::new((input.len() + 1024) * MAX_PASSES);
    let spend = |cost: usize| budget.replace(budget.get().saturating_sub(cost)) > cost;
    let mut progress = |state: &ParseState| {
        if spend(if state.has_error() { 1000 } else { 200 }) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let mut read = |offset: usize, _| match input.get(offset..) {
        Some(rest) if spend(CHUNK) => &rest[..rest.len().min(CHUNK)],
        _ => &[],
    };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    tree.filter(|_| budget.get() > 0)
}

/// A copy that the grammar can take, with every byte in its place.
fn mask(source: &str) -> Vec<u8> {
    // The grammar's C scanner indexes a 256-entry table with whole code points. Only ASCII has meaning in shell.
    let mut bytes: Vec<u8> =
        source.bytes().map(|byte| if byte.is_ascii() && byte != 0 { byte } else { b'x' }).collect();
    for (written, parsed) in RESPELLINGS {
        for (start, _) in source.match_indices(written) {
            bytes[start..start + parsed.len()].copy_from_slice(parsed.as_bytes());
        }
    }
    bytes
}

/// The first place that did not parse.
pub fn first_error(tree: &Tree) -> Option<Range<usize>> {
    let mut node = Some(tree.root_node()).filter(|root| root.has_error())?;
    while let Some(child) = node.children(&mut node.walk()).find(|child| child.has_error()) {
        node = child;
    }
    Some(node.start_byte()..node.start_byte())
}
