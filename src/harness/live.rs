//! Measures live apps: those of a suite, or one that the person is running.

use std::path::PathBuf;

use super::masking::Masker;
use super::perturbations::{self, Perturbation};
use super::recording::Writer;
use super::runner::{Harness, RecordedAnchors, TrialGroup, repeated};
use super::stage::Stage;
use super::suite::Suite;
use super::trial::AppRecord;
use super::witness::Truth;
use super::{BASELINE, FOR_TOOLS, KNOCK_OUT, MUTATED, targets};
use crate::backend::{AppInfo, Desktop};
use crate::base::{Exit, Problem, Result};
use crate::host;
use crate::pack::Pack;

pub(super) fn reason(problem: &Problem) -> String {
    [problem.message.clone()]
        .into_iter()
        .chain(problem.evidence.clone())
        .collect::<Vec<_>>()
        .join("; ")
}

impl Harness<'_> {
    pub fn suite(&mut self, suite: &Suite) -> Result<()> {
        suite.require_platform()?;
        for app in suite.apps.iter().filter(|app| !app.is_standalone()) {
            host::require_desktop(app.desktop)?;
        }
        let mut apps = Vec::new();
        for app in &suite.apps {
            match self.options.tool_cycles.map(|_| app.pack(self.home)).transpose()? {
                Some(None) => {}
                pack => apps.push((app, pack.flatten())),
            }
        }
        let plans: Vec<_> =
            apps.iter().map(|(app, _)| self.wanted(suite.perturbations_of(app))).collect();
        let sizes: Vec<usize> = plans.iter().map(|plan| self.size_of(plan)).collect();
        self.run_parts(&sizes, |harness, at| {
            let (app, pack) = &apps[at];
            harness.observer.started(&app.name, "starting");
            if app.is_standalone() {
                return harness
                    .call_standalone(app)
                    .map(|()| harness.observer.finished(sizes[at], &harness.run));
            }
            match Stage::of_suite(app, harness.home, harness.clock, harness.interrupt) {
                Ok(stage) => harness.measure(stage, &plans[at], pack.as_ref()),
                Err(problem)
                    if matches!(problem.exit, Exit::Interrupted | Exit::NothingMeasured) =>
                {
                    Err(problem)
                }
                Err(problem) => {
                    harness.skip(&app.name, None, reason(&problem));
                    harness.observer.finished(sizes[at], &harness.run);
                    Ok(())
                }
            }
        })
    }

    /// With `restart`, the app is quit and started again, reopening the given file if there is one.
    pub fn running(
        &mut self,
        desktop: Box<dyn Desktop>,
        app: &AppInfo,
        restart: Option<Option<PathBuf>>,
        pack: Option<&Pack>,
    ) -> Result<()> {
        let all = perturbations::for_running_app(restart.is_some());
        let plan = self.wanted(all.iter().map(AsRef::as_ref));
        self.observer.planned(self.size_of(&plan));
        self.observer.started(&app.name, "starting");
        let stage = Stage::on_desktop(
            desktop,
            app,
            restart.flatten(),
            self.home,
            self.clock,
            self.interrupt,
        );
        let unmeasured = |problem: Problem| match problem.exit {
            Exit::Failed => Problem { exit: Exit::NothingMeasured, ..problem },
            _ => problem,
        };
        self.measure(stage.map_err(unmeasured)?, &plan, pack)
    }

    fn wanted<'p>(
        &self,
        all: impl Iterator<Item = &'p dyn Perturbation>,
    ) -> Vec<&'p dyn Perturbation> {
        let has_all = self.options.tool_cycles.is_some() || !self.options.rounds.is_empty();
        all.filter(|it| self.wants(it.round()) && (has_all || !FOR_TOOLS.contains(&it.round())))
            .collect()
    }

    fn size_of(&self, plan: &[&dyn Perturbation]) -> usize {
        plan.len() + usize::from(self.wants(KNOCK_OUT)) + usize::from(self.wants(MUTATED))
    }

    /// With a pack, its tools are measured instead of anchors.
    fn measure(
        &mut self,
        mut stage: Stage,
        plan: &[&dyn Perturbation],
        pack: Option<&Pack>,
    ) -> Result<()> {
        let app = stage.record(pack.map_or("", |pack| &pack.bundle_id));
        let app = AppRecord { pack_sha256: pack.map(Pack::hash).unwrap_or_default(), ..app }
            .with_risks_of(pack);
        self.run.add_app(app.clone());
        let ended = match pack {
            Some(pack) => self.call_tools(&mut stage, &app, plan, pack),
            None => self.try_anchors(&mut stage, &app, plan),
        };
        if let Err(problem) = stage.leave() {
            self.skip(&app.name, None, reason(&problem));
        }
        ended
    }

    fn try_anchors(
        &mut self,
        stage: &mut Stage,
        app: &AppRecord,
        plan: &[&dyn Perturbation],
    ) -> Result<()> {
        stage.is_warm = self.options.is_warm;
        let baseline = stage.baseline().clone();
        let tree = &baseline.tree;
        let mut subject = self.record(
            &app.name,
            tree,
            tree.ids()
                .filter(|&id| {
                    targets::is_target(tree, id) && !targets::is_in_personal_menu(tree, id)
                })
                .collect(),
        )?;
        let mut masker = (!self.options.with_text).then(|| Masker::new(stage.app.as_ref(), None));
        subject.masked = masker.as_mut().map(|masker| masker.mask(tree, |_| ()).tree);
        let saving = self.options.save.as_deref();
        let mut writer = saving.map(|root| Writer::new(root, app, masker)).transpose()?;
        if let Some(writer) = &mut writer {
            writer.write(
                TrialGroup { round: BASELINE, perturbation: BASELINE },
                tree,
                &Truth::of_itself(tree),
            )?;
        }
        for perturbation in plan {
            self.interrupt.check()?;
            self.perturb(stage, *perturbation, &subject, writer.as_mut())?;
        }
        if self.wants(KNOCK_OUT) {
            self.observer.started(&app.name, KNOCK_OUT);
            let doubled = repeated(&baseline.handles);
            self.knock_out(&subject, |id| doubled.contains(&baseline.handles[id]))?;
            self.observer.finished(1, &self.run);
        }
        if self.wants(MUTATED) {
            self.observer.started(&app.name, MUTATED);
            self.mutate(&subject)?;
            self.observer.finished(1, &self.run);
        }
        Ok(())
    }

    fn perturb(
        &mut self,
        stage: &mut Stage,
        perturbation: &dyn Perturbation,
        subject: &RecordedAnchors,
        writer: Option<&mut Writer>,
    ) -> Result<()> {
        let name = perturbation.name();
        let group = TrialGroup { round: perturbation.round(), perturbation: &name };
        self.observer.started(subject.app, &name);
        let judged = perturbation
            .apply(stage)
            .and_then(|after| Ok((stage.truth_of(&after), stage.as_partially_captured(after)?)));
        if judged.is_err() {
            stage.mark_dirty();
        }
        if let Err(problem) = stage.undo() {
            self.skip(
                subject.app,
                Some(group),
                format!("it could not be undone: {}", reason(&problem)),
            );
        }
        match judged {
            Ok((truth, after)) => {
                self.try_all(subject, group, &after.tree, &truth)?;
                self.observer.finished(1, &self.run);
                let writer = writer.filter(|_| group.round != BASELINE);
                writer.map_or(Ok(()), |writer| writer.write(group, &after.tree, &truth))
            }
            Err(problem) if problem.exit == Exit::Interrupted => Err(problem),
            Err(problem) => {
                stage.require_desktop(&problem)?;
                self.skip(subject.app, Some(group), reason(&problem));
                self.observer.finished(1, &self.run);
                Ok(())
            }
        }
    }
}
