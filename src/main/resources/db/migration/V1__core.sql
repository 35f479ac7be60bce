-- Documents are JSON in text columns: jsonb refuses the NUL characters that a compiler's output can hold.

CREATE TABLE token (
    name text PRIMARY KEY,
    secret_sha256 text NOT NULL UNIQUE,
    role text NOT NULL,
    chips text[] NOT NULL,
    created timestamptz NOT NULL DEFAULT now(),
    expires timestamptz,
    revoked boolean NOT NULL DEFAULT false
);

CREATE TABLE audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL
);

-- A row means that the object store was given these bytes, and that their digest was checked.
CREATE TABLE blob (
    sha256 text PRIMARY KEY,
    size bigint NOT NULL,
    used timestamptz NOT NULL DEFAULT now()
);

-- What keeps a blob from being collected. An owner is written like 'build:…', 'task:…' or 'toolchain:…'.
CREATE TABLE blob_reference (
    owner text NOT NULL,
    sha256 text NOT NULL,
    PRIMARY KEY (owner, sha256)
);
CREATE INDEX ON blob_reference (sha256);

CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event_id uuid NOT NULL DEFAULT gen_random_uuid(),
    at timestamptz NOT NULL DEFAULT now(),
    type text NOT NULL,
    partition_key text NOT NULL,
    subject text NOT NULL,
    data text NOT NULL
);

CREATE TABLE worker (
    name text PRIMARY KEY,
    token text NOT NULL,
    offer text NOT NULL,
    compiles boolean NOT NULL,
    imports boolean NOT NULL,
    discovering boolean NOT NULL,
    memory_bytes bigint NOT NULL,
    draining boolean NOT NULL DEFAULT false,
    online boolean NOT NULL,
    seen timestamptz NOT NULL
);

-- Rows outlive their worker's process, so that a restart lifts no quarantine.
CREATE TABLE device (
    key text PRIMARY KEY,
    worker text NOT NULL REFERENCES worker ON DELETE CASCADE,
    description text NOT NULL,
    present boolean NOT NULL,
    trusted boolean NOT NULL,
    quarantine text
);
CREATE INDEX ON device (worker);

-- Every queue that a task was ever put in: compile, import, or the chip that a validation needs.
CREATE TABLE queue (name text PRIMARY KEY);

CREATE TABLE task (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL UNIQUE,
    kind text NOT NULL,
    queue text NOT NULL,
    job text NOT NULL,
    source_sha256 text NOT NULL,
    state text NOT NULL,
    owner text NOT NULL,
    build_id text NOT NULL,
    priority integer NOT NULL,
    turn bigint NOT NULL,
    memory_bytes bigint NOT NULL,
    avoid text[] NOT NULL DEFAULT '{}',
    faults integer NOT NULL DEFAULT 0,
    lost_leases integer NOT NULL DEFAULT 0,
    crashes integer NOT NULL DEFAULT 0,
    trial_crashes integer NOT NULL DEFAULT 0,
    lease bigint,
    lease_expires timestamptz,
    worker text,
    device text,
    queued_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    finished_at timestamptz,
    result text,
    diagnosis text,
    repeats boolean NOT NULL DEFAULT false,
    peak_memory_bytes bigint,
    driver_version text,
    inspection text
);
CREATE INDEX task_next ON task (queue, priority DESC, turn, id) WHERE state = 'QUEUED';
CREATE INDEX task_last_turn ON task (queue, owner, turn) WHERE state = 'QUEUED';
CREATE INDEX task_waiting_since ON task (queued_at) WHERE state = 'QUEUED' AND kind <> 'VALIDATE';
CREATE INDEX task_running ON task (id) WHERE state = 'RUNNING';
CREATE UNIQUE INDEX task_one_per_device ON task (device) WHERE state = 'RUNNING';
CREATE INDEX task_learnt_memory ON task (source_sha256, id) WHERE peak_memory_bytes > 0;

