//! Compares the phrases of a written resolution with a report.

/// Lower case, with single spaces and one kind of quote.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !folded.is_empty() {
            folded.push(' ');
        }
        folded.extend(word.chars().map(|c| match c {
            '"' | '`' | '‘' | '’' | '“' | '”' | '«' | '»' => '\'',
            c => c.to_lowercase().next().unwrap_or(c),
        }));
    }
    folded
}
