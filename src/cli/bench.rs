use std::path::PathBuf;

use indicatif::ProgressBar;

use super::{Context, ask};
use crate::base::clock::Interrupt;
use crate::base::text::printable;
use crate::base::{ErrorKind, Exit, Problem, Result, files, json};
use crate::bench::{self, Adapter, MODEL, NAMES, Options, ROUNDS};
use crate::harness::filter;
use crate::host;
use crate::model::{Budget, Client};
use crate::report::bench::Record;
use crate::report::terminal;
use crate::tree::Platform;

/// Time vent against screenshot loops and other agents, on the same live apps
///
/// Contenders alternate, and each attempt is checked against the app's real state. A missing
/// contender is skipped, with the command that installs it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent bench --tasks press --contenders floor,pyatspi     about a minute
  vent bench --install                                    everything, with xa11y and cua-driver
  vent bench --tasks press --repeats 3 --model claude-sonnet-5-6 --max-usd 1 --prices 3,15

Exit codes: 0 measured; 2 usage; 3 vent reported a success that did not happen; 4 nothing could be measured.")]
pub struct Args {
    /// Run only these tasks: read, write, press, search, triage, thunderbird, inspect, start
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tasks: Vec<String>,
    /// Compare vent only with these: floor, template, ocr, pyatspi, xa11y, cua-driver, python-sdk
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    contenders: Vec<String>,
    /// Run only this round: `baseline` or `resized`
    #[arg(long, value_name = "ROUND", value_delimiter = ',')]
    round: Vec<String>,
    /// Scored attempts for each contender, after one warm-up attempt
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
    repeats: u16,
    /// First install xa11y, cua-driver and the Python MCP SDK from PyPI, into VENT_HOME
    #[arg(long)]
    install: bool,
    /// Also run the agent that this TOML file describes; may be repeated
    #[arg(long, value_name = "FILE")]
    adapter: Vec<PathBuf>,
    /// Also run this computer-use model, with the key in ANTHROPIC_API_KEY. It costs money
    #[arg(long, value_name = "NAME", requires_all = ["max_usd", "prices"])]
    model: Option<String>,
    /// The spending limit. No request is sent that could exceed it
    #[arg(long, value_name = "DOLLARS", requires = "model", value_parser = positive)]
    max_usd: Option<f64>,
    /// The model's price in dollars per million input tokens and per million output tokens
    #[arg(long, value_name = "IN,OUT", requires = "model", value_parser = prices)]
    prices: Option<[f64; 2]>,
    /// Also estimate the times with this much model latency added to each round trip
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    model_latency: Option<f64>,
    /// The random seed for the order of the contenders
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where bench.json, bench.csv and bench.html go
    #[arg(long, value_name = "DIR", default_value = "reports/latest-bench")]
    out: PathBuf,
    /// On a Mac, run on your desktop without asking first
    #[arg(short, long)]
    yes: bool,
    /// Print the results as JSON instead of a table
    #[arg(long)]
    json: bool,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or("give a number above 0")
}

fn prices(text: &str) -> Result<[f64; 2], &'static str> {
    let (input, output) = text.split_once(',').ok_or("give two numbers, as in 3,15")?;
    Ok([positive(input)?, positive(output)?])
}

/// Returns the selected names, or all known names if none was given.
fn chosen(noun: &str, wanted: &[String], known: &[&str]) -> Result<Vec<String>> {
    filter::check(wanted, known, |name| format!("there is no {noun} `{name}` here"))?;
    let selected = known.iter().filter(|name| filter::selects(wanted, name));
    Ok(selected.map(|&name| name.to_owned()).collect())
}

impl Args {
    fn options(&self) -> Result<Options> {
        let adapters =
            self.adapter.iter().map(|file| Adapter::read(file)).collect::<Result<Vec<_>>>()?;
        let budget = self.max_usd.zip(self.prices).map(|(cap, prices)| Budget { cap, prices });
        let model = self
            .model
            .as_ref()
            .zip(budget)
            .map(|(name, budget)| Client::from_environment(name, budget))
            .transpose()?;
        let added = adapters.iter().map(|adapter| &*adapter.name);
        let added: Vec<&str> = added.chain(model.as_ref().map(|_| MODEL)).collect();
        let mut contenders = chosen("contender", &self.contenders, &[&NAMES, &added[..]].concat())?;
        contenders.extend(added.into_iter().chain([NAMES[0]]).map(str::to_owned));
        contenders.sort();
        contenders.dedup();
        let tasks = chosen("task", &self.tasks, &bench::task_names())?;
        let rounds = chosen("round", &self.round, &ROUNDS)?;
        Ok(Options {
            tasks,
            rounds,
            contenders,
            adapters,
            model,
            repeats: self.repeats.into(),
            seed: self.seed,
        })
    }
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    crate::report::stale::mark(&args.out.join("bench.json"))?;
    let options = args.options()?;
    host::require_test_environments()?;
    if Platform::current() == Platform::Macos {
        ctx.term.note(
            "This opens TextEdit on a scratch file, and other programs type into it. Do not use the Mac while it runs.",
        );
        ask::require_confirmation(
            ctx,
            args.yes,
            "Go on?",
            "nothing was started",
            "run it when the Mac is free",
        )?;
    }
    files::prepare_folder(&args.out)?;
    if args.install {
        ctx.term.note("Installing the rivals.");
        bench::install(&ctx.home)?;
    }
    let typed = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut record = Record::new(
        &["vent".to_owned()].into_iter().chain(typed).collect::<Vec<_>>(),
        args.model_latency,
    );
    if record.debug_build {
        ctx.term.warning(
            "this vent is a debug build, so its timings are not representative",
            "build it with --release",
        );
    }
    let progress = ProgressBar::new_spinner();
    let ended = bench::run(
        &options,
        &mut record,
        &ctx.home,
        ctx.clock,
        &Interrupt::on_signals(),
        &|what| progress.set_message(printable(what)),
    );
    progress.finish_and_clear();
    record.partial = ended.is_err();
    record.spent_usd = options.model.as_ref().map(Client::spent);
    record.summarize();
    ctx.term.data(&if args.json {
        json::by_lines(&record)
    } else {
        terminal::bench::render(&record)
    });
    let mut printed = Vec::new();
    for skip in &record.skipped {
        let line = format!(
            "skipped {}: {}",
            if skip.contender.is_empty() { &skip.task } else { &skip.contender },
            skip.reason
        );
        if !printed.contains(&line) {
            ctx.term.note(&printable(&line));
            printed.push(line);
        }
    }
    record.spent_usd.iter().for_each(|spent| {
        ctx.term.note(&format!("The model cost ${spent:.2}, at the prices given."))
    });
    record.write_into(&args.out)?;
    ctx.term.note(&printable(&format!(
        "Wrote bench.json, bench.csv and bench.html to {}",
        args.out.display()
    )));
    match ended {
        _ if record.is_vent_wrong() => Ok(Exit::WrongBinding),
        Ok(()) if record.trials.is_empty() => {
            Err(Problem::unmeasurable(ErrorKind::NothingMeasured, "no attempt was made")
                .hint("see what was skipped"))
        }
        ended => ended.map(|()| Exit::Passed),
    }
}
