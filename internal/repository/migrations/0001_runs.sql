-- +goose Up
-- Dates are YYYY-MM-DD. Times are microseconds since 1970 UTC.

CREATE TABLE job (
  name       TEXT PRIMARY KEY,
  first_date TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE run (
  job         TEXT NOT NULL,
  date        TEXT NOT NULL,
  state       TEXT NOT NULL,
  skip        TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  attempts    INTEGER NOT NULL,
  redo        TEXT NOT NULL,
  named       BOOLEAN NOT NULL,
  tainted     BOOLEAN NOT NULL,
  PRIMARY KEY (job, date)
) WITHOUT ROWID;

CREATE INDEX run_open ON run (date) WHERE state NOT IN ('done', 'skipped');

CREATE TABLE attempt (
  id         TEXT PRIMARY KEY,
  job        TEXT NOT NULL,
  date       TEXT NOT NULL,
  number     INTEGER NOT NULL,
  connection TEXT NOT NULL,
  outcome    TEXT NOT NULL,
  started    BIGINT NOT NULL,
  ended      BIGINT NOT NULL,
  log        TEXT NOT NULL,
  files      TEXT NOT NULL, -- a JSON array
  checksum   TEXT NOT NULL,
  counts     TEXT NOT NULL, -- a JSON object
  message    TEXT NOT NULL
) WITHOUT ROWID;

CREATE INDEX attempt_of_run ON attempt (job, date);
CREATE INDEX attempt_running ON attempt (id) WHERE outcome = 'running';

CREATE TABLE action (
  at     BIGINT NOT NULL,
  who    TEXT NOT NULL,
  what   TEXT NOT NULL,
  reason TEXT NOT NULL
);
