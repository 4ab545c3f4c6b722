//! Changes to a repository's history, applied all or none.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Params, params};

use super::{Repository, Store};
use crate::thread::{Comment, Release, Thread, Time};

/// Events may come twice or out of order: an issue or comment that has been deleted, or whose
/// `updated_at` is older than the stored one, is passed over.
#[derive(Clone, Debug)]
pub enum Change {
    /// A whole thread, in place of the stored one and all its comments.
    Thread(Thread),
    /// An issue's own fields. Stored comments stay, and so does its closing while it is closed.
    Issue(Thread),
    /// Passed over if the issue is not stored, as a pull request never is. A hidden comment is deleted.
    Comment {
        number: u64,
        comment: Comment,
    },
    Closing {
        number: u64,
        closing_url: Option<String>,
        duplicate_of: Option<String>,
    },
    DeleteIssue {
        number: u64,
    },
    DeleteComment {
        number: u64,
        id: u64,
    },
    /// Lifts the tombstone of a comment or, with none, of the issue, so that it can be stored again.
    Restore {
        number: u64,
        comment: Option<u64>,
    },
    /// All published releases, in place of the stored ones.
    Releases(Vec<Release>),
    /// Where a sync has got to, saved together with what it fetched. None clears it.
    Cursor {
        name: String,
        value: Option<String>,
    },
}

impl Store {
    /// Applies the changes in one transaction. The search index catches up when it is next used.
    pub fn apply(
        &self,
        repository: &Repository,
        changes: impl IntoIterator<Item = Change>,
    ) -> Result<()> {
        self.try_apply(repository, changes.into_iter().map(Ok))
    }

    /// Stores nothing if any of the changes is an error.
    pub(crate) fn try_apply(
        &self,
        repository: &Repository,
        changes: impl Iterator<Item = Result<Change>>,
    ) -> Result<()> {
        self.database.write(|connection| {
            let next = "SELECT revision + 1 FROM repositories WHERE id = ?";
            let revision = connection
                .query_row(next, [repository.id], |row| row.get(0))
                .optional()?;
            let revision: i64 = revision.ok_or_else(|| repository.gone())?;
            let writer = Writer {
                connection,
                repository,
            };
            let mut revised = false;
            for change in changes {
                if let Some(number) = writer.apply(change?)? {
                    let row = (repository.id, number.cast_signed(), revision);
                    writer.run("INSERT OR REPLACE INTO changes VALUES (?, ?, ?)", row)?;
                    revised = true;
                }
            }
            if revised {
                writer.run(
                    "UPDATE repositories SET revision = ? WHERE id = ?",
                    (revision, repository.id),
                )?;
            }
            Ok(())
        })
    }
}

struct Writer<'a> {
    connection: &'a Connection,
    repository: &'a Repository,
}

