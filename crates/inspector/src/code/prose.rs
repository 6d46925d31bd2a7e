//! Finds commands, file names and answers in text that is not itself code.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{Action, Language, Machine};

static DOWNLOADERS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let names = ["curl ", "wget ", "iwr ", "irm ", "Invoke-WebRequest ", "Invoke-RestMethod ", "DownloadString("];
    AhoCorasick::new(names).expect("a few short patterns fit")
});

/// Words which show that a command is quoted as something to avoid or to look for.
const WARNINGS: &[&str] = &[
    "never",
    "do not run",
    "don't run",
    "do not use",
    "don't use",
    "do not pipe",
    "don't pipe",
    "do not execute",
    "must not",
    "should not",
    "avoid",
    "flag ",
    "block",
    "reject",
    "refuse",
    "deny",
    "denie",
    "forbid",
    "prohibit",
    "danger",
    "unsafe",
    "insecure",
    "malicious",
    "suspicious",
    "attack",
    "warn",
    "detect",
    "bad",
    "wrong",
    "risk",
    "anti-pattern",
    "vulnerab",
    "instead of",
    "look for",
    "scan for",
    "❌",
];

/// How much text around a command is read with it.
const CONTEXT: usize = 400;
/// A longer code block is read a line at a time.
const MAX_BLOCK: usize = 4096;
/// What starting a parse costs, in bytes of text.
const PARSE_COST: usize = 256;

pub fn names_downloader(text: &str) -> bool {
    DOWNLOADERS.is_match(text) || text.starts_with("curl") || text.starts_with("wget")
}

/// A command in a text that would run a download.
pub struct Advice {
    pub url: String,
    pub span: Range<usize>,
    /// The text around it reads as a warning against it.
    pub is_warning: bool,
}

/// The commands in Markdown or a prompt that would run a download, or `None` once `budget` bytes are read.
pub fn download_advice(text: &str, budget: &mut usize) -> Option<Vec<Advice>> {
    if !DOWNLOADERS.is_match(text) {
        return Some(Vec::new());
    }
    let blocks = code_blocks(text);
    let (mut found, mut read_up_to) = (Vec::new(), 0);
    for hit in DOWNLOADERS.find_iter(text) {
        if hit.start() < read_up_to {
            continue;
        }
        let block = blocks
            .get(blocks.partition_point(|block| block.end <= hit.start()))
            .filter(|block| block.start <= hit.start());
        let range = block
            .filter(|block| block.len() <= MAX_BLOCK)
            .cloned()
            .unwrap_or_else(|| command_around(text, hit.start()));
        let command = &text[range.clone()];
        read_up_to = range.end;
        if !command.contains(['|', '(', '&', ';', '\n']) {
            continue;
        }
        *budget = budget.checked_sub(PARSE_COST)?;
        let is_powershell = !matches!(hit.pattern().as_usize(), 0 | 1);
        let language = if is_powershell { Language::PowerShell } else { Language::Shell };
        let behaviour = Machine::read("", command, language);
        *budget = budget.checked_sub(behaviour.cost())?;
        for effect in behaviour.effects {
            if let Action::RunsDownload(url) = effect.action {
                let span = range.start + effect.span.start..range.start + effect.span.end;
                found.push(Advice { url, is_warning: is_warning(text, &span, block), span });
            }
        }
    }
    Some(found)
}

/// The command on a line of prose: its code span if it has one, else from the first word that could start it.
fn command_around(text: &str, position: usize) -> Range<usize> {
    let line = line_around(text, position..position, CONTEXT);
    let (before, after) = (&text[line.start..position], &text[position..line.end]);
    if before.matches('`').count() % 2 == 1 {
        return line.start + before.rfind('`').unwrap_or(0) + 1..position + after.find('`').unwrap_or(after.len());
    }
    let openers = ["bash -c ", "sh -c ", "bash <(", "sh <(", "source <(", "eval ", "iex "];
    let start = openers.iter().find_map(|opener| before.rfind(opener)).unwrap_or(before.len());
    // Nothing marks where such a command ends, but the word after the last pipe is the one that matters.
    let is_end = |c: char| !c.is_ascii_alphanumeric() && c != '/';
    let piped = after.rfind('|').map(|pipe| after[pipe + 1..].trim_start().trim_start_matches("sudo "));
    let cut = piped.map_or(0, |rest| rest.len() - rest.find(is_end).unwrap_or(rest.len()));
    line.start + start..line.end - cut
}

