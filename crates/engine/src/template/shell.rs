//! Puts a value into a shell command as one literal word that is no option.

/// Where the command so far leaves a shell's parser.
#[derive(Default)]
struct Position {
    quote: Option<char>,
    /// The word so far, without its quotes.
    word: String,
    is_escaped: bool,
    /// The command takes code, as `sh -c` and `python -c` do, which is parsed a second time.
    takes_code: bool,
}

impl Position {
    fn after(command: &str) -> Self {
        let mut position = Self::default();
        // The quote around each `$(` that is open.
        let mut outer_quotes = Vec::new();
        for c in command.chars() {
            match (position.quote, c) {
                _ if position.is_escaped => {
                    position.is_escaped = false;
                    position.word.push(c);
                }
                (Some(quote), _) if quote == c => position.quote = None,
                (None | Some('"'), '\\') => position.is_escaped = true,
                (None, '\'' | '"') => position.quote = Some(c),
                (None | Some('"'), '(')
                    if position.quote.is_none() || position.word.ends_with('$') =>
                {
                    outer_quotes.push(position.quote.take());
                    position.word.clear();
                }
                (None, ')') => position.quote = outer_quotes.pop().flatten(),
                (None, ' ' | ';' | '|' | '&') => {
                    let word = std::mem::take(&mut position.word);
                    position.takes_code |=
                        ["-c", "-lc", "-e", "-Command", "eval", "ssh"].contains(&&*word);
                }
                _ => position.word.push(c),
            }
        }
        position
    }
}

/// Whether a shell reads it as one word with no quotes.
pub fn is_plain(value: &str) -> bool {
    value
        .chars()
        .all(|c| c.is_alphanumeric() || "_-+./:=@,%".contains(c))
}

/// Whether the value would begin an option, or choose one after dashes. No quoting prevents that.
pub fn makes_option(command: &str, value: &str) -> bool {
    let position = Position::after(command);
    let word = match position.takes_code {
        true => position.word.rsplit(' ').next().unwrap_or_default(),
        false => &position.word,
    };
    // The compiler splits `-Wl,a,b` into options for the linker.
    let is_list = word.starts_with("-W") && word.contains(',');
    let begins_word = word.is_empty() || is_list && word.ends_with(',');
    begins_word && value.starts_with('-')
        || is_list && value.contains(',')
        || ["-", "--"].contains(&word)
}

/// The value as a literal part of the command's last word. None where no quoting is sure to hold.
pub fn quote(command: &str, value: &str) -> Option<String> {
    if is_plain(value) {
        return Some(value.to_owned());
    }
    let position = Position::after(command);
    if position.is_escaped || position.takes_code || position.word.ends_with('$') {
        return None;
    }
    let inner = value.replace('\'', r"'\''");
    Some(match position.quote {
        Some('\'') => inner,
        Some(_) if value.contains(['$', '"', '\\', '!']) => format!("\"'{inner}'\""),
        Some(_) => value.to_owned(),
        None => format!("'{inner}'"),
    })
}
