//! Finds the end of a line and what cleaning it needs, sixteen bytes at a time.
//! Most lines of a build log need none, and this is all the work that they get.

use wide::i8x16;

const LANES: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineScan {
    /// The bytes before the line's LF or CRLF.
    pub len: usize,
    /// Where the next line starts.
    pub next: usize,
    /// It has a control character other than a tab, or a character outside ASCII.
    pub unusual: bool,
    /// It has `[`, `&`, `<`, `\n` or `_Z` in a way that needs a closer look.
    pub suspect: bool,
    /// It has a tab, or a `|` before a space or the end: some prefixes end so.
    pub columns: bool,
    /// No tab or run of spaces starts at or after this byte.
    pub tidy_from: usize,
}

/// Scans the first line of `text`.
#[inline]
pub fn scan_line(text: &[u8]) -> LineScan {
    let mut found = LineScan::default();
    let mut at = 0;
    loop {
        let masks = match text[at..].first_chunk() {
            Some(window) => Masks::of(window),
            None => {
                let mut padded = [b'\n'; LANES + 1];
                padded[..text.len() - at].copy_from_slice(&text[at..]);
                Masks::of(&padded)
            }
        };
        // All bits before the first line end, which is every bit if there is none.
        let in_line = masks.end.wrapping_sub(1) & !masks.end;
        found.unusual |= masks.unusual & in_line != 0;
        found.suspect |= masks.suspect & in_line != 0;
        found.columns |= masks.columns & in_line != 0;
        if let Some(last) = (masks.loose & in_line).checked_ilog2() {
            found.tidy_from = at + last as usize + 1;
        }
        if masks.end != 0 {
            found.len = at + masks.end.trailing_zeros() as usize;
            let ending = if text.get(found.len) == Some(&b'\r') {
                2
            } else {
                1
            };
            found.next = found.len + ending;
            return found;
        }
        at += LANES;
    }
}

/// One bit for each byte of a window.
struct Masks {
    end: u32,
    unusual: u32,
    suspect: u32,
    columns: u32,
    loose: u32,
}

impl Masks {
    #[inline(always)]
    fn of(window: &[u8; LANES + 1]) -> Self {
        let load = |bytes: &[u8]| -> i8x16 { wide::bytemuck::pod_read_unaligned(bytes) };
        let (this, next) = (load(&window[..LANES]), load(&window[1..]));
        let all = |byte: u8| i8x16::splat(byte as i8);
        let is = |byte: u8| this.simd_eq(all(byte));
        let before = |byte: u8| next.simd_eq(all(byte));
        let tab = is(b'\t');
        // Bytes outside ASCII are negative.
        let unusual = (this.simd_lt(all(b' ')) ^ tab) | is(0x7F);
        let before_digit = next.simd_gt(all(b'/')) & next.simd_lt(all(b':'));
        let suspect = (is(b'[') & (before_digit | before(b'm')))
            | is(b'&')
            | is(b'<')
            | is(b'`')
            | (is(b'\\') & before(b'n'))
            | (is(b'_') & before(b'Z'));
        Self {
            end: (is(b'\n') | (is(b'\r') & before(b'\n'))).to_bitmask(),
            unusual: unusual.to_bitmask(),
            suspect: suspect.to_bitmask(),
            columns: (tab | (is(b'|') & next.simd_lt(all(b'!')))).to_bitmask(),
            loose: (tab | (is(b' ') & before(b' '))).to_bitmask(),
        }
    }
}
