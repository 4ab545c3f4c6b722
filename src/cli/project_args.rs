//! The options that choose whose config, signatures and resolutions a diagnosis uses.

use std::path::{Path, PathBuf};

use anyhow::Result;
use triage_engine::Project;
use triage_engine::catalogue::SourceFile;
use triage_engine::project::{ProjectFiles, ResolutionFile};

use super::catalogue_args::{CatalogueArgs, refusal};
use super::{output, place};

#[derive(clap::Args)]
pub struct ProjectArgs {
    /// The root of a checkout, whose .github/triage.toml and .github/triage/ apply as in the App [default: the current checkout's signatures and resolutions]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// A folder of resolution files, instead of the project's
    #[arg(long, value_name = "DIR")]
    resolutions: Option<PathBuf>,
    #[command(flatten)]
    pub catalogue: CatalogueArgs,
}

impl ProjectArgs {
    /// `repo` is the repository that the command was told of, if any. Another's checkout does not apply to it.
    pub fn load(&self, repo: Option<&str>) -> Result<Project> {
        self.load_files(self.files(repo)?)
    }

    /// Leaves out the project's own signatures at or below a path.
    pub fn load_without(&self, repo: Option<&str>, path: &Path) -> Result<Project> {
        let (mut files, path) = (self.files(repo)?, path.canonicalize().ok());
        let is_below = |file: &SourceFile| {
            let file = Path::new(&*file.path).canonicalize().ok();
            file.zip(path.as_ref())
                .is_some_and(|(file, path)| file.starts_with(path))
        };
        files.signatures.retain(|file| !is_below(file));
        self.load_files(files)
    }

    fn files(&self, repo: Option<&str>) -> Result<ProjectFiles> {
        if let Some(root) = &self.project {
            return ProjectFiles::read(root);
        }
        let files = place::checkout().map(|root| ProjectFiles::read_without_config(&root));
        let is_meant = |files: &ProjectFiles| files.is_empty() || repo.is_none_or(place::is_remote);
        Ok(files.filter(is_meant).unwrap_or_default())
    }

    fn load_files(&self, mut files: ProjectFiles) -> Result<Project> {
        if let Some(folder) = &self.resolutions {
            files.resolutions = SourceFile::read_all(folder)?;
            for file in &files.resolutions {
                ResolutionFile::parse(&file.path, &file.text)?;
            }
        }
        let (project, faults) = files.load(&self.catalogue.base()?);
        match &self.project {
            Some(root) if !faults.is_empty() => return Err(refusal("project", root, &faults)),
            // Whoever only wants a log explained did not ask for these files.
            _ => faults.iter().for_each(|fault| {
                output::warn(&format!("a file of this checkout is not used: {fault}"))
            }),
        }
        let catalogue = self
            .catalogue
            .add_signatures(project.full_catalogue().clone())?;
        Ok(project.with_catalogue(catalogue))
    }
}
