-- Adds the builds numbered :first to :last, with ten targets and bundles each, and ten builds to a model. One build in
-- ten has failed and one is held. Every bundle has the documents of the real bundle :template.

-- The rows are consistent as they are made, and checking their keys would take most of the time.
SET session_replication_role = replica;

CREATE TEMP TABLE made AS
SELECT n, 'bench-' || n AS id, 'bench-' || lpad((n / 10)::text, 5, '0') AS name, 'v' || n AS version,
    CASE n % 10 WHEN 0 THEN 'FAILED' WHEN 1 THEN 'HELD' ELSE 'PUBLISHED' END AS state
FROM generate_series(:first, :last) n;
CREATE TEMP TABLE slot AS
SELECT made.*, 1000000000 + n * 10 + place AS key, chip
FROM made, unnest(':chips'::text[]) WITH ORDINALITY chips (chip, place);

INSERT INTO model SELECT DISTINCT name FROM made;
INSERT INTO model_version (name, version, content_sha256) SELECT name, version, '' FROM made;
INSERT INTO tag SELECT name, 'latest', version, now() FROM made WHERE n % 10 = 9;
INSERT INTO build (id, name, version, variant, state, accept, tag_moved, labels, submitted_by, request, created, revision)
SELECT id, name, version, 'default', replace(state, 'PUBLISHED', 'SUCCEEDED'), 'LOADED', false, '{}', 'admin', '{}', now(), 1
FROM made;
INSERT INTO bundle (id, name, version, variant, chip, toolchain, recipe_sha256, build_id, state, level, manifest,
    manifest_sha256, provenance, proof, mirrored, replaced, created)
SELECT key, slot.name, slot.version, variant, slot.chip, toolchain, recipe_sha256, slot.id, slot.state, 'LOADED', manifest,
    manifest_sha256, provenance, proof, true, false, now()
FROM slot, bundle WHERE bundle.id = :template;
INSERT INTO bundle_signature SELECT key, covers, signatures FROM slot, bundle_signature WHERE bundle_id = :template;
INSERT INTO target (id, build_id, bundle_id, module, chip, device_queue, toolchain, plan, state, since, cached, forced)
SELECT key, id, key, 'model', chip, chip, '3.14.0', '{}', state, now(), false, false FROM slot;
INSERT INTO target_change (target_id, state, at) SELECT key, state, now() FROM slot;
INSERT INTO measurement (measure, labels, value) SELECT 'HELD', ARRAY[chip], count(*) FROM slot WHERE state = 'HELD' GROUP BY chip;
INSERT INTO failure (signature, target_id, build_id, model, module, chip, toolchain, owner, diagnosis)
SELECT left(md5((n % 500)::text), 16), key, id, name, 'model', chip, '3.14.0', 'MODEL',
    (SELECT diagnosis FROM failure ORDER BY id LIMIT 1)
FROM slot WHERE state = 'FAILED';
