//! The ways in which a clean text reaches us.

use std::io::{Cursor, Write};

use encoding_rs::{Encoding, GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use serde_json::json;

pub type Form = (&'static str, fn(&str) -> Vec<u8>);

pub const PREFIXES: &[&str] = &[
    "2024-05-01T10:00:00.1234567Z ",
    "build (ubuntu, 3.12)\tRun make\t2024-05-01T10:00:00.1234567Z ",
    "2024-05-01T10:00:00.123456Z 01O ",
    "2024-05-01T10:00:00.123456789Z stderr F ",
    "section_start:1714557600:build\r\x1b[0K",
    "travis_time:end:0a1b:start=1,finish=2,duration=1\r\x1b[0K",
    "[2024-05-01T10:00:00.123Z] ",
    "10:00:00 ",
    "[10:00:00] ",
    "#12 3.456 ",
    "#7 123.4 ",
    "12.34 ",
    "web-1  | ",
    "db_1         | ",
    "May 01 10:00:00 host app[812]: ",
    "2024-05-01T10:00:00+0200 host app[812]: ",
    "05-01 10:00:00.123  1234  1250 E AndroidRuntime: ",
    "E/AndroidRuntime( 1234): ",
    "2024-05-01 10:00:00.123 1234-1250/com.example.app E/linker: ",
    "2024-05-01 10:00:00.123  1234-1250  linker   com.example.app   E  ",
    "3>",
    "[INFO] ",
    "      ",
    "cargo:warning=",
    "warning: ring@0.17.8: ",
    "  = note: ",
    "E   ",
    "> ",
    "> > ",
    "> 2024-05-01T10:00:00.1234567Z #8 41.20 [INFO]       ",
];

/// Forms that keep everything, apart from the prefixes above.
pub const LOSSLESS: &[Form] = &[
    ("BOM", |text| format!("\u{FEFF}{text}").into()),
    ("UTF-16LE with BOM", |text| {
        utf16(&format!("\u{FEFF}{text}"), u16::to_le_bytes)
    }),
    ("UTF-16BE with BOM", |text| {
        utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes)
    }),
    ("UTF-16LE", |text| utf16(text, u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(text, u16::to_be_bytes)),
    ("GBK", |text| {
        legacy(text, GBK, "正在生成代码，请稍候。编译已经开始。")
    }),
    ("Shift-JIS", |text| {
        legacy(text, SHIFT_JIS, "ビルドを開始しました。お待ちください。")
    }),
    ("Windows-1251", |text| {
        legacy(text, WINDOWS_1251, "Сборка проекта началась, подождите.")
    }),
    ("Windows-1252", |text| {
        legacy(text, WINDOWS_1252, "La génération a démarré.")
    }),
    ("stray bytes", |text| {
        [b"caf\xe9 \xff\xfe\n", text.as_bytes(), b"\n\x80"].concat()
    }),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("redraws", |text| {
        each_line(text, |line| format!("10%\r55%\r\x1b[K{line}"))
    }),
    ("colours", |text| coloured(text, "\x1b")),
    ("colours with no escape byte", |text| coloured(text, "")),
    ("colours through cat -v", |text| coloured(text, "^[")),
    ("npm", |text| {
        each_line(text, |line| format!("npm ERR! {line}"))
    }),
    ("Maven errors", |text| {
        each_line(text, |line| format!("[ERROR] {line}"))
    }),
    ("Docker JSON", |text| {
        each_line(text, |line| {
            json!({"log": format!("{line}\n"), "stream": "stderr"}).to_string()
        })
    }),
    ("one JSON record", |text| {
        json!({"level": "info", "msg": text}).to_string().into()
    }),
    ("details", |text| {
        format!("<details><summary>Log</summary>\n\n```text\n{text}\n```\n</details>").into()
    }),
    ("HTML", |text| {
        format!("<pre>{}</pre>", html_escape::encode_quoted_attribute(text)).into()
    }),
    ("smart quotes", |text| {
        text.replace('\'', "’")
            .replace(" \"", " “")
            .replace('"', "”")
            .into()
    }),
    ("no-break spaces", |text| text.replace(' ', "\u{A0}").into()),
    ("zero-width spaces", |text| {
        text.replace('/', "/\u{200B}").into()
    }),
    ("gzip", |text| gzip(text.as_bytes())),
    ("zstd", |text| zstd::encode_all(text.as_bytes(), 1).unwrap()),
    ("xz", |text| {
        liblzma::encode_all(text.as_bytes(), 0).unwrap()
    }),
    ("zip", |text| zip(text.as_bytes())),
];

pub fn each_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines()
        .flat_map(|line| (change(line) + "\n").into_bytes())
        .collect()
}

/// As a terminal or `fold` does it.
pub fn hard_wrap(text: &str, width: usize) -> Vec<u8> {
    each_line(text, |line| {
        let characters: Vec<char> = line.chars().collect();
        characters
            .chunks(width)
            .map(String::from_iter)
            .collect::<Vec<_>>()
            .join("\n")
    })
}

/// As mail or an editor does it.
pub fn word_wrap(text: &str, width: usize) -> Vec<u8> {
    let options = textwrap::Options::new(width)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::fill(text, options).into()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// Lines that the encoding cannot hold stay UTF-8, as when two tools write to one log.
fn legacy(text: &str, encoding: &'static Encoding, greeting: &str) -> Vec<u8> {
    let encode = |line: &str| match encoding.encode(line) {
        (bytes, _, false) => bytes.into_owned(),
        _ => line.as_bytes().to_vec(),
    };
    format!("{greeting}\n{text}")
        .split_inclusive('\n')
        .flat_map(encode)
        .collect()
}

fn coloured(text: &str, escape: &str) -> Vec<u8> {
    each_line(text, |line| {
        let line = line.replace(
            "error",
            &format!("{escape}[01;31m{escape}[Kerror{escape}[m{escape}[K"),
        );
        format!("{escape}[1m{line}{escape}[0m")
    })
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(bytes: &[u8]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("0_build.txt", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(bytes).unwrap();
    zip.finish().unwrap().into_inner()
}
