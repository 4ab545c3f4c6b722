//! The tantivy schema. Each post is a document with its time, so a search can stop at any moment.

use std::sync::LazyLock;

use tantivy::schema::{FAST, Field, INDEXED, STORED, Schema};
use tantivy::store::Compressor;
use tantivy::{IndexBuilder, IndexSettings, TantivyDocument};

use super::analyzer::{Analyzer, Term, combine};
use super::profile::{NEVER, Profile, seconds};
use crate::thread::{Comment, Thread};

/// Raise this when the analyzer, the profile or the schema changes: older indexes are then rebuilt.
pub const FORMAT: u32 = 4;

const IN_TITLE: Term = 3;

pub struct Layout {
    schema: Schema,
    pub terms: Field,
    /// The thread's number, on all its posts.
    pub number: Field,
    /// The thread's number, on its opening post alone.
    pub opening: Field,
    pub profile: Field,
    time: Field,
    length: Field,
    closed: Field,
    answered: Field,
}

pub static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let mut schema = Schema::builder();
    let plain = || tantivy::schema::NumericOptions::default().set_indexed();
    Layout {
        terms: schema.add_u64_field("terms", plain()),
        opening: schema.add_u64_field("opening", plain()),
        number: schema.add_u64_field("number", INDEXED | FAST),
        profile: schema.add_bytes_field("profile", STORED),
        time: schema.add_u64_field("time", FAST),
        length: schema.add_u64_field("length", FAST),
        // These two are 0 on a comment.
        closed: schema.add_u64_field("closed", FAST),
        answered: schema.add_u64_field("answered", FAST),
        schema: schema.build(),
    }
});

pub fn in_title(term: Term) -> Term {
    combine(IN_TITLE, term)
}

impl Layout {
    pub fn builder(&self) -> IndexBuilder {
        // Hashes do not compress, and each query reads a hundred scattered profiles.
        let settings = IndexSettings {
            docstore_compression: Compressor::None,
            docstore_compress_dedicated_thread: false,
            docstore_blocksize: 2048,
            ..IndexSettings::default()
        };
        IndexBuilder::new()
            .schema(self.schema.clone())
            .settings(settings)
    }

    pub fn documents(&self, analyzer: &mut Analyzer, thread: &Thread) -> Vec<TantivyDocument> {
        let (profile, comment_words) = Profile::read(analyzer, thread);
        let terms = &profile.terms;
        let answer = thread.comments.iter().find(|Comment { author, .. }| {
            !author.bot && (author.is_maintainer() || author.login == thread.author.login)
        });
        let answered = answer.map_or(NEVER, |comment| seconds(comment.created_at));
        let times = [profile.posts[0].time, profile.closed.max(1), answered];
        let mut opening = self.document(thread.number, times, &terms.words, &terms.errors);
        for run in terms.title.chunk_by(Term::eq) {
            opening.add_u64(self.terms, in_title(run[0]).into());
        }
        opening.add_u64(self.opening, thread.number);
        opening.add_bytes(self.profile, &profile.to_bytes());

        let comments = profile.posts[1..]
            .iter()
            .zip(&comment_words)
            .filter(|(_, words)| !words.is_empty());
        let comments = comments.map(|(post, words)| {
            self.document(thread.number, [post.time, 0, 0], words, &post.errors)
        });
        [opening].into_iter().chain(comments).collect()
    }

    fn document(
        &self,
        number: u64,
        times: [u32; 3],
        words: &[Term],
        errors: &[Term],
    ) -> TantivyDocument {
        let mut document = TantivyDocument::new();
        let distinct = words.chunk_by(Term::eq).map(|run| &run[0]);
        document.add_u64(self.number, number);
        document.add_u64(self.length, distinct.clone().count() as u64);
        for (field, time) in [self.time, self.closed, self.answered]
            .into_iter()
            .zip(times)
        {
            document.add_u64(field, time.into());
        }
        for &term in distinct.chain(errors) {
            document.add_u64(self.terms, term.into());
        }
        document
    }
}
