-- The digests of what a fetch of a bundle downloads, from its validation statement: the subjects, which are the manifest
-- and its contents, and the tensors of its checks. NUL characters are replaced first, since jsonb refuses them.
CREATE FUNCTION files_in_proof(proof text) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT AS $$
SELECT ARRAY(
    SELECT DISTINCT digest #>> '{}'
    FROM (VALUES ('$.subject[*].digest.sha256'), ('$.predicate.modules[*].checks.**.sha256')) place (path),
        jsonb_path_query(replace(proof, '\u0000', '\u0020')::jsonb, path::jsonpath) digest)
$$;

-- What a read token may download. It is generated, so it can never disagree with what is signed.
ALTER TABLE bundle ADD COLUMN served_files text[] GENERATED ALWAYS AS (
    CASE WHEN state IN ('HELD', 'VALIDATING', 'PUBLISHED') AND NOT replaced THEN files_in_proof(proof) END) STORED;
CREATE INDEX bundle_served_files ON bundle USING gin (served_files) WITH (fastupdate = off);

-- Every reader sees a bundle's reason, and the summary of a failed compile can quote the model. The target keeps it.
UPDATE bundle SET reason = split_part(reason, ': ', 1) || ': ' || coalesce(
    (SELECT substring(diagnosis FROM '"cause":"([^"]*)"') FROM target
     WHERE bundle_id = bundle.id AND build_id = bundle.build_id AND module = split_part(bundle.reason, ': ', 1) LIMIT 1),
    'unknown')
WHERE state = 'FAILED' AND reason IS NOT NULL;
