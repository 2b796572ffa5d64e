-- A request is somebody's wish for a server. Others who want the same one join it.
CREATE TABLE requests (
	id         $SERIAL,
	source     TEXT NOT NULL, -- as entries have it
	wish       TEXT NOT NULL, -- what is to be vetted, as JSON
	state      TEXT NOT NULL,
	task       TEXT NOT NULL DEFAULT '',
	entry      BIGINT NOT NULL DEFAULT 0,
	reason     TEXT NOT NULL DEFAULT '',
	decided_by TEXT NOT NULL DEFAULT '',
	created    BIGINT NOT NULL,
	closed     BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX requests_by_source ON requests (source);
CREATE INDEX open_requests ON requests (id) WHERE closed = 0;

CREATE TABLE requesters (
	id      $SERIAL,
	request BIGINT NOT NULL,
	actor   TEXT NOT NULL,
	target  TEXT NOT NULL,
	purpose TEXT NOT NULL,
	created BIGINT NOT NULL,
	told    BOOLEAN NOT NULL DEFAULT false, -- they have seen how it ended
	UNIQUE (request, actor)
);
CREATE INDEX requesters_by_actor ON requesters (actor, created);

-- What a browser's next page is to show. Only that browser has the key to it.
CREATE TABLE flashes (id TEXT PRIMARY KEY, sealed $BYTES NOT NULL, created BIGINT NOT NULL);

-- The worker that takes a trial call names a key, to which the service then encrypts the credentials.
ALTER TABLE tasks ADD COLUMN recipient TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN sealed $BYTES;

-- What the replicas of a service share: the re-scan that was last started on the page, and the lists that they serve.
CREATE TABLE asked_rescan (actor TEXT NOT NULL, name TEXT NOT NULL, failure TEXT NOT NULL);
CREATE TABLE list_parts (id $SERIAL, digest TEXT NOT NULL, content $BYTES NOT NULL);

CREATE INDEX entries_by_source ON entries (source);
CREATE INDEX notable_rescan_results ON rescan_results (at) WHERE NOT quiet;
CREATE INDEX audit_by_any_subject ON audit (lower(subject), seq);
CREATE INDEX audit_by_any_actor ON audit (lower(actor), seq);
CREATE INDEX audit_by_any_client ON audit (lower(client), seq);

-- The audit log cannot be given a column, since its rows cannot be written again. This must stay as store.kindStart is.
$INSTR
CREATE INDEX audit_by_kind ON audit ((CASE
	WHEN substr(record, instr(record, '"outcome":"') + 11, 4) IN ('refu', 'bloc', 'deni', 'limi', 'decl', 'coul')
	THEN 'stoppe' ELSE substr(record, instr(record, ',"kind":"') + 9, 6) END), seq);
