CREATE SEQUENCE index_number;

-- A build whose bundle came compiled from another service, with what that one had proved of each module.
ALTER TABLE build ADD COLUMN from_export boolean NOT NULL DEFAULT false;
ALTER TABLE target ADD COLUMN brought_evidence text;

-- The newest index that has been imported of each series.
CREATE TABLE imported_index (series text PRIMARY KEY, number bigint NOT NULL, issued timestamptz NOT NULL);

-- A tag that is kept in step with a registry.
CREATE TABLE mirror (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL,
  tag text NOT NULL,
  destination text NOT NULL,
  chips text[] NOT NULL,
  accept text NOT NULL,
  lifetime_seconds bigint NOT NULL,
  -- The versions that the registry has, and a digest of how they and the tag stood when it got them.
  versions text[] NOT NULL DEFAULT '{}',
  synced_state text,
  synced_at timestamptz,
  behind_since timestamptz DEFAULT now(),
  failures integer NOT NULL DEFAULT 0,
  problem text,
  due timestamptz NOT NULL DEFAULT now(),
  -- A server that exports it renews this, and holds no lock meanwhile.
  leased_until timestamptz NOT NULL DEFAULT '-infinity',
  UNIQUE (name, tag, destination)
);
