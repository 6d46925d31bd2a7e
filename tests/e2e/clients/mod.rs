//! Claude Code, Codex and Copilot CLI.
