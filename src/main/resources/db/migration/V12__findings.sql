-- What each check showed of a vmfb with its weights. It refers to nothing, since it outlives tasks and builds.
CREATE TABLE finding (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    vmfb_sha256 text NOT NULL,
    weights_sha256 text NOT NULL,
    task_id bigint NOT NULL,
    build_id text NOT NULL,
    missed boolean NOT NULL,
    detail text NOT NULL,
    lifted_by text
);
CREATE INDEX ON finding (vmfb_sha256, weights_sha256, missed);
CREATE INDEX ON finding (task_id);

-- The coarsest rounding in the target's source. Null until the source has been read.
ALTER TABLE target ADD COLUMN arithmetic text;

-- Finds the targets that a finding concerns. The vmfb is the only blob in a compile's result.
CREATE FUNCTION vmfb_sha256(compiled text) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN substring(compiled FROM '"sha256":"([0-9a-f]{64})"');
CREATE INDEX target_by_vmfb ON target (vmfb_sha256(compiled));

-- A reference job now has its checks inside a plan.
UPDATE task SET job = (job::jsonb - 'checks'
    || jsonb_build_object('plan', jsonb_build_object('checks', job::jsonb -> 'checks', 'arithmetic', 'exact')))::text
WHERE kind = 'REFERENCE';

-- Targets that still wait for a verdict plan their checks again, unless every check has the user's own expect.
WITH replanned AS (
    UPDATE target SET state = 'HELD', task_id = NULL, reference_task = NULL, validate_task = NULL
    WHERE state IN ('HELD', 'VALIDATING')
        AND (validate_task IS NULL OR checks = '[]' OR checks ~ '"reference":"(generated|guessed|none)"')
    RETURNING build_id, id)
INSERT INTO wakeup (build_id, target_id) SELECT build_id, id FROM replanned;

-- An ONNX bundle that was not held to the user's own expect is validated again, against onnxruntime. It stays served
-- meanwhile, with the evidence that it has.
WITH replanned AS (
    UPDATE target SET task_id = NULL, reference_task = NULL, validate_task = NULL FROM bundle
    WHERE bundle.id = bundle_id AND bundle.build_id = target.build_id AND NOT replaced
        AND target.state = 'PUBLISHED' AND imported IS NOT NULL
        AND (checks = '[]' OR checks ~ '"reference":"(generated|guessed|none)"')
    RETURNING target.build_id, target.id)
INSERT INTO wakeup (build_id, target_id) SELECT build_id, id FROM replanned;

WITH cancelled AS (
    UPDATE task SET state = 'CANCELLED', finished_at = now()
    WHERE kind IN ('REFERENCE', 'VALIDATE') AND state IN ('QUEUED', 'RUNNING')
        AND NOT EXISTS (SELECT 1 FROM target WHERE task_id = task.id)
    RETURNING lease)
UPDATE attempt SET ended = now(), outcome = 'cancelled' WHERE id IN (SELECT lease FROM cancelled);
