use std::cell::LazyCell;

use super::{Report, Rule};
use crate::Severity;
use crate::content::Lines;
use crate::secrets::{self, Secret};
use crate::survey::Survey;

pub(super) const RULE: Rule = Rule {
    severity: Severity::High,
    fires_on: "A token in a known format, or a private key with a body, in any file.",
    why: "Everyone who can install the plugin gets a copy of it. Revoke it, and ask for the value through `userConfig`.",
    run,
};

fn run(survey: &Survey, report: &mut Report) {
    let mut flag = |secret: Secret, file: &str, line| {
        let message = format!("This has the form of a real {}.", secret.format);
        report.identified(Severity::High, file, line, secret.fingerprint, message);
    };
    for (path, file) in survey.plugin.files.iter() {
        let lines = LazyCell::new(|| Lines::of(file.bytes()));
        for secret in secrets::find(file.bytes()) {
            let line = lines.at(secret.span.start);
            flag(secret, path, Some(line));
        }
        secrets::find(path.as_bytes()).for_each(|secret| flag(secret, path, None));
    }
}
