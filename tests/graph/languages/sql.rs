//! What SQL has beyond its call graph, which `tests/cases/sql-*.txt` hold.

use super::assert_refreshes;
use crate::checkout::{Checkout, assert_says};

const BANK: &str = "-- tables.sql --
CREATE TABLE owners (id serial PRIMARY KEY);
CREATE TABLE accounts (id int, owner int REFERENCES owners, balance numeric(9, 2) DEFAULT opening() NOT NULL);
CREATE TABLE entries (account int, amount numeric);
CREATE FUNCTION opening() RETURNS numeric AS $$ SELECT 0 $$ LANGUAGE sql;
CREATE FUNCTION stamp() RETURNS trigger AS $$ BEGIN NEW.balance := 1; RETURN NEW; END $$ LANGUAGE plpgsql;
CREATE TRIGGER stamped BEFORE UPDATE OF balance ON accounts FOR EACH ROW EXECUTE FUNCTION stamp('x');
CREATE TRIGGER removed AFTER DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE VIEW rich AS SELECT a.id FROM (accounts a JOIN owners o ON o.id = a.owner) WHERE a.balance > opening();
-- take.sql --
-- Takes money out.
CREATE FUNCTION take(who int, amount numeric, OUT rest numeric) LANGUAGE plpgsql AS $$
BEGIN
  ASSERT amount > 0, 'no amount';
  IF amount > 100 THEN
    RAISE EXCEPTION 'too much';
  ELSIF amount > opening() THEN
    WITH owners AS (SELECT extract(year FROM entries) FROM rich) INSERT INTO entries SELECT who, amount FROM owners;
  ELSE
    RETURN;
  END IF;
  UPDATE accounts SET balance = balance - amount WHERE id = who RETURNING balance INTO rest;
  EXECUTE format('NOTIFY %I', who);
EXCEPTION WHEN check_violation THEN
  rest := 0;
END $$;
";

const USES: &str =
    "SELECT a.name, b.name FROM relations JOIN symbols a ON a.id = from_id JOIN symbols b ON b.id = to_id";
const CALLS: &str =
    "SELECT s.type, s.name, callee_name, callee_id NOT NULL FROM calls JOIN symbols s ON s.id = caller_id";

fn indexed(text: &str) -> Checkout {
    let checkout = Checkout::new(text);
    checkout.run("index");
    assert_eq!(checkout.rows("SELECT file, reason FROM file_manifest WHERE status != 'done'"), [""; 0]);
    checkout
}

/// Each column of the tables in force, with its type, whether it is nullable, its default and whether it is a key.
fn columns(checkout: &Checkout) -> Vec<String> {
    checkout.rows(
        "SELECT coalesce(extra_json ->> 'renamed_to', s.name), value ->> 'name', value ->> 'type', value -> 'nullable',
             value ->> 'default', iif(value ->> 'primary_key', 'key', NULL)
         FROM symbols s, json_each(extra_json, '$.columns') WHERE s.type = 'table'
             AND extra_json ->> 'dropped_in' IS NULL AND extra_json ->> 'replaced_in' IS NULL",
    )
}

#[test]
fn a_routine_is_summarized_shown_briefed_and_found() {
    let checkout = Checkout::new(BANK);
    checkout.run("summarize take --llm fake");
    assert_eq!(checkout.rows("SELECT name, state FROM functions"), ["opening done", "take done"]);
    assert_says(
        &checkout.run("show take"),
        &[
            "Takes money out.",
            "- amount > 0 [assert, line 4, unchecked]",
            "RAISE EXCEPTION 'too much' when amount > 100 (line 6)",
            "RETURN when NOT (amount > 100) AND NOT (amount > opening()) (line 10)",
            "reads rich\n",
            "writes entries, accounts",
        ],
    );
    assert_says(
        &checkout.run("brief take"),
        &[
            "CREATE TABLE owners",
            "CREATE TRIGGER stamped",
            "line 7, if `amount > opening()`",
            "catch `check_violation`",
        ],
    );
    assert_says(&checkout.run("search money"), &["take"]);
    assert_says(&checkout.error("harness take --out h"), &["not C or C++"]);
}

#[test]
fn a_transact_sql_branch_governs_one_statement() {
    let checkout = Checkout::new(
        "-- a.sql --
CREATE PROCEDURE pay @n int AS
IF @n < 0 RETURN 1
ELSE IF @n = 0 BEGIN UPDATE o SET paid = 1 FROM Orders o RETURN 2 END
ELSE PRINT 'more'
WHILE @n > 9 BEGIN TRY SET @n = 1 END TRY BEGIN CATCH THROW; END CATCH
RETURN 3",
    );
    checkout.run("build pay");
    assert_says(
        &checkout.run("show pay"),
        &[
            "RETURN 1 when @n < 0 (line 2)",
            "RETURN 2 when NOT (@n < 0) AND @n = 0 (line 3)",
            "THROW when @n > 9 AND any error (line 5)",
            "RETURN 3 (line 6)",
            "writes Orders",
        ],
    );
}

