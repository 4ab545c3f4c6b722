//! Reads one commit of an index. It takes no lock and writes nothing.

use anyhow::{Context, Result};
use tantivy::columnar::Column;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::store::StoreReader;
use tantivy::{DocId, Index, SegmentReader};

use super::analyzer::Term;
use super::layout::LAYOUT;
use super::profile::{Profile, Seconds};
use super::rarity::Rarity;

/// Scores fall with the square root of a post's distinct words plus this.
const LENGTH_PRIOR: f32 = 40.0;

pub struct Snapshot {
    segments: Segments,
    pub rarity: Rarity,
}

pub struct Segments(Vec<Segment>);

struct Segment {
    reader: SegmentReader,
    profiles: StoreReader,
    number: Column<u64>,
    /// For each post, its time and what its score is divided by. Every search reads most of them.
    posts: Vec<(u64, f32)>,
    closed: Vec<Option<u64>>,
    answered: Column<u64>,
}

/// A post that shares terms with the query.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub number: u64,
    pub score: f32,
    pub kind: HitKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HitKind {
    Unanswered,
    /// Open, with a comment by its author or a maintainer, and so perhaps solved.
    Discussed,
    Closed,
    Comment,
}

/// The best hits so far.
struct TopHits {
    hits: Vec<Hit>,
    limit: usize,
    /// A lower score can no longer win a place.
    floor: f32,
}

impl TopHits {
    fn new(limit: usize) -> Self {
        Self {
            hits: Vec::new(),
            limit,
            floor: 0.0,
        }
    }

    fn add(&mut self, hit: Hit) {
        self.hits.push(hit);
        if self.hits.len() > 2 * self.limit {
            self.trim();
        }
    }

    fn trim(&mut self) {
        if self.hits.len() > self.limit {
            let order =
                |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(a.number.cmp(&b.number));
            self.floor = self.hits.select_nth_unstable_by(self.limit, order).1.score;
            self.hits.truncate(self.limit);
        }
    }
}

impl Snapshot {
    pub fn new(segments: Segments, rarity: Rarity) -> Self {
        Self { segments, rarity }
    }

    /// The best `limit` posts of each kind from before `time`, as things stood then.
    ///
    /// Each kind has its own limit, so that a flood of open reports cannot hide a solved one.
    pub fn search(
        &self,
        query: &[(Term, f32)],
        time: Seconds,
        limit: impl Fn(HitKind) -> usize,
    ) -> Result<Vec<Hit>> {
        let kinds = [
            HitKind::Unanswered,
            HitKind::Discussed,
            HitKind::Closed,
            HitKind::Comment,
        ];
        let mut by_kind = kinds.map(|kind| TopHits::new(limit(kind)));
        let mut floor = 0.0;
        for segment in &self.segments.0 {
            // Threads are mostly indexed in the order of their dates, so a replay need not read the later ones.
            let is_earlier = |(posted, _): &(u64, f32)| *posted < time.into();
            let end = segment
                .posts
                .iter()
                .rposition(is_earlier)
                .map_or(0, |last| last + 1);
            let mut sums = vec![0f32; end];
            for &(term, weight) in query {
                segment.visit(LAYOUT.terms, term.into(), end, |document| {
                    sums[document as usize] += weight
                })?;
            }
            for ((sum, &(posted, divisor)), document) in sums.iter().zip(&segment.posts).zip(0..) {
                let score = sum / divisor;
                // No branch until all is known: most posts share a common word or two, and cannot win a place.
                if (score >= floor) & (score > 0.0) & (posted < time.into())
                    && let Some(kind) = segment.kind(document, time.into())
                    && score >= by_kind[kind as usize].floor
                    && let Some(number) = segment.number.first(document)
                {
                    by_kind[kind as usize].add(Hit {
                        number,
                        score,
                        kind,
                    });
                    floor = by_kind
                        .iter()
                        .map(|best| best.floor)
                        .fold(f32::MAX, f32::min);
                }
            }
        }
        by_kind.iter_mut().for_each(TopHits::trim);
        Ok(by_kind.into_iter().flat_map(|best| best.hits).collect())
    }

