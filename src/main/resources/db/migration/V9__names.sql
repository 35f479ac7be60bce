-- Retention removes nothing from these two tables, so a name means the same when it is built again.

-- Versions in the order in which they were first asked for.
CREATE TABLE version_order (
    name text NOT NULL,
    version text NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (name, version)
);
INSERT INTO version_order (name, version)
SELECT name, version FROM model_version LEFT JOIN build USING (name, version)
GROUP BY name, version ORDER BY min(build.number) NULLS FIRST;

-- Every bundle that could ever be fetched, as it was then. content_sha256 is that of its version.
CREATE TABLE served_bundle (
    name text NOT NULL,
    version text NOT NULL,
    variant text NOT NULL,
    chip text NOT NULL,
    toolchain text NOT NULL,
    content_sha256 text NOT NULL,
    recipe_sha256 text NOT NULL,
    manifest text NOT NULL,
    PRIMARY KEY (name, version, variant, chip, toolchain)
);
-- A bundle got its manifest at the moment that it could first be fetched. Where one slot has served two, the later stands.
INSERT INTO served_bundle
SELECT DISTINCT ON (name, version, variant, chip, toolchain)
    name, version, variant, chip, toolchain, content_sha256, recipe_sha256, manifest
FROM bundle JOIN model_version USING (name, version) WHERE manifest IS NOT NULL
ORDER BY name, version, variant, chip, toolchain, id DESC;

-- newest is the highest version_order.number that the tag has pointed to.
ALTER TABLE tag ADD COLUMN newest bigint NOT NULL DEFAULT 0;
-- When a person or a --tag last asked for a move.
ALTER TABLE tag ADD COLUMN chosen timestamptz;
UPDATE tag SET chosen = asked, newest = (
    SELECT max(number) FROM version_order known WHERE known.name = tag.name AND (known.version = tag.version OR EXISTS (
        SELECT 1 FROM build
        WHERE build.name = known.name AND build.version = known.version AND build.tag = tag.tag AND tag_moved
            AND variant = 'default')));

-- What became of the build's tag. Null until that is decided.
ALTER TABLE build ADD COLUMN tag_outcome text;

-- A held target whose build was cancelled. Its bundle is still served, and it asks for no validation.
ALTER TABLE target ADD COLUMN stopped boolean NOT NULL DEFAULT false;

-- A stopped target waits for no device, so it is left out of the count that asks for one.
CREATE OR REPLACE FUNCTION measure_held() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO measurement (measure, labels, value)
    SELECT 'HELD', ARRAY[OLD.device_queue], -1 WHERE OLD.state = 'HELD' AND NOT OLD.stopped
    UNION ALL
    SELECT 'HELD', ARRAY[NEW.device_queue], 1 WHERE NEW.state = 'HELD' AND NOT NEW.stopped;
    RETURN NULL;
END
$$;
DROP TRIGGER measure_change ON target;
CREATE TRIGGER measure_change AFTER UPDATE OF state, stopped ON target FOR EACH ROW
    WHEN ((OLD.state = 'HELD' AND NOT OLD.stopped) <> (NEW.state = 'HELD' AND NOT NEW.stopped))
    EXECUTE FUNCTION measure_held();