#[test]
fn a_condition_is_read_as_sql() {
    let checkout = Checkout::new(BANK);
    checkout.run("build take");
    let annotate = |expr: &str| format!("annotate take --type postcondition --text t --expr '{expr}'");
    checkout.run(&annotate("rest IS NOT NULL AND rest <= (SELECT max(z.balance) FROM accounts z WHERE id = who::int)"));
    for (expr, problem) in
        [("ghost > 0", "no `ghost`"), ("nextval(who) > 1", "side effect"), ("amount && rest", "not one expression")]
    {
        assert_says(&checkout.error(&annotate(expr)), &[problem]);
    }
}

#[test]
fn defaults_views_and_triggers_call_and_writes_fire_triggers() {
    let checkout = indexed(BANK);
    assert_eq!(
        checkout.rows(CALLS),
        [
            "function take extract 0",
            "function take format 0",
            "function take opening 1",
            "table accounts opening 1",
            "trigger removed stamp 1",
            "trigger stamped stamp 1",
            "view rich opening 1"
        ]
    );
    assert_eq!(
        checkout.rows(USES).join(", "),
        "accounts owners, removed accounts, rich accounts, rich owners, stamped accounts, \
         take accounts, take entries, take rich"
    );
    assert_eq!(
        checkout.rows("SELECT type, expression, note FROM connection_hints"),
        [
            "db_hook removed the database runs it after delete on accounts",
            "db_hook stamped the database runs it before update on accounts",
            "db_hook update accounts fires stamped in tables.sql, before update on accounts, \
             which calls stamp() in tables.sql",
            "reflection EXECUTE format('NOTIFY %I', who) runs SQL from a string"
        ]
    );
    assert_eq!(
        checkout.rows("SELECT signature_json, extra_json -> 'outputs' FROM symbols WHERE name = 'take'"),
        [
            r#"{"params":[{"name":"who","type":"int"},{"name":"amount","type":"numeric"},{"name":"rest","type":"numeric"}],"return_type":null} ["rest"]"#
        ]
    );
}

#[test]
fn each_dialect_gives_its_tables_triggers_events_and_imports() {
    let checkout = indexed(
        r"-- my/a.sql --
SOURCE my/b.sql;
CREATE TABLE `log` (`key` varchar(9) CHARACTER SET utf8 NOT NULL, at TIMESTAMP DEFAULT NULL, UNIQUE KEY by_at (at), KEY gone (`key`(3)));
ALTER TABLE log CHANGE at seen DATETIME NOT NULL DEFAULT NOW(), DROP INDEX gone, ADD COLUMN (x int, y int);
CREATE EVENT sweeping ON SCHEDULE EVERY 1 DAY ON COMPLETION PRESERVE DO CALL sweep();
-- my/b.sql --
CREATE PROCEDURE sweep() BEGIN DELETE FROM log; PREPARE s FROM @q; EXECUTE s; END;
-- lite/a.sql --
.read missing.sql
\ir ../my/b.sql
CREATE TABLE notes (id INTEGER PRIMARY KEY, body);
CREATE TRIGGER copy AFTER INSERT ON notes WHEN new.body IS NOT NULL BEGIN UPDATE notes SET body = trim(body); END;
-- ms/a.sql --
CREATE TABLE [dbo].[Order Lines] ([Id] [int] IDENTITY(1, 1), Qty int NULL, CONSTRAINT pk PRIMARY KEY CLUSTERED (Id ASC))
CREATE NONCLUSTERED INDEX by_qty ON [Order Lines] (Qty DESC)
ALTER TABLE [Order Lines] ADD CONSTRAINT df DEFAULT (1) FOR Qty
GO
CREATE TRIGGER checked ON dbo.[Order Lines] FOR UPDATE, DELETE AS EXEC sp_executesql @text
",
    );
    assert_eq!(
        columns(&checkout),
        [
            "Order Lines Id [int] false key",
            "Order Lines Qty int true (1)",
            "log key varchar(9) false",
            "log seen DATETIME false NOW()",
            "log x int true",
            "log y int true",
            "notes body true",
            "notes id INTEGER false key"
        ]
    );
    assert_eq!(
        checkout.rows("SELECT type, name, extra_json FROM symbols WHERE type NOT IN ('module', 'table')"),
        [
            r#"event sweeping {"schedule":"EVERY 1 DAY"}"#,
            r#"function sweep {"procedure":true}"#,
            r#"index by_at {"table":"log","unique":true,"columns":["at"]}"#,
            r#"index by_qty {"table":"Order Lines","columns":["Qty"]}"#,
            r#"index gone {"table":"log","dropped_in":"my/a.sql","columns":["key"]}"#,
            r#"trigger checked {"table":"dbo.Order Lines","timing":"after","operations":["update","delete"]}"#,
            r#"trigger copy {"table":"notes","timing":"after","operations":["insert"]}"#,
        ]
    );
    assert_eq!(
        checkout.rows(CALLS),
        ["event sweeping sweep 1", "module a.sql now 0", "trigger checked sp_executesql 0", "trigger copy trim 0"]
    );
    assert_eq!(
        checkout.rows("SELECT expression FROM connection_hints WHERE type = 'reflection'"),
        ["EXEC sp_executesql @text", "PREPARE s FROM @q"]
    );
    assert_eq!(
        checkout.rows("SELECT file, source, resolved_file, is_missing FROM imports"),
        ["lite/a.sql ../my/b.sql my/b.sql 0", "lite/a.sql missing.sql 1", "my/a.sql my/b.sql my/b.sql 0"]
    );
}

