//! A call of a pack's tool.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use rmcp::service::RequestContext;

use super::catalogue::Offer;
use super::confirm::{Answer, Query};
use super::handler::{Server, locked};
use super::workers::JobContext;
use super::{Settings, results, schemas};
use crate::action::{Detail, HistoryOptions};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result, files};
use crate::harness::Timeline;
use crate::pack::Arguments;
use crate::policy::{Consent, Request};
use crate::report::pages;
use crate::runtime::healing::HealContext;
use crate::runtime::{AppSource, Outcome, Runtime};
use crate::toolsets::builtin::Question;

/// A `high` tool gets here only after the user confirms it, or under `VENT_ALLOW_HIGH`.
fn call(
    offer: &Offer,
    arguments: &Arguments,
    settings: &Settings,
    job_context: &JobContext,
) -> Outcome {
    let consent = match (offer.is_dangerous, settings.options.allows_high) {
        (true, false) => Consent::Ask(Box::new(|_| true)),
        (_, true) => Consent::Given,
        (false, false) => Consent::Absent,
    };
    let runtime = Runtime {
        policy: &settings.policy().with_consent(consent),
        clock: job_context.clock,
        interrupt: job_context.interrupt,
        resolver: &crate::anchor::resolve,
        on_step: &|step| job_context.tell(step),
        history: (settings.timelines > 0)
            .then_some(HistoryOptions { detail: Detail::AsRead, is_private: true }),
    };
    let ask = |account: &str| {
        let message = format!(
            "{} no longer finds an element. Save this fix in its pack, and go on?\n{account}",
            offer.source()
        );
        job_context
            .ask(Question { ground: "a fix needs approval".to_owned(), message, typed: None })
            .is_ok()
    };
    let mender = settings.healer.as_deref().map(|healer| HealContext {
        healer,
        home: settings.home(),
        file: offer.file.as_deref(),
        ask: &ask,
    });
    let request = Request { pack: &offer.pack, tool: offer.tool(), arguments };
    let mut outcome = runtime.call_mending(
        &request,
        AppSource::Attached(job_context.attachment),
        mender.as_ref(),
    );
    if let Some(Err(problem)) =
        Timeline::of(&request, &outcome).map(|timeline| keep(settings, &timeline))
    {
        outcome.account.notes.push(format!("its timeline was not kept: {}", problem.message));
    }
    outcome
}

/// Writes the page, and removes the oldest. Their names begin with the time.
fn keep(settings: &Settings, timeline: &Timeline) -> Result<()> {
    let folder = settings.home().join("timelines");
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6f");
    let ending = if timeline.ok { "passed" } else { "failed" };
    let name = format!("{time}-{}-{ending}.html", shortened(&timeline.tool, 40));
    files::write_privately(&folder.join(name), pages::timeline(timeline).as_bytes())?;
    let is_own = |name: &str| name.ends_with("-passed.html") || name.ends_with("-failed.html");
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut all: Vec<_> = entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_own))
        .map(|entry| entry.path())
        .collect();
    all.sort();
    // Another server may have removed it first.
    all.iter().rev().skip(settings.timelines).for_each(|file| _ = std::fs::remove_file(file));
    Ok(())
}

impl Server {
    /// Makes every check that needs no app, and then runs the tool.
    pub async fn decide(
        &self,
        offer: &Offer,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        if let Some((why, remedy)) = &offer.withheld {
            return Err(Problem::failed(
                ErrorKind::Withheld,
                format!("it is withheld, because {why}"),
            )
            .hint(format!("tell the user, who can {remedy}")));
        }
        let arguments = schemas::arguments(offer, &request.arguments.clone().unwrap_or_default())?;
        if self.settings.options.dry_run {
            self.note(offer, "dry-run")?;
            return Ok(results::dry_run(offer, &arguments).into());
        }
        if offer.is_dangerous
            && !self.settings.options.allows_high
            && let Answer::Pending(question, _) = self
                .questions
                .ask(&Query::of_call(offer, &arguments), Some(request), context)
                .await?
        {
            self.note(offer, "asked")?;
            return Ok((*question).into());
        }
        let offer_copy = offer.clone();
        let settings = self.settings.clone();
        let overflow = Arc::clone(&self.overflow);
        let work = move |job_context: &JobContext| {
            let outcome = call(&offer_copy, &arguments, &settings, job_context);
            results::of_outcome(&offer_copy.source(), &outcome, &mut locked(&overflow))
        };
        self.run((&offer.pack.bundle_id, offer.source()), context, work).await
    }

    pub fn note(&self, offer: &Offer, decision: &str) -> Result<()> {
        self.settings.policy().note(&offer.pack, offer.tool(), decision)
    }
}
