-- Decisions are read from the records of entries, which are few among those of calls.
CREATE INDEX audit_of_entries_by_subject ON audit (subject, seq) WHERE entry != 0;
CREATE INDEX audit_of_entries_by_image ON audit (image, seq) WHERE entry != 0;

CREATE INDEX packages_by_entry ON packages (entry);
CREATE INDEX name_keys_by_entry ON name_keys (entry);