    pub fn profile(&self, number: u64) -> Result<Option<Profile>> {
        for segment in &self.segments.0 {
            let mut alive = None;
            segment.visit(LAYOUT.opening, number, segment.posts.len(), |document| {
                alive = alive
                    .or(Some(document).filter(|&document| !segment.reader.is_deleted(document)));
            })?;
            if let Some(document) = alive {
                return segment.profile(document).map(Some);
            }
        }
        Ok(None)
    }
}

impl Segments {
    pub fn open(index: &Index) -> Result<Self> {
        let open = |segment: &tantivy::Segment| {
            let reader = SegmentReader::open(segment)?;
            let column = |name| reader.fast_fields().u64(name);
            let documents = Vec::from_iter(0..reader.max_doc());
            let all = |name| {
                let mut values = vec![None; documents.len()];
                column(name)?.first_vals(&documents, &mut values);
                anyhow::Ok(values)
            };
            Ok(Segment {
                profiles: reader.get_store_reader(0)?,
                number: column("number")?,
                posts: (all("time")?.into_iter().zip(all("length")?))
                    .map(|(time, length)| {
                        (
                            time.unwrap_or(u64::MAX),
                            (length.unwrap_or_default() as f32 + LENGTH_PRIOR).sqrt(),
                        )
                    })
                    .collect(),
                closed: all("closed")?,
                answered: column("answered")?,
                reader,
            })
        };
        index
            .searchable_segments()?
            .iter()
            .map(open)
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn documents(&self) -> u64 {
        self.0
            .iter()
            .map(|segment| u64::from(segment.reader.num_docs()))
            .sum()
    }

    pub fn count_terms(&self, opstamp: u64) -> Result<Rarity> {
        let openings = || {
            self.0.iter().flat_map(|segment| {
                let alive = segment.reader.doc_ids_alive();
                alive
                    .filter(|&document| segment.closed[document as usize] != Some(0))
                    .map(move |document| (segment, document))
            })
        };
        Rarity::count(
            openings().map(|(segment, document)| segment.profile(document)),
            openings().count(),
            opstamp,
        )
    }
}

impl Segment {
    /// The documents before `end` that have the value.
    fn visit(
        &self,
        field: Field,
        value: u64,
        end: usize,
        mut visit: impl FnMut(DocId),
    ) -> Result<()> {
        let term = tantivy::Term::from_field_u64(field, value);
        let postings = self
            .reader
            .inverted_index(field)?
            .read_block_postings(&term, IndexRecordOption::Basic)?;
        let Some(mut postings) = postings else {
            return Ok(());
        };
        let is_before = |document: &DocId| (*document as usize) < end;
        while postings.docs().first().is_some_and(is_before) {
            let block = postings.docs();
            let block = &block[..block.partition_point(is_before)];
            block.iter().copied().for_each(&mut visit);
            postings.advance();
        }
        Ok(())
    }

    /// What a post was at `time`. None if it has been deleted.
    fn kind(&self, document: DocId, time: u64) -> Option<HitKind> {
        if self.reader.is_deleted(document) {
            return None;
        }
        Some(match self.closed[document as usize]? {
            0 => HitKind::Comment,
            closed if closed < time => HitKind::Closed,
            _ if self.answered.first(document)? < time => HitKind::Discussed,
            _ => HitKind::Unanswered,
        })
    }

    /// The profile is a document's only stored field. It is read in place, since tantivy would copy it byte by byte.
    fn profile(&self, document: DocId) -> Result<Profile> {
        Profile::from_end_of(&self.profiles.get_document_bytes(document)?)
            .context("a thread's profile is damaged")
    }
}
