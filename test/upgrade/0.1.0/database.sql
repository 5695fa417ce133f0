SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA pgboss;
CREATE TYPE pgboss.job_state AS ENUM (
    'created',
    'retry',
    'active',
    'completed',
    'cancelled',
    'failed'
);
CREATE FUNCTION pgboss.create_queue(queue_name text, options jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
    DECLARE
      tablename varchar := CASE WHEN options->>'partition' = 'true'
                            THEN 'j' || encode(sha224(queue_name::bytea), 'hex')
                            ELSE 'job_common'
                            END;
      queue_created_on timestamptz;
    BEGIN
      WITH q as (
        INSERT INTO pgboss.queue (
          name,
          policy,
          retry_limit,
          retry_delay,
          retry_backoff,
          retry_delay_max,
          expire_seconds,
          retention_seconds,
          deletion_seconds,
          warning_queued,
          dead_letter,
          partition,
          table_name,
          heartbeat_seconds,
          notify,
          created_on,
          updated_on
        )
        VALUES (
          queue_name,
          options->>'policy',
          COALESCE((options->>'retryLimit')::int, 2),
          COALESCE((options->>'retryDelay')::int, 0),
          COALESCE((options->>'retryBackoff')::bool, false),
          (options->>'retryDelayMax')::int,
          COALESCE((options->>'expireInSeconds')::int, 900),
          COALESCE((options->>'retentionSeconds')::int, 1209600),
          COALESCE((options->>'deleteAfterSeconds')::int, 604800),
          COALESCE((options->>'warningQueueSize')::int, 0),
          options->>'deadLetter',
          COALESCE((options->>'partition')::bool, false),
          tablename,
          (options->>'heartbeatSeconds')::int,
          COALESCE((options->>'notify')::bool, false),
          pgboss.job_now(),
          pgboss.job_now()
        )
        ON CONFLICT DO NOTHING
        RETURNING created_on
      )
      SELECT created_on into queue_created_on from q;
      IF queue_created_on IS NULL OR options->>'partition' IS DISTINCT FROM 'true' THEN
        RETURN;
      END IF;
      EXECUTE format('CREATE TABLE pgboss.%I (LIKE pgboss.job INCLUDING DEFAULTS)', tablename);
      EXECUTE pgboss.job_table_format($cmd$ALTER TABLE pgboss.job ADD PRIMARY KEY (name, id)$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$ALTER TABLE pgboss.job ADD CONSTRAINT q_fkey FOREIGN KEY (name) REFERENCES pgboss.queue (name) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$ALTER TABLE pgboss.job ADD CONSTRAINT dlq_fkey FOREIGN KEY (dead_letter) REFERENCES pgboss.queue (name) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i11 ON pgboss.job (name, priority DESC, created_on, start_after) WHERE state < 'active' AND NOT blocked$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE UNIQUE INDEX job_i4 ON pgboss.job (name, singleton_on, COALESCE(singleton_key, '')) WHERE state <> 'cancelled' AND singleton_on IS NOT NULL$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i7 ON pgboss.job (name, group_id) WHERE state = 'active' AND group_id IS NOT NULL$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i9 ON pgboss.job (name, id) WHERE blocking AND state = 'completed'$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i12 ON pgboss.job (source_root_id) WHERE source_root_id IS NOT NULL$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE UNIQUE INDEX job_i13 ON pgboss.job (name, singleton_key) WHERE state = 'created' AND upsert_by_key$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i14 ON pgboss.job (name, state, blocked, start_after) WHERE state IN ('created', 'retry', 'active', 'failed')$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i15 ON pgboss.job (name, created_on)$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i16 ON pgboss.job (name, completed_on) WHERE completed_on IS NOT NULL$cmd$, tablename);
      EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i17 ON pgboss.job (name, singleton_key, created_on) WHERE state < 'active' AND singleton_key IS NOT NULL$cmd$, tablename);
      IF options->>'policy' = 'short' THEN
        EXECUTE pgboss.job_table_format($cmd$CREATE UNIQUE INDEX job_i1 ON pgboss.job (name, COALESCE(singleton_key, '')) WHERE state = 'created' AND policy = 'short'$cmd$, tablename);
      ELSIF options->>'policy' = 'singleton' THEN
        EXECUTE pgboss.job_table_format($cmd$CREATE UNIQUE INDEX job_i2 ON pgboss.job (name, COALESCE(singleton_key, '')) WHERE state = 'active' AND policy = 'singleton'$cmd$, tablename);
      ELSIF options->>'policy' = 'stately' THEN
        EXECUTE pgboss.job_table_format($cmd$CREATE UNIQUE INDEX job_i3 ON pgboss.job (name, state, COALESCE(singleton_key, '')) WHERE state <= 'active' AND policy = 'stately'$cmd$, tablename);
      ELSIF options->>'policy' = 'exclusive' THEN
        EXECUTE pgboss.job_table_format($cmd$CREATE UNIQUE INDEX job_i6 ON pgboss.job (name, COALESCE(singleton_key, '')) WHERE state <= 'active' AND policy = 'exclusive'$cmd$, tablename);
      ELSIF options->>'policy' = 'key_strict_fifo' THEN
        EXECUTE pgboss.job_table_format($cmd$CREATE UNIQUE INDEX job_i8 ON pgboss.job (name, singleton_key) WHERE state IN ('active', 'retry', 'failed') AND policy = 'key_strict_fifo'$cmd$, tablename);
        EXECUTE pgboss.job_table_format($cmd$CREATE INDEX job_i10 ON pgboss.job (name, singleton_key, state DESC, created_on, id) INCLUDE (start_after) WHERE state < 'active' AND NOT blocked AND policy = 'key_strict_fifo'$cmd$, tablename);
        EXECUTE pgboss.job_table_format($cmd$ALTER TABLE pgboss.job ADD CONSTRAINT job_key_strict_fifo_singleton_key_check CHECK (NOT (policy = 'key_strict_fifo' AND singleton_key IS NULL))$cmd$, tablename);
      END IF;
      EXECUTE format('ALTER TABLE pgboss.%I ADD CONSTRAINT cjc CHECK (name=%L)', tablename, queue_name);
      EXECUTE format('ALTER TABLE pgboss.job ATTACH PARTITION pgboss.%I FOR VALUES IN (%L)', tablename, queue_name);
    END;
    $_$;
