//! The index as nodes and relationships, a query for each kind, read a row at a time.

use rusqlite::types::ValueRef;
use serde_json::Value;

use super::Store;
use crate::base::error::Result;

/// All the nodes or relationships of one kind.
pub(crate) struct Sheet {
    pub kind: &'static str,
    pub is_node: bool,
    /// They follow a node's id, or the ids of a relationship's two ends.
    pub properties: &'static [(&'static str, Form)],
    sql: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Text,
    Integer,
    Json,
}

use Form::{Integer, Json, Text};

const FUNCTIONS: &str = "'function', 'method', 'lambda'";
const CLASSES: &str = "'class', 'struct', 'union', 'enum', 'interface', 'impl'";
const FIELDS: &str = "'field'";
const VARIABLES: &str = "'variable', 'constant'";
const MACROS: &str = "'macro'";
const MODULES: &str = "'module'";
const ROUTES: &str = "'route'";
const TABLES: &str = "'table', 'view', 'index'";
const TRIGGERS: &str = "'trigger', 'event'";

/// Trimming every character but `/` from the right of a path leaves its folder.
const TREE: &str = "
    WITH RECURSIVE listed AS (
        SELECT file_id, path, language, lines, status, rtrim(rtrim(path, replace(path, '/', '')), '/') AS folder
        FROM file_rows JOIN files USING (file_id) WHERE language NOT NULL
    ), folders (path, folder) AS (
        SELECT NULL, folder FROM listed
        UNION SELECT folder, rtrim(rtrim(folder, replace(folder, '/', '')), '/') FROM folders WHERE folder != ''
    )";

const NAME_OF_PATH: &str = "ltrim(substr(t.path, length(t.folder) + 1), '/')";

const SYMBOL: &[(&str, Form)] = &[
    ("name", Text),
    ("qualified_name", Text),
    ("type", Text),
    ("file", Text),
    ("line_start", Integer),
    ("line_end", Integer),
    ("visibility", Text),
    ("summary", Text),
    ("signature", Json),
    ("conditions", Json),
];

/// How many of `SYMBOL` every symbol has.
const PLAIN: usize = 7;

fn symbols(types: &str, more_columns: &str, joins: &str) -> String {
    format!(
        "SELECT s.id, s.name, s.qualified_name, s.type, f.path, s.line_start, s.line_end, s.visibility {more_columns}
         FROM symbol_rows s JOIN files f USING (file_id) {joins} WHERE s.type IN ({types}) GROUP BY s.id ORDER BY s.id"
    )
}

fn nodes() -> Vec<Sheet> {
    let node = |kind, properties, sql| Sheet { kind, is_node: true, properties, sql };
    let rollup = |kind: &str| format!("LEFT JOIN rollups r ON r.kind = '{kind}' AND r.name = t.path");
    let (in_folder, in_file) = (rollup("folder"), rollup("file"));
    let records = "LEFT JOIN functions r ON r.function_id = s.id LEFT JOIN (
        SELECT function_id, json_group_array(json_object(
            'kind', kind, 'text', condition_text, 'expr', expr, 'origin', origin, 'status', status
        )) AS list FROM conditions GROUP BY function_id
    ) c ON c.function_id = s.id";
    let runnable = |types| symbols(types, ", r.summary", "LEFT JOIN functions r ON r.function_id = s.id");
    vec![
        node(
            "project",
            &[("name", Text), ("summary", Text)],
            "SELECT 'project', substr(path, length(rtrim(path, replace(path, '/', ''))) + 1),
                 (SELECT summary FROM rollups WHERE kind = 'project')
             FROM (SELECT replace(value, '\\', '/') AS path FROM metadata WHERE key = 'repo')"
                .into(),
        ),
        node(
            "folder",
            &[("name", Text), ("path", Text), ("summary", Text)],
            format!(
                "{TREE} SELECT 'folder:' || t.path, {NAME_OF_PATH}, t.path, r.summary FROM folders t {in_folder}
                 WHERE t.path NOT NULL ORDER BY 1"
            ),
        ),
        node(
            "file",
            &[("name", Text), ("path", Text), ("language", Text), ("lines", Integer), ("summary", Text)],
            format!(
                "{TREE} SELECT 'file:' || t.path, {NAME_OF_PATH}, t.path, t.language, t.lines, r.summary
                 FROM listed t {in_file} ORDER BY 1"
            ),
        ),
        node("function", SYMBOL, symbols(FUNCTIONS, ", r.summary, s.signature_json, c.list", records)),
        node("class", &SYMBOL[..=PLAIN], symbols(CLASSES, ", r.summary", "LEFT JOIN rollups r ON r.id = s.id")),
        node("field", &SYMBOL[..PLAIN], symbols(FIELDS, "", "")),
        node("variable", &SYMBOL[..PLAIN], symbols(VARIABLES, "", "")),
        node("macro", &SYMBOL[..PLAIN], symbols(MACROS, "", "")),
        node("module", &SYMBOL[..=PLAIN], runnable(MODULES)),
        node("route", &SYMBOL[..=PLAIN], runnable(ROUTES)),
        node("table", &SYMBOL[..PLAIN], symbols(TABLES, "", "")),
        node("trigger", &SYMBOL[..=PLAIN], runnable(TRIGGERS)),
    ]
}

