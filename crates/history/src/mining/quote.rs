//! Picks the words of a comment that go into a summary.

use super::cues::Cue;
use super::passages::Passage;
use super::post::Post;
use super::sentence::Outcome;

const MAX_SUMMARY_CHARS: usize = 400;
/// A command that the remedy introduces may run on to this length, since half of one is useless.
const MAX_WITH_COMMAND_CHARS: usize = 700;
const GAP: &str = "…";

/// The sentence that holds the remedy, with as much of what follows and precedes it as fits.
pub fn around(post: &Post, sentence: usize) -> String {
    let centre = post.sentences[sentence].0;
    let texts: Vec<String> = post.passages.iter().map(Passage::text).collect();
    let sentence_at = |place| {
        post.sentences
            .iter()
            .find(|(at, _)| *at == place)
            .map(|(_, sentence)| sentence)
    };
    // A request for logs or a failed attempt ends the quotation, since what lies beyond belongs to it.
    let belongs = |place: &usize| match sentence_at(*place) {
        Some(sentence) => {
            sentence.outcome != Some(Outcome::Fails)
                && !(sentence.asks && sentence.stated_remedy().is_none())
        }
        None => *place > centre && matches!(post.passages[*place], Passage::Code(_)),
    };
    let matters = |place: &usize| {
        !sentence_at(*place)
            .is_some_and(|sentence| sentence.has(Cue::Filler) || is_command(&texts[*place]))
    };
    let mut summary = shorten(&texts[centre], MAX_SUMMARY_CHARS);
    let room = |summary: &str| MAX_SUMMARY_CHARS.saturating_sub(summary.chars().count() + 2);
    for place in (centre + 1..texts.len())
        .take_while(belongs)
        .filter(matters)
    {
        let text = &texts[place];
        if text.chars().count() > room(&summary) {
            let is_code = matches!(post.passages[place], Passage::Code(_));
            let room = match is_code {
                true => room(&summary) + MAX_WITH_COMMAND_CHARS - MAX_SUMMARY_CHARS,
                false => room(&summary),
            };
            if summary.ends_with([':', '：']) && room > MAX_SUMMARY_CHARS / 4 {
                summary = format!("{summary} {}", shorten(text, room));
            }
            break;
        }
        summary = join(&summary, text);
    }
    for place in (0..centre).rev().take_while(belongs).filter(matters) {
        if texts[place].chars().count() > room(&summary) {
            break;
        }
        summary = join(&texts[place], &summary);
    }
    without_addressee(&summary).into()
}

/// A line with no full stop must not run into the next: both may be commands.
fn join(first: &str, second: &str) -> String {
    let is_open = !first.ends_with(['.', '!', '?', ':', ',', ';', '。', '！', '？', '：', '，']);
    format!("{first}{} {second}", if is_open { ";" } else { "" })
}

fn without_addressee(text: &str) -> &str {
    match text.split_once(' ') {
        Some((first, rest))
            if first.starts_with('@') && first.is_ascii() && !rest.trim().is_empty() =>
        {
            without_addressee(rest.trim_start())
        }
        _ => text,
    }
}

/// Such as `/close`, which is meant for a bot.
fn is_command(text: &str) -> bool {
    text.strip_prefix(['/', '+'])
        .is_some_and(|word| word.chars().all(char::is_alphanumeric))
}

/// Cuts between words where it can, so that no half of a flag or a path is left.
fn shorten(text: &str, max_chars: usize) -> String {
    if text.chars().count() <= max_chars {
        return text.into();
    }
    let head: String = text.chars().take(max_chars - 2).collect();
    let words = head.rsplit_once(' ').map(|(words, _)| words);
    let kept = words
        .filter(|words| words.len() > head.len() / 2)
        .unwrap_or(&head);
    let tick = if kept.matches('`').count() % 2 == 1 {
        "`"
    } else {
        ""
    };
    format!("{kept}{GAP}{tick}")
}
