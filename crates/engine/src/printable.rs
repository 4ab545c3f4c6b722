//! Keeps control, invisible and direction characters out of what people read.

/// Control characters, and Unicode's `Default_Ignorable_Code_Point` with the annotation marks.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}'
            | '\u{17B5}' | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}'
            | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}' | '\u{1D173}'..='\u{1D17A}'
            | '\u{E0000}'..='\u{E0FFF}')
}

/// The text on one line: each white space character becomes a space, and hidden ones are dropped.
pub fn line(text: &str) -> String {
    text.chars().filter_map(visible).collect()
}

/// As [`line`], but keeps line feeds.
pub fn lines(text: &str) -> String {
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// What to show for a character, if anything.
pub fn visible(c: char) -> Option<char> {
    match c {
        _ if c.is_whitespace() => Some(' '),
        _ if is_hidden(c) => None,
        _ => Some(c),
    }
}

/// The same JSON value, with escapes for the hidden characters that a serialiser leaves as they are.
pub fn json(serialised: &str) -> String {
    let mut escaped = String::with_capacity(serialised.len());
    for c in serialised.chars() {
        if c > '~' && is_hidden(c) {
            let mut units = [0; 2];
            let units = c.encode_utf16(&mut units).iter();
            escaped.extend(units.map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a\u{1}b\u{202e}c\u{9b}d\u{e0041}é\n中\u{2028}e";

    #[test]
    fn only_what_can_be_seen_is_kept() {
        assert_eq!(line(TEXT), "abcdé 中 e");
        assert_eq!(lines(TEXT), "abcdé\n中 e");
    }

    #[test]
    fn escaped_json_has_the_same_value() {
        let escaped = json(&serde_json::to_string(TEXT).unwrap());
        assert!(!escaped.contains(is_hidden), "{escaped}");
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), TEXT);
    }
}
