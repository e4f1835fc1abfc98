-- What running the code has shown is now kept for each version of all the code that a function reaches.
DROP VIEW conditions;
CREATE TEMP TABLE old_checks AS SELECT * FROM condition_checks;
DROP TABLE condition_checks;
CREATE TABLE condition_checks (
    function_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    expr TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    version TEXT NOT NULL, -- as in standings. Empty until src/summarize/v1.rs has matched `closure`.
    status TEXT NOT NULL,
    evidence_json TEXT NOT NULL,
    text TEXT NOT NULL, -- the condition's, to show it when no record has it any more
    origin TEXT NOT NULL,
    start_line INTEGER, -- the function's then
    checked_at INTEGER NOT NULL, -- Unix milliseconds
    tests TEXT NOT NULL, -- a hash of the project's source, which has the tests and all other callers
    closure TEXT NOT NULL, -- from focal 0.1.0: its hash of the code that the function reached
    PRIMARY KEY (function_id, kind, expr, fingerprint, version)
) WITHOUT ROWID;
CREATE INDEX condition_checks_violated ON condition_checks (function_id) WHERE status = 'violated';
INSERT INTO condition_checks
SELECT function_id, kind, expr, fingerprint, '', status, evidence_json, expr,
    coalesce(
        (SELECT origin FROM manual_conditions m WHERE m.function_id = k.function_id AND m.expr = k.expr),
        'model'
    ),
    b.start_line, b.function_id NOT NULL, tests, closure
FROM old_checks k LEFT JOIN built_functions b USING (function_id, fingerprint);
DROP TABLE old_checks;
DELETE FROM backup_backlog WHERE table_name = 'condition_checks';

-- What is to be put to the model about a version of a function, besides the violations above, and what came of it.
CREATE TABLE feedback (
    function_id INTEGER NOT NULL,
    version TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    state TEXT NOT NULL,
    bug_reason TEXT,
    PRIMARY KEY (function_id, version, kind, subject)
) WITHOUT ROWID;

-- Each function's last coverage and surviving mutants.
CREATE TABLE grades (
    function_id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    start_line INTEGER NOT NULL,
    coverage_json TEXT NOT NULL,
    mutants_json TEXT NOT NULL
);

-- The checks of the code as it is, with their lines where they are now.
CREATE VIEW current_checks AS
SELECT k.function_id, k.kind, k.expr, k.status, k.text, k.origin,
    CASE WHEN k.start_line IS NULL OR json_extract(k.evidence_json, '$.line') IS NULL THEN k.evidence_json
    ELSE json_set(
        k.evidence_json, '$.line', min(b.end_line, json_extract(k.evidence_json, '$.line') + b.start_line - k.start_line)
    ) END AS evidence_json
FROM condition_checks k
JOIN built_functions b ON b.function_id = k.function_id AND b.fingerprint = k.fingerprint
WHERE k.version = coalesce((SELECT version FROM standings s WHERE s.function_id = k.function_id), '');

CREATE VIEW conditions AS
SELECT c.function_id, c.kind, c.text AS condition_text,
    row_number() OVER (PARTITION BY c.function_id, c.kind ORDER BY c.source, c.position) - 1 AS sequence_order,
    c.origin, c.expr,
    coalesce(
        (SELECT status FROM current_checks k WHERE k.function_id = c.function_id AND k.kind = c.kind AND k.expr = c.expr),
        'unchecked'
    ) AS status,
    c.line, c.expr_problem,
    (SELECT evidence_json FROM current_checks k WHERE k.function_id = c.function_id AND k.kind = c.kind AND k.expr = c.expr)
        AS evidence_json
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
JOIN built_functions b ON b.function_id = c.function_id;
