//! Carries out a plan. A crash between any two lines leaves something that the next try can finish.

use std::time::Duration;

use anyhow::Result;
use chrono::Utc;

use super::plan::{Action, Plan};
use super::read::Snapshot;
use super::{Handler, WritePending};
use crate::comment::{BotComment, CommentKind};
use crate::metrics::{self, Counter};
use crate::state::Posted;
use triage_github::model::Id;
use triage_github::{Error, Optional};
use triage_history::Thread;

/// How long after a request has ended its comment may still be missing from a listing.
const SETTLING: Duration = Duration::from_secs(2);

impl Handler<'_> {
    pub(super) async fn apply(&mut self, snapshot: &Snapshot, plan: &Plan) -> Result<()> {
        let (client, repo, number, issue) = (self.client, self.repo, self.number, &snapshot.issue);
        for action in &plan.actions {
            match action {
                Action::Post(draft) => {
                    let id = self.post(issue, draft).await?;
                    self.record(issue, Some(id), draft, true)?;
                    log_change("posted", draft);
                }
                Action::Edit(id, draft) => {
                    if client
                        .edit_comment(repo, *id, &draft.body)
                        .await
                        .optional()?
                        .is_none()
                    {
                        self.note_deletion()?;
                        return Err(WritePending(Duration::ZERO).into());
                    }
                    self.record(issue, Some(*id), draft, true)?;
                    log_change(
                        if draft.marker.kind == CommentKind::Withdrawn {
                            "withdrawn"
                        } else {
                            "edited"
                        },
                        draft,
                    );
                }
                Action::Keep(id, draft) => self.record(issue, Some(*id), draft, false)?,
                Action::Shadow(draft) => {
                    self.record(issue, None, draft, false)?;
                    log_change("shadowed", draft);
                }
                Action::DeleteDuplicate(id) => {
                    client.delete_comment(repo, *id).await.optional()?;
                    tracing::warn!(comment = id, "deleted a second comment of ours");
                    metrics::count(Counter::Comments, "double_deleted");
                }
                Action::AddLabels(labels) => {
                    client.add_labels(repo, number, labels).await.optional()?;
                    self.state.labels.extend_from_slice(labels);
                    self.save(issue)?;
                }
                Action::RemoveLabel(label) => {
                    client.remove_label(repo, number, label).await.optional()?;
                    self.state.labels.retain(|added| added != label);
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
    async fn post(&mut self, issue: &Thread, draft: &BotComment) -> Result<Id> {
        self.client.pace_write().await?;
        let timeout = self.client.host().timeout;
        let settling = SETTLING.min(timeout);
        let deadline = Utc::now() + timeout;
        self.state.pending_until = Some(deadline + settling);
        self.save(issue)?;
        let error = match self
            .client
            .post_comment(self.repo, self.number, &draft.body)
            .await
        {
            Ok(id) => return Ok(id),
            Err(error) => error,
        };
        self.state.pending_until = match error {
            Error::NoAnswer { .. } => Some(deadline.max(Utc::now()) + settling),
            Error::Failed { .. } => Some(Utc::now() + settling),
            _ => None,
        };
        self.save(issue)?;
        Err(error.into())
    }

    fn record(
        &mut self,
        issue: &Thread,
        comment: Option<Id>,
        draft: &BotComment,
        was_written: bool,
    ) -> Result<()> {
        let marker = draft.marker.clone();
        match comment {
            Some(id) => {
                self.state.posted = Some(Posted {
                    id,
                    marker,
                    at: Utc::now(),
                });
                (self.state.pending_until, self.state.deleted) = (None, false);
            }
            None => self.state.shadow = Some(marker),
        }
        self.save(issue)?;
        self.bot
            .store
            .record(self.repo.id, self.number, comment, draft, was_written)
    }
}

fn log_change(action: &str, draft: &BotComment) {
    tracing::info!(
        action,
        kind = draft.marker.kind.as_ref(),
        signature = draft.signature,
        cause = draft.cause,
        "comment {action}"
    );
    metrics::count(Counter::Comments, action);
}
