-- A signed-in browser, or a ticket that one can exchange once for a session. It is tied to the token's secret as well
-- as its name, since the configured tokens keep their names when their secrets are changed.
CREATE TABLE dashboard_session (
    secret_sha256 text PRIMARY KEY,
    token text NOT NULL REFERENCES token ON DELETE CASCADE,
    token_sha256 text NOT NULL,
    ticket boolean NOT NULL,
    expires timestamptz NOT NULL
);
CREATE INDEX ON dashboard_session (expires);

-- Work only appends here, so that no two transactions meet on a counter's row. One server at a time moves the rows
-- into the two tallies.
CREATE TABLE measurement (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    measure text NOT NULL,
    labels text[] NOT NULL,
    value double precision NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);

-- Of all time. A duration has one row for each bound of its histogram; all else has the bound 0.
CREATE TABLE tally (
    measure text NOT NULL,
    labels text[] NOT NULL,
    bound double precision NOT NULL,
    count bigint NOT NULL,
    sum double precision NOT NULL,
    PRIMARY KEY (measure, labels, bound)
);

-- The points of the charts, by a measurement's first label.
CREATE TABLE period_tally (
    seconds integer NOT NULL,
    start bigint NOT NULL,
    measure text NOT NULL,
    label text NOT NULL,
    count bigint NOT NULL,
    sum double precision NOT NULL,
    max double precision NOT NULL,
    PRIMARY KEY (seconds, start, measure, label)
);

-- What waits is counted by triggers, which also see the rows that are deleted.
CREATE FUNCTION measure_task() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO measurement (measure, labels, value)
    SELECT 'TASKS', ARRAY[OLD.queue, lower(OLD.state)], -1 WHERE OLD.state IN ('QUEUED', 'RUNNING')
    UNION ALL
    SELECT 'TASKS', ARRAY[NEW.queue, lower(NEW.state)], 1 WHERE NEW.state IN ('QUEUED', 'RUNNING')
    UNION ALL
    SELECT 'WAIT', ARRAY[lower(NEW.kind)], greatest(0, extract(epoch FROM now() - OLD.queued_at))
    WHERE OLD.state = 'QUEUED' AND NEW.state = 'RUNNING'
    UNION ALL
    SELECT 'RUN', ARRAY[lower(NEW.kind)], greatest(0, extract(epoch FROM now() - OLD.started_at))
    WHERE OLD.state = 'RUNNING' AND NEW.state <> 'RUNNING';
    RETURN NULL;
END
$$;
CREATE TRIGGER measure_presence AFTER INSERT OR DELETE ON task FOR EACH ROW EXECUTE FUNCTION measure_task();
CREATE TRIGGER measure_change AFTER UPDATE OF state ON task FOR EACH ROW WHEN (OLD.state <> NEW.state)
    EXECUTE FUNCTION measure_task();

CREATE FUNCTION measure_held() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO measurement (measure, labels, value)
    SELECT 'HELD', ARRAY[OLD.device_queue], -1 WHERE OLD.state = 'HELD'
    UNION ALL
    SELECT 'HELD', ARRAY[NEW.device_queue], 1 WHERE NEW.state = 'HELD';
    RETURN NULL;
END
$$;
CREATE TRIGGER measure_insert AFTER INSERT ON target FOR EACH ROW WHEN (NEW.state = 'HELD')
    EXECUTE FUNCTION measure_held();
CREATE TRIGGER measure_delete AFTER DELETE ON target FOR EACH ROW WHEN (OLD.state = 'HELD')
    EXECUTE FUNCTION measure_held();
CREATE TRIGGER measure_change AFTER UPDATE OF state ON target FOR EACH ROW
    WHEN ((OLD.state = 'HELD') <> (NEW.state = 'HELD')) EXECUTE FUNCTION measure_held();

CREATE FUNCTION measure_try() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO measurement (measure, labels, value) VALUES ('TRY', ARRAY[replace(NEW.outcome, ' ', '-')], 1);
    RETURN NULL;
END
$$;
CREATE TRIGGER measure_end AFTER UPDATE OF outcome ON attempt FOR EACH ROW
    WHEN (OLD.outcome IS NULL AND NEW.outcome IS NOT NULL) EXECUTE FUNCTION measure_try();

INSERT INTO measurement (measure, labels, value)
SELECT 'TASKS', ARRAY[queue, lower(state)], count(*) FROM task WHERE state IN ('QUEUED', 'RUNNING') GROUP BY queue, state
UNION ALL
SELECT 'HELD', ARRAY[device_queue], count(*) FROM target WHERE state = 'HELD' GROUP BY device_queue;

-- Every listing reads one page from an index.
CREATE INDEX task_oldest ON task (queue, queued_at) WHERE state = 'QUEUED';
CREATE INDEX target_held_newest ON target (device_queue, id) WHERE state = 'HELD';
CREATE INDEX build_by_state ON build (state, number);
CREATE INDEX build_by_name_and_state ON build (name, state, number);
