//! Who we are on GitHub. Anyone can paste our marker, so a comment is ours only if we are its author too.

use std::sync::OnceLock;

use triage_history::Author;

pub struct Identity {
    /// None with a plain token.
    pub app: Option<u64>,
    /// Such as `triage[bot]` or `github-actions[bot]`. An App has to ask for it.
    pub login: OnceLock<String>,
}

impl Identity {
    pub fn is_author(&self, author: &Author) -> bool {
        let by_login = self
            .login
            .get()
            .map(|login| login.eq_ignore_ascii_case(&author.login));
        let by_app = self
            .app
            .zip(author.app_id)
            .map(|(app, via)| app == via && author.bot);
        match (by_login, by_app) {
            // With nothing to go by, staying silent after another bot is better than posting twice.
            (None, None) => author.bot,
            _ => by_login == Some(true) || by_app == Some(true),
        }
    }
}
