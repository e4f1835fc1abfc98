-- A record's key now hashes its function's slice. src/summarize/v1.rs gives each older record its new key
-- when the code that it describes is next built. Until then its key is its v1_key.
ALTER TABLE records ADD COLUMN v1_key TEXT;
UPDATE records SET v1_key = key;
CREATE INDEX records_by_v1_key ON records (v1_key) WHERE v1_key IS NOT NULL;
CREATE INDEX records_to_rekey ON records (function_id) WHERE key = v1_key;

-- Checks move too, even those of a function that has no record.
INSERT INTO metadata SELECT 'v1_tried', '' WHERE EXISTS (SELECT 1 FROM condition_checks);

-- Everything is analysed again.
UPDATE metadata SET value = json_set(value, '$.version', '') WHERE key = 'basis';

-- A hash of all the code that the function reaches, and a callee below which some record is not current.
ALTER TABLE standings ADD COLUMN version TEXT NOT NULL DEFAULT '';
ALTER TABLE standings ADD COLUMN stale_callee TEXT;

-- The text that an edited function's last record was written from, to show a model what has changed.
CREATE TABLE earlier_slices (function_id INTEGER PRIMARY KEY, record_id INTEGER NOT NULL, slice_json TEXT NOT NULL);

-- A forced run that has not finished, and the newest record or answer when it began.
CREATE TABLE forced_runs (name TEXT PRIMARY KEY, redo_through INTEGER NOT NULL) WITHOUT ROWID;

-- What `focal next` hands out from. It is a cache of the plan and the records.
CREATE TABLE queue (
    function_id INTEGER PRIMARY KEY,
    component INTEGER NOT NULL, -- the same within a cycle, and less for a callee
    priority INTEGER NOT NULL,
    job TEXT, -- NULL if it has a current real record
    is_ready INTEGER NOT NULL,
    is_finished INTEGER NOT NULL, -- it has no job, and neither has anything that it waits for
    blocker INTEGER -- a callee that must change before anything about it can
);
CREATE INDEX queue_ready ON queue (priority DESC, component) WHERE is_ready;
CREATE INDEX queue_by_component ON queue (component);
CREATE INDEX queue_by_job ON queue (job) WHERE job IS NOT NULL;
CREATE TABLE queue_closures (roots TEXT NOT NULL, function_id INTEGER NOT NULL, PRIMARY KEY (roots, function_id)) WITHOUT ROWID;

DROP VIEW functions;
CREATE VIEW functions AS
SELECT b.function_id, b.name, b.qualified_name, b.file, b.start_line, b.end_line,
    coalesce(json_extract(r.content_json, '$.summary'), '') AS summary,
    CASE
        WHEN s.fingerprint = b.fingerprint THEN s.state
        WHEN s.record_id IS NOT NULL THEN 'stale'
        ELSE 'pending'
    END AS state,
    r.provider, nullif(r.model, '') AS model, r.revision, r.record_id, s.reason, b.cycle_id,
    iif(r.record_id IS NULL, NULL, s.stale_callee) AS stale_callee
FROM built_functions b
LEFT JOIN standings s ON s.function_id = b.function_id
LEFT JOIN records r
    ON r.record_id = s.record_id AND s.fingerprint = b.fingerprint AND s.state IN ('done', 'provisional', 'refuted');
