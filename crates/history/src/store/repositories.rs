//! Repositories, known by id. Names are aliases: they change, and pass to other repositories.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use triage_engine::github_names::check_name;

use super::Store;

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub(crate) id: i64,
    /// None for one that has only been imported.
    pub github_id: Option<u64>,
    /// The latest `owner/name`.
    pub name: String,
    /// False unless it is known to be public.
    pub public: bool,
}

/// Names one state of a repository's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Revision {
    pub stamp: i64,
    pub number: i64,
}

const SELECT: &str = "SELECT id, github_id, name, public FROM repositories";

impl Store {
    /// Finds or adds a repository, and records its present name and, if given, its visibility.
    pub fn register(
        &self,
        name: &str,
        github_id: Option<u64>,
        public: Option<bool>,
    ) -> Result<Repository> {
        check_name(name)?;
        let named = self.repository(name)?;
        if let Some(known) = named.filter(|known| {
            public.is_none_or(|public| public == known.public)
                && (github_id.is_none() || (github_id == known.github_id && name == known.name))
        }) {
            return Ok(known);
        }

        self.database.write(|transaction| {
        let same_id = github_id
            .map(|id| by_github_id(transaction, id))
            .transpose()?
            .flatten();
        // A name that GitHub has given to another repository brings none of the old one's threads.
        let same_name = by_name(transaction, name)?
            .filter(|known| github_id.is_none() || known.github_id.is_none());
        let id = match (same_id, same_name) {
            (Some(known), Some(imported)) => absorb(transaction, known.id, imported.id)?,
            (Some(known), None) | (None, Some(known)) => known.id,
            (None, None) => {
                transaction.execute("INSERT INTO repositories (name) VALUES (?)", [name])?;
                transaction.last_insert_rowid()
            }
        };
        transaction.execute("INSERT OR REPLACE INTO names VALUES (?, ?)", (name, id))?;
        transaction.execute(
            "UPDATE repositories SET github_id = coalesce(?2, github_id), public = coalesce(?3, public),
                name = iif(?2 IS NULL, name, ?4) WHERE id = ?1",
            (id, github_id.map(u64::cast_signed), public, name),
        )?;
Ok(transaction.query_row(&format!("{SELECT} WHERE id = ?"), [id], from_row)?)
})
    }

    /// The repository that has, or last had, this name.
    pub fn repository(&self, name: &str) -> Result<Option<Repository>> {
        self.database.with(|connection| by_name(connection, name))
    }

    pub fn repository_by_id(&self, github_id: u64) -> Result<Option<Repository>> {
        self.database
            .with(|connection| by_github_id(connection, github_id))
    }

    pub fn repositories(&self) -> Result<Vec<Repository>> {
        self.database
            .rows(&format!("{SELECT} ORDER BY name"), [], from_row)
    }

    /// Every name that the repository has had and that no other has taken.
    pub fn names(&self, repository: &Repository) -> Result<Vec<String>> {
        let sql = "SELECT name FROM names WHERE repository = ?";
        self.database.rows(sql, [repository.id], |row| row.get(0))
    }

    pub(crate) fn revision(&self, repository: &Repository) -> Result<Revision> {
        let sql = "SELECT stamp, revision FROM repositories WHERE id = ?";
        let revision = |row: &Row| {
            Ok(Revision {
                stamp: row.get(0)?,
                number: row.get(1)?,
            })
        };
        self.database
            .row(sql, [repository.id], revision)?
            .ok_or_else(|| repository.gone())
    }

    pub(crate) fn delete_repository(&self, repository: &Repository) -> Result<()> {
        self.database
            .execute("DELETE FROM repositories WHERE id = ?", [repository.id])?;
        self.database.erase_log()
    }
}

impl Repository {
    pub(super) fn gone(&self) -> anyhow::Error {
        anyhow::anyhow!("the history of {} has been removed", self.name)
    }
}

/// Moves an imported history into the repository that turns out to have its name.
fn absorb(connection: &Connection, into: i64, imported: i64) -> Result<i64> {
    connection.execute_batch(&format!(
        "PRAGMA defer_foreign_keys = ON;
         DELETE FROM threads WHERE repository = {imported}
            AND number IN (SELECT number FROM changes WHERE repository = {into});
         UPDATE threads SET repository = {into} WHERE repository = {imported};
         UPDATE comments SET repository = {into} WHERE repository = {imported};
         UPDATE repositories SET stamp = random() WHERE id = {into};
         DELETE FROM repositories WHERE id = {imported}"
    ))?;
    Ok(into)
}

fn by_name(connection: &Connection, name: &str) -> Result<Option<Repository>> {
    find(
        connection,
        "id = (SELECT repository FROM names WHERE name = ?)",
        [name],
    )
}

fn by_github_id(connection: &Connection, github_id: u64) -> Result<Option<Repository>> {
    find(connection, "github_id = ?", [github_id.cast_signed()])
}

fn find(
    connection: &Connection,
    condition: &str,
    params: impl Params,
) -> Result<Option<Repository>> {
    let mut select = connection.prepare_cached(&format!("{SELECT} WHERE {condition}"))?;
    Ok(select.query_row(params, from_row).optional()?)
}

fn from_row(row: &Row) -> rusqlite::Result<Repository> {
    Ok(Repository {
        id: row.get(0)?,
        github_id: row.get::<_, Option<i64>>(1)?.map(i64::cast_unsigned),
        name: row.get(2)?,
        public: row.get(3)?,
    })
}
