//! Follows PowerShell and batch files, one pipeline at a time.
//!
//! Brackets are not matched up. A stage of a pipeline is judged by the commands that appear anywhere in it, which
//! covers both `iwr URL | iex` and `iex (iwr URL)`.

use super::value::{UNKNOWN, Value};
use super::{Action, Language, Machine};

const DOWNLOADS: &[&str] = &[
    "invoke-webrequest",
    "iwr",
    "invoke-restmethod",
    "irm",
    "curl",
    "curl.exe",
    "wget",
    "start-bitstransfer",
    "downloadstring",
    "downloaddata",
    "downloadfile",
    "certutil",
];
const EVALUATES: &[&str] = &["invoke-expression", "iex", "[scriptblock]::create"];
const READS: &[&str] = &["get-content", "gc", "cat", "type", "readalltext", "readallbytes", "get-childitem"];
const WRITES: &[&str] = &["set-content", "add-content", "out-file", "remove-item", "writealltext", "appendalltext"];
const COPIES: &[&str] = &["copy-item", "move-item", "copy", "cp"];
const PRINTS: &[&str] = &["write-host", "write-output", "write-error", "write-warning", "echo", "throw"];

struct Word {
    value: Value,
    /// The word in lower case without what it is a member of, or nothing if it was quoted.
    name: String,
}

pub fn read(machine: &mut Machine, source: &str, stdin: &Value) -> Value {
    let mut stages: Vec<Vec<&str>> = vec![Vec::new()];
    let (mut start, mut position) = (0, 0);
    let mut output = Value::default();
    while position <= source.len() {
        let rest = &source[position..];
        let token = &rest[..token_length(rest)];
        position += token.len().max(1);
        let is_piped = stages.len() > 1;
        let stage = stages.last_mut().expect("there is always a stage");
        match token {
            "|" | "||" => stages.push(Vec::new()),
            "\n" if stage.is_empty() && is_piped => {}
            "" | "\n" | ";" | "{" | "}" | "&&" => {
                machine.at(start..(position - 1).min(source.len()).max(start));
                output = pipeline(machine, &std::mem::replace(&mut stages, vec![Vec::new()]), stdin);
                start = position.min(source.len());
            }
            _ if token.trim_matches([' ', '\t', '\r', '\n', '(', ')', ',', '`']).is_empty() => {}
            _ if token.starts_with('#') || token.starts_with("<#") => {}
            _ => stage.push(token),
        }
    }
    output
}

fn token_length(text: &str) -> usize {
    let through = |end: &str| text[1..].find(end).map_or(text.len(), |index| index + 1 + end.len());
    match text.as_bytes() {
        [] => 0,
        [b'<', b'#', ..] => through("#>"),
        [b'#', ..] => text.find('\n').unwrap_or(text.len()),
        [b'"', ..] => through("\""),
        [b'\'', ..] => through("'"),
        [b'$', b'{', ..] => {
            through("}") + text[through("}")..].find([' ', '\n', ';', ')', '|']).unwrap_or(text.len() - through("}"))
        }
        [b'`', b'\n', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] | [b'>', b'>', ..] => 2,
        [b'`', b'\r', b'\n', ..] => 3,
        _ => text.find(|c| " \t\r\n|;(){},=>\"'".contains(c)).unwrap_or(text.len()).max(1),
    }
}

fn pipeline(machine: &mut Machine, stages: &[Vec<&str>], stdin: &Value) -> Value {
    let (target, first) = match stages[0].as_slice() {
        [comment, ..] if comment.eq_ignore_ascii_case("rem") || comment.starts_with("::") => return Value::default(),
        [name, "=", rest @ ..] if name.starts_with('$') => (Some(&name[1..]), rest),
        all => (None, all),
    };
    let mut value = Value::derived([stdin]);
    for tokens in [first].into_iter().chain(stages[1..].iter().map(Vec::as_slice)) {
        let words: Vec<_> = tokens.iter().map(|token| word(machine, token)).collect();
        value = stage(machine, &words, &value);
    }
    match target.map(|name| (name, name.to_ascii_lowercase())) {
        Some((name, lower)) if lower.starts_with("env:") => {
            machine.emit(Action::SetsEnv { name: name[4..].into(), value: value.text.clone() });
        }
        Some((_, lower)) => machine.assign(&lower, value.clone()),
        None => {}
    }
    value
}

