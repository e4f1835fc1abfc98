//! The commands in `focal --help`, under headings. clap itself lists them all under one.

use clap::Command;

const GROUPS: &[(&str, &[&str])] = &[
    ("Describe functions", &["build", "summarize", "show", "status", "log"]),
    ("Test them", &["brief", "harness", "verify", "test", "try", "dismiss", "annotate", "annotations", "unannotate"]),
    ("Explore a project", &["search", "ask", "list", "callers", "callees", "path", "impact", "report", "sql"]),
    ("Improve the graph", &["index", "doctor", "hints", "link", "unlink", "embed"]),
    ("Agents and stored work", &["mcp", "next", "submit", "export", "import", "prune"]),
];

pub fn grouped(command: Command) -> Command {
    let styles = command.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (heading, names) in GROUPS {
        template += &format!("\n{header}{heading}:{header:#}\n");
        for name in *names {
            let about = command.find_subcommand(name).and_then(Command::get_about).cloned().unwrap_or_default();
            template += &format!("  {literal}{name:<11}{literal:#}  {about}\n");
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_command_is_under_one_heading() {
        let cli = crate::cli::Cli::command();
        let mut commands: Vec<_> = cli.get_subcommands().map(|command| command.get_name()).collect();
        let mut listed: Vec<_> = super::GROUPS.iter().flat_map(|group| group.1).copied().collect();
        commands.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, commands);
    }
}
