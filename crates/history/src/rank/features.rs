//! The measures by which a candidate is judged. `weights.toml` names them.

use std::collections::HashMap;

use super::query::{Query, Vector};
use crate::index::Rarity;
use crate::index::analyzer::Term;
use crate::index::profile::{NEVER, Profile, Seconds};

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Features {
            $($(#[$doc])* pub $name: f32,)*
        }

        impl Features {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn values(&self) -> [f32; Self::NAMES.len()] {
                [$(self.$name),*]
            }
        }
    };
}

features! {
    /// Cosines, with words weighted by their rarity.
    words,
    titles,
    title_in_thread,
    title_in_report,
    pairs,
    grams,
    errors,
    /// What an error in a comment adds to `errors`.
    comment_errors,
    /// How much of the decisive line the thread holds, less for a commonplace line.
    decisive,
    /// How much of the report's title the thread holds, with its comments.
    title_covered,
    /// The logarithm of the weight of the words that both have.
    shared_words,
    /// 1 if the thread names the error's symbol, header or library, and -1 if it does not.
    subject,
    /// The same measures as a part of the best among the candidates.
    words_of_best,
    titles_of_best,
    title_in_thread_of_best,
    title_in_report_of_best,
    pairs_of_best,
    grams_of_best,
    errors_of_best,
    title_covered_of_best,
    /// The search scores of the opening post and of its best comment, likewise.
    opening_of_best,
    comment_of_best,
    /// How much more alike a duplicate of this thread is than the thread itself, likewise.
    through_duplicate_of_best,
    /// How alike the best candidate is that links this thread, likewise.
    through_link_of_best,
    /// Logarithms of days, and of the count of posts.
    age,
    closed_for,
    comments,
    open,
    is_duplicate,
    same_author,
}

pub struct Candidate {
    pub profile: Profile,
    pub features: Features,
    /// Whether the thread holds the report's own, distinctive error.
    pub same_error: bool,
}

/// A decisive line of this weight, about that of four rare terms, tells one problem from another.
const DISTINCTIVE: f32 = 2.0;
const SAME_ERROR_COVERAGE: f32 = 0.85;
const NEAR_COPY: f32 = 0.6;
/// A weight of shared words, about that of one rare word in both titles.
const SUBSTANTIAL: f32 = 2.8;

impl Candidate {
    pub fn new(query: &Query, profile: Profile, rarity: &Rarity, now: Seconds) -> Self {
        let terms = &profile.terms;
        let vector = |terms: &[_]| Vector::new(terms, rarity);
        let (words, title) = (vector(&terms.words), vector(&terms.title));
        let has_errors = query.errors.norm > 0.0;
        let error_cosine = |errors: &[_]| {
            if has_errors {
                query.errors.cosine(&vector(errors))
            } else {
                0.0
            }
        };
        let errors = error_cosine(&terms.errors);
        let comments = profile.posts[1..]
            .iter()
            .map(|post| &post.errors[..])
            .filter(|errors| !errors.is_empty());
        let pasted = comments
            .clone()
            .map(|errors| query.decisive.coverage(&[errors]));
        let coverage = pasted.fold(
            query.quoted.coverage(&[&terms.words, &terms.pairs]),
            f32::max,
        );
        let subject = query.shares_subject(&profile);
        let is_distinctive = subject.unwrap_or(query.quoted.norm >= DISTINCTIVE);
        let same_symbol = comments
            .clone()
            .chain([&terms.errors[..]])
            .any(|errors| query.symbol.coverage(&[errors]) > 0.99);
        let said = profile.posts.iter().map(|post| &post.new_words[..]);
        let all_words: Vec<&[Term]> = said.chain([&terms.words[..]]).collect();
        let days_since = |time| (now.saturating_sub(time) as f32 / 86_400.0).ln_1p();
        let features = Features {
            title_covered: query.title.coverage(&all_words),
            closed_for: days_since(profile.closed),
            words: query.words.cosine(&words),
            titles: query.title.cosine(&title),
            title_in_thread: query.title.cosine(&words),
            title_in_report: query.words.cosine(&title),
            pairs: query.pairs.cosine(&vector(&terms.pairs)),
            grams: query.grams.cosine(&vector(&terms.grams)),
            errors,
            comment_errors: comments.map(error_cosine).fold(errors, f32::max) - errors,
            decisive: coverage * coverage * (query.quoted.norm / DISTINCTIVE).min(1.0),
            subject: subject.map_or(0.0, |shared| if shared { 1.0 } else { -1.0 }),
            age: days_since(profile.posts[0].time),
            comments: (profile.posts.len() as f32).ln(),
            shared_words: query.words.dot(&words).ln_1p(),
            open: f32::from(profile.closed == NEVER),
            is_duplicate: f32::from(profile.posts.iter().any(|post| !post.originals.is_empty())),
            ..Features::default()
        };
        Self {
            profile,
            features,
            same_error: same_symbol || is_distinctive && coverage >= SAME_ERROR_COVERAGE,
        }
    }

