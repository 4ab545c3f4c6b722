//! Reads function names from the backtraces that debuggers, sanitizers and runtimes print.

use std::sync::LazyLock;

use super::Symbol;
use crate::pattern::{Pattern, SearchablePage};
use crate::read::Origin;

const MAX_FRAMES: usize = 64;
/// Frames further apart than this belong to different backtraces.
const MAX_GAP: usize = 8;

static FRAMES: LazyLock<[Pattern; 7]> = LazyLock::new(|| {
    [
        // backtrace_symbols
        r"\((?<name>[a-z_][\w.$]*)\+0x[0-9a-f]+\) ?\[0x",
        // lldb and c10
        r#"frame #\d+: (?:0x[0-9a-f]+ [^ "]+")?(?<name>[a-z_].*)"#,
        // gdb, the sanitizers and LLVM
        r"(?:^| )#\d+ (?:0x[0-9a-f]+ (?:in )?(?<name>[a-z_(].*)|(?<inlined>[a-z_][\w:<>, *&~\[\]]* \(.*\) (?:at|from) .*))",
        // glog and Abseil
        r"@ 0x[0-9a-f]+ (?:\d+ |\(unknown\) )?(?<name>[a-z_].*)",
        // macOS crash reports
        r"^\d+ \S+ 0x[0-9a-f]+ (?<name>[a-z_].*) \+ \d+",
        // The JVM
        r"^C \[\S+\+0x[0-9a-f]+\] (?<name>[a-z_].*)\+0x",
        // Visual Studio and WinDbg
        r"\.(?:exe|dll|pyd)!(?<name>[a-z_].*)",
    ]
    .map(Pattern::new)
});

static MACHINERY: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(concat!(
        r"^(?:_|std::|Eigen::|gsl::|google::Log|qt_assert|qt_message|qFatal|qAbort|QMessageLogger|c10::Error|c10::detail|llvm::sys::)",
        r"|^(?:g?signal|raise|abort|pthread_kill|kill|backtrace)$|assert|signal_?handler|stack_?trace|throw_",
        r"|(?:vector|array|span|list|deque|map|string|view|optional|matrix|buffer)\w*::(?:at|operator.*|front|back|pop_\w+|data|verify|range_?check)$",
    ))
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub name: String,
    pub origin: Origin,
}

impl Frame {
    /// Whether it belongs to a container, the runtime or the assertion itself.
    pub fn is_machinery(&self) -> bool {
        !MACHINERY.captures_in(&self.name).is_empty()
    }
}

/// The first backtrace from this line on, or else the page's first. Innermost frame first.
pub fn frames(page: &SearchablePage, from_line: usize) -> Vec<Frame> {
    let read = |lines: std::ops::Range<usize>| {
        let mut found = Vec::new();
        for pattern in FRAMES.iter() {
            let spans = page
                .find(pattern, lines.clone())
                .filter(|span| span.lines.len() == 1);
            for span in spans.take(MAX_FRAMES) {
                found.extend(
                    pattern
                        .captures_at(page, &span)
                        .pop()
                        .map(|(_, text)| (span.lines.start, text)),
                );
            }
        }
        found.sort_by_key(|(line, _)| *line);
        found.dedup_by_key(|(line, _)| *line);
        found
    };
    let mut found = read(from_line..page.len());
    if found.is_empty() {
        found = read(0..from_line);
    }
    let first_trace = found
        .chunk_by(|(a, _), (b, _)| b - a <= MAX_GAP)
        .next()
        .unwrap_or_default();
    let frame = |(line, text): &(usize, String)| Frame {
        name: function_name(text),
        origin: page.line(*line).origin,
    };
    first_trace
        .iter()
        .map(frame)
        .filter(|frame| !frame.name.is_empty())
        .collect()
}

fn function_name(frame: &str) -> String {
    let places = [" at ", " from ", " + ", " /", " Line "].map(|place| frame.find(place));
    let declaration = &frame[..places.into_iter().flatten().min().unwrap_or(frame.len())];
    // A sanitizer prints `main main.c:7` for a C function.
    let first_word = declaration.split(' ').next().unwrap_or_default();
    let has_place = !declaration.contains('(') && declaration.contains('.');
    Symbol::parse(if has_place { first_word } else { declaration }).name
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::page_of;

    fn caller(text: &str) -> Option<String> {
        frames(&SearchablePage::new(page_of(text)), 0)
            .into_iter()
            .find(|frame| !frame.is_machinery())
            .map(|frame| frame.name)
    }

    #[test]
    fn the_caller_is_the_first_frame_outside_the_container() {
        for trace in [
            "./app(_ZN4util11SmallVectorIiE2atEm+0x5d)[0x55aa]\n./app(+0x42)[0x55ab]\n./app(_ZN4mesh4Grid4cellEm+0x36)[0x55ac]",
            "#0 0x7f01 in __GI_abort () at abort.c:79\n#1 0x5501 in std::vector<int>::operator[] (this=0x1) at v.h:1\n#2 0x5502 in mesh::Grid::cell (i=3) at grid.cc:9",
            "#0 0x4f in __assert_fail (/lib/libc.so.6+0x1)\n#1 0x50 in mesh::Grid::cell(unsigned long) /src/grid.cc:9:3",
            "frame #0: 0x01 libsystem_c.dylib`abort + 180\nframe #1: 0x02 app`mesh::Grid::cell(unsigned long) at grid.cc:9",
            "@ 0x7f01 google::LogMessage::Fail()\n@ 0x7f02 mesh::Grid::cell()",
        ] {
            assert_eq!(
                caller(trace).as_deref(),
                Some("mesh::Grid::cell"),
                "{trace}"
            );
        }
    }
}
