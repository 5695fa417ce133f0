import type { Schema } from './migrate.ts'

export const BOT_SCHEMA: Schema = {
  name: 'bot',
  migrations: [
    `CREATE TABLE heads (
      only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
      channels json NOT NULL,
      as_of timestamptz NOT NULL
    );
    CREATE TABLE subscriptions (
      id bigint PRIMARY KEY,
      installation bigint NOT NULL,
      name text NOT NULL,
      is_private boolean NOT NULL,
      fingerprint text NOT NULL,
      pushed_at timestamptz NOT NULL,
      state json
    );
    CREATE INDEX ON subscriptions (installation);
    CREATE TABLE tasks (
      kind text,
      id bigint,
      installation bigint NOT NULL,
      due_at timestamptz,
      priority integer NOT NULL DEFAULT 0,
      hints text[] NOT NULL DEFAULT '{}',
      failures integer NOT NULL DEFAULT 0,
      is_queued boolean NOT NULL DEFAULT false,
      PRIMARY KEY (kind, id)
    );
    CREATE INDEX ON tasks (priority DESC, due_at) WHERE NOT is_queued;
    CREATE INDEX ON tasks (installation) WHERE is_queued;
    CREATE TABLE paces (
      installation bigint PRIMARY KEY,
      next_write timestamptz NOT NULL DEFAULT now(),
      paused_until timestamptz,
      is_secondary boolean NOT NULL DEFAULT false
    );`,
  ],
}
