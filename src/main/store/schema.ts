/**
 * Step N takes a database from format N to N + 1; `user_version` holds the format. Add steps, and never edit
 * one that has been released. Columns marked JSON hold the like-named type of `shared/model.ts`.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE counters (
    revision INTEGER NOT NULL,        -- rises with every change, so that other processes notice
    last_frame INTEGER NOT NULL,      -- frame ids are never used twice
    indexed_frame INTEGER NOT NULL    -- the text index has seen the frames up to here
  );
  INSERT INTO counters VALUES (0, 0, 0);

  CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL DEFAULT 0,
    name TEXT NOT NULL,
    transport TEXT NOT NULL,
    started_at REAL NOT NULL,
    start TEXT NOT NULL,              -- JSON, as in the journal's header
    label TEXT,
    pinned INTEGER NOT NULL DEFAULT 0,
    client TEXT,
    client_info TEXT,                 -- JSON
    server_info TEXT,                 -- JSON
    protocol_version TEXT,
    ended_at REAL,
    ending TEXT,                      -- JSON
    calls INTEGER NOT NULL DEFAULT 0,
    errors INTEGER NOT NULL DEFAULT 0,
    noise INTEGER NOT NULL DEFAULT 0,
    gaps INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0,
    last_seq INTEGER NOT NULL DEFAULT 0,
    last_at REAL NOT NULL,
    in_gap INTEGER NOT NULL DEFAULT 0,
    -- How far the journal has been read. It moves in the same transaction as the rows.
    segment INTEGER NOT NULL DEFAULT 1,
    segment_offset INTEGER NOT NULL DEFAULT 0,
    last_record INTEGER NOT NULL DEFAULT 0,
    -- Deleting takes many short transactions: the session is hidden, then its frames up to here go.
    hidden INTEGER NOT NULL DEFAULT 0,
    purge_through INTEGER
  );
  CREATE INDEX sessions_by_revision ON sessions (revision);
  CREATE INDEX live_sessions ON sessions (key) WHERE ending IS NULL;

  CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    at REAL NOT NULL,
    origin TEXT NOT NULL,
    kind TEXT NOT NULL,
    call INTEGER,
    parent INTEGER,                   -- the batch or noisy line that this message was found in
    flags TEXT NOT NULL,              -- separated by spaces
    body BLOB NOT NULL                -- the exact bytes, line ending included
  );
  CREATE INDEX frames_by_session ON frames (session);
  CREATE INDEX frames_by_call ON frames (call) WHERE call != id;
  CREATE INDEX log_frames ON frames (session) WHERE call IS NULL;

  -- Pieces of frames whose end has not been read yet.
  CREATE TABLE partial_frames (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    stream TEXT NOT NULL,
    body BLOB NOT NULL
  );
  CREATE INDEX partial_frames_by_stream ON partial_frames (session, stream);

  CREATE TABLE calls (
    id INTEGER PRIMARY KEY,           -- that of its first frame
    session INTEGER NOT NULL,
    requester TEXT NOT NULL,
    method TEXT NOT NULL,
    name TEXT,
    started_at REAL NOT NULL,
    status TEXT NOT NULL,
    duration_ms REAL,
    request_bytes INTEGER NOT NULL,
    response_bytes INTEGER NOT NULL,
    rounds INTEGER NOT NULL,
    progress TEXT,                    -- JSON
    flags TEXT NOT NULL,
    links TEXT,                       -- JSON; set while more may belong to the call
    problem TEXT,
    rule TEXT,
    held_ms REAL NOT NULL,
    summary TEXT                      -- only of long requests; a short one is summed up when it is read
  );
  CREATE INDEX calls_by_time ON calls (started_at);
  CREATE INDEX calls_by_session ON calls (session, started_at);
  CREATE INDEX unfinished_calls ON calls (session) WHERE links IS NOT NULL;

  -- HTTP requests. One that carried a batch has a row for each call, and one that carried none a row without.
  CREATE TABLE exchanges (
    session INTEGER NOT NULL,
    number INTEGER NOT NULL,
    frame INTEGER NOT NULL,           -- the last frame before it, with which it is deleted
    call INTEGER,
    at REAL NOT NULL,
    method TEXT NOT NULL,
    url TEXT NOT NULL,
    request_headers TEXT NOT NULL,    -- JSON
    status INTEGER,
    response_headers TEXT,            -- JSON
    first_byte_ms REAL,
    duration_ms REAL,
    events TEXT NOT NULL DEFAULT '[]', -- JSON
    event_count INTEGER NOT NULL DEFAULT 0,
    error TEXT
  );
  CREATE INDEX exchanges_by_number ON exchanges (session, number);
  CREATE INDEX exchanges_by_call ON exchanges (call) WHERE call IS NOT NULL;

  CREATE VIRTUAL TABLE frame_text USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'trigram');
  -- Frames too long for the index. A search reads them.
  CREATE TABLE unindexed_frames (id INTEGER PRIMARY KEY);
  `,
  `
  ALTER TABLE sessions ADD checks_version INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sessions ADD checked_record INTEGER NOT NULL DEFAULT -1;  -- its last_record, once fully examined
  ALTER TABLE sessions ADD denied INTEGER NOT NULL DEFAULT 0;
  UPDATE sessions SET denied = (SELECT count(*) FROM calls WHERE session = key AND status = 'denied');
  ALTER TABLE sessions ADD error_findings INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sessions ADD warning_findings INTEGER NOT NULL DEFAULT 0;

  CREATE TABLE findings (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    code TEXT NOT NULL,
    subject TEXT NOT NULL,
    is_standing INTEGER NOT NULL,     -- it goes when its cause does
    rank INTEGER NOT NULL,            -- 0 error, 1 warning, 2 note
    title TEXT NOT NULL,
    side TEXT,
    message TEXT NOT NULL,
    fix TEXT NOT NULL,
    evidence TEXT NOT NULL,           -- JSON
    call INTEGER,
    frame INTEGER,
    count INTEGER NOT NULL,
    first_at REAL NOT NULL,
    last_at REAL NOT NULL,
    UNIQUE (session, code, subject, is_standing)
  );
  CREATE TABLE call_findings (
    call INTEGER NOT NULL,
    finding INTEGER NOT NULL,
    own TEXT,                         -- JSON: a message and evidence about this call
    PRIMARY KEY (call, finding)
  ) WITHOUT ROWID;
  CREATE INDEX calls_by_finding ON call_findings (finding);

  -- The user's stars and notes. A call with neither has no row.
  CREATE TABLE annotations (call INTEGER PRIMARY KEY, starred INTEGER NOT NULL, note TEXT);

  -- Nesting.
  ALTER TABLE calls ADD parent INTEGER;
  ALTER TABLE calls ADD parent_basis TEXT;
  ALTER TABLE calls ADD holds TEXT;   -- JSON: those that have ended
  CREATE INDEX calls_by_parent ON calls (parent) WHERE parent IS NOT NULL;
  CREATE INDEX log_by_time ON frames (at) WHERE call IS NULL;
  -- Format 1 kept neither, so parents come from the times of the calls just before, and holds from Sluice's notes.
  UPDATE calls AS child SET (parent, parent_basis) = (
    SELECT max(id), CASE count(*) WHEN 0 THEN NULL WHEN 1 THEN 'inferred' ELSE 'uncertain' END
    FROM (SELECT * FROM calls WHERE session = child.session AND started_at <= child.started_at
          ORDER BY started_at DESC LIMIT 200)
    WHERE requester = 'client' AND id < child.id
      AND method IN ('tools/call', 'prompts/get', 'resources/read', 'tasks/result')
      AND (duration_ms IS NULL OR started_at + duration_ms > child.started_at)
  ) WHERE requester = 'server' AND method IN ('sampling/createMessage', 'elicitation/create', 'roots/list');
  UPDATE calls SET holds = (
    SELECT json_group_array(json_object('from', at, 'to', until)) FROM (
      SELECT at, (SELECT min(later.at) FROM frames AS later
                  WHERE later.call = note.call AND later.call != later.id AND later.id > note.id
                    AND (later.origin = 'client' OR later.kind != 'notification')) AS until
      FROM frames AS note WHERE note.call = calls.id AND note.call != note.id AND kind = 'note'
        AND (CAST(body AS TEXT) LIKE 'Held for%' OR CAST(body AS TEXT) LIKE 'Stopped at%')
    ) WHERE until IS NOT NULL
  ) WHERE id IN (SELECT call FROM frames WHERE kind = 'note');

  -- Sessions that came from a file.
  ALTER TABLE sessions ADD imported_at REAL;
  ALTER TABLE sessions ADD provenance TEXT;  -- JSON: what it is a copy of

  -- Catalogues.
  CREATE INDEX catalogue_calls ON calls (session, method)
    WHERE method IN ('initialize', 'server/discover', 'tools/list', 'resources/list', 'resources/templates/list', 'prompts/list');

  -- Sorting and searching.
  ALTER TABLE calls ADD revision INTEGER;  -- of its last change, if it has changed since it was stored
  CREATE INDEX changed_calls ON calls (revision) WHERE revision IS NOT NULL;
  `,
  `
  -- Gateways. A session names its gateway's by id, since that may be ingested later or never.
  ALTER TABLE sessions ADD behind TEXT AS (start ->> 'behind');
  CREATE INDEX sessions_behind ON sessions (behind) WHERE behind IS NOT NULL;
  -- Calls to a gateway, by the mark that their inner calls name.
  CREATE TABLE marked_calls (
    gateway TEXT NOT NULL,
    mark TEXT NOT NULL,
    call INTEGER NOT NULL,
    PRIMARY KEY (gateway, mark)
  ) WITHOUT ROWID;
  CREATE INDEX marks_by_call ON marked_calls (call);
  -- Inner calls whose mark has not been ingested yet.
  CREATE TABLE orphan_calls (call INTEGER PRIMARY KEY, gateway TEXT NOT NULL, mark TEXT NOT NULL);
  CREATE INDEX orphans_by_mark ON orphan_calls (gateway, mark);
  `,
  `
  -- Outgoing calls.
  ALTER TABLE calls ADD target TEXT;      -- only they have one
  ALTER TABLE sessions ADD capture TEXT;  -- JSON
  ALTER TABLE sessions ADD outgoing INTEGER NOT NULL DEFAULT 0;
  `,
]
