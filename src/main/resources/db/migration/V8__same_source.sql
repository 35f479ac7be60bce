-- Tells a claim whether more compiles of its source wait.
CREATE INDEX task_same_source ON task (source_sha256) WHERE state = 'QUEUED' AND kind = 'COMPILE';
