// The bot's tables. A released script never changes: to change a table, add a script to `bot`.
import type { SchemaHistory } from './database.ts'

export const SCHEMAS: SchemaHistory[] = [
  {
    name: 'statuses',
    migrations: [
      `CREATE TABLE status_head (revision bigint NOT NULL, removal bigint NOT NULL, channels json);
      INSERT INTO status_head VALUES (0, 0, NULL);
      CREATE TABLE statuses (
        id bigint PRIMARY KEY, name text, private boolean NOT NULL, hidden_at timestamptz NOT NULL DEFAULT '-infinity',
        status json, listing json, revision bigint NOT NULL
      );
      CREATE INDEX ON statuses (revision);
      CREATE TABLE seen_releases (dsh text PRIMARY KEY, seen_at timestamptz NOT NULL, announce_since timestamptz)`,
    ],
  },
  {
    name: 'notices',
    migrations: ['CREATE TABLE queued_notices (dsh text, recipient text, PRIMARY KEY (dsh, recipient))'],
  },
  {
    name: 'bot',
    migrations: [
      `CREATE TABLE heads (
        only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row), channels json NOT NULL, as_of timestamptz NOT NULL
      );
      CREATE TABLE subscriptions (
        id bigint PRIMARY KEY, installation bigint NOT NULL, name text NOT NULL, is_private boolean NOT NULL,
        fingerprint text NOT NULL, pushed_at timestamptz NOT NULL, state json
      );
      CREATE INDEX ON subscriptions (installation);
      CREATE TABLE tasks (
        kind text, id bigint, installation bigint NOT NULL, due_at timestamptz, priority integer NOT NULL DEFAULT 0,
        hints text[] NOT NULL DEFAULT '{}', failures integer NOT NULL DEFAULT 0,
        is_queued boolean NOT NULL DEFAULT false, PRIMARY KEY (kind, id)
      );
      CREATE INDEX ON tasks (priority DESC, due_at) WHERE NOT is_queued;
      CREATE INDEX ON tasks (installation) WHERE is_queued;
      CREATE TABLE paces (
        installation bigint PRIMARY KEY, next_write timestamptz NOT NULL DEFAULT now(), paused_until timestamptz,
        is_secondary boolean NOT NULL DEFAULT false
      );`,

      // One copy of the channels, and one queue. pg-boss's schema stays, since another program may use it too.
      `ALTER TABLE status_head ADD channels_as_of timestamptz;
      UPDATE status_head SET (channels, channels_as_of) = (SELECT channels, as_of FROM heads), revision = revision + 1;
      DROP TABLE heads;
      ALTER TABLE statuses RENAME listing TO summary;
      ALTER TABLE paces RENAME TO rate_limits;
      ALTER TABLE queued_notices RENAME TO digests;
      ALTER TABLE digests ADD id bigint GENERATED ALWAYS AS IDENTITY UNIQUE, ADD attempts integer NOT NULL DEFAULT 0,
        ADD is_sent boolean NOT NULL DEFAULT false;
      UPDATE tasks SET due_at = now(), priority = greatest(priority, 2) WHERE is_queued;
      ALTER TABLE tasks RENAME hints TO events;
      ALTER TABLE tasks DROP is_queued, ADD lease uuid, ADD leased_until timestamptz;
      CREATE INDEX ON tasks (priority DESC, due_at) WHERE lease IS NULL;
      CREATE INDEX ON tasks (installation) WHERE lease IS NOT NULL;
      DO $$ BEGIN IF to_regclass('pgboss.job') IS NOT NULL THEN
        WITH jobs AS (
          DELETE FROM pgboss.job USING digests
          WHERE name = 'notice' AND (dsh, recipient) = (data->>'dsh', data->>'recipient')
          RETURNING digests.id, state, start_after
        )
        INSERT INTO tasks (kind, id, installation, priority, due_at)
        SELECT 'digest', id, 0, 4, min(start_after) FROM jobs WHERE state < 'completed' GROUP BY id;
      END IF; END $$`,

      // Feeds that keep their entries, and addresses that outlast a rename.
      `ALTER TABLE statuses ADD changes json;
      ALTER TABLE seen_releases ADD tally jsonb, ADD tallied_at timestamptz;
      CREATE TABLE channel_moves (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, channel text NOT NULL, dsh text, previous text,
        moved_at timestamptz NOT NULL
      );
      INSERT INTO channel_moves (channel, dsh, moved_at)
      SELECT key, dsh, seen_at FROM status_head, json_each_text(channels) JOIN seen_releases ON dsh = value;
      CREATE TABLE public_names (name text PRIMARY KEY, id bigint NOT NULL REFERENCES statuses ON DELETE CASCADE);
      CREATE INDEX ON public_names (id);
      INSERT INTO public_names SELECT lower(name), id FROM statuses WHERE NOT private ON CONFLICT DO NOTHING`,
    ],
  },
]
