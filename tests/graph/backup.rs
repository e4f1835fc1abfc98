//! What cannot be rebuilt outlives `git clean`, and worktrees share it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::checkout::{Checkout, assert_says};

const PROJECT: &str = "
-- lib/a.c --
int end(void) { return 0; }
int leaf(int n) { return n + STEP; }
int odd(int n) { return even(n); }
int even(int n) { return odd(n) + leaf(n); }
int top(int n) { return even(n); }
";

/// A project's folder, whose database is the default one.
struct Folder(PathBuf);

impl Folder {
    fn command(&self, arguments: &str) -> Command {
        let mut command = crate::checkout::focal(arguments);
        command.current_dir(&self.0);
        command
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// The first column, with spaces between its rows.
    #[track_caller]
    fn column(&self, query: &str) -> String {
        let rows = self.json(&format!("sql \"{query}\""))["rows"].take();
        let cell = |row: &Value| row[0].as_str().map_or(row[0].to_string(), Into::into);
        rows.as_array().unwrap().iter().map(cell).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn git(&self, arguments: &str) {
        crate::checkout::git(&self.0, &[arguments]);
    }

    fn clean(&self) {
        self.git("clean -fdx");
        assert!(!self.0.join(".focal").exists());
    }

    fn worktree(&self, name: &str) -> Self {
        self.git(&format!("worktree add ../{name}"));
        Self(self.0.with_file_name(name))
    }

    fn edit(&self, old: &str, new: &str) {
        let file = self.0.join("lib/a.c");
        std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(old, new)).unwrap();
    }

    /// Says how many functions were paid for.
    fn summarize(&self) -> Value {
        self.json("summarize top --llm fake")["summarized"].take()
    }
}

fn repository() -> (Checkout, Folder) {
    let checkout = Checkout::new(PROJECT);
    let main = Folder(checkout.root.clone());
    ["init", "add .", "commit -m first"].into_iter().for_each(|arguments| main.git(arguments));
    (checkout, main)
}

fn backup_of(folder: &Folder) -> PathBuf {
    folder.0.join(".git/focal/backup.db")
}

fn count(backup: &Path, query: &str) -> u32 {
    rusqlite::Connection::open(backup).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
}

const RECORDS: &str = "SELECT count(*) FROM records";
const CONDITIONS: &str = "SELECT condition_id || text || qualified_name FROM manual_conditions";

#[test]
fn all_that_cannot_be_rebuilt_outlives_git_clean() {
    let (_checkout, main) = repository();
    main.run("build top -D STEP=2");
    main.run("link --from leaf --to end");
    main.run("annotate top --type precondition --text Positive --expr n>0");
    main.run("summarize --all --llm fake");
    main.run("embed --llm fake");
    main.edit("return 0;", "return 1;");
    let all = || {
        let views = ["SELECT name || state || summary FROM functions", "SELECT name || state || summary FROM rollups"];
        let vectors = "SELECT hex(vector) FROM embeddings ORDER BY text_key";
        (main.run("export --records-only"), views.map(|query| main.column(query)), main.column(vectors))
    };
    let before = all();
    assert_says(&before.1[0], &["endstale", "topdone"]);
    main.clean();
    assert_eq!(main.column("SELECT count(*) FROM functions"), "5");
    assert_eq!(all(), before);
}

#[test]
fn what_was_removed_stays_removed() {
    let (_checkout, main) = repository();
    main.run("link --from leaf --to end");
    main.run("unlink --from leaf");
    main.run("annotate top --type precondition --text First");
    main.run("annotate top --type precondition --text Second");
    main.run("unannotate 1");
    main.summarize();
    main.edit("return even(n); }\n", "return -even(n); }\n");
    main.summarize();
    assert_ne!(main.json("prune")["records"], 0);
    let state = |folder: &Folder| [RECORDS, CONDITIONS, "SELECT count(*) FROM links"].map(|it| folder.column(it));
    let before = state(&main);
    assert_eq!(before[1..], ["2Secondtop", "0"]);
    main.clean();
    assert_eq!([state(&main), state(&main.worktree("later"))], [before.clone(), before]);
}

#[test]
fn worktrees_pay_once_and_take_nothing_from_each_other() {
    let (_checkout, main) = repository();
    let other = main.worktree("other");
    other.run("build top");
    main.run("annotate leaf --type precondition --text Small");
    assert_eq!(main.summarize(), 4);
    other.run("list");
    assert_eq!(other.column("SELECT DISTINCT state FROM functions"), "done");
    assert_eq!(other.summarize(), 0);

    main.edit("leaf", "twig");
    main.summarize();
    assert_ne!(main.json("prune --force")["records"], 0);
    let pruned = main.column(RECORDS);
    other.clean();
    assert_eq!(other.summarize(), 0);
    assert_eq!([main.column(CONDITIONS), other.column(CONDITIONS)], ["1Smalltwig", "1Smallleaf"]);

    main.run("unannotate 1");
    other.edit("leaf", "bud");
    other.run("status");
    main.clean();
    assert_eq!([main.column(CONDITIONS), other.column(CONDITIONS)], ["", "1Smallbud"]);
    assert_eq!(main.column(RECORDS), pruned);
}

#[test]
fn processes_in_several_worktrees_write_at_once() {
    let (_checkout, main) = repository();
    let folders = [main.worktree("one"), main.worktree("two"), main];
    let annotate =
        |at: usize| folders[at % 3].command(&format!("annotate top --type precondition --text T{at}")).spawn();
    for child in Vec::from_iter((0..9).map(annotate)) {
        let output = child.unwrap().wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
    folders.iter().for_each(|folder| _ = folder.run("status"));
    folders.iter().for_each(Folder::clean);
    assert_eq!(folders.each_ref().map(|it| it.column("SELECT count(*) FROM manual_conditions")), ["9"; 3]);
}

#[test]
fn a_subfolder_and_a_submodule_each_have_their_own() {
    let (_checkout, main) = repository();
    main.git("-c protocol.file.allow=always submodule add ./ inner");
    for name in ["lib", "inner"] {
        let folder = Folder(main.0.join(name));
        assert_eq!(folder.json("summarize top --llm fake --project .")["summarized"], 4);
        folder.clean();
        assert_eq!(folder.json("status")["summarized"], 4);
    }
    assert_eq!(main.column(RECORDS), "0");
}

#[test]
fn a_command_writes_only_what_is_new() {
    let (_checkout, main) = repository();
    main.run("summarize --all --llm fake");
    let end = || count(&backup_of(&main), "SELECT seq FROM sqlite_sequence");
    let before = end();
    main.run("index");
    main.run("annotate top --type precondition --text Positive");
    assert_eq!(end(), before + 1);
}

#[test]
fn a_backup_that_fails_stops_nothing_and_catches_up() {
    let (_checkout, main) = repository();
    main.run("annotate top --type precondition --text First");
    let (backup, aside) = (backup_of(&main), main.0.with_file_name("aside"));
    std::fs::rename(&backup, &aside).unwrap();
    std::fs::write(&backup, "no database").unwrap();
    let output = main.command("annotate top --type precondition --text Second").output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), &["cannot use the backup", "remove it"]);
    main.run("unannotate 1");
    // As after a crash between the two commits.
    std::fs::rename(&aside, &backup).unwrap();
    main.run("status");
    main.clean();
    assert_eq!(main.column(CONDITIONS), "2Secondtop");

    std::fs::remove_file(&backup).unwrap();
    main.run("status");
    main.clean();
    assert_eq!(main.column(CONDITIONS), "2Secondtop");

    std::fs::remove_dir_all(backup.parent().unwrap()).unwrap();
    main.clean();
    assert_eq!(main.column(CONDITIONS), "");
}

#[cfg(unix)]
#[test]
fn a_read_only_repository_still_gives_what_it_has() {
    let (checkout, main) = repository();
    main.summarize();
    main.clean();
    let run = |arguments| checkout.output_with_read_only(&main.0.join(".git"), &main.command(arguments));
    for (arguments, expected) in [("show top", "fake"), ("annotate top --type precondition --text Positive", "top")] {
        let output = run(arguments);
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        assert_says(&String::from_utf8_lossy(&output.stdout), &[expected]);
    }
}
