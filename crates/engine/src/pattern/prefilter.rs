//! Finds thousands of literals in one pass, with next to no set-up.
//!
//! An Aho-Corasick automaton of this size takes longer to build than an issue takes to diagnose,
//! and reads every byte. This samples the text instead: a literal of `gram + stride - 1` bytes
//! covers a whole sample wherever it starts, so only samples are looked up.

use triage_literals::pattern::MIN_LITERAL;

use crate::budget::Deadline;

const MIN_SLOTS: usize = 4096;
/// A long log is worth a sparser table, as long as that stays in the cache.
const MAX_SPARSE_SLOTS: usize = 1 << 16;
const BLOCK: usize = 32;
const TALLY_BITS: u32 = 18;
const STEPS_BETWEEN_CLOCKS: u32 = 1 << 14;
const NONE: u32 = u32::MAX;

/// Whose literal was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Signature { entry: u32, pattern: u32 },
    Watchlist { literal: u32 },
}

pub struct Prefilter {
    bytes: Vec<u8>,
    long: Samples<8, 4>,
    short: Samples<4, 2>,
}

#[derive(Clone, Copy)]
struct Literal {
    start: u32,
    len: u32,
    /// Where in the literal the first of its pieces starts.
    offset: u32,
    owner: Owner,
}

/// A hash table of `GRAM`-byte pieces of literals, probed every `STRIDE` bytes.
/// A literal has `STRIDE` pieces, each a byte further on, so piece `n` is of literal `n / STRIDE`.
struct Samples<const GRAM: usize, const STRIDE: usize> {
    literals: Vec<Literal>,
    /// A Bloom filter for each slot, which most samples fail.
    filters: Vec<u32>,
    first_pieces: Vec<u32>,
    next_pieces: Vec<u32>,
}

impl Prefilter {
    /// Takes folded literals. One that is too short is left out.
    pub fn new<'a>(literals: impl Iterator<Item = (Owner, &'a [u8])>) -> Self {
        let (mut bytes, mut long, mut short) = (Vec::new(), Vec::new(), Vec::new());
        for (owner, text) in literals.filter(|(_, text)| text.len() >= MIN_LITERAL) {
            let (list, covered) = if text.len() >= Samples::<8, 4>::COVERED {
                (&mut long, Samples::<8, 4>::COVERED)
            } else {
                (&mut short, Samples::<4, 2>::COVERED)
            };
            let offset = (text.len() - covered) as u32 / 2;
            list.push(Literal {
                start: bytes.len() as u32,
                len: text.len() as u32,
                offset,
                owner,
            });
            bytes.extend_from_slice(text);
        }
        Self {
            long: Samples::new(long, &bytes, MIN_SLOTS),
            short: Samples::new(short, &bytes, MIN_SLOTS),
            bytes,
        }
    }

    /// Finds the same for the owners that are still wanted, and is faster on text like `sample`:
    /// it knows each literal by the part of it that is rarest there.
    pub fn tuned(&self, sample: &[u8], is_wanted: impl Fn(Owner) -> bool + Copy) -> Self {
        Self {
            long: self.long.tuned(&self.bytes, sample, is_wanted),
            short: self.short.tuned(&self.bytes, sample, is_wanted),
            bytes: self.bytes.clone(),
        }
    }

    /// Reports each literal in folded text with the position of its second byte: the first may be
    /// the break before the line. The places of one literal come in order.
    pub fn find(&self, folded: &[u8], deadline: Deadline, found: impl FnMut(Owner, usize)) {
        let mut search = Search {
            deadline,
            found,
            steps: 0,
            is_late: false,
        };
        self.long.find(&self.bytes, folded, &mut search);
        self.short.find(&self.bytes, folded, &mut search);
    }
}

/// Thousands of literals can share a piece, so even this pass needs a deadline.
struct Search<F> {
    deadline: Deadline,
    found: F,
    steps: u32,
    is_late: bool,
}

impl<F> Search<F> {
    fn has_time(&mut self) -> bool {
        self.steps = self.steps.wrapping_add(1);
        self.is_late |=
            self.steps.is_multiple_of(STEPS_BETWEEN_CLOCKS) && self.deadline.has_passed();
        !self.is_late
    }
}

impl Literal {
    fn text<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.start as usize..][..self.len as usize]
    }
}

impl<const GRAM: usize, const STRIDE: usize> Samples<GRAM, STRIDE> {
    /// The bytes that a literal's pieces cover together.
    const COVERED: usize = GRAM + STRIDE - 1;

