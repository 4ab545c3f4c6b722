//! `triage signatures list`, `show` and `facts`

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::Result;

use super::{clipped, print_json};
use crate::cli::catalogue_args::CatalogueArgs;
use crate::cli::output::{self, Format};
use crate::curate::reference::{self, Listed};
use triage_engine::catalogue::Entry;
use triage_engine::catalogue::signature::Signature;

const ID_COLUMN: usize = 44;
const MIN_SHARED_WORDS: usize = 2;
const MAX_CLOSE: usize = 5;

/// List the signatures, by family
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if any is listed, 1 if none.")]
pub struct ListArgs {
    /// Only those with all these words in their id, title, patterns or examples; if there is none, those whose
    /// patterns share the rarest words
    words: Vec<String>,
    /// Only those in this folder of the catalogue
    #[arg(long)]
    family: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    catalogue: CatalogueArgs,
}

/// Print a signature's file, and the shared causes that it uses
#[derive(clap::Args)]
pub struct ShowArgs {
    id: String,
    #[command(flatten)]
    catalogue: CatalogueArgs,
}

/// List the facts that conditions and texts can use
#[derive(clap::Args)]
pub struct FactsArgs {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    catalogue: CatalogueArgs,
}

pub fn list(args: &ListArgs) -> Result<ExitCode> {
    let catalogue = args.catalogue.load()?;
    let in_family = |entry: &&Entry| {
        args.family
            .as_ref()
            .is_none_or(|family| family == entry.file.folder())
    };
    let entries = catalogue
        .entries()
        .iter()
        .map(|entry| &**entry)
        .filter(in_family);
    let wanted = entries.filter(|entry| {
        entry
            .signature()
            .is_some_and(|one| mentions(one, &args.words))
    });
    let mut listed: Vec<_> = wanted.filter_map(Listed::of).collect();
    listed.sort_by_key(|listed| (listed.family, listed.id));
    if listed.is_empty() {
        let mut seen = HashSet::new();
        let close = catalogue.words().search(&args.words.join(" ")).into_iter();
        let close = close
            .filter(|close| close.shared_words >= MIN_SHARED_WORDS && seen.insert(close.entry));
        let entries = close
            .map(|close| &*catalogue.entries()[close.entry])
            .filter(in_family);
        listed.extend(entries.filter_map(Listed::of).take(MAX_CLOSE));
    }
    match args.format {
        Format::Json => print_json(&listed)?,
        Format::Markdown => output::print(&reference::catalogue_markdown(&listed))?,
        Format::Text if listed.is_empty() => output::warn("no signature fits"),
        Format::Text => {
            let row = |listed: &Listed<'_>| clipped_row(listed.id, &listed.title);
            let family = |same: &[Listed<'_>]| {
                format!(
                    "{}\n{}",
                    same[0].family,
                    same.iter().map(row).collect::<String>()
                )
            };
            output::print(
                &listed
                    .chunk_by(|a, b| a.family == b.family)
                    .map(family)
                    .collect::<Vec<_>>()
                    .join("\n"),
            )?;
        }
    }
    Ok(ExitCode::from(u8::from(listed.is_empty())))
}

fn clipped_row(id: &str, title: &str) -> String {
    let room = output::width()
        .saturating_sub(id.len().max(ID_COLUMN) + 3)
        .max(30);
    format!("  {id:ID_COLUMN$} {}\n", clipped(title, room))
}

fn mentions(signature: &Signature, words: &[String]) -> bool {
    let patterns = signature.patterns.iter().map(|pattern| pattern.source());
    let examples = signature.examples.iter().map(|example| &*example.text);
    let texts: Vec<_> = [&*signature.id, &signature.title]
        .into_iter()
        .chain(patterns)
        .chain(examples)
        .collect();
    let text = texts.join("\n").to_lowercase();
    words.iter().all(|word| text.contains(&word.to_lowercase()))
}

/// Stays valid TOML, so that it can be saved and edited to override the signature.
pub fn show(args: &ShowArgs) -> Result<()> {
    let catalogue = args.catalogue.load()?;
    let entry = catalogue.entry(&args.id)?;
    let mut text = format!("# {}\n{}", entry.file.path, entry.file.text);
    if let Some(signature) = entry.signature()
        && let Some(parent) = &signature.patterns_from
    {
        text += &format!("\n# Its patterns, with those of `{parent}`:\n");
        for pattern in &signature.patterns {
            text += &textwrap::indent(&format!("{}\n", pattern.source()), "#   ");
        }
    }
    let causes = entry
        .signature()
        .into_iter()
        .flat_map(|signature| &signature.causes);
    for cause in
        causes.filter_map(|cause| catalogue.knowledge().shared_cause(cause.shared.as_ref()?))
    {
        let texts: Vec<_> = cause.texts().map(String::as_str).collect();
        text += &format!(
            "\n# The shared cause `{}`:\n{}\n",
            cause.id,
            textwrap::indent(&texts.join("\n"), "#   ")
        );
    }
    output::print(&text)
}

pub fn facts(args: &FactsArgs) -> Result<()> {
    let catalogue = args.catalogue.load()?;
    let facts = reference::facts(&catalogue);
    let paragraph = |fact: &reference::Fact<'_>| {
        let columns = if fact.columns.is_empty() {
            String::new()
        } else {
            format!("\nColumns: {}", fact.columns.join(", "))
        };
        let options = textwrap::Options::new(output::width().max(30))
            .initial_indent("  ")
            .subsequent_indent("  ");
        format!(
            "{}\n{}\n",
            fact.name,
            textwrap::fill(&format!("{}{columns}", fact.about), options)
        )
    };
    match args.format {
        Format::Json => print_json(&facts),
        Format::Markdown => output::print(&reference::facts_markdown(&facts)),
        Format::Text => output::print(&facts.iter().map(paragraph).collect::<String>()),
    }
}
