//! Writes the first version of a signature from a report.

use anyhow::{Context, Result, bail, ensure};

use super::answers::Answered;
use super::diagnose::diagnose_text;
use super::errors::{self, Layout};
use super::message::{Level, Message};
use super::scrub::scrub;
use super::shape::{Shape, is_telling};
use triage_engine::catalogue::signature::SignatureKind;
use triage_engine::catalogue::{Catalogue, Limits, SourceFile};
use triage_engine::diagnosis::{Diagnosis, Mark, MarkedLine};
use triage_engine::pattern::Pattern;
use triage_engine::redact::Redactor;
use triage_engine::render::markdown::quiet_link;
use triage_literals::pattern::{MIN_LITERAL, shortest};

const MAX_EXAMPLE_BYTES: usize = 1000;
const MAX_THREADS: usize = 5;

pub struct Draft {
    id: String,
    is_question: bool,
    title: String,
    pub pattern: String,
    pub example: String,
    counterexample: String,
    is_warning: bool,
    /// Conditions as TOML, and a remark on them.
    needs: Vec<String>,
    remark: String,
    /// What the project answered, and where.
    answer: String,
    threads: Vec<String>,
    /// Signatures that claim the same words, and would otherwise keep them.
    pub supersedes: Vec<String>,
}

/// The line that a signature for this report should match.
pub fn decisive_line<'a>(
    diagnosis: &Diagnosis,
    lines: &'a [MarkedLine],
    layout: &Layout,
) -> Result<&'a MarkedLine> {
    let errors = errors::unexplained(lines, layout);
    let first = diagnosis.findings.first();
    let quoted = first.and_then(|finding| {
        lines
            .iter()
            .position(|line| line.number == finding.evidence[0].line)
    });
    let is_explained =
        first.is_some_and(|finding| !finding.causes.is_empty() && !finding.incidental);
    // The finding may quote a heading, whose message is on the next line.
    let is_located = |position: &usize| {
        quoted.is_some_and(|quoted| {
            lines[quoted].mark == Mark::Located && (quoted..quoted + 2).contains(position)
        })
    };
    let in_body = || {
        errors
            .iter()
            .filter(|error| error.number > 1 || errors.len() == 1)
            .map(|error| error.position)
    };
    let position = quoted
        .filter(|_| is_explained)
        .or_else(|| in_body().find(is_located))
        .or_else(|| in_body().next());
    let position = position.or(quoted).or((lines.len() == 1).then_some(0));
    position
        .map(|position| &lines[position])
        .context("no line looks like an error: choose one with --line N, or draft a --question")
}

impl Draft {
    /// `report` is the text around the line, and `explained_by` the signature that has the line there.
    pub fn new(
        id: &str,
        line: &str,
        report: &str,
        explained_by: Option<&str>,
        is_question: bool,
        catalogue: &Catalogue,
    ) -> Result<Self> {
        let mut example = scrub(line, report);
        let cut = example[..example.floor_char_boundary(MAX_EXAMPLE_BYTES)].rfind(' ');
        example.truncate(
            cut.filter(|_| example.len() > MAX_EXAMPLE_BYTES)
                .unwrap_or(example.len()),
        );
        let message = Message::of(&example);
        let shape = shape_of(&message);
        let pattern = Pattern::new(shape.pattern());
        ensure!(
            shortest(pattern.literals()) >= MIN_LITERAL && !pattern.captures_in(line).is_empty(),
            "the line `{example}` has too little fixed text for a pattern: choose another with --line N"
        );
        let draft = Self {
            id: id.to_owned(),
            is_question,
            title: Shape::of(message.text).title() + if example.ends_with('?') { "?" } else { "" },
            pattern: pattern.source().to_owned(),
            counterexample: near_miss(message.labelled, &pattern),
            is_warning: message.level == Some(Level::Warning) && !is_question,
            needs: Vec::from_iter(
                component(&example, &message).map(|name| format!("{{ line = '{name}' }}")),
            ),
            remark: String::new(),
            answer: String::new(),
            threads: Vec::new(),
            supersedes: rivals(id, &example, explained_by, catalogue),
            example,
        };
        let file = SourceFile::new(format!("{id}.toml"), &draft.to_toml(""));
        if let Err(faults) = catalogue.with_files(vec![file], Limits::LOCAL) {
            bail!("cannot draft `{id}`: {}", faults[0].message);
        }
        Ok(draft)
    }

    /// Starts from the answer that the suggestion's issues got.
    pub fn with_answer(mut self, answered: &Answered, redactor: &Redactor) -> Self {
        if let Some(word) = &answered.title_word {
            self.pattern = format!(r"\b{word}");
            self.needs = vec![format!("{{ title = '{}' }}", self.pattern)];
            self.title = self.example.replace(['`', '{', '}'], "");
            self.counterexample = "It works.".to_owned();
            // With a body, the first line is a title.
            let further = answered
                .condition
                .as_ref()
                .map_or(word, |found| &found.word);
            self.example += &format!("\n\n{further}");
        }
        if let Some(found) = &answered.condition {
            let condition = format!(r"{{ report = '\b{}\b' }}", found.word);
            self.remark = format!(
                "# {condition} holds for {} issues that got this answer, and for {} others that match.\n",
                found.in_group, found.in_others
            );
            self.needs
                .extend(answered.title_word.as_ref().map(|_| condition));
        }
        if let Some(typical) = answered.threads.first() {
            let answer = redactor
                .redact(&typical.resolution.summary)
                .replace('{', "(")
                .replace('}', ")");
            let is_paired = answer.matches('`').count().is_multiple_of(2);
            self.answer = if is_paired {
                answer
            } else {
                answer.replace('`', "'")
            };
        }
        let threads = answered.threads.iter().take(MAX_THREADS);
        self.threads = threads
            .map(|thread| quiet_link(&thread.resolution.url))
            .collect();
        self
    }

