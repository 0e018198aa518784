use std::path::PathBuf;

use serde_json::json;

use super::Context;
use crate::base::text::counted;
use crate::base::{Exit, Result};
use crate::pack::{self, Pack, Reading};
use crate::policy::risk_of;

/// Validate pack files, and list every problem with its location
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  vent check pack.json ~/.ventriloquist/packs/*\n\nExit codes: 0 all packs are valid, even with warnings; 2 a pack is invalid."
)]
pub struct Args {
    /// A pack, or a folder with a pack.json
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn understated_risks(pack: &Pack) -> impl Iterator<Item = pack::Finding> {
    let raised = pack.tools.iter().enumerate().filter(|(_, tool)| risk_of(pack, tool) != tool.risk);
    raised.map(|(index, _)| pack::Finding {
        path: format!("tools[{index}].risk"),
        message: "it counts as `mutating`, because it may press a destructive control or run a tool that changes things".to_owned(),
        hint: "set its risk to `mutating` or `high`".to_owned(),
    })
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let mut readings: Vec<Reading> = args.files.iter().map(|file| pack::read_file(file)).collect();
    for reading in &mut readings {
        reading.warnings.extend(reading.pack.iter().flat_map(understated_risks));
    }
    if args.json {
        let entry = |reading: &Reading| json!({"file": reading.file, "ok": reading.pack.is_some(), "errors": reading.errors, "warnings": reading.warnings});
        ctx.term.json(&readings.iter().map(entry).collect::<Vec<_>>());
    }
    for reading in readings.iter().filter(|_| !args.json) {
        match &reading.pack {
            Some(pack) => ctx.term.line(&format!(
                "✓ {}: {}, format {}, {}",
                reading.file,
                pack.app_name,
                pack.format,
                counted(pack.tools.len(), "tool")
            )),
            None => ctx.term.problem(&reading.problem()),
        }
        for finding in &reading.warnings {
            ctx.term.warning(
                &format!("{}: {}: {}", reading.file, finding.path, finding.message),
                &finding.hint,
            );
        }
    }
    Ok(if readings.iter().all(|reading| reading.pack.is_some()) {
        Exit::Passed
    } else {
        Exit::Invalid
    })
}
