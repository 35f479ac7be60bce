-- A failing target only adds a row here. Counting happens later, so no build's transaction waits on a group's row.
CREATE TABLE failure (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    signature text NOT NULL,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    target_id bigint NOT NULL REFERENCES target ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    build_id text NOT NULL,
    model text NOT NULL,
    module text NOT NULL,
    chip text NOT NULL,
    toolchain text NOT NULL,
    worker text,
    owner text NOT NULL,
    diagnosis text NOT NULL,
    counted boolean NOT NULL DEFAULT false
);
CREATE INDEX ON failure (signature, id);
CREATE INDEX ON failure (target_id);
CREATE INDEX failure_to_count ON failure (id) WHERE NOT counted;

-- The counts outlive the builds that they count.
CREATE TABLE failure_group (
    signature text PRIMARY KEY,
    owner text NOT NULL,
    diagnosis text NOT NULL,
    state text NOT NULL DEFAULT 'OPEN',
    count bigint NOT NULL,
    first_seen timestamptz NOT NULL,
    last_seen timestamptz NOT NULL,
    last_failure bigint NOT NULL,
    returns integer NOT NULL DEFAULT 0,
    note text,
    changed_by text,
    changed_at timestamptz
);
CREATE INDEX ON failure_group (last_failure);
CREATE INDEX ON failure_group (last_seen);

-- What the filters read.
CREATE TABLE failure_place (
    signature text NOT NULL REFERENCES failure_group,
    chip text NOT NULL,
    toolchain text NOT NULL,
    first_seen timestamptz NOT NULL,
    last_seen timestamptz NOT NULL,
    PRIMARY KEY (signature, chip, toolchain)
);
CREATE INDEX ON failure_place (chip, toolchain);

-- A group's models, chips, toolchains and workers.
CREATE TABLE failure_reach (
    signature text NOT NULL REFERENCES failure_group,
    kind text NOT NULL,
    name text NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (signature, kind, name)
);
CREATE INDEX ON failure_reach (signature, kind, count DESC, name);

-- The latest bisection of each target. skipped has the toolchains that refused the request before any compile.
CREATE TABLE bisection (
    target_id bigint PRIMARY KEY REFERENCES target ON DELETE CASCADE,
    task_id bigint NOT NULL REFERENCES task ON DELETE CASCADE,
    skipped text NOT NULL
);
CREATE INDEX ON bisection (task_id);
