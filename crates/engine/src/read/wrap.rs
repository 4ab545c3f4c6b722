//! Undoes wraps that cut through words: at a terminal's width, or in a mangled name.
//!
//! A wrap at a space needs nothing here, since a pattern's space matches a line break. Joining
//! what was never cut spoils both lines, so a width counts only where the text shows cuts at it.

use super::line_break::{self, LineBreak};
use super::pager::{LINE_BYTES, Shape};
use super::{Line, Page};

const WIDTHS: std::ops::RangeInclusive<u32> = 30..=400;
/// Where terminals, mail and `fold` cut. One doubtful line counts only at these.
const USUAL_WIDTHS: &[u32] = &[40, 50, 60, 64, 70, 72, 76, 79, 80, 100, 119, 120, 132];
/// How many lines on each side of a cut show whether the text was held to its width.
const NEIGHBOURS: usize = 12;
const SHORT_PASTE_BYTES: usize = 16 << 10;

/// `shapes` has one item for each line. Past the first page only the likeliest widths are tried.
pub fn undo(page: Page, shapes: &[Shape], try_all_widths: bool) -> Page {
    let lines = Lines {
        page: &page,
        shapes,
    };
    let wraps = lines.wraps(try_all_widths);
    let mut joined = Page::default();
    let mut text = String::new();
    let (mut copied, mut first) = (0, 0);
    while first + 1 < shapes.len() {
        let mut last = first;
        let shape = shapes[first];
        if shape.may_hold_symbol || wraps.iter().any(|wrap| wrap.width == shape.width) {
            last = lines.join_from(first, &wraps, &mut text);
        }
        if last > first {
            joined.extend(&page, copied..first);
            joined.push(Line {
                text: &text,
                ..page.line(first)
            });
            copied = last + 1;
        }
        first = last + 1;
    }
    if copied == 0 {
        return page;
    }
    joined.extend(&page, copied..page.len());
    joined
}

/// The evidence that lines were cut at one width.
#[derive(Default)]
struct Wrap {
    width: u32,
    /// The indentation that the whole block got after it was wrapped.
    margin: u16,
    /// The weight of the breaks that look like cuts.
    support: u32,
    /// The weight of those that do not, and of wider lines near them.
    doubt: u32,
}

impl Wrap {
    /// One plain cut is enough. So is a likely one at a usual width, or several at any other.
    fn is_likely(&self) -> bool {
        let needed = if USUAL_WIDTHS.contains(&self.width) {
            2
        } else {
            3
        };
        self.support >= needed + self.doubt
    }
}

struct Lines<'a> {
    page: &'a Page,
    shapes: &'a [Shape],
}

impl Lines<'_> {
    fn wraps(&self, try_all_widths: bool) -> Vec<Wrap> {
        let widest = self
            .shapes
            .iter()
            .map(|shape| shape.width)
            .max()
            .unwrap_or(0);
        let mut wraps: Vec<Wrap> = Vec::new();
        for (index, pair) in self.shapes.windows(2).enumerate() {
            let width = pair[0].width;
            let is_tried = try_all_widths || width == widest || matches!(width, 80 | 119 | 120);
            if !is_tried || !WIDTHS.contains(&width) {
                continue;
            }
            let known = wraps.iter().position(|wrap| wrap.width == width);
            let at = known.unwrap_or_else(|| {
                wraps.push(Wrap {
                    width,
                    margin: u16::MAX,
                    ..Wrap::default()
                });
                wraps.len() - 1
            });
            self.weigh(index, &mut wraps[at]);
        }
        wraps.retain(Wrap::is_likely);
        wraps
    }

    /// Adds what the break after a line of the wrap's width says.
    fn weigh(&self, index: usize, wrap: &mut Wrap) {
        let (this, next) = (self.shapes[index], self.shapes[index + 1]);
        if !self.is_followed(index) {
            return;
        }
        if next.width > wrap.width {
            wrap.doubt += 2;
            return;
        }
        wrap.margin = wrap.margin.min(this.indent).min(next.indent);
        let judged = if this.ends_in_space || next.indent > this.indent {
            LineBreak::LikelyWhole
        } else {
            line_break::between(self.page.line(index).text, self.page.line(index + 1).text)
        };
        match judged {
            LineBreak::Cut => wrap.support += 6,
            LineBreak::BetweenWords | LineBreak::NewMessage => wrap.doubt += 2,
            _ if self.is_near_wider_line(index) => wrap.doubt += 1,
            LineBreak::LikelyCut => wrap.support += 2,
            LineBreak::Unclear => wrap.support += u32::from(self.is_short_paste()),
            LineBreak::LikelyWhole => {}
        }
    }

    fn is_near_wider_line(&self, index: usize) -> bool {
        // In an issue, a fence or an empty line parts the paste from prose of any width.
        let is_linked = |line: usize| !self.is_short_paste() || self.is_followed(line);
        let above = (0..index).rev().take_while(|&line| is_linked(line));
        let below = (index + 1..self.shapes.len()).take_while(|&line| is_linked(line - 1));
        let mut near = above.take(NEIGHBOURS).chain(below.take(NEIGHBOURS));
        near.any(|line| self.shapes[line].width > self.shapes[index].width)
    }

    fn is_short_paste(&self) -> bool {
        self.page.text().len() < SHORT_PASTE_BYTES && self.page.line(0).origin.line < 100
    }

    /// Writes line `first` and those that continue it to `text`, and gives the last one's index.
    fn join_from(&self, first: usize, wraps: &[Wrap], text: &mut String) -> usize {
        self.page.line(first).text.clone_into(text);
        let mut last = first;
        while self.is_followed(last) {
            let next = self.page.line(last + 1).text;
            if text.len() + next.len() >= LINE_BYTES {
                break;
            }
            let Some(separator) = self.separator(last, wraps, text, next) else {
                break;
            };
            text.push_str(separator);
            text.push_str(next);
            last += 1;
        }
        last
    }

    /// What stood in the place of the break after line `index`, if that break is a wrap.
    fn separator(
        &self,
        index: usize,
        wraps: &[Wrap],
        text: &str,
        next: &str,
    ) -> Option<&'static str> {
        if line_break::continues_symbol(text, next) {
            return Some("");
        }
        let (this, below) = (self.shapes[index], self.shapes[index + 1]);
        let wrap = wraps
            .iter()
            .find(|wrap| wrap.width == this.width && below.width <= wrap.width)?;
        let spaces = below.indent.saturating_sub(wrap.margin);
        match line_break::between(text, next) {
            _ if spaces > 1 => None,
            LineBreak::NewMessage if spaces == 0 && !this.ends_in_space => None,
            _ if spaces == 1 || this.ends_in_space => Some(" "),
            LineBreak::BetweenWords => None,
            _ => Some(""),
        }
    }

    /// Whether the next line came straight after this one, with no empty line or fence between.
    fn is_followed(&self, index: usize) -> bool {
        index + 1 < self.page.len()
            && self.page.line(index).origin.line + 1 == self.page.line(index + 1).origin.line
    }
}
