//! Merges repeats, folds consequences under their root, and puts the root first.

use super::matches::Match;
use super::scale::Scale;
use super::why::{Outcome, Trace};
use crate::catalogue::signature::SignatureKind;
use crate::scan::NEAR_LINES;

const MAX_FINDINGS: usize = 5;
const LAST_MESSAGE_LINES: usize = 3;
const MAX_MESSAGE_BYTES: usize = 300;

/// The matches that make one finding.
pub struct Group<'m, 'a> {
    /// Of one signature, best first.
    pub own: Vec<&'m Match<'a>>,
    /// Of signatures that it supersedes, and its consequences.
    pub folded: Vec<&'m Match<'a>>,
    /// The run seems to have survived it.
    pub is_doubtful: bool,
    /// The title quotes it.
    pub is_titled: bool,
    weight: i32,
}

impl<'m, 'a> Group<'m, 'a> {
    pub fn of(found: &'m Match<'a>) -> Self {
        Self {
            own: vec![found],
            folded: Vec::new(),
            is_doubtful: false,
            is_titled: false,
            weight: 0,
        }
    }

    /// The first of the consequences that lead up to its own first match.
    pub fn earliest_consequence(&self) -> &'m Match<'a> {
        let all = self.own.iter().chain(&self.folded).copied();
        let chain = all.filter(|found| {
            found.signature.kind.is_consequence() && !found.in_title && are_near(found, self.own[0])
        });
        chain
            .min_by_key(|found| found.position())
            .unwrap_or(self.own[0])
    }

    pub fn kind(&self) -> SignatureKind {
        self.own[0].signature.kind
    }

    /// Whether a vague compiler error stands beside this precise one, in the same source file.
    fn explains(&self, vague: &Match<'_>) -> bool {
        let file = |found: &Match<'_>| Some(found.scope.value("error_file")?.text.plain());
        self.kind() == SignatureKind::Error
            && !self.is_doubtful
            && vague.signature.kind == SignatureKind::Symptom
            && self.is_near(vague)
            && file(vague).is_some_and(|name| Some(name) == file(self.own[0]))
    }

    /// The first vague or unexplained error that leads up to its own.
    pub fn forerunner(&self) -> Option<&'m Match<'a>> {
        let earlier = self.folded.iter().copied().filter(|found| {
            matches!(
                found.signature.kind,
                SignatureKind::Symptom | SignatureKind::Unknown
            ) && !found.in_title
                && found.position() < self.own[0].position()
                && are_near(found, self.own[0])
        });
        earlier.min_by_key(|found| found.position())
    }

    /// For an exit status, the error that the program printed just before.
    pub fn own_message(&self) -> Option<&'m Match<'a>> {
        let status = self.own[0];
        let lines = status.position().saturating_sub(LAST_MESSAGE_LINES)..status.position();
        let messages = self.folded.iter().copied().filter(|found| {
            found.signature.kind == SignatureKind::Unknown
                && !found.in_title
                && lines.contains(&found.position())
        });
        messages
            .max_by_key(|found| found.position())
            .filter(|_| status.signature.exit_status && !self.is_titled)
    }

    fn set_aside(&self, outcome: &Outcome<'_, '_>, trace: &mut Trace<'_>) {
        for found in &self.own {
            trace.set_aside(found.window, found.hit, outcome);
        }
    }

    fn is_near(&self, other: &Match<'_>) -> bool {
        self.own.iter().any(|own| are_near(own, other))
    }
}

