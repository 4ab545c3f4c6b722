use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

use super::forms::PREFIXES;
use super::{cleaned, numbered, read};
use crate::read::decode_text;

#[track_caller]
fn assert_cleaned(cases: &[(&str, &[&str])]) {
    for (input, expected) in cases {
        assert_eq!(cleaned(input), *expected, "{input:?}");
    }
}

#[test]
fn every_prefix_goes_and_the_indentation_after_it_counts() {
    for prefix in PREFIXES.iter().filter(|prefix| !prefix.ends_with("  ")) {
        let page = read(format!("{prefix}  a.c:1:  error: x\n{}\n", prefix.trim_end()).as_bytes());
        let page = page.unwrap();
        let lines: Vec<_> = page.lines().map(|line| (line.text, line.indent)).collect();
        assert_eq!(lines, [("a.c:1: error: x", 2)], "{prefix:?}");
    }
}

#[test]
fn what_only_looks_like_wrapping_stays() {
    for line in [
        "#12 0x00007f3a in main () at a.c:3",
        ">>> referenced by main.o",
        "12 | int *p = &copy; a && b;",
        "numpy | 1.26 | conda-forge",
        "<stdin>:1:10: in <module> std::vector<code> f(pair<b, p>)",
        "[main] took [31ms] for [2KB] in [1m30s]",
        r"cannot open C:\new\node\x.h or lib\native\node.h",
        r#"printf("done\n");"#,
        "E: Unable to locate package",
        "npm WARN deprecated",
        "~~~~^~~",
        r#"{"os": "linux"}"#,
        "3.11.4 is installed",
    ] {
        assert_eq!(cleaned(line), [line]);
    }
}

#[test]
fn a_label_marks_the_first_line_of_its_run() {
    assert_cleaned(&[
        (
            "npm ERR! code 1\nnpm ERR!\nnpm ERR! path /x\nok",
            &["npm ERR! code 1", "path /x", "ok"],
        ),
        (
            "[ERROR] a\n[INFO] b\n[ERROR] c",
            &["[ERROR] a", "b", "[ERROR] c"],
        ),
        ("10:00:00 ##[error]It broke", &["##[error] It broke"]),
        ("##[error]a.c:1: error: x", &["a.c:1: error: x"]),
    ]);
}

#[test]
fn a_carriage_return_ends_lines_only_where_there_is_no_line_feed() {
    assert_eq!(numbered("a\r\rb\r"), [(1, "a".into()), (3, "b".into())]);
    assert_eq!(
        numbered("1%\r99%\rdone\r\r\nb\n"),
        [(1, "done".into()), (2, "b".into())]
    );
    assert_eq!(cleaned("error: x\r5%\r6%\nb"), ["error: x", "6%", "b"]);
    let long_bar = "50%\r".repeat(100_000) + "done\nnext";
    assert_eq!(numbered(long_bar), [(1, "done".into()), (2, "next".into())]);
    assert_eq!(
        numbered("line\r".repeat(1_000_000)).last(),
        Some(&(1_000_000, "line".into()))
    );
}

#[test]
fn terminal_codes_go() {
    assert_cleaned(&[
        (
            "\x1b]8;;https://a.example\x07link\x1b]8;;\x1b\\ \x1b(B\x1b[mend",
            &["link end"],
        ),
        (
            "\x1b[8mha:////4Ab+c=\x1b[0m[Pipeline] sh",
            &["[Pipeline] sh"],
        ),
        ("wait |\x08/\x08ok\x07", &["wait ok"]),
        ("[1mC [msvcp140.dll+0x1][0m", &["C [msvcp140.dll+0x1]"]),
        ("[[1;31mERROR[m] a [main] b", &["[ERROR] a [main] b"]),
        ("[01m[Ka.c:1:[m[K \u{FFFD}[31merror␛[0m", &["a.c:1: error"]),
        ("a\u{202E}b\u{9B}c\u{200B}d", &["abcd"]),
    ]);
}

