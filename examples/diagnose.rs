//! Prints the likeliest cause of each error in a log: `cargo run --example diagnose -- examples/logs/undefined-symbol.log`

use std::error::Error;
use std::fs::File;

use triage::{Engine, History, Project, Report};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a log")?;
    let report = Report::log(&path, File::open(&path)?);
    let project = Project::from_checkout(".")?;
    let diagnosis = Engine::new().diagnose(report, &project, &History::none())?;
    for finding in &diagnosis.findings {
        println!("{path}:{}: {}", finding.evidence[0].line, finding.title);
        if let Some(cause) = finding.causes.first() {
            println!("  {}", cause.summary);
        }
    }
    Ok(())
}
