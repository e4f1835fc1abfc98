//! The arguments that name functions.

use focal::{Project, Selector};

/// As with -I, a path starts at the current folder if the project has something there, and else at the project's.
pub fn locate(project: &Project, paths: &[String]) -> Vec<String> {
    let locate = |path: &String| {
        let found = std::fs::canonicalize(path).ok().filter(|found| found.starts_with(project.root()));
        found.map_or_else(|| path.clone(), |found| found.to_string_lossy().into_owned())
    };
    paths.iter().map(locate).collect()
}

pub fn selector(name: &str, file: Option<&str>) -> Selector {
    file.into_iter().fold(Selector::new(name), Selector::in_file)
}

#[derive(clap::Args)]
pub struct OneFunction {
    /// A name, a qualified name or FILE:LINE
    #[arg(value_name = "FUNC")]
    function: String,
    /// Look for FUNC only in files whose path ends like this
    #[arg(long, value_name = "HINT")]
    file: Option<String>,
}

impl OneFunction {
    pub fn selector(&self) -> Selector {
        selector(&self.function, self.file.as_deref())
    }
}

#[derive(clap::Args)]
pub struct AnyFunctions {
    /// A name, a qualified name or FILE:LINE [default: all that is built]
    #[arg(value_name = "FUNC")]
    functions: Vec<String>,
    /// Look for FUNC only in files whose path ends like this
    #[arg(long, value_name = "HINT", requires = "functions")]
    file: Option<String>,
}

impl AnyFunctions {
    pub fn selectors(&self) -> Vec<Selector> {
        self.functions.iter().map(|name| selector(name, self.file.as_deref())).collect()
    }
}

#[derive(clap::Args)]
pub struct FunctionOrRollup {
    /// A function, type or namespace by name or FILE:LINE; a file or folder by path; or . for the project
    name: String,
    /// Look for NAME only in files whose path ends like this
    #[arg(long, value_name = "HINT")]
    file: Option<String>,
}

impl FunctionOrRollup {
    pub fn selector(&self) -> Selector {
        selector(&self.name, self.file.as_deref())
    }
}