CREATE FUNCTION pgboss.delete_queue(queue_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$
    DECLARE
      v_table varchar;
      v_partition bool;
    BEGIN
      
      SELECT table_name, partition
      FROM pgboss.queue
      WHERE name = queue_name
      INTO v_table, v_partition;
      IF v_partition THEN
        EXECUTE format('DROP TABLE IF EXISTS pgboss.%I', v_table);
      ELSE
        EXECUTE format('DELETE FROM pgboss.%I WHERE name = %L', v_table, queue_name);
      END IF;
    
      DELETE FROM pgboss.queue WHERE name = queue_name;
    END;
    $$;
CREATE FUNCTION pgboss.job_now() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
      SELECT pg_catalog.now();
    $$;
CREATE FUNCTION pgboss.job_table_format(command text, table_name text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
      SELECT format(
        regexp_replace(
          regexp_replace(command, '\.job\y', '.%1$I', 'g'),
          '\yjob_i(\d+)', '%1$s_i\1', 'g'
        ),
        table_name
      );
    $_$;
CREATE FUNCTION pgboss.job_table_run(command text, tbl_name text DEFAULT NULL::text, queue_name text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    AS $$
    DECLARE
      tbl RECORD;
    BEGIN
      IF queue_name IS NOT NULL THEN
        SELECT table_name INTO tbl_name FROM pgboss.queue WHERE name = queue_name;
      END IF;
      IF tbl_name IS NOT NULL THEN
        EXECUTE pgboss.job_table_format(command, tbl_name);
        RETURN;
      END IF;
      EXECUTE pgboss.job_table_format(command, 'job_common');
      FOR tbl IN SELECT table_name FROM pgboss.queue WHERE partition = true
      LOOP
        EXECUTE pgboss.job_table_format(command, tbl.table_name);
      END LOOP;
    END;
    $$;
CREATE FUNCTION pgboss.job_table_run_async(command_name text, version integer, command text, tbl_name text DEFAULT NULL::text, queue_name text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    AS $$
    BEGIN
      IF queue_name IS NOT NULL THEN
        SELECT table_name INTO tbl_name FROM pgboss.queue WHERE name = queue_name;
      END IF;
      IF tbl_name IS NOT NULL THEN
        INSERT INTO pgboss.bam (name, version, status, queue, table_name, command)
        VALUES (
          command_name,
          version,
          'pending',
          queue_name,
          tbl_name,
          pgboss.job_table_format(command, tbl_name)
        );
        RETURN;
      END IF;
      INSERT INTO pgboss.bam (name, version, status, queue, table_name, command)
      SELECT
        command_name,
        version,
        'pending',
        NULL,
        'job_common',
        pgboss.job_table_format(command, 'job_common')
      UNION ALL
      SELECT
        command_name,
        version,
        'pending',
        queue.name,
        queue.table_name,
        pgboss.job_table_format(command, queue.table_name)
      FROM pgboss.queue
      WHERE partition = true;
    END;
    $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE pgboss.bam (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    queue text,
    table_name text NOT NULL,
    command text NOT NULL,
    error text,
    created_on timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    started_on timestamp with time zone,
    completed_on timestamp with time zone
);
CREATE TABLE pgboss.instance (
    id uuid NOT NULL,
    name text,
    host text NOT NULL,
    pid integer NOT NULL,
    version text NOT NULL,
    node_version text NOT NULL,
    application_name text,
    heartbeat_seconds integer NOT NULL,
    supervise boolean NOT NULL,
    schedule boolean NOT NULL,
    migrate boolean NOT NULL,
    persist_queue_stats boolean NOT NULL,
    persist_warnings boolean NOT NULL,
    pool_max integer,
    pool_total integer,
    pool_idle integer,
    pool_waiting integer,
    workers jsonb DEFAULT '[]'::jsonb NOT NULL,
    metrics jsonb,
    config jsonb DEFAULT '{}'::jsonb NOT NULL,
    crash_restarts integer DEFAULT 0 NOT NULL,
    crash_restarts_since timestamp with time zone,
    started_on timestamp with time zone DEFAULT now() NOT NULL,
    heartbeat_on timestamp with time zone DEFAULT now() NOT NULL,
    stopped_on timestamp with time zone
);
CREATE TABLE pgboss.job (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    data jsonb,
    state pgboss.job_state DEFAULT 'created'::pgboss.job_state NOT NULL,
    retry_limit integer DEFAULT 2 NOT NULL,
    retry_count integer DEFAULT 0 NOT NULL,
    retry_delay integer DEFAULT 0 NOT NULL,
    retry_backoff boolean DEFAULT false NOT NULL,
    retry_delay_max integer,
    expire_seconds integer DEFAULT 900 NOT NULL,
    deletion_seconds integer DEFAULT 604800 NOT NULL,
    singleton_key text,
    singleton_on timestamp without time zone,
    group_id text,
    group_tier text,
    start_after timestamp with time zone DEFAULT now() NOT NULL,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    started_on timestamp with time zone,
    completed_on timestamp with time zone,
    keep_until timestamp with time zone DEFAULT (now() + '336:00:00'::interval) NOT NULL,
    output jsonb,
    dead_letter text,
    policy text,
    heartbeat_on timestamp with time zone,
    heartbeat_seconds integer,
    blocked boolean DEFAULT false NOT NULL,
    blocking boolean DEFAULT false NOT NULL,
    pending_dependencies integer DEFAULT 0 NOT NULL,
    source_name text,
    source_id uuid,
    source_created_on timestamp with time zone,
    source_retry_count integer,
    source_output jsonb,
    source_root_id uuid,
    trace_context jsonb,
    upsert_by_key boolean
)
PARTITION BY LIST (name);
CREATE TABLE pgboss.job_common (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    data jsonb,
    state pgboss.job_state DEFAULT 'created'::pgboss.job_state NOT NULL,
    retry_limit integer DEFAULT 2 NOT NULL,
    retry_count integer DEFAULT 0 NOT NULL,
    retry_delay integer DEFAULT 0 NOT NULL,
    retry_backoff boolean DEFAULT false NOT NULL,
    retry_delay_max integer,
    expire_seconds integer DEFAULT 900 NOT NULL,
    deletion_seconds integer DEFAULT 604800 NOT NULL,
    singleton_key text,
    singleton_on timestamp without time zone,
    group_id text,
    group_tier text,
    start_after timestamp with time zone DEFAULT now() NOT NULL,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    started_on timestamp with time zone,
    completed_on timestamp with time zone,
    keep_until timestamp with time zone DEFAULT (now() + '336:00:00'::interval) NOT NULL,
    output jsonb,
    dead_letter text,
    policy text,
    heartbeat_on timestamp with time zone,
    heartbeat_seconds integer,
    blocked boolean DEFAULT false NOT NULL,
    blocking boolean DEFAULT false NOT NULL,
    pending_dependencies integer DEFAULT 0 NOT NULL,
    source_name text,
    source_id uuid,
    source_created_on timestamp with time zone,
    source_retry_count integer,
    source_output jsonb,
    source_root_id uuid,
    trace_context jsonb,
    upsert_by_key boolean,
    CONSTRAINT job_key_strict_fifo_singleton_key_check CHECK ((NOT ((policy = 'key_strict_fifo'::text) AND (singleton_key IS NULL))))
);
CREATE TABLE pgboss.job_dependency (
    child_name text NOT NULL,
    child_id uuid NOT NULL,
    parent_name text NOT NULL,
    parent_id uuid NOT NULL
);
CREATE TABLE pgboss.queue (
    name text NOT NULL,
    policy text NOT NULL,
    retry_limit integer NOT NULL,
    retry_delay integer NOT NULL,
    retry_backoff boolean NOT NULL,
    retry_delay_max integer,
    expire_seconds integer NOT NULL,
    retention_seconds integer NOT NULL,
    deletion_seconds integer NOT NULL,
    dead_letter text,
    partition boolean NOT NULL,
    table_name text NOT NULL,
    deferred_count integer DEFAULT 0 NOT NULL,
    blocked_count integer DEFAULT 0 NOT NULL,
    queued_count integer DEFAULT 0 NOT NULL,
    ready_count integer DEFAULT 0 NOT NULL,
    warning_queued integer DEFAULT 0 NOT NULL,
    active_count integer DEFAULT 0 NOT NULL,
    failed_count integer DEFAULT 0 NOT NULL,
    total_count integer DEFAULT 0 NOT NULL,
    retained_count integer,
    retained_on timestamp with time zone,
    created_delta integer DEFAULT 0 NOT NULL,
    completed_delta integer DEFAULT 0 NOT NULL,
    failed_delta integer DEFAULT 0 NOT NULL,
    delta_on timestamp with time zone,
    delta_seconds integer,
    wait_bins integer[],
    run_bins integer[],
    ready_oldest_seconds integer,
    ready_history integer[] DEFAULT '{}'::integer[] NOT NULL,
    heartbeat_seconds integer,
    notify boolean DEFAULT false NOT NULL,
    paused_on timestamp with time zone,
    singletons_active text[],
    monitor_claim_on timestamp with time zone,
    monitor_on timestamp with time zone,
    maintain_on timestamp with time zone,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    updated_on timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT queue_check CHECK ((dead_letter IS DISTINCT FROM name))
);
CREATE TABLE pgboss.queue_stats (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    deferred_count integer DEFAULT 0 NOT NULL,
    queued_count integer DEFAULT 0 NOT NULL,
    ready_count integer DEFAULT 0 NOT NULL,
    active_count integer DEFAULT 0 NOT NULL,
    failed_count integer DEFAULT 0 NOT NULL,
    total_count integer DEFAULT 0 NOT NULL,
    created_delta integer,
    completed_delta integer,
    failed_delta integer,
    delta_seconds integer,
    delta_on timestamp with time zone,
    wait_bins integer[],
    run_bins integer[],
    ready_oldest_seconds integer,
    captured_on timestamp with time zone DEFAULT now() NOT NULL
)
PARTITION BY RANGE (captured_on);
CREATE TABLE pgboss.queue_stats_20270102 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    deferred_count integer DEFAULT 0 NOT NULL,
    queued_count integer DEFAULT 0 NOT NULL,
    ready_count integer DEFAULT 0 NOT NULL,
    active_count integer DEFAULT 0 NOT NULL,
    failed_count integer DEFAULT 0 NOT NULL,
    total_count integer DEFAULT 0 NOT NULL,
    created_delta integer,
    completed_delta integer,
    failed_delta integer,
    delta_seconds integer,
    delta_on timestamp with time zone,
    wait_bins integer[],
    run_bins integer[],
    ready_oldest_seconds integer,
    captured_on timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE pgboss.queue_stats_20270103 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    deferred_count integer DEFAULT 0 NOT NULL,
    queued_count integer DEFAULT 0 NOT NULL,
    ready_count integer DEFAULT 0 NOT NULL,
    active_count integer DEFAULT 0 NOT NULL,
    failed_count integer DEFAULT 0 NOT NULL,
    total_count integer DEFAULT 0 NOT NULL,
    created_delta integer,
    completed_delta integer,
    failed_delta integer,
    delta_seconds integer,
    delta_on timestamp with time zone,
    wait_bins integer[],
    run_bins integer[],
    ready_oldest_seconds integer,
    captured_on timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE pgboss.schedule (
    name text NOT NULL,
    key text DEFAULT ''::text NOT NULL,
    kind text DEFAULT 'cron'::text NOT NULL,
    cron text NOT NULL,
    timezone text DEFAULT 'UTC'::text,
    data jsonb,
    options jsonb,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    updated_on timestamp with time zone DEFAULT now() NOT NULL,
    last_job_id uuid,
    sent_on timestamp with time zone,
    CONSTRAINT schedule_kind_check CHECK ((kind = ANY (ARRAY['cron'::text, 'rrule'::text])))
);
CREATE TABLE pgboss.subscription (
    event text NOT NULL,
    name text NOT NULL,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    updated_on timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE pgboss.version (
    version integer NOT NULL,
    cron_on timestamp with time zone,
    bam_on timestamp with time zone,
    flow_on timestamp with time zone,
    reindex_on timestamp with time zone,
    monitor_backoff_on timestamp with time zone
);
CREATE TABLE pgboss.warning (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    type text NOT NULL,
    message text NOT NULL,
    data jsonb,
    created_on timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.heads (
    only_row boolean DEFAULT true NOT NULL,
    channels json NOT NULL,
    as_of timestamp with time zone NOT NULL,
    CONSTRAINT heads_only_row_check CHECK (only_row)
);
CREATE TABLE public.paces (
    installation bigint NOT NULL,
    next_write timestamp with time zone DEFAULT now() NOT NULL,
    paused_until timestamp with time zone,
    is_secondary boolean DEFAULT false NOT NULL
);
CREATE TABLE public.queued_notices (
    dsh text NOT NULL,
    recipient text NOT NULL
);
CREATE TABLE public.schema_versions (
    name text NOT NULL,
    version integer NOT NULL
);
CREATE TABLE public.seen_releases (
    dsh text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    announce_since timestamp with time zone
);
CREATE TABLE public.status_head (
    revision bigint NOT NULL,
    removal bigint NOT NULL,
    channels json
);
CREATE TABLE public.statuses (
    id bigint NOT NULL,
    name text,
    private boolean NOT NULL,
    hidden_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    status json,
    listing json,
    revision bigint NOT NULL
);
CREATE TABLE public.subscriptions (
    id bigint NOT NULL,
    installation bigint NOT NULL,
    name text NOT NULL,
    is_private boolean NOT NULL,
    fingerprint text NOT NULL,
    pushed_at timestamp with time zone NOT NULL,
    state json
);
CREATE TABLE public.tasks (
    kind text NOT NULL,
    id bigint NOT NULL,
    installation bigint NOT NULL,
    due_at timestamp with time zone,
    priority integer DEFAULT 0 NOT NULL,
    hints text[] DEFAULT '{}'::text[] NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    is_queued boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY pgboss.job ATTACH PARTITION pgboss.job_common DEFAULT;
ALTER TABLE ONLY pgboss.queue_stats ATTACH PARTITION pgboss.queue_stats_20270102 FOR VALUES FROM ('2027-01-02 00:00:00+00') TO ('2027-01-03 00:00:00+00');
ALTER TABLE ONLY pgboss.queue_stats ATTACH PARTITION pgboss.queue_stats_20270103 FOR VALUES FROM ('2027-01-03 00:00:00+00') TO ('2027-01-04 00:00:00+00');
INSERT INTO pgboss.job_common VALUES ('0036bcf2-cef5-4cc9-a54c-719c9f497c48', 'notice', 0, '{"dsh": "0.2.2-rc.1", "recipient": "faf8afcb55304d84"}', 'completed', 30, 0, 1, true, 3600, 60, 604800, NULL, NULL, NULL, NULL, '2027-01-02 16:54:04.442562+00', '2027-01-02 16:54:04.442562+00', '2027-01-02 16:54:04.615057+00', '2027-01-02 16:54:04.622107+00', '2027-01-16 16:54:04.442562+00', NULL, NULL, 'standard', '2027-01-02 16:54:04.615057+00', NULL, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pgboss.job_common VALUES ('fbf70960-416d-4eb9-a604-1c3bb6c8ec5e', 'notice', 0, '{"dsh": "0.2.2-rc.1", "recipient": "7f02d30be9e6c481"}', 'retry', 30, 1, 1, true, 3600, 60, 604800, NULL, NULL, NULL, NULL, '2027-01-02 16:54:09.065234+00', '2027-01-02 16:54:04.444669+00', '2027-01-02 16:54:06.114725+00', NULL, '2027-01-16 16:54:09.065234+00', '{"name": "DeliveryError", "stack": "DeliveryError: The digest did not reach webhook recipient 7f02d30be9e6c481: HTTP 502\n    at R (file:///tmp/wt/reconcile-old/dist/deliver.chunk.js:7:3880)\n    at process.processTicksAndRejections (node:internal/process/task_queues:104:5)\n    at async ou (file:///tmp/wt/reconcile-old/dist/serve.chunk.js:55:651)", "message": "The digest did not reach webhook recipient 7f02d30be9e6c481: HTTP 502", "retryable": true}', NULL, 'standard', NULL, NULL, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pgboss.job_common VALUES ('74ab3cc8-7442-49e8-a180-5f3ba6586202', 'tasks', 3, '{"id": 1018, "kind": "repository", "priority": 3, "installation": 1017}', 'active', 1000000, 0, 0, false, NULL, 14400, 604800, 'repository 1018', NULL, NULL, NULL, '2027-01-02 16:53:58.417745+00', '2027-01-02 16:53:58.417745+00', '2027-01-02 16:53:58.421391+00', NULL, '2027-01-16 16:53:58.417745+00', NULL, NULL, 'stately', '2027-01-02 16:54:07.60178+00', 15, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pgboss.queue VALUES ('__pgboss__send-it', 'standard', 2, 0, false, NULL, 900, 1209600, 604800, NULL, false, 'job_common', 0, 0, 0, 0, 0, 0, 0, 0, 0, '2027-01-02 16:53:57.592773+00', 0, 0, 0, NULL, NULL, NULL, NULL, NULL, '{0,0}', NULL, false, NULL, NULL, '2027-01-02 16:54:07.591945+00', '2027-01-02 16:54:07.592773+00', '2027-01-02 16:54:02.582092+00', '2027-01-02 16:53:57.573721+00', '2027-01-02 16:53:57.573721+00');
INSERT INTO pgboss.queue VALUES ('notice', 'standard', 30, 1, true, 3600, 60, 1209600, 604800, NULL, false, 'job_common', 1, 0, 1, 0, 0, 0, 0, 2, 0, '2027-01-02 16:53:57.592773+00', 0, 0, 0, NULL, NULL, NULL, NULL, NULL, '{0,0}', NULL, false, NULL, NULL, '2027-01-02 16:54:07.591945+00', '2027-01-02 16:54:07.592773+00', '2027-01-02 16:54:02.582092+00', '2027-01-02 16:53:57.612179+00', '2027-01-02 16:53:57.612179+00');
INSERT INTO pgboss.queue VALUES ('tasks', 'stately', 1000000, 0, false, NULL, 14400, 1209600, 604800, NULL, false, 'job_common', 0, 0, 0, 0, 0, 1, 0, 1, 0, '2027-01-02 16:53:57.592773+00', 0, 0, 0, NULL, NULL, NULL, NULL, NULL, '{0,0}', 15, false, NULL, '{"repository 1018"}', '2027-01-02 16:54:07.591945+00', '2027-01-02 16:54:07.592773+00', '2027-01-02 16:54:02.582092+00', '2027-01-02 16:53:57.591996+00', '2027-01-02 16:53:57.591996+00');
INSERT INTO pgboss.version VALUES (48, '2027-01-02 16:53:57.577097+00', '2027-01-02 16:53:57.579954+00', '2027-01-02 16:54:07.579545+00', '2027-01-02 16:54:02.593168+00', NULL);
INSERT INTO public.heads VALUES (true, '{"latest":"0.2.2-rc.1"}', '2027-01-02 16:53:58.407+00');
INSERT INTO public.paces VALUES (1017, '2027-01-02 16:53:58.0541+00', NULL, false);
INSERT INTO public.paces VALUES (1011, '2027-01-02 16:53:58.43404+00', NULL, false);
INSERT INTO public.paces VALUES (1023, '2027-01-02 16:53:58.436195+00', '2027-01-02 16:55:28.445+00', true);
INSERT INTO public.paces VALUES (1027, '2027-01-02 16:53:58.591247+00', NULL, false);
INSERT INTO public.paces VALUES (1003, '2027-01-02 16:53:58.693086+00', NULL, false);
INSERT INTO public.queued_notices VALUES ('0.2.2-rc.1', 'faf8afcb55304d84');
INSERT INTO public.queued_notices VALUES ('0.2.2-rc.1', '7f02d30be9e6c481');
INSERT INTO public.schema_versions VALUES ('bot', 1);
INSERT INTO public.schema_versions VALUES ('statuses', 1);
INSERT INTO public.schema_versions VALUES ('notices', 1);
INSERT INTO public.seen_releases VALUES ('0.2.1-rc.2', '2027-01-02 16:53:57.696+00', NULL);
INSERT INTO public.seen_releases VALUES ('0.2.2-rc.1', '2027-01-02 16:53:58.415+00', NULL);
INSERT INTO public.status_head VALUES (33, 0, '{"latest":"0.2.2-rc.1"}');
INSERT INTO public.statuses VALUES (1018, 'cy/running', false, '-infinity', '{"repository":"cy/running","private":false,"url":"https://github.com/cy/running","channels":["latest","next","alpha"],"plugins":[{"name":"cy-running","path":".","published":"1.0.0","hosts":{"0.2.1-rc.2":{"installable":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"cy-running","version":"1.0.0","dsh":"0.2.1-rc.2","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/cy/running/actions/runs/1030"},"defaultBranch":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"cy-running","version":"1.0.0","dsh":"0.2.1-rc.2","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/cy/running/actions/runs/1030"}}}}]}', '{"repository":"cy/running","private":false,"channels":["latest","next","alpha"],"plugins":["cy-running"],"outcomes":[{"plugin":"cy-running","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/cy/running/actions/runs/1030","since":"2027-01-02T16:53:58.201Z"}],"past":[]}', 11);
INSERT INTO public.statuses VALUES (1015, 'cy/failing', false, '-infinity', '{"repository":"cy/failing","private":false,"url":"https://github.com/cy/failing","channels":["latest","next","alpha"],"plugins":[{"name":"cy-failing","path":".","published":"1.0.0","hosts":{"0.2.1-rc.2":{"installable":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"cy-failing","version":"1.0.0","dsh":"0.2.1-rc.2","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/cy/failing/actions/runs/1036"},"defaultBranch":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"cy-failing","version":"1.0.0","dsh":"0.2.1-rc.2","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/cy/failing/actions/runs/1036"}}}}]}', '{"repository":"cy/failing","private":false,"channels":["latest","next","alpha"],"plugins":["cy-failing"],"outcomes":[{"plugin":"cy-failing","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/cy/failing/actions/runs/1036","since":"2027-01-02T16:53:58.215Z"}],"past":[]}', 13);
INSERT INTO public.statuses VALUES (1009, 'bob/secret', true, '-infinity', '{"repository":"bob/secret","private":true,"url":"https://github.com/bob/secret","channels":["latest","next","alpha"],"plugins":[{"name":"bob-secret","path":".","published":"1.0.0","hosts":{"0.2.2-rc.1":{"installable":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"bob-secret","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/bob/secret/actions/runs/1048"},"defaultBranch":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"bob-secret","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/bob/secret/actions/runs/1048"}}}}]}', '{"repository":"bob/secret","private":true,"channels":["latest","next","alpha"],"plugins":["bob-secret"],"outcomes":[{"plugin":"bob-secret","dsh":"0.2.2-rc.1","standing":"compatible","runUrl":"https://github.com/bob/secret/actions/runs/1048","since":"2027-01-02T16:53:58.534Z"}],"past":[{"plugin":"bob-secret","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/bob/secret/actions/runs/1035","since":"2027-01-02T16:53:58.216Z"}]}', 27);
INSERT INTO public.statuses VALUES (1025, 'eve/retried', false, '-infinity', '{"repository":"eve/retried","private":false,"url":"https://github.com/eve/retried","channels":["latest","next","alpha"],"plugins":[{"name":"eve-retried","path":".","published":"1.0.0","hosts":{"0.2.2-rc.1":{"installable":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"eve-retried","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[{"stage":"boot","severity":"error","code":"apply-failed","message":"It threw."}],"verdict":"broken","stages":[]},"runUrl":"https://github.com/eve/retried/actions/runs/1052"},"defaultBranch":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"eve-retried","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[{"stage":"boot","severity":"error","code":"apply-failed","message":"It threw."}],"verdict":"broken","stages":[]},"runUrl":"https://github.com/eve/retried/actions/runs/1052"}}}}],"issue":{"number":1,"url":"https://github.com/eve/retried/issues/1"}}', '{"repository":"eve/retried","private":false,"channels":["latest","next","alpha"],"plugins":["eve-retried"],"outcomes":[{"plugin":"eve-retried","dsh":"0.2.2-rc.1","standing":"broken","code":"apply-failed","reason":"It threw.","runUrl":"https://github.com/eve/retried/actions/runs/1052","issueUrl":"https://github.com/eve/retried/issues/1","since":"2027-01-02T16:53:58.643Z"}],"past":[{"plugin":"eve-retried","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/eve/retried/actions/runs/1033","since":"2027-01-02T16:53:58.214Z"}]}', 30);
INSERT INTO public.statuses VALUES (1006, 'ada/covered', false, '-infinity', '{"repository":"ada/covered","private":false,"url":"https://github.com/ada/covered","channels":["latest","next","alpha"],"plugins":[{"name":"ada-covered","path":".","published":"1.0.0","hosts":{"0.2.2-rc.1":{"installable":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"ada-covered","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/ada/covered/actions/runs/1050"},"defaultBranch":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"ada-covered","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/ada/covered/actions/runs/1050"}}}}]}', '{"repository":"ada/covered","private":false,"channels":["latest","next","alpha"],"plugins":["ada-covered"],"outcomes":[{"plugin":"ada-covered","dsh":"0.2.2-rc.1","standing":"compatible","runUrl":"https://github.com/ada/covered/actions/runs/1050","since":"2027-01-02T16:53:58.535Z"}],"past":[{"plugin":"ada-covered","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/ada/covered/actions/runs/1032","since":"2027-01-02T16:53:58.215Z"}]}', 28);
INSERT INTO public.statuses VALUES (1012, 'bob/inconclusive', false, '-infinity', '{"repository":"bob/inconclusive","private":false,"url":"https://github.com/bob/inconclusive","channels":["latest","next","alpha"],"plugins":[{"name":"bob-inconclusive","path":".","published":"1.0.0","hosts":{"0.2.2-rc.1":{"installable":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"bob-inconclusive","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"inconclusive","stages":[]},"runUrl":"https://github.com/bob/inconclusive/actions/runs/1051"},"defaultBranch":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"bob-inconclusive","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"inconclusive","stages":[]},"runUrl":"https://github.com/bob/inconclusive/actions/runs/1051"}}}}]}', '{"repository":"bob/inconclusive","private":false,"channels":["latest","next","alpha"],"plugins":["bob-inconclusive"],"outcomes":[{"plugin":"bob-inconclusive","dsh":"0.2.2-rc.1","standing":"untested","pending":true,"runUrl":"https://github.com/bob/inconclusive/actions/runs/1051","since":"2027-01-02T16:53:58.450Z"}],"past":[{"plugin":"bob-inconclusive","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/bob/inconclusive/actions/runs/1043","since":"2027-01-02T16:53:58.216Z"}]}', 26);
INSERT INTO public.statuses VALUES (1004, 'ada/broken', false, '-infinity', '{"repository":"ada/broken","private":false,"url":"https://github.com/ada/broken","channels":["latest","next","alpha"],"plugins":[{"name":"ada-broken","path":".","published":"1.0.0","hosts":{"0.2.2-rc.1":{"installable":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"ada-broken","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[{"stage":"boot","severity":"error","code":"apply-failed","message":"It threw."}],"verdict":"broken","stages":[]},"runUrl":"https://github.com/ada/broken/actions/runs/1053"},"defaultBranch":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"ada-broken","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[{"stage":"boot","severity":"error","code":"apply-failed","message":"It threw."}],"verdict":"broken","stages":[]},"runUrl":"https://github.com/ada/broken/actions/runs/1053"}}}}],"issue":{"number":1,"url":"https://github.com/ada/broken/issues/1"}}', '{"repository":"ada/broken","private":false,"channels":["latest","next","alpha"],"plugins":["ada-broken"],"outcomes":[{"plugin":"ada-broken","dsh":"0.2.2-rc.1","standing":"broken","code":"apply-failed","reason":"It threw.","runUrl":"https://github.com/ada/broken/actions/runs/1053","issueUrl":"https://github.com/ada/broken/issues/1","since":"2027-01-02T16:53:58.643Z"}],"past":[{"plugin":"ada-broken","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/ada/broken/actions/runs/1042","since":"2027-01-02T16:53:58.218Z"}]}', 31);
INSERT INTO public.statuses VALUES (1021, 'dee/limited', false, '-infinity', '{"repository":"dee/limited","private":false,"url":"https://github.com/dee/limited","channels":["latest","next","alpha"],"plugins":[{"name":"dee-limited","path":".","published":"1.0.0","hosts":{"0.2.1-rc.2":{"installable":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"dee-limited","version":"1.0.0","dsh":"0.2.1-rc.2","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/dee/limited/actions/runs/1034"},"defaultBranch":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"dee-limited","version":"1.0.0","dsh":"0.2.1-rc.2","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/dee/limited/actions/runs/1034"}}}}]}', '{"repository":"dee/limited","private":false,"channels":["latest","next","alpha"],"plugins":["dee-limited"],"outcomes":[{"plugin":"dee-limited","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/dee/limited/actions/runs/1034","since":"2027-01-02T16:53:58.218Z"}],"past":[]}', 19);
INSERT INTO public.statuses VALUES (1001, 'ada/pinned', false, '-infinity', '{"repository":"ada/pinned","private":false,"url":"https://github.com/ada/pinned","channels":["latest","next","alpha"],"plugins":[{"name":"ada-pinned","path":".","published":"1.0.0","hosts":{"0.2.2-rc.1":{"installable":{"gate":{"covered":false,"enforced":true,"unmet":{"@deepseek-ai/dsh-tools":"0.2.1-rc.2"}},"result":{"plugin":"ada-pinned","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/ada/pinned/actions/runs/1063"},"defaultBranch":{"gate":{"covered":false,"enforced":true,"unmet":{"@deepseek-ai/dsh-tools":"0.2.1-rc.2"}}},"pullRequest":{"gate":{"covered":true,"enforced":true,"unmet":{}},"result":{"plugin":"ada-pinned","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/ada/pinned/actions/runs/1059"}}}}],"pullRequest":{"number":1,"url":"https://github.com/ada/pinned/pull/1","draft":false,"hosts":["0.2.2-rc.1"]}}', '{"repository":"ada/pinned","private":false,"channels":["latest","next","alpha"],"plugins":["ada-pinned"],"outcomes":[{"plugin":"ada-pinned","dsh":"0.2.2-rc.1","standing":"compatible","runUrl":"https://github.com/ada/pinned/actions/runs/1063","pullRequest":{"number":1,"url":"https://github.com/ada/pinned/pull/1","draft":false},"since":"2027-01-02T16:53:58.712Z"}],"past":[{"plugin":"ada-pinned","dsh":"0.2.1-rc.2","standing":"compatible","runUrl":"https://github.com/ada/pinned/actions/runs/1046","since":"2027-01-02T16:53:58.216Z"}]}', 33);
INSERT INTO public.subscriptions VALUES (1021, 1023, 'dee/limited', false, '["dee/limited",false,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"default","path":".","host":"0.2.1-rc.2","verdict":{"subject":"6a0d82a53b801f91d13764986151a1c2a64d89f9","result":{"plugin":"dee-limited","version":"1.0.0","dsh":"0.2.1-rc.2","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/dee/limited/actions/runs/1034","at":1798908838000,"base":"6a0d82a53b801f91d13764986151a1c2a64d89f9"}},{"copy":"npm","path":".","host":"0.2.1-rc.2","verdict":{"subject":"1.0.0","result":{"plugin":"dee-limited","version":"1.0.0","dsh":"0.2.1-rc.2","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/dee/limited/actions/runs/1034","at":1798908838000,"base":"6a0d82a53b801f91d13764986151a1c2a64d89f9"}}],"onceBroken":[],"proposals":[],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908838018,"told":[]}],"seen":["run 1034.1"],"home":{"repository":"dee/limited","url":"https://github.com/dee/limited","private":false,"archived":false,"hasIssues":true,"branch":"main","commit":"5caf5f14cd719e6d8a08c1d355e6cded006e5a36","tree":"6a0d82a53b801f91d13764986151a1c2a64d89f9"},"contents":{"tree":"6a0d82a53b801f91d13764986151a1c2a64d89f9","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"dee-limited","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"f76d9188e749de7453cc0915"}}');
INSERT INTO public.subscriptions VALUES (1015, 1017, 'cy/failing', false, '["cy/failing",false,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"default","path":".","host":"0.2.1-rc.2","verdict":{"subject":"b5cc7bf8186ac006fe63ae5f52e7b23c3cfb322d","result":{"plugin":"cy-failing","version":"1.0.0","dsh":"0.2.1-rc.2","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/cy/failing/actions/runs/1036","at":1798908838000,"base":"b5cc7bf8186ac006fe63ae5f52e7b23c3cfb322d"}},{"copy":"npm","path":".","host":"0.2.1-rc.2","verdict":{"subject":"1.0.0","result":{"plugin":"cy-failing","version":"1.0.0","dsh":"0.2.1-rc.2","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/cy/failing/actions/runs/1036","at":1798908838000,"base":"b5cc7bf8186ac006fe63ae5f52e7b23c3cfb322d"}}],"onceBroken":[],"proposals":[],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908838027,"told":[]}],"seen":["run 1036.1"],"home":{"repository":"cy/failing","url":"https://github.com/cy/failing","private":false,"archived":false,"hasIssues":true,"branch":"main","commit":"64a48e6d5edadcecb3d40762d61e8e690cf7b98d","tree":"b5cc7bf8186ac006fe63ae5f52e7b23c3cfb322d"},"contents":{"tree":"b5cc7bf8186ac006fe63ae5f52e7b23c3cfb322d","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"cy-failing","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":"0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":"0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"f76d9188e749de7453cc0915"}}');
INSERT INTO public.subscriptions VALUES (1006, 1003, 'ada/covered', false, '["ada/covered",false,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"default","path":".","host":"0.2.2-rc.1","verdict":{"subject":"1aabbe11aaa7497d2489c52739500cb86eac9278","result":{"plugin":"ada-covered","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/ada/covered/actions/runs/1050","at":1798908838000,"base":"1aabbe11aaa7497d2489c52739500cb86eac9278"}},{"copy":"npm","path":".","host":"0.2.2-rc.1","verdict":{"subject":"1.0.0","result":{"plugin":"ada-covered","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/ada/covered/actions/runs/1050","at":1798908838000,"base":"1aabbe11aaa7497d2489c52739500cb86eac9278"}}],"onceBroken":[],"proposals":[],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908838010,"told":[]},{"host":"0.2.2-rc.1","since":1798908838425,"told":[]}],"seen":["run 1032.1","run 1050.1"],"home":{"repository":"ada/covered","url":"https://github.com/ada/covered","private":false,"archived":false,"hasIssues":true,"branch":"main","commit":"385d44d2266f238660aad700af369360d09cdbe9","tree":"1aabbe11aaa7497d2489c52739500cb86eac9278"},"contents":{"tree":"1aabbe11aaa7497d2489c52739500cb86eac9278","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"ada-covered","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"f76d9188e749de7453cc0915"}}');
INSERT INTO public.subscriptions VALUES (1009, 1011, 'bob/secret', true, '["bob/secret",true,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"default","path":".","host":"0.2.2-rc.1","verdict":{"subject":"7b8f46060806ca31c7c43a9d6fd2a3ff82ef11ac","result":{"plugin":"bob-secret","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/bob/secret/actions/runs/1048","at":1798908838000,"base":"7b8f46060806ca31c7c43a9d6fd2a3ff82ef11ac"}},{"copy":"npm","path":".","host":"0.2.2-rc.1","verdict":{"subject":"1.0.0","result":{"plugin":"bob-secret","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/bob/secret/actions/runs/1048","at":1798908838000,"base":"7b8f46060806ca31c7c43a9d6fd2a3ff82ef11ac"}}],"onceBroken":[],"proposals":[],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908838024,"told":[]},{"host":"0.2.2-rc.1","since":1798908838427,"told":[]}],"seen":["run 1035.1","run 1048.1"],"home":{"repository":"bob/secret","url":"https://github.com/bob/secret","private":true,"archived":false,"hasIssues":true,"branch":"main","commit":"bebafda43881fcd999bd3826cf808e8b5059e1b5","tree":"7b8f46060806ca31c7c43a9d6fd2a3ff82ef11ac"},"contents":{"tree":"7b8f46060806ca31c7c43a9d6fd2a3ff82ef11ac","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"bob-secret","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"f76d9188e749de7453cc0915"}}');
INSERT INTO public.subscriptions VALUES (1012, 1011, 'bob/inconclusive', false, '["bob/inconclusive",false,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"default","path":".","host":"0.2.2-rc.1","doubt":{"subject":"6bc5943b19300f47ab2fee23e5540541d48dc0f0","result":{"plugin":"bob-inconclusive","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"inconclusive","stages":[]},"runUrl":"https://github.com/bob/inconclusive/actions/runs/1051","at":1798908838000,"base":"6bc5943b19300f47ab2fee23e5540541d48dc0f0","since":1798908838500,"lastTry":1798908838500,"tries":1}},{"copy":"npm","path":".","host":"0.2.2-rc.1","doubt":{"subject":"1.0.0","result":{"plugin":"bob-inconclusive","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"inconclusive","stages":[]},"runUrl":"https://github.com/bob/inconclusive/actions/runs/1051","at":1798908838000,"base":"6bc5943b19300f47ab2fee23e5540541d48dc0f0","since":1798908838500,"lastTry":1798908838500,"tries":1}}],"onceBroken":[],"proposals":[],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908838032,"told":[]},{"host":"0.2.2-rc.1","since":1798908838428,"told":[]}],"seen":["run 1043.1","run 1051.1"],"home":{"repository":"bob/inconclusive","url":"https://github.com/bob/inconclusive","private":false,"archived":false,"hasIssues":true,"branch":"main","commit":"5efc35c30dac8fd9ce36ce3dcc3ca692ac505185","tree":"6bc5943b19300f47ab2fee23e5540541d48dc0f0"},"contents":{"tree":"6bc5943b19300f47ab2fee23e5540541d48dc0f0","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"bob-inconclusive","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"f76d9188e749de7453cc0915"}}');
INSERT INTO public.subscriptions VALUES (1018, 1017, 'cy/running', false, '["cy/running",false,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"default","path":".","host":"0.2.1-rc.2","verdict":{"subject":"cd826fc31daf333f16d7f773ab233a462aa260c5","result":{"plugin":"cy-running","version":"1.0.0","dsh":"0.2.1-rc.2","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/cy/running/actions/runs/1030","at":1798908838000,"base":"cd826fc31daf333f16d7f773ab233a462aa260c5"}},{"copy":"npm","path":".","host":"0.2.1-rc.2","verdict":{"subject":"1.0.0","result":{"plugin":"cy-running","version":"1.0.0","dsh":"0.2.1-rc.2","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/cy/running/actions/runs/1030","at":1798908838000,"base":"cd826fc31daf333f16d7f773ab233a462aa260c5"}}],"onceBroken":[],"proposals":[],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908837959,"told":[]}],"seen":["run 1030.1"],"home":{"repository":"cy/running","url":"https://github.com/cy/running","private":false,"archived":false,"hasIssues":true,"branch":"main","commit":"c953d11b5a7580b128bcb187e006125af27e890d","tree":"cd826fc31daf333f16d7f773ab233a462aa260c5"},"contents":{"tree":"cd826fc31daf333f16d7f773ab233a462aa260c5","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"cy-running","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":"0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":"0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"f76d9188e749de7453cc0915"}}');
INSERT INTO public.subscriptions VALUES (1001, 1003, 'ada/pinned', false, '["ada/pinned",false,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"pull","path":".","host":"0.2.2-rc.1","verdict":{"subject":"f428117b6db8a3534591631dc26ab14f9a0e71ee","result":{"plugin":"ada-pinned","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/ada/pinned/actions/runs/1059","at":1798908838000,"base":"44679a099bcb52cd9e765f70897071ae3f12d21e"}},{"copy":"npm","path":".","host":"0.2.2-rc.1","verdict":{"subject":"1.0.0","result":{"plugin":"ada-pinned","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[],"verdict":"compatible","stages":[]},"runUrl":"https://github.com/ada/pinned/actions/runs/1063","at":1798908838000,"base":"44679a099bcb52cd9e765f70897071ae3f12d21e"}}],"onceBroken":[],"proposals":[{"key":"043bae5c274ba1e76d715e2b","pairs":[{"path":".","host":"0.2.2-rc.1"}],"unfixed":[],"fingerprint":"667d539ee9fd9361881cd2ea","edits":"| File | Field | From | To | Why |\n| --- | --- | --- | --- | --- |\n| `package.json` | `peerDependencies.@deepseek-ai/dsh-tools` | `0.2.1-rc.2` | `0.2.1-rc.2 \\|\\| 0.2.2-rc.1` | It did not admit dsh 0.2.2-rc.1. |","left":""}],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908838029,"told":[]},{"host":"0.2.2-rc.1","since":1798908838431,"told":[]}],"seen":["run 1046.1","run 1059.1","run 1063.1"],"home":{"repository":"ada/pinned","url":"https://github.com/ada/pinned","private":false,"archived":false,"hasIssues":true,"branch":"main","commit":"1739f1cdb4984cd5e937be25ca25f758ddf5ee04","tree":"44679a099bcb52cd9e765f70897071ae3f12d21e"},"contents":{"tree":"44679a099bcb52cd9e765f70897071ae3f12d21e","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"ada-pinned","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":"0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":"0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"f76d9188e749de7453cc0915"},"pull":{"draft":false,"branch":"dsh-lockstep-bump","commit":"1f15630fad35026c66a2da83f322d6b8dd9b765f","tree":"f428117b6db8a3534591631dc26ab14f9a0e71ee","number":1,"url":"https://github.com/ada/pinned/pull/1","pairs":[{"path":".","host":"0.2.2-rc.1"}],"summary":"## Edits\n\n| File | Field | From | To | Why |\n| --- | --- | --- | --- | --- |\n| `package.json` | `peerDependencies.@deepseek-ai/dsh-tools` | `0.2.1-rc.2` | `0.2.1-rc.2 \\|\\| 0.2.2-rc.1` | It did not admit dsh 0.2.2-rc.1. |","settled":"f428117b6db8a3534591631dc26ab14f9a0e71ee true","chores":[],"lockfiles":[]}}');
INSERT INTO public.subscriptions VALUES (1025, 1027, 'eve/retried', false, '["eve/retried",false,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"default","path":".","host":"0.2.2-rc.1","verdict":{"subject":"ae2f4ded64ba10241a6087903c532b5867afe97f","result":{"plugin":"eve-retried","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[{"stage":"boot","severity":"error","code":"apply-failed","message":"It threw."}],"verdict":"broken","stages":[]},"runUrl":"https://github.com/eve/retried/actions/runs/1052","at":1798908838000,"base":"ae2f4ded64ba10241a6087903c532b5867afe97f"}},{"copy":"npm","path":".","host":"0.2.2-rc.1","verdict":{"subject":"1.0.0","result":{"plugin":"eve-retried","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[{"stage":"boot","severity":"error","code":"apply-failed","message":"It threw."}],"verdict":"broken","stages":[]},"runUrl":"https://github.com/eve/retried/actions/runs/1052","at":1798908838000,"base":"ae2f4ded64ba10241a6087903c532b5867afe97f"}}],"onceBroken":[],"proposals":[],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908838013,"told":[]},{"host":"0.2.2-rc.1","since":1798908838429,"told":[]}],"seen":["run 1033.1","run 1052.1"],"home":{"repository":"eve/retried","url":"https://github.com/eve/retried","private":false,"archived":false,"hasIssues":true,"branch":"main","commit":"ad0bba768bd7acd54548912d58aafa5a7cc92e68","tree":"ae2f4ded64ba10241a6087903c532b5867afe97f"},"contents":{"tree":"ae2f4ded64ba10241a6087903c532b5867afe97f","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"eve-retried","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"4ea0acc985bc8f799539ee6e","open":{"number":1,"url":"https://github.com/eve/retried/issues/1"}}}');
INSERT INTO public.subscriptions VALUES (1004, 1003, 'ada/broken', false, '["ada/broken",false,"main",true,1798304037000,false]', '2026-12-26 16:53:57+00', '{"format":1,"version":"0.1.0","trials":[{"copy":"default","path":".","host":"0.2.2-rc.1","verdict":{"subject":"6d352a9d5bfb419ef1ab7e35ab251592b36b7341","result":{"plugin":"ada-broken","version":"1.0.0","dsh":"0.2.2-rc.1","path":".","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[{"stage":"boot","severity":"error","code":"apply-failed","message":"It threw."}],"verdict":"broken","stages":[]},"runUrl":"https://github.com/ada/broken/actions/runs/1053","at":1798908838000,"base":"6d352a9d5bfb419ef1ab7e35ab251592b36b7341"}},{"copy":"npm","path":".","host":"0.2.2-rc.1","verdict":{"subject":"1.0.0","result":{"plugin":"ada-broken","version":"1.0.0","dsh":"0.2.2-rc.1","gate":{"covered":true,"enforced":true,"unmet":{}},"findings":[{"stage":"boot","severity":"error","code":"apply-failed","message":"It threw."}],"verdict":"broken","stages":[]},"runUrl":"https://github.com/ada/broken/actions/runs/1053","at":1798908838000,"base":"6d352a9d5bfb419ef1ab7e35ab251592b36b7341"}}],"onceBroken":[],"proposals":[],"declined":{},"releases":[{"host":"0.2.1-rc.2","since":1798908838021,"told":[]},{"host":"0.2.2-rc.1","since":1798908838430,"told":[]}],"seen":["run 1042.1","run 1053.1"],"home":{"repository":"ada/broken","url":"https://github.com/ada/broken","private":false,"archived":false,"hasIssues":true,"branch":"main","commit":"33cf9bd48528ce3d096a5ea5f33d715ab4a32655","tree":"6d352a9d5bfb419ef1ab7e35ab251592b36b7341"},"contents":{"tree":"6d352a9d5bfb419ef1ab7e35ab251592b36b7341","workflow":{"path":".github/workflows/dsh-lockstep.yml","kind":"bot","notifies":false},"plugins":[{"name":"ada-broken","path":".","version":"1.0.0","private":false,"declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}},"npm":{"version":"1.0.0","declarations":{"peerDependencies":{"@deepseek-ai/dsh-tools":">=0.2.1-rc.2"},"dsh":{}}}}],"channels":["latest","next","alpha"],"hosts":[],"automerge":false},"issue":{"hash":"d6712103556786549695f9f7","open":{"number":1,"url":"https://github.com/ada/broken/issues/1"}}}');
INSERT INTO public.tasks VALUES ('app', 0, 0, '2027-01-02 17:23:57.69+00', 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('installation', 1023, 1023, NULL, 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('installation', 1003, 1003, NULL, 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('installation', 1017, 1017, NULL, 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('installation', 1011, 1011, NULL, 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('installation', 1027, 1027, NULL, 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('repository', 1018, 1017, NULL, 0, '{}', 0, true);
INSERT INTO public.tasks VALUES ('repository', 1021, 1023, '2027-01-02 16:55:28.445+00', 1, '{}', 1, false);
INSERT INTO public.tasks VALUES ('repository', 1012, 1011, '2027-01-02 17:03:58.5+00', 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('repository', 1009, 1011, '2027-01-02 17:23:58.535+00', 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('repository', 1006, 1003, '2027-01-02 17:23:58.536+00', 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('repository', 1004, 1003, '2027-01-02 17:23:58.644+00', 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('repository', 1001, 1003, '2027-01-02 17:23:58.713+00', 0, '{}', 0, false);
INSERT INTO public.tasks VALUES ('repository', 1015, 1017, '2027-01-02 16:54:12.027+00', 3, '{}', 4, false);
INSERT INTO public.tasks VALUES ('repository', 1025, 1027, '2027-01-02 16:54:10.244+00', 2, '{"{\"retry\":{\"comment\":1065,\"user\":\"eve\"}}"}', 3, false);
ALTER TABLE ONLY pgboss.bam
    ADD CONSTRAINT bam_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pgboss.instance
    ADD CONSTRAINT instance_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pgboss.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (name, id);
ALTER TABLE ONLY pgboss.job_common
    ADD CONSTRAINT job_common_pkey PRIMARY KEY (name, id);
ALTER TABLE ONLY pgboss.job_dependency
    ADD CONSTRAINT job_dependency_pkey PRIMARY KEY (child_name, child_id, parent_name, parent_id);
ALTER TABLE ONLY pgboss.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY pgboss.queue_stats
    ADD CONSTRAINT queue_stats_pkey PRIMARY KEY (id, captured_on);
ALTER TABLE ONLY pgboss.queue_stats_20270102
    ADD CONSTRAINT queue_stats_20270102_pkey PRIMARY KEY (id, captured_on);
ALTER TABLE ONLY pgboss.queue_stats_20270103
    ADD CONSTRAINT queue_stats_20270103_pkey PRIMARY KEY (id, captured_on);
ALTER TABLE ONLY pgboss.schedule
    ADD CONSTRAINT schedule_pkey PRIMARY KEY (name, key);
ALTER TABLE ONLY pgboss.subscription
    ADD CONSTRAINT subscription_pkey PRIMARY KEY (event, name);
ALTER TABLE ONLY pgboss.version
    ADD CONSTRAINT version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY pgboss.warning
    ADD CONSTRAINT warning_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.heads
    ADD CONSTRAINT heads_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.paces
    ADD CONSTRAINT paces_pkey PRIMARY KEY (installation);
ALTER TABLE ONLY public.queued_notices
    ADD CONSTRAINT queued_notices_pkey PRIMARY KEY (dsh, recipient);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.seen_releases
    ADD CONSTRAINT seen_releases_pkey PRIMARY KEY (dsh);
ALTER TABLE ONLY public.statuses
    ADD CONSTRAINT statuses_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (kind, id);
CREATE UNIQUE INDEX job_common_i1 ON pgboss.job_common USING btree (name, COALESCE(singleton_key, ''::text)) WHERE ((state = 'created'::pgboss.job_state) AND (policy = 'short'::text));
CREATE INDEX job_common_i10 ON pgboss.job_common USING btree (name, singleton_key, state DESC, created_on, id) INCLUDE (start_after) WHERE ((state < 'active'::pgboss.job_state) AND (NOT blocked) AND (policy = 'key_strict_fifo'::text));
CREATE INDEX job_common_i11 ON pgboss.job_common USING btree (name, priority DESC, created_on, start_after) WHERE ((state < 'active'::pgboss.job_state) AND (NOT blocked));
CREATE INDEX job_common_i12 ON pgboss.job_common USING btree (source_root_id) WHERE (source_root_id IS NOT NULL);
CREATE UNIQUE INDEX job_common_i13 ON pgboss.job_common USING btree (name, singleton_key) WHERE ((state = 'created'::pgboss.job_state) AND upsert_by_key);
CREATE INDEX job_common_i14 ON pgboss.job_common USING btree (name, state, blocked, start_after) WHERE (state = ANY (ARRAY['created'::pgboss.job_state, 'retry'::pgboss.job_state, 'active'::pgboss.job_state, 'failed'::pgboss.job_state]));
CREATE INDEX job_common_i15 ON pgboss.job_common USING btree (name, created_on);
CREATE INDEX job_common_i16 ON pgboss.job_common USING btree (name, completed_on) WHERE (completed_on IS NOT NULL);
CREATE INDEX job_common_i17 ON pgboss.job_common USING btree (name, singleton_key, created_on) WHERE ((state < 'active'::pgboss.job_state) AND (singleton_key IS NOT NULL));
CREATE UNIQUE INDEX job_common_i2 ON pgboss.job_common USING btree (name, COALESCE(singleton_key, ''::text)) WHERE ((state = 'active'::pgboss.job_state) AND (policy = 'singleton'::text));
CREATE UNIQUE INDEX job_common_i3 ON pgboss.job_common USING btree (name, state, COALESCE(singleton_key, ''::text)) WHERE ((state <= 'active'::pgboss.job_state) AND (policy = 'stately'::text));
CREATE UNIQUE INDEX job_common_i4 ON pgboss.job_common USING btree (name, singleton_on, COALESCE(singleton_key, ''::text)) WHERE ((state <> 'cancelled'::pgboss.job_state) AND (singleton_on IS NOT NULL));
CREATE UNIQUE INDEX job_common_i6 ON pgboss.job_common USING btree (name, COALESCE(singleton_key, ''::text)) WHERE ((state <= 'active'::pgboss.job_state) AND (policy = 'exclusive'::text));
CREATE INDEX job_common_i7 ON pgboss.job_common USING btree (name, group_id) WHERE ((state = 'active'::pgboss.job_state) AND (group_id IS NOT NULL));
CREATE UNIQUE INDEX job_common_i8 ON pgboss.job_common USING btree (name, singleton_key) WHERE ((state = ANY (ARRAY['active'::pgboss.job_state, 'retry'::pgboss.job_state, 'failed'::pgboss.job_state])) AND (policy = 'key_strict_fifo'::text));
CREATE INDEX job_common_i9 ON pgboss.job_common USING btree (name, id) WHERE (blocking AND (state = 'completed'::pgboss.job_state));
CREATE INDEX job_dep_parent_idx ON pgboss.job_dependency USING btree (parent_name, parent_id);
CREATE INDEX queue_stats_i1 ON ONLY pgboss.queue_stats USING btree (name, captured_on DESC) INCLUDE (deferred_count, queued_count, ready_count, active_count, failed_count, total_count);
CREATE INDEX queue_stats_20270102_name_captured_on_deferred_count_queued_idx ON pgboss.queue_stats_20270102 USING btree (name, captured_on DESC) INCLUDE (deferred_count, queued_count, ready_count, active_count, failed_count, total_count);
CREATE INDEX queue_stats_20270103_name_captured_on_deferred_count_queued_idx ON pgboss.queue_stats_20270103 USING btree (name, captured_on DESC) INCLUDE (deferred_count, queued_count, ready_count, active_count, failed_count, total_count);
CREATE INDEX warning_i1 ON pgboss.warning USING btree (created_on DESC);
CREATE INDEX statuses_revision_idx ON public.statuses USING btree (revision);
CREATE INDEX subscriptions_installation_idx ON public.subscriptions USING btree (installation);
CREATE INDEX tasks_installation_idx ON public.tasks USING btree (installation) WHERE is_queued;
CREATE INDEX tasks_priority_due_at_idx ON public.tasks USING btree (priority DESC, due_at) WHERE (NOT is_queued);
ALTER INDEX pgboss.job_pkey ATTACH PARTITION pgboss.job_common_pkey;
ALTER INDEX pgboss.queue_stats_i1 ATTACH PARTITION pgboss.queue_stats_20270102_name_captured_on_deferred_count_queued_idx;
ALTER INDEX pgboss.queue_stats_pkey ATTACH PARTITION pgboss.queue_stats_20270102_pkey;
ALTER INDEX pgboss.queue_stats_i1 ATTACH PARTITION pgboss.queue_stats_20270103_name_captured_on_deferred_count_queued_idx;
ALTER INDEX pgboss.queue_stats_pkey ATTACH PARTITION pgboss.queue_stats_20270103_pkey;
ALTER TABLE ONLY pgboss.job_common
    ADD CONSTRAINT dlq_fkey FOREIGN KEY (dead_letter) REFERENCES pgboss.queue(name) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY pgboss.job_common
    ADD CONSTRAINT q_fkey FOREIGN KEY (name) REFERENCES pgboss.queue(name) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY pgboss.queue
    ADD CONSTRAINT queue_dead_letter_fkey FOREIGN KEY (dead_letter) REFERENCES pgboss.queue(name);
ALTER TABLE ONLY pgboss.schedule
    ADD CONSTRAINT schedule_name_fkey FOREIGN KEY (name) REFERENCES pgboss.queue(name) ON DELETE CASCADE;
ALTER TABLE ONLY pgboss.subscription
    ADD CONSTRAINT subscription_name_fkey FOREIGN KEY (name) REFERENCES pgboss.queue(name) ON DELETE CASCADE;
