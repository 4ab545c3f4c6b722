//! Finds the issues that a text links.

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
    memchr::memchr2_iter(b'#', b'/', text.as_bytes()).filter_map(|at| {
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
}
