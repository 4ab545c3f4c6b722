//! The engine as a whole, on the catalogue in the checkout.

use std::path::Path;
use std::sync::LazyLock;

use crate::catalogue::{Catalogue, SourceFile};
use crate::{Diagnosis, Engine, NoPast, Report};

pub fn catalogue() -> Catalogue {
    static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let files = |folder| SourceFile::read_all(&root.join(folder)).unwrap();
        Catalogue::unchecked(files("signatures"), files("knowledge"))
    });
    CATALOGUE.clone()
}

pub fn diagnose(report: Report<'_>) -> Diagnosis {
    diagnose_with(catalogue(), report)
}

fn diagnose_with(catalogue: Catalogue, report: Report<'_>) -> Diagnosis {
    let engine = Engine::new(catalogue, &[]);
    let project = engine.default_project();
    engine.diagnose(report, &project, &mut NoPast).unwrap()
}