#[test]
fn quotes_become_plain() {
    assert_cleaned(&[
        (
            "vers «\u{A0}sqrt\u{202F}» et « f »",
            &["vers \"sqrt\" et \"f\""],
        ),
        (
            "auf »sqrt« in „a.o“ »b« c",
            &["auf \"sqrt\" in \"a.o\" \"b\" c"],
        ),
        ("‘x’ â€˜yâ€™", &["'x' 'y'"]),
    ]);
}

#[test]
fn markup_and_escapes_go() {
    assert_cleaned(&[
        (
            "<details><summary>Log</summary>a<br>b</details>",
            &["Log", "a", "b"],
        ),
        ("> ```c++\n> x\n> ```\n```y: z```", &["x", "y: z"]),
        (
            "&gt; vector&lt;int&gt; &amp;&amp; &#39;x&#x27;&#27;[0m",
            &["vector<int> && 'x'"],
        ),
        (
            r"b'a.c:1: error: \xe2\x80\x98x\xe2\x80\x99\n  int y;\n'",
            &["b'a.c:1: error: 'x'", "int y;", "'"],
        ),
    ]);
}

#[test]
fn json_records_give_their_text_under_their_own_number() {
    let log = r#"{"log":"\u001b[31ma \u003cb “c”\r\n","stream":"stderr"}
web-1  | {"level":"error","msg":"It broke","err":{"stack":"at f\nat g"}}
{"reason":"compiler-message","message":{"message":"x","rendered":"error: x\n --> a.rs"}}"#;
    let expected = [
        (1, "a <b \"c\""),
        (2, "##[error] It broke"),
        (2, "at f"),
        (2, "at g"),
        (3, "error: x"),
        (3, "--> a.rs"),
    ];
    assert_eq!(
        numbered(log),
        expected.map(|(line, text)| (line, text.to_owned()))
    );
}

#[test]
fn legacy_encodings_are_decoded_beside_utf8() {
    for (encoding, text) in [
        (
            GBK,
            "error LNK2019: 无法解析的外部符号 main，函数中引用了该符号",
        ),
        (
            SHIFT_JIS,
            "error LNK2019: 未解決の外部シンボル main が関数で参照されました",
        ),
        (
            WINDOWS_1251,
            "error LNK2019: ссылка на неразрешенный внешний символ main",
        ),
        (WINDOWS_1252, "référence indéfinie vers sqrt"),
    ] {
        let input = [&encoding.encode(text).0[..], "\r\n✓ é".as_bytes()].concat();
        assert_eq!(cleaned(input), [text, "✓ é"]);
    }
    assert_eq!(cleaned(b"\xe2\x80\x98x\xe2\x80\x99 \xff"), ["'x' \u{FFFD}"]);
    let cut_in_a_character = ["无法解析的外部符号 main".as_bytes(), b"\xe5\x87"].concat();
    assert_eq!(
        cleaned(cut_in_a_character),
        ["无法解析的外部符号 main\u{FFFD}"]
    );
}

#[test]
fn a_long_line_is_split_at_spaces_and_keeps_its_number() {
    let line = "word é ".repeat(700_000) + "end";
    let pieces = numbered(format!("first\n{line}\nlast"));
    let (numbers, texts): (Vec<_>, Vec<_>) = pieces[1..pieces.len() - 1].iter().cloned().unzip();
    assert!(numbers.iter().all(|&number| number == 2));
    assert!(texts.join(" ") == line);
    assert_eq!(pieces.last(), Some(&(3, "last".into())));
}

#[test]
fn settings_files_lose_only_their_bom_and_carriage_returns() {
    assert_eq!(
        decode_text(b"\xef\xbb\xbfa = '  > x'\r\n\r\n"),
        "a = '  > x'\n\n"
    );
    assert_eq!(decode_text(b"\xff\xfea\0\r\0\n\0"), "a\n");
}