    /// `schema` is the path of the JSON Schema, as seen from the file.
    pub fn to_toml(&self, schema: &str) -> String {
        let Self { id, pattern, .. } = self;
        let [title, example, counterexample] = [
            &self.title,
            &format!("{}\n", self.example),
            &format!("{}\n", self.counterexample),
        ]
        .map(|text| toml::Value::from(text.as_str()).to_string());
        let mut keys = String::from(if self.is_question { QUESTION_KEYS } else { "" });
        keys += &self.remark;
        if !self.needs.is_empty() {
            keys += &format!("needs = [{}]\n", self.needs.join(", "));
        }
        if self.is_warning {
            keys += "# The line calls itself a warning. Without this, that would keep the bot silent.\nprinted_as_warning = true\n";
        }
        if !self.supersedes.is_empty() {
            keys += &format!(
                "# These match the same line, and give way to this one.\nsupersedes = {:?}\n",
                self.supersedes
            );
        }
        let (cause, texts) = if self.is_question {
            ("answer", ANSWER)
        } else {
            ("usual-cause", CAUSE)
        };
        let summary = format!("summary = {}", toml::Value::from(&*self.answer));
        let mut texts = texts.replacen(r#"summary = """#, &summary, 1);
        if !self.threads.is_empty() {
            texts += "# The summary quotes the first of these threads. Read them, and put it in your own words.\n";
            texts.extend(self.threads.iter().map(|url| format!("# {url}\n")));
        }
        format!(
            r#"#:schema {schema}
# Until the texts under [[causes]] are written, this matches but offers nothing and is never posted.
# Then run `triage signatures check` and `triage signatures test` on this folder.
format = 1
id = "{id}"
# The heading of the comment. Any text here may use a capture: (?<name>...) gives {{name}}.
title = {title}
{keys}
# Regular expressions; any of them may match. Case is ignored, and " stands for every kind of quote.
# \S+ is a word, .+? any text, (...)? optional. Put \ before . ( ) [ ] ? * + to mean that character.
patterns = [
  '{pattern}',
]

[[causes]]
id = "{cause}"
{texts}
# This signature must give the first finding here. Check that nothing personal is left in it.
[[examples]]
cause = "{cause}"
text = {example}

# This must not match. A real line that comes close is better.
[[counterexamples]]
text = {counterexample}
"#
        )
    }
}

const CAUSE: &str = r#"# Why it happens, in a sentence or two.
summary = ""
# The steps, in order: ["Stop the server.", "Run `tool repair`."]
fix = []
# How the reporter can tell that this is the cause. Needed once there are several [[causes]].
# check = "`tool status` says locked."
# references = ["https://example.com/docs"]
"#;

const ANSWER: &str = r#"# The answer, in a sentence or two.
summary = ""
# Where the docs say more: ["https://example.com/docs"]. Steps can go in `fix`.
references = []
"#;

const QUESTION_KEYS: &str = r#"kind = "question"
# To answer only those who run an old version, name the project as reporters do:
# project = ["name"]
# needs = [{ fact = "project_version", below = "2.0" }]
"#;

/// What a draft's pattern is made from. A short message keeps its `error:`, or it would match prose.
pub fn shape_of(message: &Message<'_>) -> Shape {
    Some(Shape::of(message.text))
        .filter(|shape| is_telling(&shape.words()))
        .unwrap_or_else(|| Shape::of(message.labelled))
}

/// A name in capitals just before the label or the message, such as `HWLOC`, says whose error it is.
fn component<'a>(line: &'a str, message: &Message<'_>) -> Option<&'a str> {
    let prefix = &line[..line.find(message.text)?];
    let words = prefix
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.rev().take(2).find(|word| {
        word.len() > 3
            && word.bytes().all(|byte| byte.is_ascii_uppercase())
            && Message::of(word).level.is_none()
    })
}

/// The signatures that would keep the example from a new one, and those that they hide.
fn rivals(
    id: &str,
    example: &str,
    explained_by: Option<&str>,
    catalogue: &Catalogue,
) -> Vec<String> {
    let explains = |id: &String| {
        let signature = catalogue.entry(id).ok().and_then(|entry| entry.signature());
        signature.is_some_and(|rival| rival.kind != SignatureKind::Unknown)
    };
    let mut gone = vec![id.to_owned()];
    gone.extend(explained_by.filter(|other| *other != id).map(str::to_owned));
    while let Some(rival) = diagnose_text(example, &catalogue.without(&gone).into())
        .matched
        .into_iter()
        .find(explains)
    {
        gone.push(rival);
    }
    gone.split_off(1)
}

/// The longest start of the message that does not match.
fn near_miss(message: &str, pattern: &Pattern) -> String {
    let mut starts = message.rmatch_indices(' ').map(|(at, _)| &message[..at]);
    starts
        .find(|start| pattern.captures_in(start).is_empty())
        .unwrap_or("It works.")
        .to_owned()
}