pub fn rank<'m, 'a>(
    matches: &'m [Match<'a>],
    scale: &Scale<'_>,
    trace: &mut Trace<'_>,
) -> Vec<Group<'m, 'a>> {
    let mut groups = merge_repeats(matches, scale, trace);
    groups.sort_by_key(|group| {
        (
            -group.weight,
            group.own[0].position(),
            group.own[0].hit.span.bytes.start,
        )
    });
    let mut roots: Vec<Group<'m, 'a>> = Vec::new();
    for group in groups {
        let first = group.own[0];
        let root = match group.kind() {
            SignatureKind::Error | SignatureKind::Symptom => roots
                .iter_mut()
                .find(|root| is_one_message(root.own[0], first) || root.explains(first)),
            SignatureKind::Question | SignatureKind::Combination => None,
            SignatureKind::Harmless if first.signature.causes.is_empty() || !roots.is_empty() => {
                group.set_aside(&Outcome::NoError, trace);
                continue;
            }
            SignatureKind::Harmless => None,
            SignatureKind::FollowOn | SignatureKind::StepFailed => roots.first_mut(),
            SignatureKind::StepBoundary | SignatureKind::Aside => {
                group.set_aside(&Outcome::NoError, trace);
                continue;
            }
            // Beside an explained error, unexplained ones are its wrappers far more often than news.
            SignatureKind::Unknown => roots.iter_mut().find(|root| {
                matches!(root.kind(), SignatureKind::Error | SignatureKind::Symptom)
                    && !root.is_doubtful
                    || root.is_near(first)
                    || root.own[0].text() == first.text()
            }),
        };
        match root {
            Some(root) => {
                group.set_aside(&Outcome::Folded(root.own[0].signature), trace);
                root.folded.extend(group.own);
            }
            None => roots.push(group),
        }
    }
    for group in roots.split_off(roots.len().min(MAX_FINDINGS)) {
        group.set_aside(&Outcome::RankedTooLow, trace);
    }
    roots
}

fn are_near(a: &Match<'_>, b: &Match<'_>) -> bool {
    a.position().abs_diff(b.position()) <= NEAR_LINES
}

/// Two matches on one line read the same message, unless a whole log was collapsed onto it.
/// A proof does not swallow the advice of a signature that knows the library by name.
fn is_one_message(a: &Match<'_>, b: &Match<'_>) -> bool {
    a.position() == b.position()
        && a.text().len() <= MAX_MESSAGE_BYTES
        && a.is_proven == b.is_proven
}

/// One group for each signature, and one for each unexplained error.
fn merge_repeats<'m, 'a>(
    matches: &'m [Match<'a>],
    scale: &Scale<'_>,
    trace: &mut Trace<'_>,
) -> Vec<Group<'m, 'a>> {
    let superseder_of = |found: &Match<'_>| {
        let mut others = matches
            .iter()
            .filter(|other| other.supersedes(found) && !found.supersedes(other));
        others.find(|other| found.in_title || other.in_title || are_near(other, found))
    };
    let mut groups: Vec<Group<'m, 'a>> = Vec::new();
    let mut superseded = Vec::new();
    for found in matches {
        if let Some(by) = superseder_of(found) {
            trace.set_aside(found.window, found.hit, &Outcome::Superseded(by.signature));
            superseded.push((by.hit.entry, found));
            continue;
        }
        let is_same = |group: &&mut Group<'_, '_>| {
            group.own[0].hit.entry == found.hit.entry && group.kind() != SignatureKind::Unknown
        };
        match groups.iter_mut().find(is_same) {
            Some(group) => group.own.push(found),
            None => groups.push(Group::of(found)),
        }
    }
    for group in &mut groups {
        let entry = group.own[0].hit.entry;
        group.folded.extend(
            superseded
                .iter()
                .filter(|(by, _)| *by == entry)
                .map(|(_, found)| *found),
        );
        // The title is usually a shortened copy of a line in the body.
        group
            .own
            .sort_by_cached_key(|found| (found.in_title, -scale.weigh(found)));
        let is_titled = group
            .own
            .iter()
            .chain(&group.folded)
            .any(|found| found.in_title)
            || scale.echoes_title(group.own[0].text());
        group.is_titled = is_titled;
        group.is_doubtful = !is_titled && scale.doubts(group.own[0]);
        group.weight = if is_titled {
            scale.weigh_titled(group.own[0])
        } else {
            scale.weigh(group.own[0])
        };
    }
    groups
}
