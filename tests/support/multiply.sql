-- Fills a marketplace far faster than uploads could: :copies more plugins like :original, each with :releases releases.
-- The copies' archives have no bytes, so they can be listed and searched but not downloaded.
CREATE TEMP TABLE original AS
SELECT r.*, p.name, p.entry_bytes FROM plugins p
JOIN listings l ON l.plugin_id = p.id AND l.channel = 'stable' JOIN releases r ON r.id = l.release_id
WHERE p.name = ':original';

CREATE TEMP TABLE copies AS
SELECT id, left(name, -7) || '-' || lpad(id::text, 6, '0') AS name
FROM (SELECT nextval('plugins_id_seq') AS id, name FROM original, generate_series(1, :copies)) numbered;

CREATE TEMP TABLE versions AS
SELECT c.id AS plugin_id, c.name, minor, nextval('releases_id_seq') AS id, nextval('archives_id_seq') AS archive_id
FROM copies c, generate_series(1, :releases) minor;

INSERT INTO plugins (id, marketplace_id, name, entry_bytes) SELECT c.id, marketplace_id, c.name, entry_bytes FROM copies c, original;
INSERT INTO plugin_names (marketplace_id, key, name, plugin_id) SELECT marketplace_id, c.name, c.name, c.id FROM copies c, original;
INSERT INTO archives (id, sha256, size, chunk_hashes) SELECT archive_id, sha256(archive_id::text::bytea), 0, '' FROM versions;

INSERT INTO reports (archive_id, contents, findings, inspection, rules_version, search_words)
SELECT v.archive_id, contents, findings, inspection, rules_version, search_words
FROM versions v, original JOIN reports USING (archive_id) WHERE minor = :releases;

INSERT INTO releases (
    id, marketplace_id, plugin_id, version, version_key, version_order, archive_id, sha256, size, content_digest, git_commit,
    description, author, dependencies, depends_on, claims, component_kinds, submitted_by, accountable, state, approval, channels
)
SELECT v.id, marketplace_id, v.plugin_id, '1.' || minor || '.0', '1.' || minor || '.0',
       int8send(1) || int8send(minor) || int8send(0) || '\x030000', v.archive_id, sha256(v.archive_id::text::bytea), size,
       content_digest, left(encode(sha256(v.id::text::bytea), 'hex'), 40), description, author, '[]', '{}', '{}',
       component_kinds, submitted_by, accountable, state, approval, channels
FROM versions v, original;

INSERT INTO listings (marketplace_id, channel, plugin_id, release_id)
SELECT marketplace_id, channel, v.plugin_id, v.id FROM versions v, original, unnest('{stable,beta}'::text[]) channel
WHERE minor = :releases;

INSERT INTO search_documents (plugin_id, marketplace_id, release_id, name, description, component_kinds, words)
SELECT v.plugin_id, d.marketplace_id, v.id, v.name, d.description, d.component_kinds, d.words || strip(to_tsvector('simple', right(v.name, 6)))
FROM versions v, original o JOIN search_documents d ON d.plugin_id = o.plugin_id WHERE minor = :releases;

UPDATE marketplaces m SET catalog_bytes = catalog_bytes + :copies * entry_bytes FROM original WHERE m.id = marketplace_id;
UPDATE generations SET value = value + 1 WHERE scope = (SELECT marketplace_id FROM original);
