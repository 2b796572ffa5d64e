-- Times are Unix seconds, but for those of entries, which are RFC 3339 in UTC.
CREATE TABLE entries (
	id             $SERIAL,
	name           $SORTED NOT NULL,
	repository     TEXT NOT NULL, -- its name as OCI and the catalogue have it
	version        TEXT NOT NULL,
	source         TEXT NOT NULL,
	owner          TEXT NOT NULL,
	description    TEXT NOT NULL,
	image          TEXT NOT NULL,
	launch         TEXT NOT NULL, -- a digest of how it is started
	source_digest  TEXT NOT NULL,
	surface_digest TEXT NOT NULL,
	verdict        TEXT NOT NULL,
	reason         TEXT NOT NULL,
	status         TEXT NOT NULL,
	run            TEXT NOT NULL UNIQUE, -- the vetting that it came of
	submitted_by   TEXT NOT NULL,
	submitted_at   $SORTED NOT NULL,
	decided_at     $SORTED NOT NULL,
	checked_at     $SORTED NOT NULL,
	words          TEXT NOT NULL, -- what a search looks in, in lower case
	report         TEXT NOT NULL, -- this and the next five are digests of blobs, or empty
	recipe         TEXT NOT NULL,
	sbom           TEXT NOT NULL,
	trace          TEXT NOT NULL,
	signature      TEXT NOT NULL DEFAULT '',
	attestations   TEXT NOT NULL DEFAULT '',
	by_person      BOOLEAN NOT NULL DEFAULT false, -- its status is not what policy gave it
	signed_seq     BIGINT NOT NULL DEFAULT 0, -- the audit record of its approval
	decided_seq    BIGINT NOT NULL DEFAULT 0  -- and of its present status
);
CREATE INDEX entries_by_name ON entries (name, id);
CREATE INDEX entries_by_repository ON entries (repository);
CREATE INDEX entries_by_image ON entries (image, name);
CREATE INDEX entries_by_decision ON entries (decided_seq);
CREATE INDEX entries_by_status ON entries (status, name, signed_seq, words);

CREATE TABLE name_keys (key TEXT, entry BIGINT, PRIMARY KEY (key, entry));

CREATE TABLE packages (name $SORTED, version TEXT, entry BIGINT, PRIMARY KEY (name, version, entry));

CREATE TABLE endorsements (
	entry  BIGINT NOT NULL,
	author TEXT NOT NULL,
	rights TEXT NOT NULL,
	PRIMARY KEY (entry, author)
);

CREATE TABLE rescans (
	id        $SERIAL,
	selection TEXT NOT NULL,
	started   BIGINT NOT NULL,
	finished  BOOLEAN NOT NULL DEFAULT false
);
CREATE TABLE rescan_results (
	rescan BIGINT NOT NULL,
	entry  BIGINT NOT NULL,
	at     BIGINT NOT NULL,
	quiet  BOOLEAN NOT NULL,
	result TEXT NOT NULL,
	PRIMARY KEY (rescan, entry)
);
CREATE INDEX rescan_results_by_entry ON rescan_results (entry, at);

CREATE TABLE alerts (
	id   $SERIAL,
	key  TEXT NOT NULL UNIQUE,
	body TEXT NOT NULL,
	sent BOOLEAN NOT NULL DEFAULT false
);

CREATE TABLE waivers (
	image   TEXT NOT NULL,
	finding TEXT NOT NULL,
	reason  TEXT NOT NULL,
	author  TEXT NOT NULL,
	expires BIGINT NOT NULL,
	PRIMARY KEY (image, finding)
);

CREATE TABLE audit (
	seq       BIGINT PRIMARY KEY,
	entry     BIGINT NOT NULL, -- this and the next five repeat the record, to find it by
	subject   TEXT NOT NULL,
	image     TEXT NOT NULL,
	actor     TEXT NOT NULL,
	client    TEXT NOT NULL, -- whom a gateway served, if not its own user
	at        BIGINT NOT NULL,
	record    TEXT NOT NULL,
	signature $BYTES NOT NULL
);
CREATE INDEX audit_by_entry ON audit (entry, seq) WHERE entry != 0;
CREATE INDEX audit_by_subject ON audit (subject, seq);
CREATE INDEX audit_by_actor ON audit (actor, seq);
CREATE INDEX audit_by_client ON audit (client, seq);
$AUDIT_IS_APPEND_ONLY;

-- How far each gateway's own log has been taken in.
CREATE TABLE gateways (
	actor TEXT NOT NULL,
	key   TEXT NOT NULL,
	seq   BIGINT NOT NULL,
	PRIMARY KEY (actor, key)
);

CREATE TABLE tokens (
	id      TEXT PRIMARY KEY,
	hash    TEXT NOT NULL UNIQUE,
	holder  TEXT NOT NULL,
	role    TEXT NOT NULL,
	session BOOLEAN NOT NULL, -- a browser's
	parent  TEXT NOT NULL,    -- the token that a session was opened with
	created BIGINT NOT NULL,
	expires BIGINT NOT NULL
);

CREATE TABLE uploads (
	id      TEXT NOT NULL,
	part    BIGINT NOT NULL,
	actor   TEXT NOT NULL,
	created BIGINT NOT NULL,
	size    BIGINT NOT NULL,
	content $BYTES,
	PRIMARY KEY (id, part)
);

CREATE TABLE tasks (
	id       TEXT PRIMARY KEY,
	actor    TEXT NOT NULL, -- who submitted it; empty for the work of a re-scan
	target   TEXT NOT NULL,
	upload   TEXT NOT NULL,
	task     TEXT NOT NULL,
	state    TEXT NOT NULL,
	job      BIGINT NOT NULL,
	created  BIGINT NOT NULL,
	seen     BIGINT NOT NULL,
	attempts BIGINT NOT NULL DEFAULT 0,
	progress TEXT NOT NULL DEFAULT '',
	outcome  TEXT NOT NULL DEFAULT '',
	entry    BIGINT NOT NULL DEFAULT 0,
	error    TEXT NOT NULL DEFAULT ''
);
CREATE INDEX tasks_by_state ON tasks (state, created);
