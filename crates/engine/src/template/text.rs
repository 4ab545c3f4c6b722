//! A filled-in text, and the one place where a reported value is made fit to show.
//!
//! The order is fixed: clean, redact, withhold, clip, quote. Nothing changes a value after it has been quoted.

use std::fmt;
use std::sync::Arc;

use super::install::{self, Role};
use super::shell;
use crate::printable;
use crate::redact::Redaction;

/// A reported value is cut to this many characters when it is shown.
const MAX_SHOWN: usize = 160;
/// A longer value is set as code, so that it cannot pass for our own words.
const MAX_PLAIN_WORDS: usize = 4;
/// How much of the text after a value decides what the value does there.
const MAX_CONTEXT: usize = 400;
/// Stands in for a value that is withheld.
const STAND_IN: &str = "NAME";
const STAND_IN_NOTE: &str = " For NAME, put the name from the error, once you have checked that it is one that the project uses.";

/// Text that knows which of its pieces came from the report. Code is marked with backticks.
///
/// It displays as it is shown to the person whose report it is. [`Text::publish`] gives it for everyone else.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    /// By the catalogue or the project.
    Written(String),
    Reported {
        value: String,
        /// The lines that it was taken from, which may show it to be a secret.
        passage: Option<Arc<str>>,
    },
}

impl Piece {
    fn as_str(&self) -> &str {
        let (Self::Written(text) | Self::Reported { value: text, .. }) = self;
        text
    }
}

impl Text {
    pub fn written(text: &str) -> Self {
        Self(vec![Piece::Written(text.to_owned())])
    }

    pub fn reported(text: &str) -> Self {
        Self(vec![Piece::Reported {
            value: text.to_owned(),
            passage: None,
        }])
    }

    /// Values parted by commas, each of which is shown whole.
    pub fn reported_list(values: &[String]) -> Self {
        let texts = values
            .iter()
            .flat_map(|value| [Self::written(", "), Self::reported(value)]);
        Self(texts.skip(1).flat_map(|text| text.0).collect())
    }

    pub fn append(&mut self, other: Self) {
        let is_empty = |piece: &Piece| matches!(piece, Piece::Written(text) if text.is_empty());
        self.0
            .extend(other.0.into_iter().filter(|piece| !is_empty(piece)));
    }

    /// The text as it is, for comparing and looking up.
    pub fn plain(&self) -> String {
        self.0.iter().map(Piece::as_str).collect()
    }

    /// Replaces the way in which commands begin, in the catalogue's own words.
    pub fn replace_command(&mut self, old: &str, new: &str) {
        for piece in &mut self.0 {
            if let Piece::Written(text) = piece {
                for before in ["`", "&& "] {
                    *text = text.replace(&format!("{before}{old}"), &format!("{before}{new}"));
                }
            }
        }
    }

    /// Gives `more` each piece of code as it is shown, and puts what it returns at that code's end.
    pub fn extend_commands(&mut self, more: impl Fn(&str) -> Option<Self>) {
        for piece in std::mem::take(&mut self.0) {
            let Piece::Written(text) = &piece else {
                self.0.push(piece);
                continue;
            };
            for (index, part) in text.split('`').enumerate() {
                if index == 0 {
                    self.append(Self::written(part));
                    continue;
                }
                let shown = self.to_string();
                let code = shown.rsplit('`').next().unwrap_or_default();
                let ends_code = shown.matches('`').count() % 2 == 1;
                if let Some(added) = ends_code.then(|| more(code)).flatten() {
                    self.append(Self::written(" "));
                    self.append(added);
                }
                self.append(Self::written(&format!("`{part}")));
            }
        }
    }

    /// Starts the sentence after these words, if it begins with them.
    pub(crate) fn drop_opening(&mut self, words: &str) {
        if let Some(Piece::Written(text)) = self.0.first_mut()
            && let Some((first, rest)) = text
                .strip_prefix(words)
                .and_then(|rest| rest.split_at_checked(1))
        {
            *text = first.to_uppercase() + rest;
        }
    }

