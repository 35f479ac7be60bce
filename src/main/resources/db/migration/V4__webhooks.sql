CREATE TABLE webhook (
    name text PRIMARY KEY,
    url text NOT NULL,
    -- Kept as it is, unlike a token: every delivery is signed with it.
    secret text NOT NULL,
    -- Empty for every type.
    types text[] NOT NULL,
    -- When a server may next take it up: after a failure's pause, or when the server that has it is presumed dead.
    due timestamptz NOT NULL DEFAULT now(),
    failures integer NOT NULL DEFAULT 0,
    problem text,
    dropped bigint NOT NULL DEFAULT 0
);

-- Each webhook has its own copy of the outbox, so that it waits neither for Kafka nor for another webhook.
CREATE TABLE webhook_delivery (
    webhook text NOT NULL,
    id bigint NOT NULL,
    event_id uuid NOT NULL,
    at timestamptz NOT NULL,
    type text NOT NULL,
    partition_key text NOT NULL,
    subject text NOT NULL,
    data text NOT NULL,
    PRIMARY KEY (webhook, id),
    FOREIGN KEY (webhook) REFERENCES webhook ON DELETE CASCADE
);

CREATE FUNCTION copy_event_to_webhooks() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- The lock keeps a webhook that is being removed from failing the transaction that has the event.
    INSERT INTO webhook_delivery
    SELECT name, NEW.id, NEW.event_id, NEW.at, NEW.type, NEW.partition_key, NEW.subject, NEW.data
    FROM webhook WHERE types = '{}' OR NEW.type = ANY (types) FOR KEY SHARE;
    RETURN NULL;
END
$$;

CREATE TRIGGER copy_to_webhooks AFTER INSERT ON outbox FOR EACH ROW EXECUTE FUNCTION copy_event_to_webhooks();
