-- For an effect that comes only from asserts or from logging: 'assert' or 'logging'.
ALTER TABLE facts ADD COLUMN incidental TEXT;
