//! Checks a plugin's folder or zip: `cargo run --example check -- PATH [--json]`.

use std::{env, io, path::PathBuf, process::ExitCode};

use plugdepot_loader::{Loader, render};
use serde_json::json;

fn main() -> io::Result<ExitCode> {
    let Some(path) = env::args_os().nth(1).map(PathBuf::from) else {
        eprintln!("usage: check PATH [--json]");
        return Ok(ExitCode::from(2));
    };
    let report = Loader::new().load_path(&path)?;
    let plugin = report.plugin.as_ref();

    if env::args_os().any(|arg| arg == "--json") {
        let components = plugin.map(|plugin| plugin.components.inventory()).unwrap_or_default();
        println!("{}", json!({ "valid": report.is_valid(), "components": components, "findings": report.findings }));
    } else {
        let diagnostics: Vec<_> = report.findings.iter().map(render::Diagnostic::from).collect();
        print!("{}", render::terminal(&diagnostics, plugin.map(|plugin| &plugin.files), false));
        if let Some(plugin) = plugin {
            for component in plugin.components.iter() {
                println!("{:<12} {}", component.kind(), plugin.id(component).escape_debug());
            }
        }
    }
    Ok(if report.is_valid() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
