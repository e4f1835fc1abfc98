-- What was paid for or written by hand. None of it can be rebuilt, so only `focal prune` deletes from it.

-- A record never changes. It is found by its key, so it serves the same code in any file, branch or checkout.
CREATE TABLE records (
    record_id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    revision TEXT NOT NULL, -- a hash of content_json
    is_fake INTEGER NOT NULL,
    is_provisional INTEGER NOT NULL,
    -- Provenance.
    function_id INTEGER NOT NULL,
    job TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    prompts_hash TEXT NOT NULL,
    shed_json TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    content_json TEXT NOT NULL
);
CREATE INDEX records_by_key ON records (key);

-- Keys leave out the revisions within a cycle. This says which record each pass gave each member,
-- for each version of the code that the cycle reaches.
CREATE TABLE cycle_turns (
    cycle_version TEXT NOT NULL,
    key TEXT NOT NULL,
    pass INTEGER NOT NULL,
    record_id INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    PRIMARY KEY (cycle_version, key, pass)
) WITHOUT ROWID;

-- The record that each function has now, or had last.
CREATE TABLE standings (
    function_id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    record_id INTEGER,
    state TEXT NOT NULL,
    reason TEXT
);

-- The same for each type, namespace, file and folder, for the project, and for their parts.
CREATE TABLE rollup_standings (
    id INTEGER PRIMARY KEY,
    part_of INTEGER,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    parent_id INTEGER,
    file TEXT,
    line INTEGER,
    record_id INTEGER,
    state TEXT NOT NULL,
    reason TEXT
);