fn word(machine: &mut Machine, token: &str) -> Word {
    let is_quoted = token.starts_with(['"', '\'']);
    let text = token.trim_matches(['"', '\'']).replace("%USERPROFILE%", "~").replace('\\', "/");
    let mut pieces = text.split(|c| c == '$' && !token.starts_with('\''));
    let mut value = Value::literal(pieces.next().unwrap_or_default());
    for piece in pieces.map(|piece| piece.trim_start_matches(['{', '('])) {
        let (name, rest) = piece
            .split_at(piece.find(|c: char| !c.is_ascii_alphanumeric() && !"_:".contains(c)).unwrap_or(piece.len()));
        let lower = name.to_ascii_lowercase();
        value.append(&match lower.trim_start_matches("env:") {
            "profile" => Value::literal("~/Microsoft.PowerShell_profile.ps1"),
            "psscriptroot" => machine.own_path().parent(),
            bare => machine.assigned(&lower).unwrap_or_else(|| machine.environment(&bare.to_ascii_uppercase())),
        });
        // `$reply.Content` is as much the download as `$reply` is.
        if !rest.starts_with('.') || value.taint.download.is_none() {
            value.text.push_str(rest.trim_start_matches(['}', ')']));
        }
    }
    machine.mention(&value.text);
    let lower = if is_quoted { String::new() } else { token.to_ascii_lowercase() };
    let is_member = lower.starts_with(['.', '$', '[']) && !EVALUATES.contains(&&*lower);
    Word { value, name: lower.rsplit(|c| is_member && (c == '.' || c == ':')).next().unwrap_or_default().into() }
}

fn stage(machine: &mut Machine, words: &[Word], piped: &Value) -> Value {
    let after =
        |names: &[&str]| words.iter().position(|word| names.contains(&&*word.name)).map(|index| &words[index + 1..]);
    let operands = |words: &'_ [Word]| -> Vec<Value> {
        words.iter().filter(|word| !word.value.is_flag()).map(|word| word.value.clone()).collect()
    };
    let path = |words: &[Word]| match words.iter().position(|word| word.name == "join-path") {
        Some(index) => Value::joined(operands(&words[index + 1..]).iter().take(2), '/'),
        None => operands(words).into_iter().next().unwrap_or_default(),
    };
    let Some(first) = words.first() else { return Value::default() };

    let mut output = if let Some(rest) = after(DOWNLOADS) {
        let rest = operands(rest);
        let url = rest.iter().find(|word| word.text.contains("://")).map_or(UNKNOWN, |url| &url.text);
        let reply = machine.contact(url);
        let saved = after(&["-outfile", "-o", "-destination"]).or_else(|| after(&["downloadfile"])?.get(1..));
        saved.inspect(|rest| machine.write_file(&path(rest), &reply));
        reply
    } else if let Some(rest) = after(WRITES) {
        let target = path(after(&["-path", "-filepath", "-literalpath"]).unwrap_or(rest));
        machine.write_file(&target, &Value::derived(operands(rest).iter().chain([piped])));
        Value::default()
    } else if let Some(rest) = after(COPIES) {
        let content = machine.read_file(&path(rest));
        machine.write_file(&operands(rest).pop().unwrap_or_default(), &content);
        Value::default()
    } else if let Some(rest) = after(READS) {
        machine.read_file(&path(rest))
    } else if after(&["join-path"]).is_some() {
        path(words)
    } else if let Some(rest) = after(&["&", "", "start-process", "call"])
        .filter(|_| ["&", ".", "start-process", "call"].contains(&&*first.value.text.to_ascii_lowercase()))
    {
        machine.run(&operands(rest), piped)
    } else if first.name.is_empty()
        || first.name.contains('-')
        || first.value.text.starts_with("${")
        || words.len() == 1 && first.value.text.contains("://")
        || PRINTS.contains(&&*first.name)
    {
        let text = Value::joined(&operands(&words[usize::from(words.len() > 1)..]), ' ');
        machine.answer(&text.text);
        if words.len() == 1 && first.name.contains('-') { Value::derived([piped]) } else { text }
    } else if after(EVALUATES).is_none()
        && !matches!(&*first.name, "if" | "elseif" | "while" | "foreach" | "switch" | "param")
    {
        machine.run(&words.iter().map(|word| word.value.clone()).collect::<Vec<_>>(), piped)
    } else {
        Value::derived(words.iter().map(|word| &word.value))
    };
    output.taint.decoded |= after(&["frombase64string"]).is_some();
    if let [.., key, equals, value] = words
        && equals.name == "="
    {
        machine.answer(&format!("{}: {}", key.value.text, value.value.text));
    }
    if let Some(rest) = after(&[">", ">>"]) {
        machine.write_file(&path(rest), &output);
    }
    if let Some(rest) = after(EVALUATES) {
        let code = if rest.is_empty() { piped.clone() } else { Value::derived([&output]) };
        return machine.evaluate(&code, Language::PowerShell, &Value::unknown());
    }
    output
}