/// Both ends of each are nodes, since Neo4j refuses any other.
fn relationships() -> Vec<Sheet> {
    let edge = |kind, properties, sql: String| Sheet { kind, is_node: false, properties, sql: sql + " ORDER BY 1, 2" };
    let all = [FUNCTIONS, CLASSES, FIELDS, VARIABLES, MACROS, MODULES, ROUTES, TABLES, TRIGGERS].join(", ");
    let is_in =
        |types: &str, id: &str| format!("EXISTS (SELECT 1 FROM symbol_rows WHERE id = {id} AND +type IN ({types}))");
    let related = |columns: &str, kind: &str| {
        let (from, to) = (is_in(&all, "r.from_id"), is_in(&all, "r.to_id"));
        format!("SELECT DISTINCT {columns} FROM relations r WHERE r.type = '{kind}' AND {from} AND {to}")
    };
    let members = |types: &str| {
        let is_member = is_in(&[CLASSES, MODULES, TABLES].join(", "), "m.parent_id");
        format!("SELECT DISTINCT m.parent_id, m.id FROM symbol_rows m WHERE m.type IN ({types}) AND {is_member}")
    };
    let line = &[("line", Integer)];
    vec![
        edge(
            "CONTAINS",
            &[],
            format!(
                "{TREE} SELECT iif(folder = '', 'project', 'folder:' || folder), child FROM (
                     SELECT folder, 'folder:' || path AS child FROM folders WHERE path NOT NULL
                     UNION ALL SELECT folder, 'file:' || path FROM listed
                 )"
            ),
        ),
        edge(
            "DEFINES",
            &[],
            format!(
                "SELECT DISTINCT 'file:' || path, id FROM symbol_rows JOIN files USING (file_id) WHERE type IN ({all})"
            ),
        ),
        edge(
            "DECLARES",
            line,
            format!(
                "SELECT DISTINCT 'file:' || file, symbol_id, line FROM prototypes p WHERE {}",
                is_in(&all, "p.symbol_id")
            ),
        ),
        edge(
            "CALLS",
            &[("line", Integer), ("connection_type", Text), ("via_macro", Text), ("origin", Text)],
            format!(
                "SELECT DISTINCT caller_id, callee_id, call_line, connection_type, via_macro, origin FROM calls c
                 WHERE connection_type NOT IN ('reference', 'inactive') AND {} AND {}",
                is_in(&all, "c.caller_id"),
                is_in(&all, "c.callee_id")
            ),
        ),
        edge(
            "INCLUDES",
            line,
            "SELECT DISTINCT 'file:' || i.file, 'file:' || i.resolved_file, i.line
             FROM imports i JOIN file_manifest m ON m.file = i.resolved_file WHERE m.language NOT NULL"
                .into(),
        ),
        edge("INHERITS", &[], related("from_id, to_id", "inherits")),
        edge("OVERRIDDEN_BY", &[], related("to_id, from_id", "overrides")),
        edge("HAS_METHOD", &[], members("'function', 'method'")),
        edge("HAS_FIELD", &[], members(&[FIELDS, VARIABLES].join(", "))),
        edge("HAS_NESTED", &[], members(CLASSES)),
    ]
}

impl Sheet {
    /// Nodes first.
    pub fn all() -> Vec<Self> {
        nodes().into_iter().chain(relationships()).collect()
    }
}

impl Store {
    /// Gives `visit` each row's ids and properties, and says how many rows there were. Empty text is null.
    pub fn each_row(&self, sheet: &Sheet, mut visit: impl FnMut(&[String], &[Value]) -> Result<()>) -> Result<u64> {
        let mut select = self.db.prepare(&sheet.sql)?;
        let (columns, ends) = (select.column_count(), if sheet.is_node { 1 } else { 2 });
        let (mut rows, mut count) = (select.query([])?, 0);
        while let Some(row) = rows.next()? {
            let cell = |at| match row.get_ref(at) {
                Ok(ValueRef::Integer(number)) => number.into(),
                Ok(ValueRef::Text(text)) if !text.is_empty() => String::from_utf8_lossy(text).into(),
                _ => Value::Null,
            };
            let id = |at| match cell(at) {
                Value::String(text) => text,
                number => number.to_string(),
            };
            visit(&(0..ends).map(id).collect::<Vec<_>>(), &(ends..columns).map(cell).collect::<Vec<_>>())?;
            count += 1;
        }
        Ok(count)
    }
}
