//! Puts a signature's example among the lines that its tool really prints around it.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
struct File {
    frames: Vec<Frame>,
}

#[derive(Deserialize)]
struct Frame {
    tool: String,
    when: String,
    unless: Option<String>,
    before: String,
    #[serde(default)]
    indent: String,
    #[serde(default)]
    after: String,
}

/// The tool's name and the framed text. None for an example that is an issue, which no tool prints.
pub fn framed(family: &str, id: &str, example: &str) -> Option<(&'static str, String)> {
    static FRAMES: LazyLock<Vec<(Regex, Option<Regex>, Frame)>> = LazyLock::new(|| {
        let file: File = toml::from_str(include_str!("frames.toml")).expect("the frames are valid");
        let regex = |source: &String| Regex::new(source).expect("the frames' patterns are valid");
        let frames = file.frames.into_iter();
        frames
            .map(|frame| (regex(&frame.when), frame.unless.as_ref().map(regex), frame))
            .collect()
    });
    if example.lines().nth(1) == Some("") {
        return None;
    }
    let subject = format!("{family}/{id}\n{example}");
    let (.., frame) = FRAMES.iter().find(|(when, unless, _)| {
        when.is_match(&subject)
            && !unless
                .as_ref()
                .is_some_and(|unless| unless.is_match(&subject))
    })?;
    let example = textwrap::indent(example.trim_end(), &frame.indent);
    Some((
        &frame.tool,
        format!("{}\n{example}\n{}\n", frame.before, frame.after),
    ))
}
