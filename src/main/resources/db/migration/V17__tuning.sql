-- The tuning of one bundle. It goes through two searches, and then a build if there is a winner.
CREATE TABLE tuning (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    bundle_id bigint NOT NULL REFERENCES bundle ON DELETE CASCADE,
    base_build text NOT NULL REFERENCES build ON DELETE CASCADE,
    token text NOT NULL,
    kit boolean NOT NULL,
    carried_by text,
    budget_seconds bigint NOT NULL,
    stopped boolean NOT NULL DEFAULT false,
    state text NOT NULL,
    explore_id bigint NOT NULL,
    proof_id bigint,
    -- What the exploration showed when it ended.
    explored text,
    build_id text,
    summary text,
    created timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON tuning (bundle_id);
CREATE INDEX ON tuning (base_build);
CREATE INDEX tuning_unfinished ON tuning (id) WHERE state NOT IN ('DONE', 'FAILED');

-- The best config that is known for a kernel.
CREATE TABLE tuned_kernel (
    chip text NOT NULL,
    toolchain text NOT NULL,
    kernel text NOT NULL,
    card text NOT NULL,
    config text NOT NULL,
    found timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (chip, toolchain, kernel, card)
);

-- By its bytes, so that a bundle keeps this evidence whichever build speaks for it.
CREATE TABLE tuned_vmfb (sha256 text PRIMARY KEY, evidence text NOT NULL);

-- The export that a build's modules came from.
ALTER TABLE build ADD COLUMN export_id bigint;
