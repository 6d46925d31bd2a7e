//! Just enough of JavaScript's tokens to see what a module or workflow exports. This is not a parser.

#[derive(Debug, Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    /// What stands between the quotes.
    Text(&'a str),
    Mark(char),
}

use Token::{Mark, Text, Word};

fn tokens(mut rest: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let end = match rest.as_bytes() {
                [b'/', b'/', ..] | [b'#', b'!', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => break,
            };
            rest = rest[2..].split_once(end).map_or("", |(_, after)| after);
        }
        let first = rest.chars().next()?;
        let (token, length) = if is_word(first) {
            let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            (Word(&rest[..length]), length)
        } else if matches!(first, '"' | '\'' | '`') {
            let inside = string(&rest[1..], first);
            (Text(inside), rest.len().min(inside.len() + 2))
        } else {
            (Mark(first), first.len_utf8())
        };
        rest = &rest[length..];
        Some(token)
    })
}

/// Up to the closing quote, or to the end of the line for quotes that cannot span lines.
fn string(text: &str, quote: char) -> &str {
    let mut escaped = false;
    let end = text.find(|c| {
        let ends = !escaped && (c == quote || c == '\n' && quote != '`');
        escaped = !escaped && c == '\\';
        ends
    });
    &text[..end.unwrap_or(text.len())]
}

/// Whether a module exports `name`, or may do so through `export *`.
pub(crate) fn exports(source: &str, name: &str) -> bool {
    let mut tokens = tokens(source);
    while tokens.any(|token| token == Word("export")) {
        let is_exported = match tokens.next() {
            Some(Mark('*')) => true,
            Some(Mark('{')) => tokens.by_ref().take_while(|token| *token != Mark('}')).any(|token| token == Word(name)),
            Some(Word("async" | "function" | "const" | "let" | "var")) => {
                let declared = tokens.find(|token| !matches!(token, Word("function") | Mark('*')));
                matches!(declared, Some(Mark('{' | '['))) || declared == Some(Word(name))
            }
            _ => false,
        };
        if is_exported {
            return true;
        }
    }
    false
}

/// Whether the brackets are sure not to match. Regular expressions, JSX and templates leave that open.
pub(crate) fn has_unmatched_bracket(source: &str) -> bool {
    let mut expected = Vec::new();
    for token in tokens(source) {
        match token {
            Mark('/' | '<') => return false,
            Text(text) if text.contains("${") => return false,
            Mark('(') => expected.push(')'),
            Mark('[') => expected.push(']'),
            Mark('{') => expected.push('}'),
            Mark(close @ (')' | ']' | '}')) if expected.pop() != Some(close) => return true,
            _ => {}
        }
    }
    !expected.is_empty()
}

/// A string field of the object in a first statement of the form `export const meta = {…}`.
pub(crate) fn meta_field<'a>(source: &'a str, field: &str) -> Option<&'a str> {
    let mut tokens = tokens(source);
    if !tokens.by_ref().take(5).eq([Word("export"), Word("const"), Word("meta"), Mark('='), Mark('{')]) {
        return None;
    }
    let mut depth = 0_usize;
    while let Some(token) = tokens.next() {
        match token {
            Mark('{' | '[') => depth += 1,
            Mark('}' | ']') => depth = depth.checked_sub(1)?,
            Word(key) | Text(key) if depth == 0 && key == field => {
                let mut ahead = tokens.clone();
                if let (Some(Mark(':')), Some(Text(value))) = (ahead.next(), ahead.next()) {
                    return Some(value);
                }
            }
            _ => {}
        }
    }
    None
}
