-- A row appears once the archives are in the object store, and never changes: cache keys depend on its digest.
CREATE TABLE toolchain (
    version text PRIMARY KEY,
    archives jsonb NOT NULL,
    added timestamptz NOT NULL DEFAULT now()
);

-- One row, written at first use, so that upgrading gfxkiln does not change anybody's output.
CREATE TABLE default_toolchain (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version text NOT NULL
);
