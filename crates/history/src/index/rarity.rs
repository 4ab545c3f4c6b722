//! In how many threads each term occurs: a table by hash, so that a look-up is one memory access.

use anyhow::Result;
use tantivy::directory::OwnedBytes;

use super::analyzer::{Analyzer, Term};
use super::profile::{Profile, Terms};

const SLOTS_PER_THREAD: usize = 2048;
const MIN_SLOTS: usize = 1 << 16;
const MAX_SLOTS: usize = 1 << 24;
/// A slot holds `STEPS * ln(count)`, in a byte.
const STEPS: f32 = 16.0;
/// As if this many unrelated threads were there too, so that a word in two of three is not worthless.
const PRIOR_THREADS: f32 = 30.0;
/// Messages and words that say little anywhere, which a small tracker cannot learn from its own threads.
const COMMONPLACE: &str = include_str!("commonplace.txt");
/// How many of the imagined threads have each of them.
const COMMONPLACE_COUNT: usize = 8;

pub struct Rarity {
    /// The slots, then the number of threads, the opstamp and a checksum, of eight bytes each.
    bytes: OwnedBytes,
    slots: usize,
    weights: [f32; 256],
    template_step: u8,
    /// How many operations the index had seen when the terms were counted.
    pub opstamp: u64,
}

impl Rarity {
    pub fn count(
        profiles: impl Iterator<Item = Result<Profile>>,
        threads: usize,
        opstamp: u64,
    ) -> Result<Self> {
        let slots = (threads * SLOTS_PER_THREAD)
            .next_power_of_two()
            .clamp(MIN_SLOTS, MAX_SLOTS);
        let mut counts = vec![0u16; slots];
        for profile in profiles {
            // The title's words are among the others.
            for list in &profile?.terms.lists()[1..] {
                for run in list.chunk_by(Term::eq) {
                    let count = &mut counts[run[0] as usize & (slots - 1)];
                    *count = count.saturating_add(1);
                }
            }
        }
        let floor = u16::try_from(COMMONPLACE_COUNT + threads / 50).unwrap_or(u16::MAX);
        let commonplace = Terms::read(&mut Analyzer::default(), "", COMMONPLACE, |_| false);
        for term in [commonplace.words, commonplace.pairs, commonplace.errors].concat() {
            let count = &mut counts[term as usize & (slots - 1)];
            *count = floor.max(*count);
        }
        let mut bytes: Vec<u8> = counts
            .into_iter()
            .map(|count| if count > 1 { step(count.into()) } else { 0 })
            .collect();
        bytes.extend((threads as u64).to_le_bytes());
        bytes.extend(opstamp.to_le_bytes());
        bytes.extend(checksum(&bytes));
        Ok(Self::new(
            OwnedBytes::new(bytes),
            slots,
            threads as f32,
            opstamp,
        ))
    }

    pub fn from_bytes(bytes: OwnedBytes) -> Option<Self> {
        let (table, trailer) = bytes.split_last_chunk::<24>()?;
        let field = |index: usize| u64::from_le_bytes(trailer.as_chunks().0[index]);
        let (slots, threads, opstamp) = (table.len(), field(0), field(1));
        slots
            .is_power_of_two()
            .then(|| Self::new(bytes, slots, threads as f32, opstamp))
    }

    fn new(bytes: OwnedBytes, slots: usize, threads: f32, opstamp: u64) -> Self {
        let rarity = |count: f32| ((threads + PRIOR_THREADS) / (count + 0.5)).ln();
        let weights = std::array::from_fn(|step| {
            (rarity((step as f32 / STEPS).exp()) / rarity(1.0)).max(0.01)
        });
        let template_step = step((threads.sqrt() / 4.0).max(4.0));
        Self {
            bytes,
            slots,
            weights,
            template_step,
            opstamp,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_intact(&self) -> bool {
        self.bytes
            .split_last_chunk()
            .is_some_and(|(contents, sum)| checksum(contents) == *sum)
    }

    /// From 1 for a term that at most one thread has, down to almost 0 for one that all have.
    pub fn weight(&self, term: Term) -> f32 {
        self.weights[usize::from(self.step_of(term))]
    }

    /// Whether so many threads have this line that it comes from a form or is boilerplate output.
    pub fn is_template(&self, line: Term) -> bool {
        self.step_of(line) >= self.template_step
    }

    fn step_of(&self, term: Term) -> u8 {
        self.bytes[term as usize & (self.slots - 1)]
    }
}

fn step(count: f32) -> u8 {
    (count.ln() * STEPS).round() as u8
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    u64::from(crc.sum()).to_le_bytes()
}
