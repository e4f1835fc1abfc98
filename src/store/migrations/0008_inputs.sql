-- The smallest generated inputs that add coverage or show a fault, which the next `verify` replays first.
CREATE TABLE generated_inputs (
    unit TEXT NOT NULL, -- the source file that they were run in
    position INTEGER NOT NULL,
    calls_json TEXT NOT NULL,
    PRIMARY KEY (unit, position)
) WITHOUT ROWID;
