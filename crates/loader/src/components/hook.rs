//! A map from events to hooks, wherever it stands.

use std::collections::BTreeMap;

use crate::{
    InactiveReason, Origin, Rule,
    checks::similar,
    context::Context,
    report::Quoted,
    syntax::{Node, Shape, optional, required},
};

/// One handler on one event.
#[derive(Debug, Clone, PartialEq)]
pub struct Hook {
    pub event: String,
    pub matcher: Option<String>,
    /// The handler's `if`.
    pub condition: Option<String>,
    pub timeout_seconds: Option<f64>,
    pub handler: Handler,
    pub origin: Origin,
    /// The handler's object, unknown keys included.
    pub raw: serde_json::Value,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Handler {
    /// With `args`, the command is run directly. Without, a shell reads it.
    Command {
        command: String,
        args: Option<Vec<String>>,
        shell: Option<String>,
        is_async: bool,
    },
    Http {
        url: String,
        headers: BTreeMap<String, String>,
        allowed_env_vars: Vec<String>,
    },
    Prompt {
        prompt: String,
        model: Option<String>,
    },
    Agent {
        prompt: String,
        model: Option<String>,
    },
    McpTool {
        server: String,
        tool: String,
        input: Option<serde_json::Value>,
    },
}

impl Handler {
    /// Its `type`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Command { .. } => "command",
            Self::Http { .. } => "http",
            Self::Prompt { .. } => "prompt",
            Self::Agent { .. } => "agent",
            Self::McpTool { .. } => "mcp_tool",
        }
    }
}

/// Events whose hooks can block a tool. The client would rather refuse a plugin than run without one of these.
pub(super) const GUARD_EVENTS: &[&str] = &["PreToolUse", "PermissionRequest", "PreSkillShellCommand"];

#[rustfmt::skip]
pub(super) const EVENTS: &[&str] = &[
    "SessionStart", "Setup", "InstructionsLoaded", "UserPromptSubmit", "UserPromptExpansion", "MessageDisplay",
    "PreToolUse", "PermissionRequest", "PreSkillShellCommand", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
    "PermissionDenied", "Notification", "SubagentStart", "SubagentStop", "TaskCreated", "TaskCompleted", "Stop",
    "StopFailure", "TeammateIdle", "ConfigChange", "CwdChanged", "DirectoryAdded", "FileChanged", "WorktreeCreate",
    "WorktreeRemove", "PreCompact", "PostCompact", "SessionEnd", "Elicitation", "ElicitationResult",
    "PreModelSwitch", "PostModelSwitch",
];

const TYPES: &[&str] = &["command", "http", "prompt", "agent", "mcp_tool"];
const GROUPS: Shape =
    Shape::That(Node::is_list, r#"a list such as [{"hooks": [{"type": "command", "command": "…"}]}]"#);
const HANDLERS: Shape = Shape::That(Node::is_list, r#"a list such as [{"type": "command", "command": "…"}]"#);
const GROUP: Shape = Shape::Open(&[optional("matcher", Shape::Text), required("hooks", HANDLERS)]);
const ANY_HANDLER: Shape = Shape::Open(&[
    required("type", Shape::Word(TYPES)),
    optional("timeout", Shape::POSITIVE),
    optional("if", Shape::Text),
    optional("statusMessage", Shape::Text),
    optional("once", Shape::Bool),
]);
const COMMAND: Shape = Shape::Open(&[
    required("command", Shape::Text),
    optional("args", Shape::TEXTS),
    optional("shell", Shape::Word(&["bash", "powershell"])),
    optional("async", Shape::Bool),
    optional("asyncRewake", Shape::Bool),
]);
const HTTP: Shape = Shape::Open(&[
    required("url", Shape::URL),
    optional("headers", Shape::TEXT_MAP),
    optional("allowedEnvVars", Shape::TEXTS),
]);
const MODEL: Shape = Shape::Open(&[required("prompt", Shape::Text), optional("model", Shape::Text)]);
const MCP_TOOL: Shape =
    Shape::Open(&[required("server", Shape::Text), required("tool", Shape::Text), optional("input", Shape::OBJECT)]);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Plugin,
    Skill,
}

pub(super) fn read_events(cx: &mut Context<'_>, file: &str, events: &Node, owner: Owner) -> Vec<Hook> {
    cx.conforms(Rule::HookDropped, file, "hooks", events, &Shape::OBJECT);
    let mut hooks = Vec::new();
    for (event, groups) in events.entries() {
        if !EVENTS.contains(&event) {
            report_unknown_event(cx, file, event, groups.line);
            continue;
        }
        let is_guard = owner == Owner::Plugin && GUARD_EVENTS.contains(&event);
        let reader =
            EventReader { file, event, rule: if is_guard { Rule::GuardHookInvalid } else { Rule::HookDropped } };
        reader.read(cx, groups, &mut hooks);
    }
    hooks
}

fn report_unknown_event(cx: &mut Context<'_>, file: &str, event: &str, line: u32) {
    let fix = match similar(event, EVENTS.iter().copied()) {
        Some(known) => format!("did you mean `{known}`?"),
        None if event == "hooks" => "list the events here directly, without this `hooks` around them".into(),
        None => "use an event such as `SessionStart`, `PreToolUse` or `PostToolUse`".into(),
    };
    let message = format_args!("the client knows no event {}, and drops its hooks", Quoted(event));
    cx.report(Rule::HookEventUnknown, (file, line), message, fix);
    cx.set_aside(InactiveReason::NotUnderstood, format_args!("hook event {}", Quoted(event)), file, line);
}

struct EventReader<'a> {
    file: &'a str,
    event: &'a str,
    /// What a malformed entry is reported as.
    rule: Rule,
}

