mod any_bytes;
mod examples;
mod forms;
mod lines;
mod wraps;

use super::{Page, Reader, SourceKind};

/// All that the reader gives for an input, in one page.
fn read(input: &[u8]) -> anyhow::Result<Page> {
    let mut all = Page::default();
    Reader::new(&mut |page: Page| all.extend(&page, 0..page.len())).read(
        "input",
        SourceKind::Log,
        input,
    )?;
    Ok(all)
}

fn numbered(input: impl AsRef<[u8]>) -> Vec<(u64, String)> {
    let page = read(input.as_ref()).unwrap_or_default();
    page.lines()
        .map(|line| (line.origin.line, line.text.to_owned()))
        .collect()
}

fn cleaned(input: impl AsRef<[u8]>) -> Vec<String> {
    numbered(input).into_iter().map(|(_, text)| text).collect()
}