#[test]
fn a_table_is_as_the_last_migration_leaves_it() {
    let checkout = indexed(
        "-- db/9_start/migration.sql --
CREATE TABLE teams (id int);
CREATE TABLE people (id int NOT NULL, nick text, age int, boss int REFERENCES people);
CREATE TRIGGER greeted AFTER INSERT ON teams EXECUTE FUNCTION greet();
-- db/10_change/migration.sql --
CREATE TABLE IF NOT EXISTS people (other int);
ALTER TABLE people ADD PRIMARY KEY (id), DROP age, ALTER nick SET NOT NULL, DROP CONSTRAINT people_boss_fkey;
ALTER TABLE people RENAME TO users;
DO $$ BEGIN IF true THEN ALTER TABLE users RENAME COLUMN nick TO name; END IF; END $$;
CREATE TABLE new_teams (id bigint);
DROP TABLE teams;
ALTER TABLE new_teams RENAME TO teams;
ALTER TABLE users ADD team int DEFAULT 1 CONSTRAINT member REFERENCES teams (id) ON DELETE SET NULL;
ALTER TABLE elsewhere ADD x int;
-- db/10_change/down.sql --
DROP TABLE users;
-- tests/setup.sql --
ALTER TABLE users ADD only_in_tests int;
INSERT INTO teams VALUES (1);
",
    );
    assert_eq!(
        columns(&checkout),
        [
            "teams id bigint true",
            "users boss int true",
            "users id int false key",
            "users name text false",
            "users team int true 1"
        ]
    );
    assert_eq!(
        checkout.rows("SELECT value FROM symbols, json_each(extra_json, '$.foreign_keys')"),
        [
            r#"{"name":"member","columns":["team"],"table":"teams","references":["id"],"on_delete":"set null","on_update":null}"#
        ]
    );
    assert_says(&checkout.rows(USES).join(", "), &["people new_teams", "setup.sql new_teams", "setup.sql people"]);
    assert_eq!(checkout.rows("SELECT expression FROM connection_hints"), ["greeted"]);
    assert_eq!(
        checkout.rows("SELECT extra_json -> 'migration', extra_json -> '$.alters[#-1]' FROM symbols WHERE type = 'module' AND file LIKE 'db/%'"),
        [
            r#"{"series":"db","version":"10","order":2,"direction":"up"} {"table":"elsewhere","line":9}"#,
            r#"{"series":"db","version":"10","order":null,"direction":"down"}"#,
            r#"{"series":"db","version":"9","order":1,"direction":"up"}"#,
        ]
    );
}

#[test]
fn columns_are_taken_over_and_keys_and_indexes_follow_their_tables() {
    let checkout = indexed(
        r#"-- 1_start.sql --
CREATE TABLE {{ get "schema" }}.base (id int NOT NULL);
CREATE TABLE gone ();
CREATE TABLE child (a int REFERENCES base, b int REFERENCES gone) INHERITS (base);
CREATE TABLE circular (LIKE circular);
CREATE TABLE copied AS SELECT c.a, b + 1 AS spare FROM child c;
CREATE INDEX kept ON copied (a);
CREATE INDEX lost ON copied (a, spare);
-- 2_rename.sql --
ALTER TABLE "{{ get "schema" }}"."base" RENAME TO root;
DROP TABLE gone CASCADE;
ALTER TABLE copied RENAME spare TO unused;
ALTER TABLE copied DROP unused;
"#,
    );
    assert_eq!(
        columns(&checkout),
        ["child a int true", "child b int true", "child id int false", "copied a true", "root id int false"]
    );
    assert_eq!(checkout.rows("SELECT name FROM symbols WHERE extra_json ->> 'dropped_in' NOT NULL"), ["gone", "lost"]);
    assert_eq!(
        checkout.rows("SELECT value ->> 'table' FROM symbols, json_each(extra_json, '$.foreign_keys')"),
        ["root"]
    );
}