    /// The text without what the report put into it.
    pub(crate) fn written_words(&self) -> String {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Written(text) => text,
            Piece::Reported { .. } => STAND_IN,
        });
        pieces.collect()
    }

    /// Records where each reported value stands in the report.
    pub(crate) fn locate(&mut self, passage_of: &mut dyn FnMut(&str) -> Option<Arc<str>>) {
        for piece in &mut self.0 {
            if let Piece::Reported { value, passage } = piece {
                *passage = passage_of(value);
            }
        }
    }

    /// Where a value chooses a download, takes the signature's own spelling of it, if it has one.
    pub(crate) fn vouch(&mut self, own_spelling: &dyn Fn(&str) -> Option<String>) {
        let mut before = String::new();
        for index in 0..self.0.len() {
            if let Piece::Reported { value, .. } = &self.0[index]
                && self.chooses_download(&before, value, index, Role::Advice)
                && let Some(own) = own_spelling(value).filter(|own| shell::is_plain(own))
            {
                self.0[index] = Piece::Written(own);
            }
            match &self.0[index] {
                Piece::Written(text) => before.push_str(text),
                Piece::Reported { .. } => before.push_str(STAND_IN),
            }
        }
    }

    /// The text for a comment: without secrets, and with no download that the report chose.
    pub fn publish(&self, redaction: &Redaction<'_>, role: Role) -> String {
        self.show(Some((redaction, role)))
    }

    fn show(&self, public: Option<(&Redaction<'_>, Role)>) -> String {
        let (mut shown, mut has_stand_in) = (String::new(), false);
        for (index, piece) in self.0.iter().enumerate() {
            let Piece::Reported { value, passage } = piece else {
                shown.push_str(&printable::line(piece.as_str()));
                continue;
            };
            let value = match public {
                Some((redaction, _)) => {
                    redaction.redact_within(value, passage.as_deref().unwrap_or_default())
                }
                None => printable::line(value),
            };
            let value = value.replace('`', "'");
            if public.is_some_and(|(_, role)| self.chooses_download(&shown, &value, index, role)) {
                has_stand_in = true;
                shown.push_str(STAND_IN);
                continue;
            }
            let next = self.0.get(index + 1);
            let code_ends = matches!(next, Some(Piece::Written(next)) if next.starts_with('`'));
            let value = quote(&shown, clip(&value), code_ends);
            shown.push_str(value.as_deref().unwrap_or(STAND_IN));
        }
        if has_stand_in && public.is_some_and(|(_, role)| role == Role::Advice) {
            shown.push_str(STAND_IN_NOTE);
        }
        shown
    }

    /// For the value of the piece at `index`, given all the text before it.
    fn chooses_download(&self, before: &str, value: &str, index: usize, role: Role) -> bool {
        let after = self.0[index + 1..].iter().flat_map(|piece| match piece {
            Piece::Written(text) => text.chars(),
            Piece::Reported { .. } => STAND_IN.chars(),
        });
        let after: String = after.take(MAX_CONTEXT).collect();
        install::chooses_download(before, value, &after, role)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.show(None))
    }
}

fn clip(value: &str) -> String {
    match value.char_indices().nth(MAX_SHOWN) {
        Some((end, _)) => format!("{}…", &value[..end]),
        None => value.to_owned(),
    }
}

/// A value becomes code unless it is a few plain words, and one word in a command. None if it cannot be made inert.
fn quote(before: &str, value: String, code_ends: bool) -> Option<String> {
    let in_code = before.matches('`').count() % 2 == 1;
    let command = before.rsplit('`').next().unwrap_or_default();
    match in_code {
        _ if value.trim().is_empty() => None,
        false if is_plain_words(&value) => Some(value),
        false => Some(format!("`{value}`")),
        true if command.is_empty() && code_ends => Some(value),
        true if shell::makes_option(command, &value) => None,
        true => shell::quote(command, &value),
    }
}

fn is_plain_words(value: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " .+-".contains(c);
    value.chars().all(is_plain) && value.split(' ').count() <= MAX_PLAIN_WORDS
}