impl Writer<'_> {
    /// Returns the number of the thread that changed, if one did.
    fn apply(&self, change: Change) -> Result<Option<u64>> {
        let repository = self.repository.id;
        let (number, changed) = match change {
            Change::Thread(thread) => {
                let key = (repository, thread.number.cast_signed());
                self.run(
                    "DELETE FROM threads WHERE repository = ? AND number = ?",
                    key,
                )?;
                self.run(
                    "DELETE FROM deletions WHERE repository = ? AND number = ?",
                    key,
                )?;
                self.put_issue(&thread)?;
                for comment in &thread.comments {
                    self.put_comment(thread.number, comment)?;
                }
                (thread.number, true)
            }
            Change::Issue(thread) => (thread.number, self.put_issue(&thread)?),
            Change::Comment { number, comment } => (number, self.put_comment(number, &comment)?),
            Change::Closing {
                number,
                closing_url,
                duplicate_of,
            } => {
                let sql = "UPDATE threads SET closing_url = ?, duplicate_of = ? WHERE repository = ? AND number = ?";
                (
                    number,
                    self.run(
                        sql,
                        (closing_url, duplicate_of, repository, number.cast_signed()),
                    )?,
                )
            }
            Change::DeleteIssue { number } => {
                let key = (repository, number.cast_signed());
                self.run("INSERT OR IGNORE INTO deletions VALUES (?, ?, 0)", key)?;
                (
                    number,
                    self.run(
                        "DELETE FROM threads WHERE repository = ? AND number = ?",
                        key,
                    )?,
                )
            }
            Change::DeleteComment { number, id } => (number, self.delete_comment(number, id)?),
            Change::Restore { number, comment } => {
                let sql =
                    "DELETE FROM deletions WHERE repository = ? AND number = ? AND comment = ?";
                return self
                    .run(sql, (repository, number, comment.unwrap_or(0)))
                    .map(|_| None);
            }
            Change::Releases(releases) => return self.put_releases(&releases).map(|()| None),
            Change::Cursor { name, value } => return self.put_cursor(&name, value).map(|_| None),
        };
        Ok(changed.then_some(number))
    }

    fn put_issue(&self, thread: &Thread) -> Result<bool> {
        let url = match thread.url.as_str() {
            "" => format!(
                "https://github.com/{}/issues/{}",
                self.repository.name, thread.number
            ),
            url => url.to_owned(),
        };
        self.run(
            "INSERT INTO threads
             SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16
             WHERE NOT EXISTS (SELECT 1 FROM deletions WHERE repository = ?1 AND number = ?2 AND comment = 0)
             ON CONFLICT DO UPDATE SET
                login = ?3, association = ?4, bot = ?5, updated_at = ?7,
                closed = ?8, closed_at = ?9, state_reason = ?10,
                closing_url = coalesce(?11, iif(closed AND NOT ?8, NULL, closing_url)),
                duplicate_of = coalesce(?12, iif(closed AND NOT ?8, NULL, duplicate_of)),
                labels = ?13, url = ?14, title = ?15, body = ?16
             WHERE coalesce(?7 >= updated_at, 1)",
            params![
                self.repository.id,
                thread.number.cast_signed(),
                thread.author.login,
                thread.author.association,
                thread.author.bot,
                thread.created_at.timestamp(),
                seconds(thread.updated_at),
                thread.closed,
                seconds(thread.closed_at),
                thread.state_reason,
                thread.closing_url,
                thread.duplicate_of,
                serde_json::to_string(&thread.labels)?,
                url,
                thread.title,
                thread.body,
            ],
        )
    }

    fn put_comment(&self, number: u64, comment: &Comment) -> Result<bool> {
        if comment.hidden {
            return self.delete_comment(number, comment.id);
        }
        self.run(
            "INSERT INTO comments
             SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, iif(?9 = '', url || '#issuecomment-' || ?3, ?9), ?10
             FROM threads WHERE repository = ?1 AND number = ?2
                AND NOT EXISTS (SELECT 1 FROM deletions WHERE repository = ?1 AND number = ?2 AND comment = ?3)
             ON CONFLICT DO UPDATE SET
                login = ?4, association = ?5, bot = ?6, updated_at = ?8, url = excluded.url, body = ?10
             WHERE coalesce(?8 >= comments.updated_at, 1)",
            params![
                self.repository.id,
                number.cast_signed(),
                comment.id.cast_signed(),
                comment.author.login,
                comment.author.association,
                comment.author.bot,
                comment.created_at.timestamp(),
                seconds(comment.updated_at),
                comment.url,
                comment.body,
            ],
        )
    }

    fn delete_comment(&self, number: u64, id: u64) -> Result<bool> {
        let key = (self.repository.id, number.cast_signed(), id.cast_signed());
        self.run("INSERT OR IGNORE INTO deletions VALUES (?, ?, ?)", key)?;
        self.run(
            "DELETE FROM comments WHERE repository = ? AND number = ? AND id = ?",
            key,
        )
    }

    fn put_releases(&self, releases: &[Release]) -> Result<()> {
        self.run(
            "DELETE FROM releases WHERE repository = ?",
            [self.repository.id],
        )?;
        for Release {
            tag,
            published_at,
            notes,
        } in releases
        {
            let row = (self.repository.id, tag, published_at.timestamp(), notes);
            self.run("INSERT OR REPLACE INTO releases VALUES (?, ?, ?, ?)", row)?;
        }
        Ok(())
    }

    fn put_cursor(&self, name: &str, value: Option<String>) -> Result<bool> {
        let repository = self.repository.id;
        match value {
            Some(value) => self.run(
                "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)",
                (repository, name, value),
            ),
            None => self.run(
                "DELETE FROM cursors WHERE repository = ? AND name = ?",
                (repository, name),
            ),
        }
    }

    /// Whether the statement touched any row.
    fn run(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)? > 0)
    }
}

fn seconds(time: Option<Time>) -> Option<i64> {
    time.map(|time| time.timestamp())
}