    fn new(literals: Vec<Literal>, bytes: &[u8], min_slots: usize) -> Self {
        let pieces = literals.len() * STRIDE;
        let slots = (pieces / 2).max(min_slots).next_power_of_two();
        let (mut filters, mut first_pieces) = (vec![0; slots], vec![NONE; slots]);
        let mut next_pieces = Vec::with_capacity(pieces);
        for literal in &literals {
            for gram in literal.text(bytes)[literal.offset as usize..]
                .windows(GRAM)
                .take(STRIDE)
            {
                let hash = Self::hash(gram);
                let slot = slot_of(hash, slots);
                filters[slot] |= filter_bits(hash);
                let piece = next_pieces.len() as u32;
                next_pieces.push(std::mem::replace(&mut first_pieces[slot], piece));
            }
        }
        Self {
            literals,
            filters,
            first_pieces,
            next_pieces,
        }
    }

    fn tuned(&self, bytes: &[u8], sample: &[u8], is_wanted: impl Fn(Owner) -> bool) -> Self {
        let place = |gram| (Self::hash(gram) >> (64 - TALLY_BITS)) as usize;
        let mut tally = vec![0u16; 1 << TALLY_BITS];
        for gram in sample.windows(GRAM) {
            tally[place(gram)] = tally[place(gram)].saturating_add(1);
        }
        let mut counts = Vec::new();
        let tune = |literal: &Literal| {
            counts.clear();
            counts.extend(
                literal
                    .text(bytes)
                    .windows(GRAM)
                    .map(|gram| u32::from(tally[place(gram)])),
            );
            let cost = |offset: &u32| counts[*offset as usize..][..STRIDE].iter().sum::<u32>();
            let offset = match cost(&literal.offset) {
                0 => None,
                _ => (0..=literal.len - Self::COVERED as u32).min_by_key(cost),
            };
            Literal {
                offset: offset.unwrap_or(literal.offset),
                ..*literal
            }
        };
        let wanted = self
            .literals
            .iter()
            .filter(|literal| is_wanted(literal.owner));
        let slots = (4 * self.next_pieces.len()).clamp(MIN_SLOTS, MAX_SPARSE_SLOTS);
        Self::new(wanted.map(tune).collect(), bytes, slots)
    }

    /// Of the first `GRAM` bytes.
    #[inline(always)]
    fn hash(text: &[u8]) -> u64 {
        let mut word = [0; 8];
        word[..GRAM].copy_from_slice(&text[..GRAM]);
        u64::from_le_bytes(word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline(never)]
    fn find(&self, bytes: &[u8], text: &[u8], search: &mut Search<impl FnMut(Owner, usize)>) {
        let filters = &self.filters[..];
        assert!(filters.len().is_power_of_two());
        let mut probe = |sample: &[u8], at: usize| {
            let hash = Self::hash(sample);
            let (slot, bits) = (slot_of(hash, filters.len()), filter_bits(hash));
            if filters[slot] & bits == bits {
                self.verify(slot, bytes, text, at, search);
            }
        };
        // With a block's size known, this is unrolled and has no bounds to check.
        let mut at = 0;
        while let Some(block) = text[at..].first_chunk::<{ BLOCK + 8 }>() {
            for sample in 0..BLOCK / STRIDE {
                probe(&block[sample * STRIDE..], at + sample * STRIDE);
            }
            at += BLOCK;
        }
        while at + GRAM <= text.len() {
            probe(&text[at..], at);
            at += STRIDE;
        }
    }

    #[cold]
    #[inline(never)]
    fn verify(
        &self,
        slot: usize,
        bytes: &[u8],
        text: &[u8],
        at: usize,
        search: &mut Search<impl FnMut(Owner, usize)>,
    ) {
        let mut piece = self.first_pieces[slot] as usize;
        while let Some(literal) = self.literals.get(piece / STRIDE)
            && search.has_time()
        {
            let (wanted, offset) = (
                literal.text(bytes),
                literal.offset as usize + piece % STRIDE,
            );
            if wanted[offset..][..GRAM] == text[at..][..GRAM]
                && let Some(start) = at.checked_sub(offset)
                && text[start..].starts_with(wanted)
            {
                (search.found)(literal.owner, start + 1);
            }
            piece = self.next_pieces[piece] as usize;
        }
    }
}

/// A product's low bits depend on few of the bytes, so only the high ones are used.
#[inline(always)]
fn slot_of(hash: u64, slots: usize) -> usize {
    (hash >> 36) as usize & (slots - 1)
}

#[inline(always)]
fn filter_bits(hash: u64) -> u32 {
    /// Each has up to three bits. A look-up is cheaper than the shifts.
    static MASKS: [u32; 512] = {
        let mut masks = [0; 512];
        let mut index = 0;
        while index < 512 {
            let mixed = (index as u32).wrapping_mul(0x9e37_79b9);
            masks[index] = 1 << (index % 32) | 1 << (mixed >> 27) | 1 << (mixed >> 17 & 31);
            index += 1;
        }
        masks
    };
    MASKS[(hash >> 55) as usize]
}
