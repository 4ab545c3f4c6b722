//! `/triage` and `/triage off`.

use crate::state::Stamp;
use triage_history::Comment;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Run,
    Off,
}

/// What the commands in a thread add up to.
#[derive(Debug, Default)]
pub struct Commands {
    pub off: bool,
    /// The latest command, if it has not been carried out yet.
    pub pending: Option<GivenCommand>,
}

#[derive(Debug)]
pub struct GivenCommand {
    pub command: Command,
    pub stamp: Stamp,
    pub by_maintainer: bool,
}

impl Command {
    /// A command stands alone on a line, outside code and quotes.
    pub fn read(body: &str) -> Option<Self> {
        use pulldown_cmark::{Event, Parser, Tag};
        let mut blocks = Parser::new(body)
            .into_offset_iter()
            .filter_map(|(event, range)| match event {
                Event::Start(Tag::Paragraph)
                    if range.start == 0 || body[..range.start].ends_with('\n') =>
                {
                    Some(&body[range])
                }
                _ => None,
            });
        blocks.find_map(|paragraph| paragraph.lines().find_map(Self::on_line))
    }

    pub fn on_line(line: &str) -> Option<Self> {
        match line
            .to_ascii_lowercase()
            .split_whitespace()
            .collect::<Vec<_>>()[..]
        {
            ["/triage"] => Some(Self::Run),
            ["/triage", "off"] => Some(Self::Off),
            _ => None,
        }
    }
}

impl GivenCommand {
    pub fn new(comment: &Comment, command: Command, by_maintainer: bool) -> Self {
        Self {
            command,
            stamp: (comment.changed_at(), comment.id),
            by_maintainer,
        }
    }
}

impl Commands {
    /// Takes the commands of the reporter and the maintainers. Only a maintainer can undo a maintainer's `off`.
    pub fn new(mut given: Vec<GivenCommand>, last_command: Option<Stamp>) -> Self {
        given.sort_by_key(|given| given.stamp);
        let mut last: Option<GivenCommand> = None;
        for next in given {
            if next.by_maintainer
                || !last
                    .as_ref()
                    .is_some_and(|last| last.by_maintainer && last.command == Command::Off)
            {
                last = Some(next);
            }
        }
        Self {
            off: last
                .as_ref()
                .is_some_and(|last| last.command == Command::Off),
            pending: last.filter(|last| Some(last.stamp) > last_command),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_a_line_of_its_own() {
        for (body, command) in [
            ("/triage", Some(Command::Run)),
            ("Here is the log.\r\n/Triage  off\r\n", Some(Command::Off)),
            ("```\nlog\n```\n/triage", Some(Command::Run)),
            ("```\n/triage\n```", None),
            ("> /triage off", None),
            ("Try /triage", None),
            ("/triage accepted", None),
        ] {
            assert_eq!(Command::read(body), command, "{body}");
        }
    }
}
