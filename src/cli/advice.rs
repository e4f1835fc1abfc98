//! What to type after an error. The library's messages name no flag.

use focal::Error;
use focal::llm::Setting;

/// A message about a model's server, with a flag in the place of each setting that it names.
pub fn with_flags(message: &str) -> String {
    Setting::rename_in(message, |setting| format!("--{}", setting.key().replace('_', "-")))
}

/// The words that follow the error's own.
pub fn after(error: &Error) -> String {
    let advice = match error {
        Error::NoProject { .. } => "; pass an existing folder with --project",
        Error::UnknownFunction { nearest, .. } if nearest.is_empty() => ", and that --project is the right folder",
        Error::UnknownPath { .. } => ", and --project",
        Error::NothingBuilt { command: "summarize", .. } => ", or pass --all",
        Error::OwnDatabase { .. } => ", which --db opens",
        Error::NoFunctions => "; check --project",
        Error::AmbiguousFunction { .. } => ", or pick one with --file",
        Error::ForeignDatabase { .. } => "; pass another file with --db",
        Error::NewerDatabase { .. } => ", or pass another file with --db",
        Error::DamagedDatabase { .. } => {
            "\nrun `focal export --records-only --out records.jsonl`, move the database away, build again with your \
             flags, and run `focal import records.jsonl`"
        }
        Error::ReadOnlyDatabase { .. } => ", or pass a copy with --db",
        Error::MissingFocals { .. } => "\nbring them back, or pass --force if they were renamed or removed on purpose",
        Error::UnparsedFiles { .. } => "\ncorrect them, or pass --force, which keeps all records of those files",
        Error::UnknownId { what: "hint", .. } => "; `focal hints` lists the open ones",
        Error::UnknownId { .. } => "; `focal annotations` lists them",
        Error::TicketNotBuilt => ", or check --db",
        Error::BadCompileDatabase { .. } => ", or pass another with --compile-commands",
        Error::CompileDatabaseGone { .. } => {
            ", or run `focal index` with --compile-commands to name another, or with --reset-flags to go on without it"
        }
        Error::BadTemplate { .. } => ", or leave out --prompts",
        Error::BadExpression { .. } => ", or leave out --expr",
        Error::OutputTaken { .. } => "; pass another path with --out",
        Error::NoHarness { lacks_flags: true, .. } => "\npass the project's flags with --compile-commands, -D or -I",
        Error::TestsTimedOut { .. } => "\nraise --timeout",
        Error::ContextTooSmall { least, .. } => return format!("; pass --context-tokens {least} or more"),
        Error::BudgetTooSmall { least, .. } => return format!("; pass --budget-tokens {least} or more"),
        Error::NoProvider => "; pass --llm openai or --llm ollama, or --llm fake to try focal without one",
        Error::NoModel { .. } => ", or pass --model",
        Error::NoKey => ", or pass --base-url",
        Error::UntrustedHost { .. } => ", or pass its address with --base-url",
        _ => "",
    };
    advice.into()
}
