//! Prints a brief of each function that differs from a git revision: `cargo run --example brief -- PROJECT REV`.

use std::io::Write;

use anyhow::Context;
use focal::{BriefOptions, BuildOptions, OpenOptions, Project, Selector, Silent};

#[allow(clippy::disallowed_methods)] // The ban is for the binary, which has one way to the terminal.
fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (folder, revision) = arguments.next().zip(arguments.next()).context("usage: brief PROJECT REV")?;

    let mut open = OpenOptions::default();
    open.project = Some(folder.into());
    let project = Project::open(&open)?;

    let options = BriefOptions::default();
    for changed in project.build_changed(&revision, &BuildOptions::default(), &Silent)?.focals {
        // A position tells apart overloads and statics of one name.
        let function = Selector::new(format!("{}:{}", changed.file, changed.start_line));
        writeln!(std::io::stdout(), "{}", project.brief(&function, &options, &Silent)?.to_markdown())?;
    }
    Ok(())
}
