use super::forms::hard_wrap;
use super::{cleaned, numbered};

const LOADER: &str = "./app: error while loading shared libraries: libwidget.so.3: cannot open \
    shared object file: No such file or directory";
const SYMBOL: &str = "_ZN2at4_ops5zeros4callERKNS_6TensorES4_N3c108ArrayRefINS5_6SymIntEEE";

#[test]
fn a_wrapped_line_takes_the_number_of_its_first_part() {
    let text = format!("$ ./app\n{LOADER}\n$ exit");
    let expected = [
        (1, "$ ./app".into()),
        (2, LOADER.into()),
        (5, "$ exit".into()),
    ];
    assert_eq!(numbered(hard_wrap(&text, 40)), expected);
    assert_eq!(cleaned(hard_wrap(LOADER, 76)), [LOADER]);
}

#[test]
fn wraps_are_undone_on_every_page_of_a_long_log() {
    let lines = cleaned(hard_wrap(&format!("{LOADER}\n").repeat(3000), 76));
    assert!(lines.len() == 3000 && lines.iter().all(|line| line == LOADER));
}

#[test]
fn a_mangled_name_is_joined_wherever_it_was_cut() {
    for cut in 4..SYMBOL.len() - 1 {
        let (left, right) = SYMBOL.split_at(cut);
        let lines = cleaned(format!("undefined symbol: {left}\n  {right}"));
        assert_eq!(lines, [format!("undefined symbol: {SYMBOL}")]);
    }
}

#[test]
fn a_whole_mangled_name_takes_nothing_from_the_next_line() {
    for next in [
        "Aborted (core dumped)",
        "ld",
        "KeyboardInterrupt",
        "U _Z1fv",
        "FAILED",
        "I tried",
        "OK",
    ] {
        assert_eq!(
            cleaned(format!("undefined symbol: {SYMBOL}\n{next}")).len(),
            2,
            "{next}"
        );
    }
}

#[test]
fn lines_that_happen_to_fill_a_width_stay_apart() {
    let pad = |text: &str, fill: &str| format!("{text}{}", fill.repeat(80 - text.len()));
    for lines in [
        [
            pad("Compiling src/a", "a"),
            pad("Compiling src/b", "b"),
            "error: linking failed".into(),
        ],
        [
            pad("", "="),
            pad("test_import ", "_"),
            "numpy is missing".into(),
        ],
        [pad("| a |", "-"), pad("| b |", "-"), pad("| c |", "-")],
        [
            pad("undefined symbol: f", "x"),
            "make: *** [all] Error 1".into(),
            "done".into(),
        ],
    ] {
        assert_eq!(cleaned(lines.join("\n")), lines);
    }
}