    /// Whether the two say much the same in the same words.
    pub fn is_near_copy(&self) -> bool {
        let features = &self.features;
        (features.words + features.pairs + features.grams) / 3.0 >= NEAR_COPY
    }

    /// Whether the two share no more than "build fails", which may be all that either says.
    pub fn is_vague(&self) -> bool {
        self.features.shared_words < SUBSTANTIAL.ln_1p()
    }

    /// One rough figure, for passing credit along links.
    fn similarity(&self) -> f32 {
        let features = &self.features;
        (features.words + features.pairs) / 2.0 + (features.grams + features.errors) / 4.0
    }
}

/// Fills in the features that depend on the other candidates.
pub fn compare(candidates: &mut [Candidate]) {
    let mut linked: HashMap<u64, (f32, f32)> = HashMap::new();
    for candidate in candidates.iter() {
        for post in &candidate.profile.posts {
            for number in &post.links {
                let (by_link, by_duplicate) = linked.entry(u64::from(*number)).or_default();
                *by_link = by_link.max(candidate.similarity());
                if post.originals.contains(number) {
                    *by_duplicate = by_duplicate.max(candidate.similarity());
                }
            }
        }
    }
    let best = candidates
        .iter()
        .map(Candidate::similarity)
        .fold(0.0, f32::max);
    for candidate in candidates.iter_mut() {
        let (by_link, by_duplicate) = linked
            .get(&candidate.profile.number)
            .copied()
            .unwrap_or_default();
        let similarity = candidate.similarity();
        let features = &mut candidate.features;
        features.through_link_of_best = part(by_link, best);
        features.through_duplicate_of_best = part((by_duplicate - similarity).max(0.0), best);
    }

    type Pick = fn(&mut Features) -> (f32, &mut f32);
    let relative: [Pick; 10] = [
        |f| (f.title_covered, &mut f.title_covered_of_best),
        |f| (f.words, &mut f.words_of_best),
        |f| (f.titles, &mut f.titles_of_best),
        |f| (f.title_in_thread, &mut f.title_in_thread_of_best),
        |f| (f.title_in_report, &mut f.title_in_report_of_best),
        |f| (f.pairs, &mut f.pairs_of_best),
        |f| (f.grams, &mut f.grams_of_best),
        |f| (f.errors, &mut f.errors_of_best),
        |f| (f.opening_of_best, &mut f.opening_of_best),
        |f| (f.comment_of_best, &mut f.comment_of_best),
    ];
    for pick in relative {
        let best = candidates
            .iter_mut()
            .map(|candidate| pick(&mut candidate.features).0)
            .fold(0.0, f32::max);
        for candidate in candidates.iter_mut() {
            let (value, of_best) = pick(&mut candidate.features);
            *of_best = part(value, best);
        }
    }
}

/// The constant keeps the ratio low when even the best value is small.
fn part(value: f32, best: f32) -> f32 {
    value / (best + 0.05)
}
