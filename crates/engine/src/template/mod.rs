//! Texts with `{placeholders}`, filled in so that the reporter's words stay inert.

pub mod commands;
mod install;
mod shell;
mod text;

pub use install::Role;
pub use text::Text;

/// After a name, it asks for all the values of that fact.
pub const EVERY_VALUE: &str = "...";

enum Token<'a> {
    Literal(&'a str),
    Placeholder {
        name: &'a str,
        otherwise: Option<&'a str>,
    },
}

/// The names in a text's placeholders.
pub fn names(template: &str) -> impl Iterator<Item = &str> {
    tokens(template)
        .into_iter()
        .filter_map(|token| match token {
            Token::Placeholder { name, .. } => Some(name.trim_end_matches(EVERY_VALUE)),
            Token::Literal(_) => None,
        })
}

/// None if a name is unknown and has no other words.
pub fn fill(template: &str, value_of: &dyn Fn(&str) -> Option<Text>) -> Option<Text> {
    let mut text = Text::default();
    for token in tokens(template) {
        let part = match token {
            Token::Literal(literal) => Text::written(literal),
            Token::Placeholder { name, otherwise } => match value_of(name) {
                Some(value) => value,
                None => fill(otherwise?, value_of)?,
            },
        };
        text.append(part);
    }
    Some(text)
}

fn tokens(template: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut done = 0;
    for (open, _) in template.match_indices('{') {
        if open >= done
            && !template[..open].ends_with('$')
            && let Some((token, length)) = placeholder(&template[open..])
        {
            tokens.extend([Token::Literal(&template[done..open]), token]);
            done = open + length;
        }
    }
    tokens.push(Token::Literal(&template[done..]));
    tokens
}

/// Reads `{name}` or `{name|other words}`, whose other words may hold plain placeholders.
fn placeholder(text: &str) -> Option<(Token<'_>, usize)> {
    let is_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_' || c == '.';
    let name = &text[1..1 + text[1..].find(|c| !is_name(c))?];
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) {
        return None;
    }
    let rest = &text[1 + name.len()..];
    if rest.starts_with('}') {
        return Some((
            Token::Placeholder {
                name,
                otherwise: None,
            },
            name.len() + 2,
        ));
    }
    let words = rest.strip_prefix('|')?;
    let mut depth = 0;
    let end = words.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        !(0..4).contains(&depth)
    });
    let words = &words[..end.filter(|&end| words[end..].starts_with('}'))?];
    Some((
        Token::Placeholder {
            name,
            otherwise: Some(words),
        },
        name.len() + words.len() + 3,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(template: &str, value: &str) -> Option<String> {
        fill(template, &|name| {
            (name == "x").then(|| Text::reported(value))
        })
        .map(|text| text.to_string())
    }

    #[test]
    fn unknown_names_use_their_other_words_or_fail() {
        assert_eq!(
            show("{y|the {x} library}", "ssl").unwrap(),
            "the ssl library"
        );
        assert_eq!(show("{y}", "ssl"), None);
        assert_eq!(show("${x} are {} {X}", "ssl").unwrap(), "${x} are {} {X}");
    }

    #[test]
    fn reported_text_cannot_leave_its_code_span() {
        assert_eq!(show("see {x}", "@all `#1`").unwrap(), "see `@all '#1'`");
        assert_eq!(
            show("`{x}` is missing", "f(int)").unwrap(),
            "`f(int)` is missing"
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_shell_reads_a_quoted_value_back_unchanged() {
        for value in ["a b", "$(echo no)", "it's; echo no", "\"$HOME\" \\ !x", "*"] {
            for template in [
                "`printf %s {x}`",
                "`printf %s '{x}'`",
                "`printf %s \"{x}\"`",
            ] {
                let command = show(template, value).unwrap();
                let run = std::process::Command::new("sh")
                    .args(["-c", command.trim_matches('`')])
                    .output()
                    .unwrap();
                assert_eq!(String::from_utf8_lossy(&run.stdout), value, "{command}");
            }
        }
    }
}
