-- What is derived from source. All of it can be rebuilt; docs/database.md describes the public tables.

CREATE TABLE metadata (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The closures built so far.

CREATE TABLE focals (
    function_id INTEGER PRIMARY KEY,
    is_named INTEGER NOT NULL, -- asked for by itself, not as one of many
    request_json TEXT NOT NULL
);

CREATE TABLE built_functions (
    function_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    qualified_name TEXT NOT NULL,
    file TEXT NOT NULL,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    cycle_id INTEGER, -- the least id in the function's cycle, if it is in one
    fingerprint TEXT NOT NULL,
    language TEXT NOT NULL,
    signature_json TEXT NOT NULL,
    comment TEXT NOT NULL,
    source TEXT NOT NULL,
    context_json TEXT NOT NULL -- each definition's text is a text_id
);
CREATE INDEX built_functions_by_name ON built_functions (name);

CREATE TABLE texts (text_id INTEGER PRIMARY KEY, text TEXT NOT NULL);

-- What a built function was before its callees' effects were added to it.
CREATE TABLE built_origins (
    function_id INTEGER PRIMARY KEY,
    own_fingerprint TEXT NOT NULL,
    own_fact_count INTEGER NOT NULL,
    notes_json TEXT NOT NULL
);

CREATE TABLE facts (
    function_id INTEGER NOT NULL,
    sequence_order INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    expr TEXT,
    origin TEXT,
    line INTEGER NOT NULL,
    via TEXT,
    PRIMARY KEY (function_id, sequence_order)
) WITHOUT ROWID;

CREATE TABLE built_calls (
    caller_id INTEGER NOT NULL,
    sequence_order INTEGER NOT NULL,
    callee_id INTEGER,
    callee_name TEXT NOT NULL,
    callee_file TEXT,
    callee_line INTEGER,
    call_line INTEGER NOT NULL,
    connection_type TEXT NOT NULL,
    via_macro TEXT,
    outcome TEXT NOT NULL,
    PRIMARY KEY (caller_id, sequence_order)
) WITHOUT ROWID;

CREATE TABLE call_edges (
    caller_id INTEGER NOT NULL,
    callee_id INTEGER NOT NULL,
    PRIMARY KEY (caller_id, callee_id)
) WITHOUT ROWID;
CREATE INDEX call_edges_by_callee ON call_edges (callee_id);

-- The whole project. The public tables are views, so that a path is stored once.

CREATE TABLE files (file_id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);

CREATE TABLE file_rows (
    file_id INTEGER PRIMARY KEY,
    language TEXT,
    lines INTEGER NOT NULL,
    symbols_count INTEGER NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    assumed_json TEXT NOT NULL
);

CREATE TABLE symbol_rows (
    id INTEGER NOT NULL,
    file_id INTEGER NOT NULL,
    type TEXT NOT NULL,
    name TEXT NOT NULL,
    qualified_name TEXT NOT NULL,
    line_start INTEGER NOT NULL,
    line_end INTEGER NOT NULL,
    parent_id INTEGER,
    signature_json TEXT,
    visibility TEXT,
    is_async INTEGER NOT NULL,
    decorators_json TEXT,
    exports_json TEXT,
    extra_json TEXT
);
CREATE INDEX symbol_rows_by_id ON symbol_rows (id);
CREATE INDEX symbol_rows_by_file ON symbol_rows (file_id);
CREATE INDEX symbol_rows_by_type ON symbol_rows (type);
CREATE INDEX symbol_rows_by_name ON symbol_rows (name);
CREATE INDEX symbol_rows_by_qualified_name ON symbol_rows (qualified_name);
CREATE INDEX symbol_rows_by_parent ON symbol_rows (parent_id) WHERE parent_id IS NOT NULL;

CREATE TABLE call_rows (
    file_id INTEGER NOT NULL,
    caller_id INTEGER NOT NULL,
    callee_id INTEGER,
    callee_name TEXT NOT NULL,
    call_line INTEGER NOT NULL,
    site INTEGER NOT NULL,
    connection_type TEXT NOT NULL,
    via_macro TEXT,
    is_unresolved INTEGER NOT NULL,
    is_from_compiler INTEGER NOT NULL
);
CREATE INDEX call_rows_by_file ON call_rows (file_id);
CREATE INDEX call_rows_by_caller ON call_rows (caller_id);
CREATE INDEX call_rows_by_callee ON call_rows (callee_id);
CREATE INDEX call_rows_by_callee_name ON call_rows (callee_name);

CREATE TABLE import_rows (
    file_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    source TEXT NOT NULL,
    resolved_file_id INTEGER,
    symbols_json TEXT,
    is_missing INTEGER NOT NULL
);
CREATE INDEX import_rows_by_file ON import_rows (file_id);
CREATE INDEX import_rows_by_resolved_file ON import_rows (resolved_file_id);
CREATE INDEX import_rows_by_source ON import_rows (source);

CREATE TABLE relation_rows (
    file_id INTEGER NOT NULL,
    type TEXT NOT NULL,
    from_id INTEGER NOT NULL,
    to_id INTEGER NOT NULL,
    line INTEGER NOT NULL
);
CREATE INDEX relation_rows_by_file ON relation_rows (file_id);
CREATE INDEX relation_rows_by_from ON relation_rows (from_id);
CREATE INDEX relation_rows_by_to ON relation_rows (to_id);

CREATE TABLE hint_rows (
    id INTEGER NOT NULL,
    file_id INTEGER NOT NULL,
    symbol_id INTEGER NOT NULL,
    type TEXT NOT NULL,
    line INTEGER NOT NULL,
    expression TEXT NOT NULL,
    note TEXT NOT NULL,
    resolved INTEGER NOT NULL
);
CREATE INDEX hint_rows_by_id ON hint_rows (id);
CREATE INDEX hint_rows_by_file ON hint_rows (file_id);

-- Edges that a user or a model gave. They cannot be rebuilt, so indexing leaves them alone.
CREATE TABLE links (
    caller_id INTEGER NOT NULL,
    callee_id INTEGER NOT NULL,
    callee_file TEXT NOT NULL,
    hint_id INTEGER NOT NULL, -- 0 if it settles none
    origin TEXT NOT NULL,
    PRIMARY KEY (caller_id, callee_id, hint_id)
) WITHOUT ROWID;
CREATE INDEX links_by_callee ON links (callee_id);

-- What an imported index said of each function and class. It counts while the file has this hash.
CREATE TABLE corrections (
    symbol_id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    correction_json TEXT NOT NULL
);

CREATE VIEW calls AS
SELECT c.caller_id, c.callee_id, c.callee_name, f.path AS call_file, c.call_line, c.connection_type, c.via_macro,
    CASE WHEN c.is_from_compiler THEN 'clangd' ELSE 'source' END AS origin, c.site, c.is_unresolved
FROM call_rows c JOIN files f USING (file_id)
UNION ALL
SELECT l.caller_id, l.callee_id, callee.name, f.path, coalesce(h.line, caller.line_start), 'indirect', NULL,
    l.origin, -l.callee_id, 0
FROM links l
CROSS JOIN symbol_rows caller ON caller.id = l.caller_id
CROSS JOIN symbol_rows callee ON callee.id = l.callee_id
CROSS JOIN files f ON f.file_id = caller.file_id
LEFT JOIN hint_rows h ON h.id = l.hint_id;

CREATE VIEW symbols AS
SELECT s.id, s.type, s.name, s.qualified_name, f.path AS file, s.line_start, s.line_end, s.signature_json,
    s.visibility, s.is_async, coalesce(s.decorators_json, '[]') AS decorators_json,
    coalesce(s.exports_json, '[]') AS exports_json,
    (
        SELECT count(DISTINCT caller_id) FROM (
            SELECT caller_id FROM call_rows
            WHERE callee_id = s.id AND connection_type NOT IN ('reference', 'inactive')
            UNION ALL
            SELECT caller_id FROM links WHERE callee_id = s.id AND EXISTS (SELECT 1 FROM symbol_rows WHERE id = caller_id)
        )
    ) AS caller_count,
    coalesce(s.extra_json, '{}') AS extra_json, s.parent_id
FROM symbol_rows s JOIN files f USING (file_id);

CREATE VIEW imports AS
SELECT f.path AS file, i.line, i.source, r.path AS resolved_file, coalesce(i.symbols_json, '[]') AS symbols_json,
    i.is_missing
FROM import_rows i JOIN files f USING (file_id) LEFT JOIN files r ON r.file_id = i.resolved_file_id;

CREATE VIEW file_manifest AS
SELECT f.path AS file, r.lines, r.symbols_count, r.status, r.reason, r.language, r.assumed_json
FROM file_rows r JOIN files f USING (file_id);

CREATE VIEW connection_hints AS
SELECT h.id, h.type, f.path AS file, h.line, h.expression, h.note,
    h.resolved OR EXISTS (
        SELECT 1 FROM links l CROSS JOIN symbol_rows callee ON callee.id = l.callee_id
        WHERE l.caller_id = h.symbol_id AND l.hint_id = h.id
    ) AS resolved,
    h.symbol_id
FROM hint_rows h JOIN files f USING (file_id);

CREATE VIEW relations AS
SELECT r.type, r.from_id, r.to_id, f.path AS file, r.line
FROM relation_rows r JOIN files f USING (file_id) WHERE r.type != 'declares';

CREATE VIEW prototypes AS
SELECT r.to_id AS symbol_id, f.path AS file, r.line
FROM relation_rows r JOIN files f USING (file_id) WHERE r.type = 'declares';

-- What makes a refresh cheap. Its forms belong to one version of focal, and another starts afresh.

CREATE TABLE file_stamps (file_id INTEGER PRIMARY KEY, size INTEGER NOT NULL, changed INTEGER NOT NULL, hash INTEGER NOT NULL);
CREATE TABLE outlines (file_id INTEGER PRIMARY KEY, keys BLOB NOT NULL, summary BLOB NOT NULL);
CREATE TABLE memories (file_id INTEGER PRIMARY KEY, memory BLOB NOT NULL);

CREATE TABLE questions (results TEXT NOT NULL, topic INTEGER NOT NULL, file_id INTEGER NOT NULL, keys BLOB NOT NULL);
CREATE UNIQUE INDEX questions_by_topic ON questions (results, topic, file_id);
CREATE INDEX questions_by_file ON questions (file_id);