CREATE TABLE failures (job TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;

-- A lease ends at expires_at (Unix seconds) or, if it has none, with the process that holds it.
CREATE TABLE leases (job TEXT PRIMARY KEY, holder TEXT NOT NULL, expires_at INTEGER) WITHOUT ROWID;

CREATE TABLE requests (
    request_id INTEGER PRIMARY KEY,
    job TEXT NOT NULL,
    function_ids_json TEXT NOT NULL,
    purpose TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    finished_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    elapsed_ms INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    reply_tokens INTEGER NOT NULL,
    error TEXT,
    request_key TEXT NOT NULL, -- tells apart the requests of one job
    is_unused INTEGER NOT NULL, -- a whole reply whose job has not ended, which the next run takes up
    reply TEXT,
    system_prompt TEXT NOT NULL,
    user_prompt TEXT NOT NULL
);
CREATE INDEX requests_unused ON requests (job) WHERE is_unused;

-- What a model chose for a hint, if only nothing. Like a record, an answer never changes and is found by its key.
CREATE TABLE hint_answers (
    answer_id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL, -- also the job of its requests
    is_fake INTEGER NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    prompts_hash TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    content_json TEXT NOT NULL
);
CREATE INDEX hint_answers_by_key ON hint_answers (key);

-- The links that answers made, and those of hints that `focal unlink` removed, which no answer may make again.
CREATE TABLE hint_choices (
    hint_id INTEGER NOT NULL,
    callee_id INTEGER NOT NULL,
    caller_id INTEGER NOT NULL,
    -- The question and the candidate, to know both again after a move. Empty if no run has seen the link.
    key TEXT NOT NULL,
    identity TEXT NOT NULL,
    is_unlinked INTEGER NOT NULL,
    PRIMARY KEY (hint_id, callee_id)
) WITHOUT ROWID;
CREATE INDEX hint_choices_unlinked ON hint_choices (key) WHERE is_unlinked;

-- Conditions that were added by hand or imported. They belong to a function, whatever record it has.
CREATE TABLE manual_conditions (
    condition_id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL CHECK (kind IN ('precondition', 'postcondition')),
    text TEXT NOT NULL,
    expr TEXT,
    origin TEXT NOT NULL,
    -- The function as it was last seen, to find it again after a rename.
    function_id INTEGER NOT NULL,
    qualified_name TEXT NOT NULL,
    file TEXT NOT NULL,
    shape TEXT NOT NULL, -- a hash of its source without its name
    is_orphaned INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX manual_conditions_by_function ON manual_conditions (function_id);

-- The fingerprint makes a status lapse when the function changes.
CREATE TABLE condition_checks (
    function_id INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL,
    expr TEXT NOT NULL,
    status TEXT NOT NULL,
    evidence_json TEXT NOT NULL,
    tests TEXT NOT NULL, -- a hash of the command that ran
    closure TEXT NOT NULL, -- a hash of the code that the function reached then
    PRIMARY KEY (function_id, fingerprint, kind, expr)
) WITHOUT ROWID;

CREATE INDEX built_calls_by_callee ON built_calls (callee_id);

-- The public views.

CREATE VIEW functions AS
SELECT b.function_id, b.name, b.qualified_name, b.file, b.start_line, b.end_line,
    coalesce(json_extract(r.content_json, '$.summary'), '') AS summary,
    CASE
        WHEN s.fingerprint = b.fingerprint THEN s.state
        WHEN s.record_id IS NOT NULL THEN 'stale'
        ELSE 'pending'
    END AS state,
    r.provider, nullif(r.model, '') AS model, r.revision, r.record_id, s.reason, b.cycle_id
FROM built_functions b
LEFT JOIN standings s ON s.function_id = b.function_id
LEFT JOIN records r
    ON r.record_id = s.record_id AND s.fingerprint = b.fingerprint AND s.state IN ('done', 'provisional', 'refuted');

CREATE VIEW rollups AS
SELECT s.id, s.kind, s.name, s.parent_id, s.file, s.line,
    coalesce(json_extract(r.content_json, '$.summary'), '') AS summary, s.state, r.provider,
    nullif(r.model, '') AS model
FROM rollup_standings s LEFT JOIN records r ON r.record_id = s.record_id AND s.state = 'done'
WHERE s.part_of IS NULL;

CREATE VIEW function_sources AS SELECT function_id, source, comment FROM built_functions;

CREATE VIEW conditions AS
SELECT c.function_id, c.kind, c.text AS condition_text,
    row_number() OVER (PARTITION BY c.function_id, c.kind ORDER BY c.source, c.position) - 1 AS sequence_order,
    c.origin, c.expr, coalesce(k.status, 'unchecked') AS status, c.line, c.expr_problem, k.evidence_json
FROM (
    SELECT function_id, kind, text, expr, coalesce(origin, 'assert') AS origin, line, NULL AS expr_problem,
        0 AS source, sequence_order AS position
    FROM facts WHERE kind IN ('precondition', 'postcondition')
    UNION ALL
    SELECT function_id, kind, text, expr, origin, NULL, NULL, 1, condition_id FROM manual_conditions
    UNION ALL
    SELECT f.function_id, kinds.kind, json_extract(e.value, '$.text'), json_extract(e.value, '$.expr'),
        json_extract(e.value, '$.origin'), NULL, json_extract(e.value, '$.expr_problem'), 2, e.key
    FROM functions f
    JOIN records r ON r.record_id = f.record_id
    JOIN (SELECT 'precondition' AS kind UNION ALL SELECT 'postcondition') kinds
    JOIN json_each(r.content_json, '$.' || kinds.kind || 's') e
) c
JOIN built_functions b ON b.function_id = c.function_id
LEFT JOIN condition_checks k
    ON k.function_id = c.function_id AND k.fingerprint = b.fingerprint AND k.kind = c.kind AND k.expr = c.expr;

CREATE VIEW preconditions AS
SELECT function_id, condition_text, sequence_order, origin, expr, status, line, expr_problem, evidence_json
FROM conditions WHERE kind = 'precondition';

CREATE VIEW postconditions AS
SELECT function_id, condition_text, sequence_order, origin, expr, status, line, expr_problem, evidence_json
FROM conditions WHERE kind = 'postcondition';
