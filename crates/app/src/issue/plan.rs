//! Decides what to do about an issue. Nothing here reads or writes.

use super::examine::Examined;
use super::orders::{Command, Order};
use super::read::Situation;
use super::remark::Marker;
use super::{Kind, Memory, Reason, Remark};
use triage_engine::Project;
use triage_engine::diagnosis::{Silence, Verdict};
use triage_engine::project::config::{Config, Mode};
use triage_github::model::Id;

#[derive(Debug, Default)]
pub struct Plan {
    /// In order.
    pub actions: Vec<Action>,
    /// Why nothing is posted or edited.
    pub silence: Option<Reason>,
    /// Whether this is the last word on the report as it reads now.
    pub examined: bool,
}

#[derive(Debug)]
pub enum Action {
    Post(Remark),
    Edit(Id, Remark),
    /// Our comment says this already.
    Keep(Id, Remark),
    /// Record it, and tell nobody.
    Shadow(Remark),
    DeleteDouble(Id),
    AddLabels(Vec<String>),
    RemoveLabel(String),
    /// Shows that a command was heard.
    React(Id, &'static str),
}

impl Plan {
    pub fn silent(situation: &Situation, config: &Config, reason: Reason) -> Self {
        let actions = courtesies(situation, config, false);
        Self {
            actions,
            silence: Some(reason),
            examined: false,
        }
    }

    pub fn posts_diagnosis(&self) -> bool {
        matches!(self.actions.first(), Some(Action::Post(remark)) if remark.marker.kind == Kind::Diagnosis)
    }
}

/// Whether the report is worth examining.
pub fn admit(situation: &Situation, memory: &Memory, config: &Config) -> Result<(), Reason> {
    let Situation {
        issue,
        orders,
        ours,
        ..
    } = situation;
    let refuse = |applies: bool, reason| if applies { Err(reason) } else { Ok(()) };
    refuse(situation.archived, Reason::Archived)?;
    refuse(orders.off, Reason::TriageOff)?;
    refuse(
        config.mode == Mode::Shadow && ours.is_some(),
        Reason::ModeShadow,
    )?;
    refuse(
        orders.pending.is_none() && memory.examined == Some(situation.report_version()),
        Reason::SameReport,
    )?;
    // What we have said must follow the report, whatever else has happened.
    if is_speaking(standing(situation, memory, config)) {
        return Ok(());
    }
    refuse(issue.locked, Reason::Locked)?;
    if orders
        .pending
        .as_ref()
        .is_some_and(|order| order.by_maintainer)
    {
        return Ok(());
    }
    refuse(memory.deleted, Reason::Deleted)?;
    refuse(
        config.skip.covers(&issue.author.login, &issue.labels),
        Reason::Verdict(Silence::Skipped),
    )?;
    if orders.pending.is_some() {
        return Ok(());
    }
    refuse(issue.closed, Reason::Closed)?;
    refuse(situation.backlog, Reason::Backlog)
}

pub fn decide(
    situation: &Situation,
    memory: &Memory,
    examined: &Examined,
    project: &Project,
) -> Plan {
    let (config, commanded) = (project.config(), situation.orders.pending.is_some());
    let standing = standing(situation, memory, config);
    let remark = match choose(situation, standing, examined, project) {
        Ok(remark) => remark,
        Err(reason) => {
            return Plan {
                examined: true,
                ..Plan::silent(situation, config, reason)
            };
        }
    };
    let finding = examined
        .diagnosis
        .lead()
        .filter(|_| remark.signature.is_some());
    let labels = finding
        .map(|finding| config.labels_for(finding))
        .unwrap_or_default();
    let helps = remark.marker.kind != Kind::Withdrawn;
    let (action, silence) = match &situation.ours {
        _ if config.mode == Mode::Shadow => (Action::Shadow(remark), Some(Reason::ModeShadow)),
        None => (Action::Post(remark), None),
        // A command also brings the related threads and the footer up to date.
        Some(ours)
            if ours.marker != remark.marker
                || commanded && ours.body.as_ref() != Some(&remark.body) =>
        {
            (Action::Edit(ours.id, remark), None)
        }
        Some(ours) => (Action::Keep(ours.id, remark), Some(Reason::SameDiagnosis)),
    };
    let mut actions = vec![action];
    if config.mode == Mode::Comment {
        actions.extend(relabel(&labels, &situation.issue.labels, &memory.labels));
    }
    actions.extend(courtesies(situation, config, helps));
    Plan {
        actions,
        silence,
        examined: true,
    }
}

/// What our comment should say.
fn choose(
    situation: &Situation,
    standing: Option<&Marker>,
    examined: &Examined,
    project: &Project,
) -> Result<Remark, Reason> {
    let diagnosis = &examined.diagnosis;
    if examined.answered && !is_speaking(standing) && situation.orders.pending.is_none() {
        return Err(Reason::Answered);
    }
    let Verdict::Silent(silence) = diagnosis.verdict else {
        return Ok(Remark::diagnosis(diagnosis, project));
    };
    let lacks_log = silence == Silence::NoError && !examined.has_attached_log;
    let complains = diagnosis.tells_of_failure || has(&situation.issue.labels, "bug");
    match (standing, &project.config().ask_for_log) {
        (None, Some(words)) if lacks_log && complains => Ok(Remark::request(words)),
        (Some(marker), _) if marker.kind == Kind::Request && lacks_log => {
            Err(Reason::Verdict(silence))
        }
        // It may be what solved it, and the next reader wants it.
        (Some(marker), _)
            if silence == Silence::Settled
                && *marker == Remark::diagnosis(diagnosis, project).marker =>
        {
            Err(Reason::Verdict(silence))
        }
        _ if is_speaking(standing) => Ok(Remark::withdrawn()),
        _ => Err(Reason::Verdict(silence)),
    }
}

fn standing<'a>(
    situation: &'a Situation,
    memory: &'a Memory,
    config: &Config,
) -> Option<&'a Marker> {
    match config.mode {
        Mode::Shadow => memory.shadow.as_ref(),
        _ => situation.ours.as_ref().map(|ours| &ours.marker),
    }
}

fn is_speaking(standing: Option<&Marker>) -> bool {
    standing.is_some_and(|marker| marker.kind != Kind::Withdrawn)
}

/// Removes only labels that we added, and does not put back one that someone took off.
fn relabel(wanted: &[String], present: &[String], added: &[String]) -> Vec<Action> {
    let new: Vec<_> = wanted
        .iter()
        .filter(|label| !has(present, label) && !has(added, label))
        .cloned()
        .collect();
    let outdated = added
        .iter()
        .filter(|label| !has(wanted, label) && has(present, label));
    let add = (!new.is_empty()).then_some(Action::AddLabels(new));
    add.into_iter()
        .chain(outdated.cloned().map(Action::RemoveLabel))
        .collect()
}

/// Clears away doubles, and answers a command.
fn courtesies(situation: &Situation, config: &Config, obliged: bool) -> Vec<Action> {
    if config.mode != Mode::Comment || situation.archived || situation.issue.locked {
        return Vec::new();
    }
    let react = |order: &Order| {
        Action::React(
            order.stamp.1,
            if obliged || order.command == Command::Off {
                "+1"
            } else {
                "confused"
            },
        )
    };
    let doubles = situation.doubles.iter().copied().map(Action::DeleteDouble);
    doubles
        .chain(situation.orders.pending.as_ref().map(react))
        .collect()
}

fn has(names: &[String], name: &str) -> bool {
    names
        .iter()
        .any(|other| other.to_lowercase() == name.to_lowercase())
}
