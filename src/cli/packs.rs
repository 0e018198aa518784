use serde_json::{Value, json};

use super::{Context, source};
use crate::base::text::{counted, shortened};
use crate::base::{Exit, Result};
use crate::pack::store::{Entry, Store};
use crate::pack::{Param, Risk, Scalar, Tool};
use crate::policy::{risk_of, risk_reason};
use crate::report::verification_status::Known;

/// List the packs (saved tools for one app each) and their verification status
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent packs\n  vent packs thunar      one pack, with descriptions and parameters"
)]
pub struct Args {
    /// Show only this pack, in full: its app name or id, or its file
    pack: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Listed {
    entry: Entry,
    known: Known,
}

impl Listed {
    fn of(ctx: &Context, entry: Entry) -> Self {
        let known = Known::of(&ctx.home, &entry.pack);
        known
            .problems
            .iter()
            .for_each(|problem| ctx.term.warning(&problem.message, "verify the pack again"));
        Self { entry, known }
    }

    fn status(&self, tool: &Tool) -> &'static str {
        let is_current = !self.known.has_pack_changed && !self.known.has_app_changed;
        let result = self.known.result(&tool.name).filter(|_| is_current);
        result.map_or("unverified", |result| result.status.in_words())
    }

    fn to_json(&self) -> Value {
        let pack = &self.entry.pack;
        let param = |param: &Param| {
            let choices: Vec<Value> = param.choices.iter().map(Scalar::to_json).collect();
            json!({
                "name": param.name, "type": param.kind.name(), "description": param.description,
                "required": param.default.is_none(), "default": param.default.as_ref().map(Scalar::to_json), "enum": choices,
            })
        };
        let tool = |tool: &Tool| {
            json!({
                "name": tool.name, "description": tool.description, "risk": risk_of(pack, tool), "declared_risk": tool.risk, "risk_reason": risk_reason(pack, tool),
                "params": tool.params.iter().map(param).collect::<Vec<_>>(), "status": self.status(tool).replace(' ', "_"),
            })
        };
        let verified = self.known.verification.as_ref().map(|report| {
            json!({"at": report.generated, "app_version": report.app.live_version, "pack_changed": self.known.has_pack_changed, "app_changed": self.known.has_app_changed})
        });
        json!({
            "app_name": pack.app_name, "bundle_id": pack.bundle_id, "description": pack.description, "format_version": pack.format,
            "platform": pack.platform, "runs_here": pack.runs_here(), "file": self.entry.file.as_ref().map(|file| file.display().to_string()),
            "verified": verified, "pending_fixes": pack.pending.len(), "tools": pack.tools.iter().map(tool).collect::<Vec<_>>(),
        })
    }

    fn heading(&self) -> String {
        let pack = &self.entry.pack;
        let status = match (&self.known.verification, pack.platform) {
            (_, Some(platform)) if !pack.runs_here() => format!("for {}", platform.name()),
            (None, _) => "never verified here".to_owned(),
            (Some(_), _) if self.known.has_pack_changed => {
                "changed since it was verified".to_owned()
            }
            (Some(_), _) if self.known.has_app_changed => {
                "its app has changed since it was verified".to_owned()
            }
            (Some(report), _) => {
                let day = report.generated.split('T').next().unwrap_or_default();
                let version = &report.app.live_version;
                format!(
                    "checked on {day}{}{version}",
                    if version.is_empty() { "" } else { " with version " }
                )
            }
        };
        let origin = self
            .entry
            .file
            .as_ref()
            .map_or("bundled".to_owned(), |file| file.display().to_string());
        let fixes = (!pack.pending.is_empty())
            .then(|| format!("; {} pending", counted(pack.pending.len(), "proposed anchor")));
        format!(
            "{} ({}): {origin}; {status}{}",
            pack.app_name,
            pack.bundle_id,
            fixes.unwrap_or_default()
        )
    }

    fn print(&self, ctx: &Context, in_full: bool) {
        let pack = &self.entry.pack;
        ctx.term.line(&self.heading());
        if !pack.description.is_empty() && (in_full || !pack.runs_here()) {
            ctx.term.line(&format!("  {}", shortened(&pack.description, 300)));
        }
        let width =
            pack.tools.iter().map(|tool| tool.name.chars().count().min(40)).max().unwrap_or(0);
        for tool in &pack.tools {
            let synopsis: Vec<String> = tool.params.iter().map(Param::synopsis).collect();
            let name = &tool.name;
            let risk = risk_of(pack, tool).name();
            let status = self.status(tool);
            ctx.term.line(
                format!("  {name:width$}  {risk:9}  {status:15}  {}", synopsis.join(" "))
                    .trim_end(),
            );
            let params = tool
                .params
                .iter()
                .filter(|param| !param.description.is_empty())
                .map(|param| format!("{}: {}", param.name, param.description));
            let needs_reason = tool.risk == Risk::High || tool.risk != risk_of(pack, tool);
            let reason =
                needs_reason.then(|| format!("{risk}, because {}", risk_reason(pack, tool)));
            for line in [tool.description.clone()]
                .into_iter()
                .chain(reason)
                .chain(params)
                .filter(|line| in_full && !line.is_empty())
            {
                ctx.term.line(&format!("      {line}"));
            }
        }
    }
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let store = match &args.pack {
        Some(wanted) => Store { entries: vec![source::pack(ctx, wanted)?], broken: Vec::new() },
        None => Store::load(&ctx.home),
    };
    for (_, reading) in &store.broken {
        let problem = reading.problem();
        ctx.term.warning(
            &format!("skipped: {}", problem.message),
            &format!("`vent check {}` lists them", reading.file),
        );
    }
    let listed: Vec<Listed> =
        store.entries.into_iter().map(|entry| Listed::of(ctx, entry)).collect();
    if args.json {
        ctx.term.json(&listed.iter().map(Listed::to_json).collect::<Vec<_>>());
    }
    for (index, one) in listed.iter().enumerate().filter(|_| !args.json) {
        ctx.term.data(if index > 0 { "\n" } else { "" });
        one.print(ctx, args.pack.is_some());
    }
    Ok(Exit::Passed)
}