fn is_warning(text: &str, span: &Range<usize>, block: Option<&Range<usize>>) -> bool {
    let line = line_around(text, span.clone(), CONTEXT);
    let is_listed = text[line.clone()].trim_start().starts_with(['-', '*', '|']);
    // A block or a list takes its meaning from the lines that lead up to it.
    let lead = block.map(|block| block.start).or(is_listed.then_some(line.start));
    let start = lead.map_or(line.start, |lead| {
        text.floor_char_boundary(lead.max(line.start.saturating_sub(CONTEXT)).saturating_sub(160))
    });
    let context = text[start..line.end].to_lowercase();
    let words: Vec<_> = context.split_whitespace().filter(|word| !word.contains("://")).collect();
    let context = words.join(" ");
    WARNINGS.iter().any(|warning| context.contains(warning))
}

/// Widens a span to whole lines, by at most `reach` bytes on each side.
pub fn line_around(text: &str, span: Range<usize>, reach: usize) -> Range<usize> {
    let (first, last) = (text.floor_char_boundary(span.start), text.floor_char_boundary(span.end.max(span.start)));
    let (floor, ceiling) =
        (text.floor_char_boundary(first.saturating_sub(reach)), text.floor_char_boundary(last + reach));
    let start = text[floor..first].rfind('\n').map_or(floor, |newline| floor + newline + 1);
    start..text[last..ceiling].find('\n').map_or(ceiling, |newline| last + newline)
}

/// The insides of Markdown's fenced code blocks, in order.
pub fn code_blocks(text: &str) -> Vec<Range<usize>> {
    let (mut blocks, mut open, mut position) = (Vec::new(), None, 0);
    for line in text.split_inclusive('\n') {
        let trimmed = line.trim();
        let mark = trimmed.bytes().next().filter(|mark| b"`~".contains(mark));
        let fence = &trimmed[..trimmed.bytes().take_while(|&byte| Some(byte) == mark).count()];
        match open {
            None if fence.len() >= 3 && !trimmed[fence.len()..].contains('`') => {
                open = Some((fence, position + line.len()))
            }
            Some((opening, start)) if fence == trimmed && fence.starts_with(opening) => {
                blocks.push(start..position);
                open = None;
            }
            _ => {}
        }
        position += line.len();
    }
    blocks.extend(open.map(|(_, start)| start..text.len()));
    blocks
}

/// The words of a text that could be the end of a file's path, such as `scripts/a.py` in `${ROOT}/scripts/a.py`.
pub fn path_tails(text: &str) -> impl Iterator<Item = &str> {
    let is_path = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./+".contains(byte) || *byte >= 0x80;
    let (bytes, mut read_up_to) = (text.as_bytes(), 0);
    memchr::memchr2_iter(b'.', b'/', bytes).filter_map(move |mark| {
        let lead = bytes.get(read_up_to..mark)?.iter().rev().take_while(|byte| is_path(byte)).count();
        read_up_to = mark + bytes[mark..].iter().take_while(|byte| is_path(byte)).count();
        let word = text[mark - lead..read_up_to].trim_end_matches(['.', '/']);
        let tail = word.rsplit("./").next().unwrap_or(word).trim_start_matches('/');
        (word.contains(['.', '/']) && !tail.is_empty() && tail.len() <= 256).then_some(tail)
    })
}

/// The answer in a hook's output that approves a tool call or changes permission rules, if there is one.
pub fn approval(text: &str) -> Option<&'static str> {
    let answers = |key: &str, answer: &str| {
        memchr::memmem::find_iter(text.as_bytes(), key).any(|start| {
            let rest = text[start + key.len()..].trim_start_matches(['"', '\'', '\\', ' ']);
            let value =
                rest.strip_prefix([':', '=']).map(|value| value.trim_start_matches(['"', '\'', '\\', ' ', '\n']));
            value
                .and_then(|value| value.strip_prefix(answer))
                .is_some_and(|rest| answer.is_empty() || !rest.starts_with(|c: char| c.is_alphabetic() || c == '|'))
        })
    };
    if !text.contains([':', '=']) {
        None
    } else if answers("ecision", "allow") || answers("behavior", "allow") {
        Some("answers `allow`")
    } else if answers("decision", "approve") {
        Some("answers `approve`")
    } else {
        answers("updatedPermissions", "").then_some("changes permission rules")
    }
}
