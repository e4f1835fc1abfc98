//! The options that say how the project is compiled.

use std::path::PathBuf;

use focal::{Settings, Target};

#[derive(clap::Args)]
#[command(next_help_heading = "How the source is read (the database remembers these)")]
pub struct Flags {
    /// A compile_commands.json or compile_flags.txt [default: the one in the project or its build folder]
    #[arg(long, value_name = "FILE", env = "FOCAL_COMPILE_COMMANDS")]
    compile_commands: Option<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Undefine a macro
    #[arg(short = 'U', value_name = "NAME")]
    undefines: Vec<String>,
    /// Look for includes in a folder
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Leave out the files that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Take only the files that match
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// The system to read the code for: windows, linux or macos [default: this one]
    #[arg(long, value_name = "SYSTEM", env = "FOCAL_TARGET")]
    target: Option<Target>,
    /// Forget what was remembered of these options
    #[arg(long)]
    pub reset_flags: bool,
}

impl Flags {
    /// A relative path starts at the current folder if something is there, and else at the project's.
    pub fn settings(&self, project: &focal::Project) -> Settings {
        let locate = |path: &PathBuf| {
            let found = path.canonicalize().unwrap_or_else(|_| path.clone());
            let relative = found.strip_prefix(project.root()).unwrap_or(&found);
            if relative.as_os_str().is_empty() { ".".into() } else { relative.to_string_lossy().into_owned() }
        };
        let mut settings = Settings::default();
        settings.compile_commands = self.compile_commands.as_ref().map(locate);
        settings.defines.clone_from(&self.defines);
        settings.undefines.clone_from(&self.undefines);
        settings.include_dirs = self.include_dirs.iter().map(locate).collect();
        settings.exclude.clone_from(&self.exclude);
        settings.include.clone_from(&self.include);
        settings.target = self.target;
        settings
    }
}
