//! What libFuzzer calls. `fuzz/run` compiles this into the library and chooses a target.

use std::sync::LazyLock;

use crate::curate::diagnose::diagnose_text;
use crate::{builtin, terminal};
use triage_engine::catalogue::{Limits, SourceFile};
use triage_engine::pattern::{Pattern, SearchablePage};
use triage_engine::read::{Page, Reader, SourceKind, decode_text, page_of};
use triage_engine::render::markdown;
use triage_engine::symbol::{Symbol, stack};
use triage_engine::template::{self, Text};
use triage_literals::pattern::folded;

/// # Safety
/// `data` points at `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
        // Even a panic that is caught would print its message to the user.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            std::process::abort();
        }));
        match std::env::var("TRIAGE_FUZZ_TARGET").as_deref() {
            Ok("read") => read,
            Ok("explain") => explain,
            Ok("pattern") => pattern,
            Ok("symbol") => symbol,
            Ok("signature") => signature,
            other => panic!("there is no target {other:?}"),
        }
    });
    TARGET(unsafe { std::slice::from_raw_parts(data, size) });
    0
}

fn read(input: &[u8]) {
    decode_text(input);
    // Refusing an input is fine.
    let _ =
        Reader::new(&mut |page: Page| page.assert_is_clean()).read("input", SourceKind::Log, input);
}

fn explain(input: &[u8]) {
    let project = builtin::engine().default_project();
    let diagnosis = diagnose_text(&String::from_utf8_lossy(input), &project);
    terminal::report(
        &diagnosis,
        &terminal::Options {
            width: 60,
            input: "input",
            all: true,
        },
    );
    let comment = markdown::summary(&diagnosis, &project);
    assert!(!comment.contains(|c: char| c.is_control() && c != '\n'));
}

/// A pattern on the first line, then a text. No match may lack the pattern's literals.
fn pattern(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (source, text) = input.split_once('\n').unwrap_or((&input, ""));
    let (pattern, page) = (Pattern::new(source), page_of(text));
    let text = folded(page.text().as_bytes());
    let is_present = |literal: &Vec<u8>| memchr::memmem::find(&text, literal).is_some();
    let may_match = pattern.literals().is_empty() || pattern.literals().iter().any(is_present);
    let may_match = may_match && triage_engine::scan::holds_all(&text, pattern.further_literals());
    for span in (0..page.len()).filter_map(|line| pattern.find_at(&page, line)) {
        assert!(may_match);
        pattern.captures_at(&page, &span);
    }
}

fn symbol(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    Symbol::parse(&text).base();
    stack::frames(&SearchablePage::new(page_of(&text)), 0);
}

fn signature(input: &[u8]) {
    let text = decode_text(input);
    template::fill(&text, &|name| {
        (name.len() < 6).then(|| Text::reported(name))
    })
    .map(|text| text.to_string());
    builtin::engine()
        .catalogue()
        .with_usable_files(vec![SourceFile::new("a/b.toml", &text)], Limits::REPOSITORY);
}