#[test]
fn a_refreshed_database_equals_a_fresh_one() {
    let function =
        |name, body| format!("CREATE OR REPLACE FUNCTION {name}() RETURNS int AS $$ {body} $$ LANGUAGE sql;\n");
    let checkout = Checkout::new("");
    checkout.write("run.sql", format!("\\i db/3_c.sql\n{}", function("run", "DELETE FROM t RETURNING helper()")));
    assert_refreshes(
        &checkout,
        &[
            ("db/2_b.sql", function("helper", "SELECT 1")),
            ("db/1_a.sql", "CREATE TABLE t (a int);".into()),
            ("db/3_c.sql", function("helper", "SELECT 2")),
            ("db/4_d.sql", "ALTER TABLE t ADD b int;".into()),
            ("db/4_d.sql", "ALTER TABLE t ADD c int;".into()),
            ("db/5_e.sql", "CREATE TRIGGER g AFTER DELETE ON t EXECUTE FUNCTION helper();".into()),
            ("db/6_f.sql", "DROP TRIGGER g ON t;".into()),
            ("db/6_f.sql", "ALTER TABLE t RENAME TO u;".into()),
            ("db/3_c.sql", format!("-- migrate:down\n{}", function("helper", "SELECT 2"))),
            ("db/1_a.sql", " ".into()),
            ("db/2_b.sql", String::new()),
        ],
    );
}

#[test]
fn only_a_real_edit_costs() {
    let checkout = Checkout::new(BANK);
    checkout.run("summarize take --llm fake");
    let stale = || {
        checkout.run("status");
        checkout.rows("SELECT name FROM functions WHERE state != 'done'")
    };
    for (file, text) in crate::checkout::sections(BANK) {
        checkout.write(
            file,
            format!("SELECT 1;\n\n{}", text.replace("  ", "\t").replace(" (", "  (").replace("BEGIN", "begin")),
        );
    }
    assert_eq!(stale(), [""; 0]);
    checkout.write("more.sql", "ALTER TABLE entries ADD note text;");
    assert_eq!(stale(), ["take"]);
}

#[test]
fn what_cannot_be_read_is_counted_and_the_rest_is_kept() {
    let checkout = Checkout::new(
        "-- a.sql --
CREATE TABLE (a int);
CRATE VIEW v AS SELECT 1;
SELECT (1;
CREATE FUNCTION fine() RETURNS int AS $$ SELECT 1 $$ LANGUAGE sql;
CREATE FUNCTION foreign_body() RETURNS int AS $$ return 'it # fine() $$ LANGUAGE plpython3u;
SELECT 'never closed
",
    );
    assert_eq!(checkout.indexed(""), ["a.sql fine", "a.sql foreign_body"]);
    assert_eq!(checkout.status_of("a.sql"), "incomplete syntax error at line 1, 2, 3, 6");
    assert_eq!(checkout.rows("SELECT type, expression FROM connection_hints"), ["reflection LANGUAGE plpython3u"]);
}

#[test]
fn dumps_deep_nesting_and_cut_statements_give_a_result() {
    let (open, close) = ("IF a THEN ".repeat(5000), "END IF; ".repeat(5000));
    let checkout = Checkout::new("");
    checkout.write(
        "deep.sql",
        format!(
            "CREATE PROCEDURE deep() BEGIN {open} SELECT {}1{}; {close} END;",
            "(".repeat(20_000),
            ")".repeat(20_000)
        ),
    );
    checkout.write(
        "dump.sql",
        format!("INSERT INTO t VALUES {}(0);\nCREATE TABLE later (a int);", "(1, now()),".repeat(70_000)),
    );
    // Every way to cut a sample short.
    let sample = include_str!("../../cases/sql-dialects.txt").to_owned() + BANK;
    let cuts = sample
        .match_indices([' ', '(', '\''])
        .map(|(end, _)| &sample[sample[..end].rfind("CREATE").unwrap_or(0)..=end]);
    cuts.enumerate().for_each(|(at, cut)| checkout.write(&format!("cut/{at}.sql"), cut));
    assert_says(&checkout.indexed("").join("\n"), &["deep.sql deep"]);
    assert_says(&checkout.status_of("deep.sql"), &["nested deeper"]);
    assert_says(&checkout.status_of("dump.sql"), &["incomplete", "tokens of a statement"]);
    assert_eq!(checkout.rows("SELECT callee_name FROM calls WHERE call_file = 'dump.sql'"), ["now"]);
    assert_eq!(checkout.rows("SELECT type FROM symbols WHERE name = 'later'"), ["table"]);
    assert_says(&checkout.run("brief deep"), &["deep.sql:1"]);
}
