-- The rows that have changed and are not yet in the backup. `backup/tables.rs` has the triggers that fill it.
CREATE TABLE backup_backlog (
    table_name TEXT NOT NULL,
    identity TEXT NOT NULL,
    PRIMARY KEY (table_name, identity)
) WITHOUT ROWID;

-- The backup knows a record by the key that it had first.
CREATE INDEX records_by_first_key ON records (coalesce(v1_key, key));

-- The function that a condition was added to, by which other worktrees know it after it has followed a rename.
ALTER TABLE manual_conditions ADD COLUMN first_function_id INTEGER;
UPDATE manual_conditions SET first_function_id = function_id;
CREATE INDEX manual_conditions_by_first_function ON manual_conditions (first_function_id);

-- For `focal prune`: the file of a record's function if that is known, and the settings that were remembered then.
ALTER TABLE records ADD COLUMN file TEXT;
ALTER TABLE records ADD COLUMN settings TEXT;
UPDATE records SET
    file = (SELECT file FROM built_functions WHERE function_id = records.function_id),
    settings = coalesce((SELECT value FROM metadata WHERE key = 'settings'), '');
CREATE TRIGGER provenance_after_records_insert AFTER INSERT ON records WHEN new.settings IS NULL BEGIN
    UPDATE records SET
        file = (SELECT file FROM built_functions WHERE function_id = new.function_id),
        settings = coalesce((SELECT value FROM metadata WHERE key = 'settings'), '')
    WHERE record_id = new.record_id;
END;
