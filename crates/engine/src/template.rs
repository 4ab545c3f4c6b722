//! Texts with `{placeholders}`, filled in so that the reporter's words stay inert.

/// A reported value is cut to this many characters when it is shown.
const MAX_SHOWN: usize = 160;

/// Text that knows which of its pieces came from the report.
#[derive(Clone, Debug, Default)]
pub struct Text(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Written(String),
    Reported(String),
}

enum Token<'a> {
    Literal(&'a str),
    Placeholder {
        name: &'a str,
        otherwise: Option<&'a str>,
    },
}

impl Text {
    pub fn written(text: &str) -> Self {
        Self(vec![Piece::Written(text.to_owned())])
    }

    pub fn reported(text: &str) -> Self {
        Self(vec![Piece::Reported(text.to_owned())])
    }

    /// Values parted by commas, each of which is shown whole.
    pub fn reported_list(values: &[String]) -> Self {
        let pieces = values.iter().flat_map(|value| {
            [
                Piece::Written(", ".to_owned()),
                Piece::Reported(value.clone()),
            ]
        });
        Self(pieces.skip(1).collect())
    }

    /// The text as it is, for comparing and looking up.
    pub fn plain(&self) -> String {
        self.0
            .iter()
            .map(|(Piece::Written(text) | Piece::Reported(text))| text.as_str())
            .collect()
    }

    /// The text for a reader. A reported value becomes code unless it is plain words, and is quoted in a command.
    pub fn show(&self) -> String {
        let mut shown = String::new();
        for (index, piece) in self.0.iter().enumerate() {
            let value = match piece {
                Piece::Written(text) => {
                    shown.push_str(text);
                    continue;
                }
                Piece::Reported(value) => clip(&value.replace('`', "'")),
            };
            let in_code = shown.matches('`').count() % 2 == 1;
            let code_so_far = shown.rsplit('`').next().unwrap_or_default();
            let code_ends = matches!(self.0.get(index + 1), Some(Piece::Written(next)) if next.starts_with('`'));
            let value = match in_code {
                false if is_plain_words(&value) => value,
                false => format!("`{value}`"),
                true if code_so_far.is_empty() && code_ends => value,
                true => quote_after(code_so_far, &value),
            };
            shown.push_str(&value);
        }
        shown
    }
}

/// The names in a text's placeholders.
pub fn names(template: &str) -> impl Iterator<Item = &str> {
    tokens(template)
        .into_iter()
        .filter_map(|token| match token {
            Token::Placeholder { name, .. } => Some(name),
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
        text.0.extend(
            part.0
                .into_iter()
                .filter(|piece| !matches!(piece, Piece::Written(text) if text.is_empty())),
        );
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

fn clip(value: &str) -> String {
    match value.char_indices().nth(MAX_SHOWN) {
        Some((end, _)) => format!("{}…", &value[..end]),
        None => value.to_owned(),
    }
}

fn is_plain_words(value: &str) -> bool {
    value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || " .+-".contains(c))
}

/// Makes a value one literal shell word, given the command so far.
fn quote_after(command: &str, value: &str) -> String {
    if value
        .chars()
        .all(|c| c.is_alphanumeric() || "_-+./:=@,%".contains(c))
    {
        return value.to_owned();
    }
    let open_quote = command.chars().fold(None, |open, c| match (open, c) {
        (None, '\'' | '"') => Some(c),
        (Some(quote), _) if quote == c => None,
        _ => open,
    });
    let inner = value.replace('\'', r"'\''");
    match open_quote {
        Some('\'') => inner,
        Some(_) if value.contains(['$', '"', '\\', '!']) => format!("\"'{inner}'\""),
        Some(_) => value.to_owned(),
        None => format!("'{inner}'"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(template: &str, value: &str) -> Option<String> {
        fill(template, &|name| {
            (name == "x").then(|| Text::reported(value))
        })
        .map(|text| text.show())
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
