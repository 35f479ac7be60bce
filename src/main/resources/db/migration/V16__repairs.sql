-- A trial goes through the whole pipeline, and serves nothing: its bundles are born replaced.
ALTER TABLE build ADD COLUMN trial boolean NOT NULL DEFAULT false;

ALTER TABLE target
    ADD COLUMN repair text,
    ADD COLUMN repairing text,
    ADD COLUMN on_probation boolean NOT NULL DEFAULT false,
    ADD COLUMN awaits_offers boolean NOT NULL DEFAULT false;
CREATE INDEX target_awaits_offers ON target (bundle_id) WHERE awaits_offers;

-- The first repair of each failing compile, by its key. It is kept for good, so the same request gives the same bytes.
CREATE TABLE settled_repair (key text PRIMARY KEY, repair text NOT NULL);

-- Which remedy has got a model past a failure.
CREATE TABLE learnt_remedy (
    signature text NOT NULL,
    flag text NOT NULL,
    learnt timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (signature, flag)
);

-- A change to the request of a build, tried for one of its bundles.
CREATE TABLE offer (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    build_id text NOT NULL REFERENCES build ON DELETE CASCADE,
    bundle_id bigint NOT NULL,
    change text NOT NULL,
    state text NOT NULL,
    export_id bigint,
    trial_id text,
    proved text,
    applied_id text
);
CREATE INDEX ON offer (build_id, bundle_id);
