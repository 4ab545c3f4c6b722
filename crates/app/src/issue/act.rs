//! Carries out a plan. A crash between any two lines leaves something that the next visit can finish.

use std::time::Duration;

use anyhow::Result;
use chrono::Utc;

use super::memory::Said;
use super::plan::{Action, Plan};
use super::read::Situation;
use super::{Kind, Remark, Unsettled, Visit};
use crate::metrics::{self, Counter};
use triage_github::model::Id;
use triage_github::{Error, Optional};
use triage_history::Thread;

/// How long after a request has ended its comment may still be missing from a listing.
const SETTLING: Duration = Duration::from_secs(2);

impl Visit<'_> {
    pub(super) async fn carry_out(&mut self, situation: &Situation, plan: &Plan) -> Result<()> {
        let (client, repo, number, issue) = (self.client, self.repo, self.number, &situation.issue);
        for action in &plan.actions {
            match action {
                Action::Post(remark) => {
                    let id = self.post(issue, remark).await?;
                    self.record(issue, Some(id), remark)?;
                    announce("posted", remark);
                }
                Action::Edit(id, remark) => {
                    if client
                        .edit_comment(repo, *id, &remark.body)
                        .await
                        .optional()?
                        .is_none()
                    {
                        self.note_deletion()?;
                        return Err(Unsettled(Duration::ZERO).into());
                    }
                    self.record(issue, Some(*id), remark)?;
                    announce(
                        if remark.marker.kind == Kind::Withdrawn {
                            "withdrawn"
                        } else {
                            "edited"
                        },
                        remark,
                    );
                }
                Action::Keep(id, remark) => self.record(issue, Some(*id), remark)?,
                Action::Shadow(remark) => {
                    self.record(issue, None, remark)?;
                    announce("shadowed", remark);
                }
                Action::DeleteDouble(id) => {
                    client.delete_comment(repo, *id).await.optional()?;
                    tracing::warn!(comment = id, "deleted a second comment of ours");
                    metrics::count(Counter::Comments, "double_deleted");
                }
                Action::AddLabels(labels) => {
                    client.add_labels(repo, number, labels).await.optional()?;
                    self.memory.labels.extend_from_slice(labels);
                    self.save(issue)?;
                }
                Action::RemoveLabel(label) => {
                    client.remove_label(repo, number, label).await.optional()?;
                    self.memory.labels.retain(|added| added != label);
                    self.save(issue)?;
                }
                Action::React(comment, content) => {
                    if let Err(error) = client.react(repo, *comment, content).await {
                        tracing::info!(%error, "could not react to a command");
                    }
                }
            }
        }
        Ok(())
    }

    /// Notes the attempt on disk first, so that nobody posts again before its outcome can be seen.
    async fn post(&mut self, issue: &Thread, remark: &Remark) -> Result<Id> {
        self.client.pace_write().await?;
        let timeout = self.client.host().timeout;
        let settling = SETTLING.min(timeout);
        let deadline = Utc::now() + timeout;
        self.memory.unsettled_until = Some(deadline + settling);
        self.save(issue)?;
        let error = match self
            .client
            .post_comment(self.repo, self.number, &remark.body)
            .await
        {
            Ok(id) => return Ok(id),
            Err(error) => error,
        };
        self.memory.unsettled_until = match error {
            Error::NoAnswer { .. } => Some(deadline.max(Utc::now()) + settling),
            Error::Failed { .. } => Some(Utc::now() + settling),
            _ => None,
        };
        self.save(issue)?;
        Err(error.into())
    }

    fn record(&mut self, issue: &Thread, comment: Option<Id>, remark: &Remark) -> Result<()> {
        let marker = remark.marker.clone();
        match comment {
            Some(id) => {
                self.memory.said = Some(Said {
                    id,
                    marker,
                    at: Utc::now(),
                });
                (self.memory.unsettled_until, self.memory.deleted) = (None, false);
            }
            None => self.memory.shadow = Some(marker),
        }
        self.save(issue)?;
        self.bot
            .store
            .record(self.repo.id, self.number, comment, remark)
    }
}

fn announce(action: &str, remark: &Remark) {
    tracing::info!(
        action,
        kind = remark.marker.kind.name(),
        signature = remark.signature,
        cause = remark.cause,
        "comment {action}"
    );
    metrics::count(Counter::Comments, action);
}
