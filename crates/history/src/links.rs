//! Finds the issues that a text links.

use std::cell::LazyCell;

use crate::duplicate;

/// How far before a link the words that make it a duplicate's original may stand.
const REACH: usize = 80;

pub struct Link {
    pub number: u64,
    /// Introduced like "duplicate of".
    pub is_original: bool,
}

/// The links to issues of `repo` in a text that was written there: `#1`, `owner/name#1` and URLs.
pub fn in_text<'a>(text: &'a str, repo: &'a str) -> impl Iterator<Item = Link> + 'a {
    links(text)
        .filter(|(named, _)| named.is_none_or(|named| named.eq_ignore_ascii_case(repo)))
        .map(|(_, link)| link)
}

/// Whether a text that was written in `home` links this issue.
pub fn mentions(text: &str, home: &str, repo: &str, number: u64) -> bool {
    links(text).any(|(named, link)| {
        link.number == number && named.unwrap_or(home).eq_ignore_ascii_case(repo)
    })
}

/// Each link, with the repository that it names.
fn links(text: &str) -> impl Iterator<Item = (Option<&str>, Link)> {
    let masked = LazyCell::new(|| duplicate::mask_other_senses(text));
    memchr::memchr2_iter(b'#', b'/', text.as_bytes()).filter_map(move |at| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (number, after) = (after[..digits].parse().ok()?, &after[digits..]);
        let is_url = text.as_bytes()[at] == b'/';
        let before = if is_url {
            before.strip_suffix("/issues")?
        } else {
            before
        };
        let named = repo_at_end(before);
        // `#3 0x7f…` is a stack frame, and `&#39;` an entity.
        if after.trim_start().starts_with("0x")
            || after.starts_with(|c: char| c.is_ascii_alphabetic())
            || named.is_none()
                && (is_url || before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '&'))
        {
            return None;
        }
        let before = &masked[..before.len()];
        let lead =
            before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..].to_lowercase();
        let is_original = ["dup", "same as", "in favo", "重复"]
            .iter()
            .any(|words| lead.contains(words));
        Some((
            named,
            Link {
                number,
                is_original,
            },
        ))
    })
}

fn repo_at_end(text: &str) -> Option<&str> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let to_owner = text.trim_end_matches(in_name).strip_suffix('/')?;
    Some(&text[to_owner.trim_end_matches(in_name).len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_links_to_this_repository_count() {
        let text = "See #1, a/b#2, c/d#3, https://github.com/A/B/issues/4#issuecomment-9 and \
            https://github.com/c/d/issues/5.\n#6 0x7f00 in main\ncolour #7a7a7a. Duplicate of #8";
        let found: Vec<_> = in_text(text, "a/b")
            .map(|link| (link.number, link.is_original))
            .collect();
        assert_eq!(found, [(1, false), (2, false), (4, false), (8, true)]);
        assert!(mentions(text, "a/b", "c/d", 5) && !mentions(text, "a/b", "c/d", 1));
    }

    #[test]
    fn only_a_duplicate_issue_has_an_original() {
        let is_marked = |text: &str| in_text(text, "a/b").any(|link| link.is_original);
        for text in [
            "Dupe #12",
            "**Duplicate** of #12",
            "This crash in the decoder is a duplicate of #12.",
            "Closing as a duplicate, see #12",
            "It's probably a dup: https://github.com/a/b/issues/12",
            "Please don't open duplicate issues, see #12",
            "The duplicate symbol error makes this a duplicate of #12",
            "```\nld: duplicate symbol _foo\n```\n+duplicate\n#12",
            "这个问题重复了，见 #12",
        ] {
            assert!(is_marked(text), "{text}");
        }
        for text in [
            "duplicate symbol _foo, see #12",
            "Duplicate key in #12",
            "duplicate `main` in #12",
            "duplicate request ids, see #12",
            "The entries are duplicated, see #12",
            "The second row is a duplicate of the first, see #12",
            "It removes duplicates, see #12",
            "ld: 3 duplicates, see #12",
            "It prints `duplicate`, see #12",
            "```\nDuplicate, see #12\n```",
            "The speedup came with #12",
            "We deduplicate since #12",
            "dup(2) fails, see #12",
            "符号重复，见 #12",
            "重复定义，见 #12",
        ] {
            assert!(!is_marked(text), "{text}");
        }
    }
}
