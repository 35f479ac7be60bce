-- What a person gave with an act: a note or a reason.
ALTER TABLE audit ADD COLUMN detail text;
CREATE INDEX ON audit (subject, id);

ALTER TABLE failure_group ADD COLUMN note_by text;
ALTER TABLE worker ADD COLUMN drained_by text, ADD COLUMN drain_reason text;
UPDATE worker SET drained_by = (
  SELECT actor FROM audit WHERE action = 'worker.drain' AND subject = worker.name ORDER BY id DESC LIMIT 1) WHERE draining;
ALTER TABLE device ADD COLUMN self_test_asked timestamptz, ADD COLUMN self_tested timestamptz;
CREATE INDEX search_queued_bisection ON search (id) WHERE kind = 'bisect' AND state = 'QUEUED';

-- An upgrade, or a comparison of two versions.
CREATE TABLE comparison (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  title text NOT NULL,
  -- Null unless it is an upgrade.
  upgrade text,
  token text NOT NULL,
  state text NOT NULL,
  created timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX comparison_running ON comparison (id) WHERE state = 'RUNNING';

-- Two bundles of a comparison. Retention may remove them, and leaves what was found.
CREATE TABLE bundle_pair (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  comparison_id bigint NOT NULL REFERENCES comparison ON DELETE CASCADE,
  name text NOT NULL,
  version text NOT NULL,
  variant text NOT NULL,
  chip text NOT NULL,
  old_bundle bigint,
  new_bundle bigint,
  state text NOT NULL DEFAULT 'PLANNED',
  -- How often it has been begun again.
  round integer NOT NULL DEFAULT 0,
  trial_id text,
  race_id bigint,
  changes text NOT NULL DEFAULT '[]',
  published_id text
);
CREATE INDEX ON bundle_pair (comparison_id, state);

-- The latest timing of two bundles in turns: the share by which the slowest module lost, or 0 within the noise.
CREATE TABLE bundle_slowdown (
  old_bundle bigint NOT NULL REFERENCES bundle ON DELETE CASCADE,
  new_bundle bigint NOT NULL REFERENCES bundle ON DELETE CASCADE,
  slowdown double precision NOT NULL,
  PRIMARY KEY (old_bundle, new_bundle)
);
CREATE INDEX ON bundle_slowdown (new_bundle);

-- The name '*' stands for every model.
CREATE TABLE tag_protection (name text NOT NULL, tag text NOT NULL, rules text NOT NULL, PRIMARY KEY (name, tag));

CREATE TABLE tag_move (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL,
  tag text NOT NULL,
  version text NOT NULL,
  previous text,
  at timestamptz NOT NULL DEFAULT now(),
  actor text,
  build_id text,
  reason text,
  gaps text[] NOT NULL DEFAULT '{}',
  rollback boolean NOT NULL DEFAULT false,
  undone boolean NOT NULL DEFAULT false
);
CREATE INDEX ON tag_move (name, tag, id);
INSERT INTO tag_move (name, tag, version, at) SELECT name, tag, version, asked FROM tag;

-- Fetches that found nothing. An empty runtime is any.
CREATE TABLE miss (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL,
  version text NOT NULL,
  variant text NOT NULL,
  chip text NOT NULL,
  runtime text NOT NULL,
  accept text NOT NULL,
  count bigint NOT NULL,
  last_seen timestamptz NOT NULL DEFAULT now(),
  UNIQUE (name, version, variant, chip, runtime, accept)
);


-- The specs of an upgrade's profile are needed until it is published.
ALTER TABLE blob_reference
  ADD COLUMN comparison_id bigint REFERENCES comparison ON DELETE CASCADE,
  DROP CONSTRAINT blob_reference_check,
  ADD CHECK (num_nonnulls(build_id, bundle_id, task_id, profile, toolchain, comparison_id) = 1);
CREATE UNIQUE INDEX ON blob_reference (comparison_id, sha256) WHERE comparison_id IS NOT NULL;
