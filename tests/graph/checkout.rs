//! A project in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rusqlite::types::Value;

/// Each line `-- name --` of `text`, with the lines that follow it.
pub fn sections(text: &str) -> Vec<(&str, String)> {
    let mut sections: Vec<(_, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        match line.trim().strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
            Some(name) => sections.push((name, String::new())),
            None => sections.last_mut().into_iter().for_each(|section| section.1 += line),
        }
    }
    sections
}

pub struct Checkout {
    pub root: PathBuf,
    pub db: PathBuf,
    scratch: tempfile::TempDir,
}

impl Checkout {
    /// `text` is as [`sections`] reads it. A name that starts with `../` is outside the project.
    pub fn new(text: &str) -> Self {
        Self::in_folder("project", text)
    }

    pub fn in_folder(folder: &str, text: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let outside = scratch.path().canonicalize().unwrap();
        let checkout = Self { root: outside.join(folder), db: outside.join("focal.db"), scratch };
        std::fs::create_dir_all(&checkout.root).unwrap();
        sections(text).into_iter().for_each(|(name, text)| checkout.write(name, text));
        checkout
    }

    /// A copy of `fixtures/range`.
    pub fn range() -> Self {
        let checkout = Self::new("");
        for folder in ["include", "src", "tests"] {
            for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/range").join(folder).read_dir().unwrap() {
                let file = file.unwrap();
                let name = format!("{folder}/{}", file.file_name().display());
                checkout.write(&name, std::fs::read(file.path()).unwrap());
            }
        }
        checkout
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = focal(arguments);
        command.arg("--project").arg(&self.root).arg("--db").arg(&self.db).current_dir(self.db.parent().unwrap());
        command
    }

    /// With the signal ignored, a write past so many blocks of a file fails, as one to a full disk does.
    #[cfg(unix)]
    pub fn output_with_file_limit(&self, blocks: u32, arguments: &str) -> std::process::Output {
        let (command, mut shell) = (self.command(arguments), Command::new("sh"));
        shell.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"]).arg(command.get_program());
        shell.args(command.get_args()).current_dir(self.db.parent().unwrap()).output().unwrap()
    }

    /// Runs a command while all in the temporary folder but `path` can be written.
    #[cfg(unix)]
    pub fn output_with_read_only(&self, path: &Path, command: &Command) -> std::process::Output {
        use std::os::unix::fs::MetadataExt;
        use std::os::unix::process::CommandExt;

        let scratch = self.scratch.path();
        let chmod =
            |mode, path| assert!(Command::new("chmod").args(["-R", mode]).arg(path).status().unwrap().success());
        let mut bound = focal("");
        if scratch.metadata().unwrap().uid() == 0 {
            // Permissions do not bind root, so a copy of the binary runs as nobody.
            let copy = scratch.join("focal");
            assert!(Command::new("cp").arg("-u").arg(command.get_program()).arg(&copy).status().unwrap().success());
            bound = Command::new(copy);
            bound.env_clear().uid(65534);
        }
        chmod("a+rwX", scratch);
        chmod("a-w", path);
        let output = bound.args(command.get_args()).current_dir(command.get_current_dir().unwrap()).output().unwrap();
        chmod("u+w", path);
        output
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// What a command that must fail with status 1 says on stderr.
    #[track_caller]
    pub fn error(&self, arguments: &str) -> String {
        self.failure(1, arguments)
    }

    #[track_caller]
    pub fn failure(&self, status: i32, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(status), 0), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn forget(&self) {
        if self.db.exists() {
            std::fs::remove_file(&self.db).unwrap();
        }
    }

    /// The project, through the library.
    pub fn open(&self) -> focal::Project {
        let mut options = focal::OpenOptions::default();
        (options.project, options.db) = (Some(self.root.clone()), Some(self.db.clone()));
        focal::Project::open(&options).unwrap()
    }

    pub fn connect(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(&self.db).unwrap()
    }

    /// Sorted, each with its columns that are not NULL between spaces.
    pub fn rows(&self, query: &str) -> Vec<String> {
        let db = self.connect();
        let mut statement = db.prepare(query).unwrap();
        let columns = statement.column_count();
        let row = |row: &rusqlite::Row| {
            let cell = |at| match row.get_unwrap(at) {
                Value::Null => None,
                Value::Text(text) => Some(text),
                Value::Integer(number) => Some(number.to_string()),
                other => Some(format!("{other:?}")),
            };
            Ok((0..columns).filter_map(cell).collect::<Vec<_>>().join(" "))
        };
        let mut rows: Vec<_> = statement.query_map([], row).unwrap().map(Result::unwrap).collect();
        rows.sort();
        rows
    }

    /// The names in the closure that `build` gives from an empty database.
    #[track_caller]
    pub fn closure(&self, arguments: &str) -> Vec<String> {
        self.forget();
        self.run(&format!("build {arguments}"));
        self.rows("SELECT name FROM functions")
    }

    /// The file and name of each function that `index` gives from an empty database.
    #[track_caller]
    pub fn indexed(&self, arguments: &str) -> Vec<String> {
        self.forget();
        self.run(&format!("index {arguments}"));
        self.rows("SELECT file, name FROM symbols WHERE type IN ('function', 'method')")
    }

    /// The file's status in the manifest, and the reason.
    pub fn status_of(&self, file: &str) -> String {
        self.rows(&format!("SELECT status, reason FROM file_manifest WHERE file = '{file}'")).concat()
    }
}

/// `arguments` are split as a shell would split them. The user's own settings stay out.
pub fn focal(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_focal"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("FOCAL_")) {
        command.env_remove(name);
    }
    command.args(shlex::split(arguments).unwrap()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs each of `commands`, which must succeed.
#[track_caller]
pub fn git(folder: &Path, commands: &[&str]) {
    let settings = "-c user.name=a -c user.email=a@example.com -c commit.gpgSign=false";
    for arguments in commands {
        let mut git = Command::new("git");
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").current_dir(folder);
        let output = git.args(settings.split(' ')).args(shlex::split(arguments).unwrap()).output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
    }
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// With a byte-order mark and CRLF, as Windows tools write it.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}