-- One lease of a task. Its id is the fencing token.
CREATE SEQUENCE lease;
CREATE TABLE attempt (
    id bigint PRIMARY KEY,
    task_id bigint NOT NULL REFERENCES task ON DELETE CASCADE,
    token text NOT NULL,
    worker text NOT NULL,
    device text,
    started timestamptz NOT NULL DEFAULT now(),
    ended timestamptz,
    outcome text,
    evidence text,
    log_characters bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON attempt (task_id, id);

CREATE TABLE task_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task_id bigint NOT NULL REFERENCES task ON DELETE CASCADE,
    bytes bytea NOT NULL
);
CREATE INDEX ON task_log (task_id, id);

CREATE TABLE model (name text PRIMARY KEY);

CREATE TABLE model_version (
    name text NOT NULL REFERENCES model,
    version text NOT NULL,
    content_sha256 text NOT NULL,
    pinned boolean NOT NULL DEFAULT false,
    used timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (name, version)
);

CREATE TABLE tag (
    name text NOT NULL,
    tag text NOT NULL,
    version text NOT NULL,
    -- When the move was asked for: a build that finishes late does not undo a later one's.
    asked timestamptz NOT NULL,
    PRIMARY KEY (name, tag),
    FOREIGN KEY (name, version) REFERENCES model_version
);

CREATE TABLE build (
    id text PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    name text NOT NULL,
    version text NOT NULL,
    variant text NOT NULL,
    state text NOT NULL,
    accept text NOT NULL,
    tag text,
    tag_moved boolean NOT NULL,
    labels text NOT NULL,
    submitted_by text NOT NULL,
    request_id text,
    request text NOT NULL,
    created timestamptz NOT NULL,
    revision bigint NOT NULL,
    UNIQUE (submitted_by, request_id)
);
CREATE INDEX ON build (name, number);
CREATE INDEX ON build (name, version);
CREATE INDEX build_running ON build (id) WHERE state = 'RUNNING';

CREATE TABLE bundle (
    id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    version text NOT NULL,
    variant text NOT NULL,
    chip text NOT NULL,
    toolchain text NOT NULL,
    recipe_sha256 text NOT NULL,
    -- Of the builds that asked for it, the one that proved the most.
    build_id text NOT NULL,
    state text NOT NULL,
    level text,
    reason text,
    manifest text,
    manifest_sha256 text,
    provenance text,
    proof text,
    proved_on text,
    -- Whether the manifest and the evidence in the object store are current.
    mirrored boolean NOT NULL,
    replaced boolean NOT NULL,
    created timestamptz NOT NULL
);
CREATE UNIQUE INDEX bundle_slot ON bundle (name, version, variant, chip, toolchain) WHERE NOT replaced;
CREATE INDEX ON bundle (name, id);
CREATE INDEX bundle_to_mirror ON bundle (id) WHERE NOT mirrored;

CREATE TABLE target (
    id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    build_id text NOT NULL REFERENCES build ON DELETE CASCADE,
    bundle_id bigint NOT NULL REFERENCES bundle,
    module text NOT NULL,
    chip text NOT NULL,
    device_queue text NOT NULL,
    toolchain text NOT NULL,
    plan text NOT NULL,
    state text NOT NULL,
    level text,
    since timestamptz NOT NULL,
    cached boolean NOT NULL,
    forced boolean NOT NULL,
    cache_miss text,
    -- The task that it waits on now, and those of each stage.
    task_id bigint,
    import_task bigint,
    compile_task bigint,
    reference_task bigint,
    validate_task bigint,
    imported text,
    compiled text,
    compile_millis bigint,
    checks text,
    speed text,
    diagnosis text
);
CREATE INDEX ON target (build_id);
CREATE INDEX ON target (bundle_id);
CREATE INDEX ON target (task_id);

CREATE TABLE target_change (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    target_id bigint NOT NULL REFERENCES target ON DELETE CASCADE,
    state text NOT NULL,
    at timestamptz NOT NULL
);
CREATE INDEX ON target_change (target_id);

-- Targets to look at again. A row is written in the transaction that gives the reason, so none is forgotten.
CREATE TABLE wakeup (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    build_id text NOT NULL,
    target_id bigint NOT NULL,
    due timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON wakeup (build_id);
