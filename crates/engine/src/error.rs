//! Why there is no diagnosis.

type Source = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A log cannot be opened, is not text, or is over a limit.
    #[error(transparent)]
    Unreadable(Source),
    /// Names each input.
    #[error("{}: there is no text to explain", match &.0[..] {
        [name] => format!("{name} is empty"),
        names => format!("all {} files are empty", names.len()),
    })]
    Empty(Vec<String>),
    #[error(transparent)]
    Past(Source),
}
