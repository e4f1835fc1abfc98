//! The commands that write and read records, through the binary, on a copy of `fixtures/range`.

mod agents;
mod arguments;
mod ask;
mod commands;
mod conditions;
mod export;
mod freshness;
mod hints;
mod import;
mod rollups;
mod runs;
mod sending;
mod symbol_types;

use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

const FOCAL: &str = "QuicRangeCompact";

struct Checkout(tempfile::TempDir);

impl Checkout {
    fn new() -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        for folder in ["include", "src"] {
            let copy = checkout.0.path().join(folder);
            std::fs::create_dir(&copy).unwrap();
            for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/range").join(folder).read_dir().unwrap() {
                let file = file.unwrap();
                std::fs::copy(file.path(), copy.join(file.file_name())).unwrap();
            }
        }
        checkout
    }

    /// `arguments` are split at spaces. The user's own keys and settings stay out.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_focal"));
        command.args(arguments.split(' ')).arg("--project").arg(self.0.path());
        for (name, _) in std::env::vars_os() {
            if ["FOCAL_", "OPENAI_", "OLLAMA_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn text(&self, arguments: &str) -> String {
        stdout_of_success(self.command(arguments).output().unwrap())
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    /// What a command that must fail with status 1 says on stderr.
    fn error(&self, arguments: &str) -> String {
        self.failure(1, arguments)
    }

    fn failure(&self, status: i32, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    fn edit(&self, file: &str, change: impl FnOnce(&str) -> String) {
        let path = self.0.path().join(file);
        let before = std::fs::read_to_string(&path).unwrap_or_default();
        let after = change(&before);
        assert_ne!(before, after);
        std::fs::write(path, after).unwrap();
    }

    /// Reads the database as a pipeline would.
    fn count(&self, rows: &str) -> u32 {
        let db = rusqlite::Connection::open(self.0.path().join(".focal/focal.db")).unwrap();
        db.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
    }
}

fn stdout_of_success(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
