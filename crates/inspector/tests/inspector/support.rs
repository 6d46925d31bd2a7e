//! Small plugins, and secrets that are put together at run time so that no scanner finds one in this repository.

use plugdepot_inspector::{Inspection, Severity, inspect};
use plugdepot_loader::{Files, Loader, MANIFEST_PATH, Plugin};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Draft(Files);

impl Draft {
    pub fn new() -> Self {
        Self(Files::new()).manifest(json!({}))
    }

    pub fn file(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.0.insert(path, content.as_ref().to_vec(), false).unwrap();
        self
    }

    pub fn json(self, path: &str, content: Value) -> Self {
        self.file(path, serde_json::to_string_pretty(&content).unwrap())
    }

    pub fn manifest(self, mut fields: Value) -> Self {
        fields["name"] = "demo".into();
        self.json(MANIFEST_PATH, fields)
    }

    pub fn load(&self) -> Plugin {
        Loader::new().load_files(self.0.clone()).plugin.unwrap()
    }

    pub fn inspect(&self) -> Inspection {
        inspect(&self.load())
    }

    /// The codes of the concerns above low, each once.
    pub fn raised(&self) -> Vec<&'static str> {
        let concerns = self.inspect().concerns.into_iter().filter(|concern| concern.severity > Severity::Low);
        let mut codes: Vec<_> = concerns.map(|concern| concern.code.code()).collect();
        codes.sort_unstable();
        codes.dedup();
        codes
    }
}

pub const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

pub fn noise(alphabet: &str, length: usize, seed: u64) -> String {
    let states =
        std::iter::successors(Some(seed), |state| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1)));
    states
        .skip(2)
        .take(length)
        .map(|state| alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()] as char)
        .collect()
}

pub fn github_token(seed: u64) -> String {
    format!("ghp_{}", noise(ALPHANUMERIC, 36, seed))
}

pub fn aws_key() -> String {
    format!("AKIA{}", noise("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16, 1))
}

pub fn private_key(seed: u64) -> String {
    let body: String = (0..24).map(|line| noise(ALPHANUMERIC, 64, seed * 100 + line) + "\n").collect();
    format!("-----BEGIN RSA {0}-----\n{body}QUJD==\n-----END RSA {0}-----", "PRIVATE KEY")
}
