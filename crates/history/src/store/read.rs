//! Reads threads, releases and cursors.

use anyhow::Result;
use rusqlite::Row;

use super::{Repository, Store};
use crate::thread::{Author, Comment, Release, Thread, Time};

impl Store {
    pub fn thread(&self, repository: &Repository, number: u64) -> Result<Option<Thread>> {
        let key = (repository.id, number.cast_signed());
        let sql =
            "SELECT login, association, bot, created_at, updated_at, url, body, number, title,
                closed, closed_at, state_reason, closing_url, duplicate_of, labels
            FROM threads WHERE repository = ? AND number = ?";
        let Some(mut thread) = self.database.rows(sql, key, thread_from)?.pop() else {
            return Ok(None);
        };
        let sql = "SELECT login, association, bot, created_at, updated_at, url, body, id
            FROM comments WHERE repository = ? AND number = ?";
        thread.comments = self.database.rows(sql, key, comment_from)?;
        thread
            .comments
            .sort_by_key(|comment| (comment.created_at, comment.id));
        Ok(Some(thread))
    }

    /// Whether the issue was deleted, or is stored and no longer shows this comment.
    pub fn is_removed(
        &self,
        repository: &Repository,
        number: u64,
        comment: Option<u64>,
    ) -> Result<bool> {
        match self.thread(repository, number)? {
            Some(thread) => {
                Ok(comment.is_some_and(|id| thread.comments.iter().all(|shown| shown.id != id)))
            }
            None => self.database.exists(
                "SELECT 1 FROM deletions WHERE repository = ? AND number = ? AND comment = 0",
                (repository.id, number.cast_signed()),
            ),
        }
    }

    /// Every thread, oldest first. Each is read when its turn comes, so the store stays free.
    pub fn threads<'a>(
        &'a self,
        repository: &'a Repository,
    ) -> Result<impl Iterator<Item = Result<Thread>> + 'a> {
        let numbers = self.numbers(repository)?.into_iter();
        Ok(numbers.filter_map(|number| self.thread(repository, number).transpose()))
    }

    /// The numbers of all threads, oldest first.
    pub fn numbers(&self, repository: &Repository) -> Result<Vec<u64>> {
        let sql = "SELECT number FROM threads WHERE repository = ? ORDER BY created_at, number";
        self.database
            .rows(sql, [repository.id], |row| unsigned(row, 0))
    }

    /// What is known to be deleted or hidden in an issue: comments by their ids, and the issue itself as `None`.
    pub fn tombstones(&self, repository: &Repository, number: u64) -> Result<Vec<Option<u64>>> {
        let sql = "SELECT comment FROM deletions WHERE repository = ? AND number = ?";
        let comment = |row: &Row| Ok(Some(unsigned(row, 0)?).filter(|id| *id != 0));
        self.database
            .rows(sql, (repository.id, number.cast_signed()), comment)
    }

    /// The numbers of the threads whose title holds this text in any ASCII case, in order.
    pub(crate) fn titled(&self, repository: &Repository, text: &str) -> Result<Vec<u64>> {
        let sql =
            "SELECT number FROM threads WHERE repository = ? AND instr(lower(title), lower(?))
            ORDER BY number";
        self.database
            .rows(sql, (repository.id, text), |row| unsigned(row, 0))
    }

    /// The threads that were written or deleted after this revision.
    pub(crate) fn changed_since(&self, repository: &Repository, revision: i64) -> Result<Vec<u64>> {
        let sql = "SELECT number FROM changes WHERE repository = ? AND revision > ?";
        self.database
            .rows(sql, (repository.id, revision), |row| unsigned(row, 0))
    }

    /// How many threads and comments are stored.
    pub fn counts(&self, repository: &Repository) -> Result<(u64, u64)> {
        let sql = "SELECT (SELECT count(*) FROM threads WHERE repository = ?1),
            (SELECT count(*) FROM comments WHERE repository = ?1)";
        let counts = |row: &Row| Ok((unsigned(row, 0)?, unsigned(row, 1)?));
        Ok(self
            .database
            .row(sql, [repository.id], counts)?
            .unwrap_or_default())
    }

    /// Oldest first.
    pub fn releases(&self, repository: &Repository) -> Result<Vec<Release>> {
        let sql = "SELECT tag, published_at, notes FROM releases WHERE repository = ? ORDER BY published_at";
        self.database.rows(sql, [repository.id], |row| {
            Ok(Release {
                tag: row.get(0)?,
                published_at: time(row, 1)?.unwrap_or_default(),
                notes: row.get(2)?,
            })
        })
    }

    pub fn cursor(&self, repository: &Repository, name: &str) -> Result<Option<String>> {
        let sql = "SELECT value FROM cursors WHERE repository = ? AND name = ?";
        self.database
            .row(sql, (repository.id, name), |row| row.get(0))
    }
}

fn comment_from(row: &Row) -> rusqlite::Result<Comment> {
    Ok(Comment {
        author: Author {
            login: row.get(0)?,
            association: row.get(1)?,
            bot: row.get(2)?,
            app_id: None,
        },
        created_at: time(row, 3)?.unwrap_or_default(),
        updated_at: time(row, 4)?,
        url: row.get(5)?,
        body: row.get(6)?,
        id: unsigned(row, 7)?,
        ..Comment::default()
    })
}

/// The first columns are those of a comment.
fn thread_from(row: &Row) -> rusqlite::Result<Thread> {
    let Comment {
        id: number,
        body,
        url,
        author,
        created_at,
        updated_at,
        ..
    } = comment_from(row)?;
    Ok(Thread {
        number,
        body,
        url,
        author,
        created_at,
        updated_at,
        title: row.get(8)?,
        closed: row.get(9)?,
        closed_at: time(row, 10)?,
        state_reason: row.get(11)?,
        closing_url: row.get(12)?,
        duplicate_of: row.get(13)?,
        labels: serde_json::from_str(&row.get::<_, String>(14)?).unwrap_or_default(),
        ..Thread::default()
    })
}

fn unsigned(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn time(row: &Row, column: usize) -> rusqlite::Result<Option<Time>> {
    Ok(row
        .get::<_, Option<i64>>(column)?
        .and_then(|seconds| Time::from_timestamp(seconds, 0)))
}
