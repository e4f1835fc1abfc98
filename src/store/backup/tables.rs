//! The tables that cannot be rebuilt, and the SQL that turns their rows into JSON and back.
//! The columns come from the schema, so a migration that adds one changes nothing here.

use rusqlite::Connection;

use crate::base::error::Result;

/// In its SQL, `it` is the row.
pub(in crate::store) struct Table {
    pub name: &'static str,
    /// What makes a row the same one in every database. An index must find a row by these.
    identity: &'static [&'static str],
    /// The column that numbers the rows in the order in which one database got them.
    pub number: Option<&'static str>,
    /// The table whose `number` it has in a column of the same name.
    parent: Option<&'static Table>,
    /// Which rows count.
    filter: &'static str,
    /// Whether other worktrees get its rows.
    pub is_shared: bool,
    /// Whether the built closures depend on it.
    pub affects_closures: bool,
}

const fn shared(name: &'static str, identity: &'static [&'static str]) -> Table {
    Table { name, identity, number: None, parent: None, filter: "true", is_shared: true, affects_closures: false }
}

const fn own(name: &'static str, identity: &'static [&'static str]) -> Table {
    Table { is_shared: false, ..shared(name, identity) }
}

const RECORDS: Table = Table {
    number: Some("record_id"),
    ..shared("records", &["coalesce(it.v1_key, it.key)", "it.revision", "it.is_fake", "it.is_provisional"])
};

/// The probe tells apart two models of one name.
const MODELS: Table = Table {
    number: Some("model_id"),
    ..shared("embedding_models", &["it.provider", "it.model", "hex(substr(it.probe, 1, 16))"])
};
const MODEL_OF_VECTOR: &str =
    "(SELECT provider || model || hex(substr(probe, 1, 16)) FROM embedding_models WHERE model_id = it.model_id)";

/// Each comes after its parent.
pub(in crate::store) const TABLES: &[Table] = &[
    RECORDS,
    Table { parent: Some(&RECORDS), ..shared("cycle_turns", &["it.cycle_version", "it.key", "it.pass"]) },
    Table { parent: Some(&RECORDS), filter: "it.record_id NOT NULL", ..shared("standings", &["it.function_id"]) },
    Table { parent: Some(&RECORDS), filter: "it.record_id NOT NULL", ..own("rollup_standings", &["it.id"]) },
    Table { number: Some("answer_id"), ..shared("hint_answers", &["it.key", "it.is_fake", "it.content_json"]) },
    shared("hint_choices", &["it.hint_id", "it.callee_id"]),
    Table { affects_closures: true, ..shared("links", &["it.caller_id", "it.callee_id", "it.hint_id"]) },
    Table {
        number: Some("condition_id"),
        ..shared("manual_conditions", &["it.first_function_id", "it.kind", "it.text", "it.expr"])
    },
    shared("condition_checks", &["it.function_id", "it.kind", "it.expr", "it.fingerprint", "it.version"]),
    Table {
        filter: "it.kind = 'crash'",
        ..shared("feedback", &["it.function_id", "it.version", "it.kind", "it.subject"])
    },
    MODELS,
    Table {
        parent: Some(&MODELS),
        filter: "it.model_id IN (SELECT model_id FROM embedding_models)",
        ..shared("embeddings", &[MODEL_OF_VECTOR, "it.text_key"])
    },
    Table { affects_closures: true, ..own("focals", &["it.function_id"]) },
    Table {
        // `git clean` takes a generated compile database with it, and a `compile_flags.txt` goes only by choice.
        filter: "(it.key IN ('settings', 'keeps_rollups') OR it.key = 'flags_file' AND it.value NOT LIKE '%.txt_')",
        affects_closures: true,
        ..own("metadata", &["it.key"])
    },
];

struct Column {
    name: String,
    is_blob: bool,
    default: Option<String>,
}

impl Table {
    /// They last as long as the connection, and note each change in the transaction that makes it.
    pub(super) fn triggers(&self) -> String {
        let (name, mut sql) = (self.name, String::new());
        for (event, row) in [("INSERT", "new"), ("UPDATE", "old"), ("UPDATE", "new"), ("DELETE", "old")] {
            let (filter, identity) = (of_row(self.filter, row), self.identity_of(row));
            sql += &format!(
                "CREATE TEMP TRIGGER backup_after_{name}_{event}_{row} AFTER {event} ON main.{name}
                 WHEN {filter} BEGIN
                     INSERT INTO backup_backlog VALUES ('{name}', {identity}) ON CONFLICT DO NOTHING;
                 END;"
            );
        }
        sql
    }

    /// Puts every row in the backlog.
    pub(super) fn note_all(&self) -> String {
        let (Self { name, filter, .. }, identity) = (self, self.identity_of("it"));
        format!("INSERT OR IGNORE INTO backup_backlog SELECT '{name}', {identity} FROM {name} it WHERE {filter}")
    }

    /// Gives as JSON the newest row whose identity is `?1`. A parent's identity stands for its number.
    pub(super) fn select(&self, db: &Connection) -> Result<String> {
        let mut pairs = Vec::new();
        for Column { name, is_blob, .. } in self.columns(db)? {
            let value = match self.parent_in(&name) {
                Some(parent) => {
                    let identity = parent.identity_of("p");
                    format!("(SELECT '' || {identity} FROM {} p WHERE p.{name} = it.{name})", parent.name)
                }
                None if is_blob => format!("hex(it.{name})"),
                None => format!("it.{name}"),
            };
            pairs.push(format!("'{name}', {value}"));
        }
        let order = self.number.map(|number| format!("ORDER BY +{number} DESC")).unwrap_or_default();
        Ok(format!("SELECT json_object({}) {} {order} LIMIT 1", pairs.join(", "), self.rows_known_as("?1")))
    }

    /// Adds the JSON row `?2`, unless its identity `?1` is there already or its parent is not.
    /// It keeps its number if that is higher than any so far.
    pub(super) fn insert(&self, db: &Connection) -> Result<String> {
        let (table, mut values) = (self.name, Vec::new());
        let mut is_due = format!("NOT EXISTS (SELECT 1 {})", self.rows_known_as("?1"));
        for Column { name, is_blob, default } in self.columns(db)? {
            let value = format!("(?2 ->> '{name}')");
            values.push(match self.parent_in(&name) {
                Some(parent) => {
                    let number = format!("(SELECT max(+{name}) {})", parent.rows_known_as(&value));
                    is_due += &format!(" AND {number} NOT NULL");
                    number
                }
                None if self.number == Some(&name) => {
                    let highest = format!("(SELECT total(seq) FROM sqlite_sequence WHERE name = '{table}')");
                    format!("iif({value} > {highest}, {value}, NULL)")
                }
                None if is_blob => format!("unhex({value})"),
                None => format!("coalesce({value}, {})", default.as_deref().unwrap_or("NULL")),
            });
        }
        Ok(format!("INSERT OR IGNORE INTO {table} SELECT {} WHERE {is_due}", values.join(", ")))
    }

    fn identity_of(&self, row: &str) -> String {
        of_row(&format!("json_array({})", self.identity.join(", ")), row)
    }

    fn rows_known_as(&self, identity: &str) -> String {
        let mut sql = format!("FROM {} it WHERE {}", self.name, self.filter);
        for (at, part) in self.identity.iter().enumerate() {
            sql += &format!(" AND {part} IS {identity} ->> {at}");
        }
        sql
    }

    fn parent_in(&self, column: &str) -> Option<&Self> {
        self.parent.filter(|parent| parent.number == Some(column))
    }

    fn columns(&self, db: &Connection) -> Result<Vec<Column>> {
        let mut select = db.prepare_cached("SELECT name, type = 'BLOB', dflt_value FROM pragma_table_info(?)")?;
        let columns = select.query_map([self.name], |row| {
            let (name, is_blob, default) = row.try_into()?;
            Ok(Column { name, is_blob, default })
        })?;
        Ok(columns.collect::<Result<_, _>>()?)
    }
}

fn of_row(sql: &str, row: &str) -> String {
    sql.replace("it.", &format!("{row}."))
}
