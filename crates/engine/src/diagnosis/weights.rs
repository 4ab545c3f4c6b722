//! Every number that ranks findings and causes.

/// A match starts with the weight of its signature's kind. The kinds of failure lie 25 apart.
pub mod finding {
    pub const ERROR: i32 = 100;
    pub const QUESTION: i32 = 80;
    pub const SYMPTOM: i32 = 75;
    pub const UNKNOWN: i32 = 50;
    pub const CONSEQUENCE: i32 = 3;

    /// For a signature's `rank`, up or down. A question gets half.
    pub const RANK: i32 = 12;
    /// Inspection confirms one of its causes.
    pub const PROVEN: i32 = 30;
    pub const ONLY_A_WARNING: i32 = -55;
    pub const SOURCE_CODE: i32 = -55;
    /// A sentence retells what the output says exactly.
    pub const IN_PROSE: i32 = -1;
    /// In an aside, or outside the steps that failed.
    pub const BESIDE_THE_POINT: i32 = -100;
    /// The run went on for more than so many lines after it. An unknown error gets half.
    pub const SURVIVED: [(usize, i32); 2] = [(400, -40), (100, -15)];

    /// The title quotes it. An error or a symptom then also counts as at least one of lower rank.
    pub const TITLED: i32 = 30;
    pub const TITLED_QUESTION: i32 = 13;
    pub const TITLED_UNKNOWN: i32 = 20;
    /// The whole weight of a harmless message in the title, and of an unknown error that stands only there.
    pub const HARMLESS_IN_TITLE: i32 = 30;
    pub const UNKNOWN_ONLY_IN_TITLE: i32 = 35;
}

/// A cause starts at 0, and ties keep the signature's order.
pub mod cause {
    /// For any `confirms` clue.
    pub const CONFIRMED: i32 = 6;
    /// For each `raises` or `lowers` clue, up to `MAX_CLUES` of either.
    pub const CLUE: i32 = 2;
    pub const MAX_CLUES: usize = 2;
    /// Up or down, by inspection. It is more than all clues in a text can add up to.
    pub const PROVEN: i32 = 20;
    /// The lead over the second cause that singles out the first.
    pub const CLEAR_LEAD: i32 = 2 * CLUE;
    pub const CLEAR_LEAD_IF_CONFIRMED: i32 = CLUE;
}

/// For a line of an issue that no pattern matches.
pub mod complaint {
    /// It is in quotes or a block of code, or is only pasted.
    pub const QUOTED: i32 = 2;
    pub const PASTED: i32 = 1;
    /// It has a word of trouble, a sentence introduces it as a message, or the title repeats it.
    pub const TROUBLE: i32 = 3;
    pub const INTRODUCED: i32 = 2;
    pub const TITLED: i32 = 2;
    pub const LEAST: i32 = 4;
}

/// What a pattern must share with a line that it does not match.
pub mod resemblance {
    pub const WORDS: usize = 3;
    /// The sum of their rarities: a word of one pattern in 3,000 has 8.
    pub const WEIGHT: f32 = 18.0;
    pub const COVERAGE: f32 = 0.75;
}
