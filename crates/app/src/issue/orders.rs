//! `/triage` and `/triage off`.

use chrono::{DateTime, Utc};

use triage_github::model::Id;
use triage_history::Comment;

/// Orders commands in time: when the comment was last written, and its id.
pub type Stamp = (DateTime<Utc>, Id);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Run,
    Off,
}

/// What the commands in a thread add up to.
#[derive(Debug, Default)]
pub struct Orders {
    pub off: bool,
    /// The latest command, if it has not been carried out yet.
    pub pending: Option<Order>,
}

#[derive(Debug)]
pub struct Order {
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

impl Order {
    pub fn new(comment: &Comment, command: Command, by_maintainer: bool) -> Self {
        Self {
            command,
            stamp: (comment.changed_at(), comment.id),
            by_maintainer,
        }
    }
}

impl Orders {
    /// Takes the commands of the reporter and the maintainers. Only a maintainer can undo a maintainer's `off`.
    pub fn new(mut given: Vec<Order>, obeyed: Option<Stamp>) -> Self {
        given.sort_by_key(|order| order.stamp);
        let mut last: Option<Order> = None;
        for order in given {
            if order.by_maintainer
                || !last
                    .as_ref()
                    .is_some_and(|last| last.by_maintainer && last.command == Command::Off)
            {
                last = Some(order);
            }
        }
        Self {
            off: last
                .as_ref()
                .is_some_and(|last| last.command == Command::Off),
            pending: last.filter(|last| Some(last.stamp) > obeyed),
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
