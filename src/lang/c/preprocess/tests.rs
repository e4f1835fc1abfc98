//! The preprocessor against `cc -E -P`, token by token.

mod generated;
mod written;

use std::path::Path;
use std::process::Command;

use bumpalo::Bump;

use super::super::files::Files;
use super::super::lex::Lexer;
use super::Job;
use crate::base::model::{Settings, Target};
use crate::base::source::{Scope, Tree};
use crate::compile::Flags;

/// `main.c` and other files, each of those after a line `-- name --`.
struct Program {
    folder: tempfile::TempDir,
    flags: Vec<String>,
}

impl Program {
    fn new(text: &str, flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut files = vec![("main.c", String::new())];
        for line in text.split_inclusive('\n') {
            match line.trim().strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
                Some(name) => files.push((name, String::new())),
                None => files.last_mut().unwrap().1 += line,
            }
        }
        files.push(("compile_flags.txt", flags.join("\n")));
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self { folder, flags: flags.iter().map(ToString::to_string).collect() }
    }

    /// The compiler's tokens, or its complaint.
    fn by_compiler(&self) -> Result<Vec<String>, String> {
        let mut command = Command::new("cc");
        command.args(["-E", "-P", "-w"]).args(&self.flags).arg("main.c").current_dir(&self.folder);
        let output = command.output().expect("these tests need a C compiler named cc");
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        let text = String::from_utf8(output.stdout).unwrap();
        let code: String =
            text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("#pragma")).collect();
        Ok(Lexer::new(&code).map(|token| token.text.to_owned()).collect())
    }

    fn by_focal(&self) -> Vec<String> {
        tokens_of(&self.folder.path().canonicalize().unwrap())
    }
}

fn tokens_of(root: &Path) -> Vec<String> {
    let flags = Flags::load(root, &Settings::default()).unwrap();
    let tree = Tree::scan(root, &Scope::default()).unwrap();
    let files = Files::new(&tree, &flags, Target::default(), vec![None; tree.files.len()], Default::default());
    let unit = tree.find("main.c").unwrap();
    let unit_script = files.script(unit).unwrap();
    let job = Job { unit, unit_script, subject: unit, cpp: false, force: false, trace: false };
    let arena = Bump::new();
    super::run(&files, &arena, job).finish().tokens.iter().map(|token| token.text.to_owned()).collect()
}

#[track_caller]
fn agree_with_flags(text: &str, flags: &[&str]) {
    let program = Program::new(text, flags);
    let expected = program.by_compiler().unwrap();
    assert!(!expected.is_empty());
    assert_eq!(program.by_focal().join(" · "), expected.join(" · "));
}

#[track_caller]
fn agree(text: &str) {
    agree_with_flags(text, &[]);
}