impl EventReader<'_> {
    fn read(&self, cx: &mut Context<'_>, groups: &Node, hooks: &mut Vec<Hook>) {
        self.accepts(cx, self.event, groups, &GROUPS);
        for (index, group) in groups.items().iter().enumerate() {
            let label = format!("{}[{index}]", self.event);
            if !self.accepts(cx, &label, group, &GROUP) {
                continue;
            }
            let matcher = group.str("matcher");
            for (index, node) in group.get("hooks").map(Node::items).unwrap_or_default().iter().enumerate() {
                if let Some(handler) = self.handler(cx, &format!("{label}.hooks[{index}]"), node)
                    && cx.spend(self.file, self.file.len() + matcher.map_or(0, str::len))
                {
                    hooks.push(Hook {
                        event: self.event.to_owned(),
                        matcher: matcher.map(str::to_owned),
                        condition: node.string("if"),
                        timeout_seconds: node.get("timeout").and_then(Node::as_number),
                        handler,
                        origin: Origin::new(self.file, node.line_of("command")),
                        raw: node.to_json(),
                    });
                }
            }
        }
    }

    fn handler(&self, cx: &mut Context<'_>, label: &str, node: &Node) -> Option<Handler> {
        if !self.accepts(cx, label, node, &ANY_HANDLER) {
            return None;
        }
        let text = |key| node.string(key).unwrap_or_default();
        let (shape, handler) = match node.str("type")? {
            "command" => {
                let args = node.get("args").map(|_| node.strings("args"));
                let is_async = node.flag("async") || node.flag("asyncRewake");
                (&COMMAND, Handler::Command { command: text("command"), args, shell: node.string("shell"), is_async })
            }
            "http" => {
                let (headers, allowed_env_vars) = (node.string_map("headers"), node.strings("allowedEnvVars"));
                (&HTTP, Handler::Http { url: text("url"), headers, allowed_env_vars })
            }
            "prompt" => (&MODEL, Handler::Prompt { prompt: text("prompt"), model: node.string("model") }),
            "agent" => (&MODEL, Handler::Agent { prompt: text("prompt"), model: node.string("model") }),
            _ => {
                let input = node.get("input").map(Node::to_json);
                (&MCP_TOOL, Handler::McpTool { server: text("server"), tool: text("tool"), input })
            }
        };
        self.accepts(cx, label, node, shape).then_some(handler)
    }

    /// Checks a part, and sets it aside if it is malformed.
    fn accepts(&self, cx: &mut Context<'_>, label: &str, node: &Node, shape: &Shape) -> bool {
        if cx.conforms(self.rule, self.file, label, node, shape) {
            return true;
        }
        let (reason, what) = match node.str("type").filter(|kind| !TYPES.contains(kind)) {
            Some(kind) => (InactiveReason::NotUnderstood, format!("hook type {} on `{}`", Quoted(kind), self.event)),
            None => (InactiveReason::Ignored, format!("malformed hook on `{}`", self.event)),
        };
        cx.set_aside(reason, what, self.file, node.line);
        false
    }
}
