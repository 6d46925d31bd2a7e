//! Inspects every plugin under some folders: `cargo run --release --example inspect -- [--json] FOLDER…`.

use std::path::Path;
use std::time::Instant;

use plugdepot_inspector::inspect;
use plugdepot_loader::Loader;

fn main() -> std::io::Result<()> {
    let (flags, folders): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "--json");
    for folder in folders {
        for (path, report) in Loader::new().load_all(Path::new(&folder))? {
            let Some(plugin) = report.plugin else { continue };
            let start = Instant::now();
            let inspection = inspect(&plugin);
            let milliseconds = start.elapsed().as_secs_f64() * 1000.0;
            if flags.is_empty() {
                println!("{} ({milliseconds:.2} ms)", path.display());
                for concern in &inspection.concerns {
                    let line = concern.line.unwrap_or(1);
                    println!(
                        "  {:<6} {:<16} {}:{line} {}",
                        concern.severity, concern.code, concern.file, concern.message
                    );
                }
            } else {
                println!(
                    "{}",
                    serde_json::json!({ "path": path, "milliseconds": milliseconds, "inspection": inspection })
                );
            }
        }
    }
    Ok(())
}
