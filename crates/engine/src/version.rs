//! Compares dotted version numbers.

/// The first dotted number in a text, with no trailing zeros, so that `12.0` equals `12`.
pub fn parse(text: &str) -> Option<Vec<u64>> {
    let from_first_digit = &text[text.find(|c: char| c.is_ascii_digit())?..];
    let dotted = from_first_digit
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?;
    let mut parts: Vec<u64> = dotted
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect();
    while parts.last() == Some(&0) {
        parts.pop();
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn parts_compare_as_numbers() {
        assert!(parse("3.9") < parse("3.10"));
        assert!(parse("GLIBCXX_3.4.29") > parse("3.4.3"));
        assert_eq!(parse("v12.0.0-rc1"), parse("12"));
        assert_eq!(parse("nightly"), None);
    }
}
