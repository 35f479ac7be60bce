-- Signing is most of the work of a resolve, and always gives the same bytes. covers is a digest of the keys and the
-- statements, so a row that is out of date is never used.
CREATE TABLE bundle_signature (
    bundle_id bigint PRIMARY KEY REFERENCES bundle ON DELETE CASCADE,
    covers text NOT NULL,
    signatures text NOT NULL
);

-- The digest of the task's largest input, if that is worth going to the worker that has it.
ALTER TABLE task ADD COLUMN large_input text;
