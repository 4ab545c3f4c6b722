//! A repository's config, signatures, resolutions and redactions.

pub mod config;
mod files;
mod resolution;

use crate::catalogue::Catalogue;
use crate::redact::Redactor;
use config::Config;
pub use files::{ProjectFiles, RESOLUTIONS_PATH, SIGNATURES_PATH};
pub use resolution::ResolutionFile;

#[derive(Clone)]
pub struct Project {
    config: Config,
    resolutions: Vec<ResolutionFile>,
    /// With the signatures that the config disables.
    full_catalogue: Catalogue,
    catalogue: Catalogue,
}

impl Project {
    /// `catalogue` holds the project's signatures on top of the engine's.
    pub fn new(catalogue: Catalogue, config: Config, resolutions: Vec<ResolutionFile>) -> Self {
        Self {
            catalogue: catalogue.without(&config.disable),
            full_catalogue: catalogue,
            config,
            resolutions,
        }
    }

    /// The same settings with other signatures.
    pub fn with_catalogue(self, catalogue: Catalogue) -> Self {
        Self::new(catalogue, self.config, self.resolutions)
    }

    /// The signatures in use.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub fn full_catalogue(&self) -> &Catalogue {
        &self.full_catalogue
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn resolutions(&self) -> &[ResolutionFile] {
        &self.resolutions
    }

    pub fn redactor(&self) -> &Redactor {
        &self.config.redactor
    }
}

impl From<Catalogue> for Project {
    fn from(catalogue: Catalogue) -> Self {
        Self::new(catalogue, Config::default(), Vec::new())
    }
}
