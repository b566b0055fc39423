/** Only ever append to this list. */
export const batchMigrations = [
  `
  CREATE TABLE batch_jobs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    model TEXT NOT NULL,
    state TEXT NOT NULL,
    trial INTEGER NOT NULL,
    schedule TEXT NOT NULL,
    limits TEXT NOT NULL,
    columns TEXT NOT NULL,
    output TEXT,
    fingerprint TEXT NOT NULL,
    requests INTEGER NOT NULL,
    shared_tokens INTEGER NOT NULL,
    succeeded INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    queued_at INTEGER NOT NULL,
    finished_at INTEGER
  );

  CREATE TABLE batch_requests (
    job TEXT NOT NULL REFERENCES batch_jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    max_tokens INTEGER NOT NULL,
    custom_id TEXT NOT NULL,
    origin TEXT NOT NULL,
    problem TEXT,
    url TEXT NOT NULL,
    cells TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (job, position),
    UNIQUE (job, custom_id)
  );

  CREATE TABLE batch_results (
    job TEXT NOT NULL,
    position INTEGER NOT NULL,
    status INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    device TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (job, position),
    FOREIGN KEY (job, position) REFERENCES batch_requests ON DELETE CASCADE
  );

  CREATE TABLE batch_tokens (
    job TEXT NOT NULL,
    position INTEGER NOT NULL,
    place INTEGER NOT NULL,
    token INTEGER NOT NULL,
    PRIMARY KEY (job, position, place),
    FOREIGN KEY (job, position) REFERENCES batch_requests ON DELETE CASCADE
  ) WITHOUT ROWID;

  CREATE TABLE batch_throughput (
    job TEXT NOT NULL REFERENCES batch_jobs ON DELETE CASCADE,
    second INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    PRIMARY KEY (job, second)
  ) WITHOUT ROWID;

  CREATE TRIGGER batch_result_added AFTER INSERT ON batch_results BEGIN
    UPDATE batch_jobs
    SET succeeded = succeeded + (NEW.status = 200), failed = failed + (NEW.status != 200)
    WHERE id = NEW.job;
  END;

  CREATE TRIGGER batch_result_removed AFTER DELETE ON batch_results BEGIN
    UPDATE batch_jobs
    SET succeeded = succeeded - (OLD.status = 200), failed = failed - (OLD.status != 200)
    WHERE id = OLD.job;
  END;
  `,
  `
  ALTER TABLE batch_results ADD COLUMN trunk TEXT;
  UPDATE batch_results SET trunk = 'exact' WHERE device = 'cpu';
  `,
  `
  CREATE TRIGGER batch_job_erased AFTER DELETE ON batch_jobs BEGIN
    INSERT OR IGNORE INTO scrub_due VALUES (1);
  END;
  `,
  `
  CREATE TABLE batch_readings (
    job TEXT PRIMARY KEY REFERENCES batch_jobs ON DELETE CASCADE,
    as_first_release INTEGER NOT NULL,
    skipped TEXT NOT NULL
  );
  `,
  `
  ALTER TABLE batch_jobs ADD COLUMN answer TEXT NOT NULL DEFAULT 'null';
  `,
  `
  CREATE TABLE batch_answers (
    job TEXT NOT NULL,
    position INTEGER NOT NULL,
    key TEXT NOT NULL,
    reused INTEGER NOT NULL,
    PRIMARY KEY (job, position),
    FOREIGN KEY (job, position) REFERENCES batch_results ON DELETE CASCADE
  );
  CREATE INDEX batch_answers_by_key ON batch_answers (key);
  CREATE INDEX batch_answers_reused ON batch_answers (job) WHERE reused;

  CREATE TABLE batch_specs (
    job TEXT PRIMARY KEY REFERENCES batch_jobs ON DELETE CASCADE,
    spec TEXT NOT NULL
  );
  `,
  `
  ALTER TABLE batch_requests ADD COLUMN changed_at INTEGER NOT NULL DEFAULT 0;

  CREATE TABLE batch_audits (
    job TEXT PRIMARY KEY REFERENCES batch_jobs ON DELETE CASCADE,
    folder TEXT NOT NULL,
    head TEXT,
    uncommitted INTEGER NOT NULL,
    since TEXT
  );

  CREATE TABLE batch_dismissals (
    job TEXT NOT NULL REFERENCES batch_jobs ON DELETE CASCADE,
    finding TEXT NOT NULL,
    PRIMARY KEY (job, finding)
  ) WITHOUT ROWID;
  `,
  `
  CREATE TABLE batch_retries (
    job TEXT NOT NULL REFERENCES batch_jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    returns_to TEXT NOT NULL,
    PRIMARY KEY (job, position)
  ) WITHOUT ROWID;
  `,
];
