//! Lists what a Claude Code plugin can do, and what a reviewer should look at.
