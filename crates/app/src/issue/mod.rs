//! Attends to one issue: `read` how it stands, `examine` the report, `plan`, and `act`.
//!
//! An event only says that it is time to look. Every decision comes from the issue as it is now and from our
//! [`Memory`] of it, so events may be repeated, late or lost.

mod act;
mod examine;
mod memory;
mod orders;
mod plan;
mod read;
mod reason;
mod recollect;
mod remark;

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::Bot;
use super::event::{Event, MISSED};
use super::store::Gone;
use memory::Welcome;
pub use memory::{Memory, version};
pub use reason::Reason;
pub use recollect::recollect;
pub use remark::{Kind, Remark};
use triage_engine::project::config::Mode;
use triage_github::model::{Id, Repository};
use triage_github::{Client, Error};
use triage_history::Thread;

/// Whether an earlier write took effect cannot be known yet. Look again after this long.
#[derive(Debug, thiserror::Error)]
#[error("an earlier write may still be under way")]
pub struct Unsettled(pub Duration);

struct Visit<'a> {
    bot: &'a Bot,
    client: &'a Client,
    repo: &'a Repository,
    number: Id,
    memory: Memory,
}

/// Issues opened up to `watched_since` are the backlog.
pub async fn attend(
    bot: &Bot,
    client: &Client,
    event: &Event,
    repo: &Repository,
    told: &Thread,
    watched_since: DateTime<Utc>,
) -> Result<()> {
    let number = told.number;
    let mut visit = Visit {
        bot,
        client,
        repo,
        number,
        memory: bot.store.memory(repo.id, number)?,
    };
    let silence = match visit.screen(event, told)? {
        Some(reason) => Some(reason),
        None => match visit.run(event, told, watched_since).await {
            Ok(silence) => silence,
            Err(error) => match error.downcast_ref() {
                Some(Error::Gone(_)) => bot
                    .forget_issue(repo, number)
                    .map(|()| Some(Reason::Gone))?,
                // It may only be too new for the server that answered. If so, catching up finds it.
                Some(Error::NotFound(_)) => Some(Reason::NotFound),
                Some(Error::Refused {
                    status: 403,
                    message,
                    ..
                }) if message.contains("locked") => Some(Reason::Locked),
                Some(Error::Refused {
                    status: 403,
                    message,
                    ..
                }) if message.contains("archived") => Some(Reason::Archived),
                _ => return Err(error),
            },
        },
    };
    silence.iter().for_each(Reason::log);
    Ok(())
}

impl Visit<'_> {
    /// Notes what only the event can tell, and says why there is no need to ask GitHub, if there is none.
    fn screen(&mut self, event: &Event, told: &Thread) -> Result<Option<Reason>> {
        if told.is_pull_request {
            return Ok(Some(Reason::PullRequest));
        }
        if told.author.bot {
            return Ok(Some(Reason::Bot));
        }
        if self.bot.store.is_gone(Gone::Issue {
            repository: self.repo.id,
            number: self.number,
        })? {
            return Ok(Some(Reason::Gone));
        }
        let matters = match (&event.comment, &*event.action) {
            (Some(comment), action) if self.marker_of(comment).is_some() => {
                if action == "deleted"
                    && self
                        .memory
                        .said
                        .as_ref()
                        .is_none_or(|said| said.id == comment.id)
                {
                    self.note_deletion()?;
                }
                false
            }
            (Some(comment), _) => {
                comment.author.is(&told.author) || orders::Command::read(&comment.body).is_some()
            }
            (None, "opened") => {
                self.memory.welcome = Some(if event.is_transfer() {
                    Welcome::No
                } else {
                    Welcome::Yes
                });
                true
            }
            (None, MISSED) => self.memory.seen != Some(version(told)),
            (None, action) => matches!(action, "edited" | "reopened" | "unlocked" | "unlabeled"),
        };
        Ok((!matters).then_some(Reason::Irrelevant))
    }

    /// Returns why our comment was left as it was, if it was.
    async fn run(
        &mut self,
        event: &Event,
        told: &Thread,
        watched_since: DateTime<Utc>,
    ) -> Result<Option<Reason>> {
        if event.action == "opened" {
            self.save(told)?;
        }
        let project = match self.bot.rules.get(self.bot, self.client, self.repo).await? {
            Some(project) if project.config().mode != Mode::Off => project,
            project => {
                (self.memory.welcome, self.memory.seen) = (Some(Welcome::No), Some(version(told)));
                self.save(told)?;
                return Ok(Some(
                    project.map_or(Reason::BrokenFiles, |_| Reason::ModeOff),
                ));
            }
        };
        let situation = self.read(told, watched_since).await?;
        let (plan, unread) = match plan::admit(&situation, &self.memory, project.config()) {
            Err(reason) => (
                plan::Plan::silent(&situation, project.config(), reason),
                None,
            ),
            Ok(()) => {
                let mut examined = self.examine(&situation, &project).await?;
                let unread = examined.unread.take();
                let plan = plan::decide(&situation, &self.memory, &examined, &project);
                match unread {
                    // A first diagnosis need not wait for an attachment, but nothing else may be decided without it.
                    Some(error) if !plan.posts_diagnosis() => return Err(error.into()),
                    unread => (plan, unread),
                }
            }
        };
        self.carry_out(&situation, &plan).await?;
        if let Some(error) = unread {
            return Err(error.into());
        }
        self.memory.seen = Some(version(&situation.issue));
        if let Some(order) = &situation.orders.pending {
            (self.memory.obeyed, self.memory.welcome) = (Some(order.stamp), Some(Welcome::Yes));
        }
        if plan.examined {
            self.memory.examined = Some(situation.report_version());
        }
        self.save(&situation.issue)?;
        Ok(plan.silence)
    }

    fn note_deletion(&mut self) -> Result<()> {
        (self.memory.said, self.memory.deleted) = (None, true);
        self.bot.store.record_deletion(self.repo.id, self.number)?;
        self.bot
            .store
            .remember(self.repo.id, self.number, None, &self.memory)
    }

    fn save(&self, issue: &Thread) -> Result<()> {
        self.bot
            .store
            .remember(self.repo.id, self.number, Some(issue), &self.memory)
    }
}
