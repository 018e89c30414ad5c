-- The game of format2_game.py as saved on PostgreSQL, dumped with pg_dump --inserts.
-- It loads as the schema format2. Never edit it.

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
CREATE SCHEMA format2;
CREATE FUNCTION format2.entitydb_10_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock."unnoted" & 1024) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 10 AS anon_1, _touched."game_object_id" 
FROM _old AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 1024) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 10 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _old AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_10_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'tile.game_object_id must be a living entity'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 10 AS anon_1, _touched."game_object_id" 
FROM _new AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 1024) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 10 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _new AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_10_insert_key() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT ((SELECT 1 
FROM "tile" AS _other 
WHERE _other."x" = NEW."x" AND _other."y" = NEW."y" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL) THEN RETURN NULL; END IF; IF (current_setting('entitydb.deferring', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'tile is unique in (x, y), and another entity already has those values'; END IF; INSERT INTO entitydb_suspect VALUES (10, NEW.game_object_id); RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_10_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock."unnoted" & 1024) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 10 AS anon_1, _touched."game_object_id" 
FROM (TABLE _new EXCEPT TABLE _old) AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 1024) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 10 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, (TABLE _new EXCEPT TABLE _old) AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_10_update_key() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT ((SELECT 1 
FROM "tile" AS _other 
WHERE _other."x" = NEW."x" AND _other."y" = NEW."y" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL) THEN RETURN NULL; END IF; IF (current_setting('entitydb.deferring', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'tile is unique in (x, y), and another entity already has those values'; END IF; INSERT INTO entitydb_suspect VALUES (10, NEW.game_object_id); RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_1_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock."unnoted" & 2) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 1 AS anon_1, _touched."game_object_id" 
FROM _old AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 2) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 1 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _old AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_1_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" != -1 AND _touched."game_object_id" < (SELECT "entitydb_clock"."next_id" 
FROM "entitydb_clock")) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'entity ids are never reused; insert DEFAULT VALUES to get a new one'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 1 AS anon_1, _touched."game_object_id" 
FROM _new AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 2) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 1 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _new AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_2_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock."unnoted" & 4) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 2 AS anon_1, _touched."game_object_id" 
FROM _old AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 4) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 2 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _old AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_2_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'papers.game_object_id must be a living entity'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 2 AS anon_1, _touched."game_object_id" 
FROM _new AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 4) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 2 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _new AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_2_insert_key() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT ((SELECT 1 
FROM "papers" AS _other 
WHERE _other."name" = NEW."name" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL) THEN RETURN NULL; END IF; IF (current_setting('entitydb.deferring', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'papers is unique in (name), and another entity already has those values'; END IF; INSERT INTO entitydb_suspect VALUES (2, NEW.game_object_id); RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_2_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock."unnoted" & 4) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 2 AS anon_1, _touched."game_object_id" 
FROM (TABLE _new EXCEPT TABLE _old) AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 4) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 2 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, (TABLE _new EXCEPT TABLE _old) AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_2_update_key() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT ((SELECT 1 
FROM "papers" AS _other 
WHERE _other."name" = NEW."name" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL) THEN RETURN NULL; END IF; IF (current_setting('entitydb.deferring', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'papers is unique in (name), and another entity already has those values'; END IF; INSERT INTO entitydb_suspect VALUES (2, NEW.game_object_id); RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_3_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock."unnoted" & 8) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 3 AS anon_1, _touched."game_object_id" 
FROM _old AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 8) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 3 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _old AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_3_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'owes.game_object_id must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."source" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."source") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'owes.source must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."target" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."target") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'owes.target must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE (SELECT _old_link."source" != _touched."source" OR _old_link."target" != _touched."target" AS anon_1 
FROM "owes" AS _old_link 
WHERE _old_link."game_object_id" = _touched."game_object_id")) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'the ends of a owes link cannot be changed; unlink it, and link anew'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 3 AS anon_1, _touched."game_object_id" 
FROM _new AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 8) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 3 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _new AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_3_insert_key() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT ((SELECT 1 
FROM "owes" AS _other 
WHERE _other."source" = NEW."source" AND _other."target" = NEW."target" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL) THEN RETURN NULL; END IF; IF (current_setting('entitydb.deferring', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'owes is unique in (source, target), and another entity already has those values'; END IF; INSERT INTO entitydb_suspect VALUES (3, NEW.game_object_id); RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_3_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE _touched."source" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."source") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'owes.source must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE _touched."target" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."target") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'owes.target must be a living entity'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 3 AS anon_1, _touched."game_object_id" 
FROM (TABLE _new EXCEPT TABLE _old) AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 8) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 3 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, (TABLE _new EXCEPT TABLE _old) AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_3_update_key() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT ((SELECT 1 
FROM "owes" AS _other 
WHERE _other."source" = NEW."source" AND _other."target" = NEW."target" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL) THEN RETURN NULL; END IF; IF (current_setting('entitydb.deferring', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'owes is unique in (source, target), and another entity already has those values'; END IF; INSERT INTO entitydb_suspect VALUES (3, NEW.game_object_id); RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_4_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock."unnoted" & 16) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 4 AS anon_1, _touched."game_object_id" 
FROM _old AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 16) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 4 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _old AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_4_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'body.game_object_id must be a living entity'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 4 AS anon_1, _touched."game_object_id" 
FROM _new AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 16) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 4 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _new AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_4_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock."unnoted" & 16) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 4 AS anon_1, _touched."game_object_id" 
FROM (TABLE _new EXCEPT TABLE _old) AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 16) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 4 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, (TABLE _new EXCEPT TABLE _old) AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_5_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _old AS _touched WHERE true) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'refuel is an event log and only grows; use forget to shorten it'; END IF; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_5_insert_stamp() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; NEW.entitydb_order := greatest((SELECT max(entitydb_order) + 1 FROM "refuel"), (SELECT (2 * "entitydb_clock"."tick" + 1) - "entitydb_clock"."stepping" AS moment 
FROM "entitydb_clock") * 4294967296); NEW.tick := (SELECT "entitydb_clock"."tick" 
FROM "entitydb_clock"); RETURN NEW; END$$;
CREATE FUNCTION format2.entitydb_5_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE true) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'refuel is an event log and only grows; use forget to shorten it'; END IF; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_6_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _old AS _touched WHERE true) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'weather is a resource and always has one row; use UPDATE'; END IF; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_6_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE true) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'weather is a resource and always has one row; use UPDATE'; END IF; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_6_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock."unnoted" & 64) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 6 AS anon_1, 0 AS anon_2 
FROM (TABLE _new EXCEPT TABLE _old) AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 64) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 6 AS anon_1, string_agg((CAST(CAST(0 AS bigint) AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, (TABLE _new EXCEPT TABLE _old) AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_7_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _old AS _touched WHERE true) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'entitydb_delayed_f9ea430eec7f is an event log and only grows; use forget to shorten it'; END IF; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_7_insert_stamp() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; NEW.entitydb_order := greatest((SELECT max(entitydb_order) + 1 FROM "entitydb_delayed_f9ea430eec7f"), (SELECT (2 * "entitydb_clock"."tick" + 1) - "entitydb_clock"."stepping" AS moment 
FROM "entitydb_clock") * 4294967296); NEW.tick := (SELECT "entitydb_clock"."tick" 
FROM "entitydb_clock"); RETURN NEW; END$$;
CREATE FUNCTION format2.entitydb_7_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE true) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'entitydb_delayed_f9ea430eec7f is an event log and only grows; use forget to shorten it'; END IF; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_8_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock."unnoted" & 256) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 8 AS anon_1, _touched."game_object_id" 
FROM _old AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 256) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 8 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _old AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_8_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'view.game_object_id must be a living entity'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 8 AS anon_1, _touched."game_object_id" 
FROM _new AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 256) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 8 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _new AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_8_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock."unnoted" & 256) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 8 AS anon_1, _touched."game_object_id" 
FROM (TABLE _new EXCEPT TABLE _old) AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 256) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 8 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, (TABLE _new EXCEPT TABLE _old) AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_9_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock."unnoted" & 512) = 0 AS anon_1 
FROM "entitydb_clock" AS _clock) THEN RETURN NULL; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 9 AS anon_1, _touched."game_object_id" 
FROM _old AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 512) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 9 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _old AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_9_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'knows.game_object_id must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."source" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."source") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'knows.source must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."target" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."target") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'knows.target must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE (SELECT _old_link."source" != _touched."source" OR _old_link."target" != _touched."target" AS anon_1 
FROM "knows" AS _old_link 
WHERE _old_link."game_object_id" = _touched."game_object_id")) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'the ends of a knows link cannot be changed; unlink it, and link anew'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 9 AS anon_1, _touched."game_object_id" 
FROM _new AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 512) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 9 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, _new AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_9_insert_key() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT ((SELECT 1 
FROM "knows" AS _other 
WHERE _other."source" = NEW."source" AND _other."target" = NEW."target" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL OR (SELECT 1 
FROM "knows" AS _other 
WHERE _other."source" = NEW."target" AND _other."target" = NEW."source" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL) THEN RETURN NULL; END IF; IF (current_setting('entitydb.deferring', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'knows is unique in (source, target), and another entity already has those values'; END IF; INSERT INTO entitydb_suspect VALUES (9, NEW.game_object_id); RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_9_update() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE _touched."source" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."source") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'knows.source must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE _touched."target" IS NOT NULL AND (SELECT 1 
FROM "game_object" AS _entity 
WHERE _entity."game_object_id" = _touched."target") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'knows.target must be a living entity'; END IF; INSERT INTO "entitydb_pending" ("stepping", "type", "id") SELECT _clock."stepping", 9 AS anon_1, _touched."game_object_id" 
FROM (TABLE _new EXCEPT TABLE _old) AS _touched, "entitydb_clock" AS _clock 
WHERE (_clock."unnoted" & 512) = 0 ON CONFLICT DO NOTHING; INSERT INTO "entitydb_journal" ("tick", "type", "ids") SELECT _clock."tick", 9 AS anon_1, string_agg((CAST(_touched."game_object_id" AS text) COLLATE "C"), ',') AS aggregate_strings_1 
FROM "entitydb_clock" AS _clock, (TABLE _new EXCEPT TABLE _old) AS _touched 
WHERE _clock."stepping" = 0 GROUP BY _clock."tick"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_9_update_key() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT ((SELECT 1 
FROM "knows" AS _other 
WHERE _other."source" = NEW."source" AND _other."target" = NEW."target" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL OR (SELECT 1 
FROM "knows" AS _other 
WHERE _other."source" = NEW."target" AND _other."target" = NEW."source" AND _other."game_object_id" != NEW."game_object_id" 
 LIMIT 1) IS NOT NULL) THEN RETURN NULL; END IF; IF (current_setting('entitydb.deferring', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'knows is unique in (source, target), and another entity already has those values'; END IF; INSERT INTO entitydb_suspect VALUES (9, NEW.game_object_id); RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_add_point(points point[], x double precision, q double precision) RETURNS point[]
    LANGUAGE sql IMMUTABLE
    AS $$SELECT array_append(points, point(x, q))$$;
CREATE FUNCTION format2.entitydb_beta(draw bigint, a double precision, b double precision) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$DECLARE s bigint := greatest(draw, 1); BEGIN
            IF NOT (a > 0 AND a < 1e+300 AND b > 0 AND b < 1e+300) THEN RETURN NULL; END IF;
            RETURN (entitydb_next_beta(s, a, b)).value; END$$;
CREATE FUNCTION format2.entitydb_binomial(draw bigint, n bigint, p double precision) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$DECLARE s bigint := greatest(draw, 1); x record; k bigint := 0; rest float8; term float8; BEGIN
            IF NOT (n >= 0 AND p >= 0 AND p <= 1) THEN RETURN NULL; END IF;
            IF p < 1e-40 THEN RETURN 0; END IF;
            IF p > 0.5 THEN RETURN n - entitydb_binomial(s, n, 1 - p); END IF;
            IF n * p >= 30.0 THEN
                k := trunc(n * p);
                x := entitydb_next_beta(s, k, n - k + 1);
                IF x.value > p THEN RETURN entitydb_binomial(x.s, k - 1, p / x.value); END IF;
                RETURN k + entitydb_binomial(x.s, n - k, (p - x.value) / (1 - x.value));
            END IF;
            s := s * 742938285 % 2147483647; rest := (CAST(s AS float8) / 2147483647);
            term := exp(-2 * atanh(p / (2 - p)) * n);
            WHILE rest > term LOOP
                rest := rest - term;
                term := term * (n - k) * p / ((k + 1) * (1 - p));
                k := k + 1;
            END LOOP;
            RETURN k; END$$;
CREATE FUNCTION format2.entitydb_compare(a bigint, b double precision) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$BEGIN
        IF a < b OR b >= 9223372036854775808.0 THEN RETURN -1; ELSIF a > b THEN RETURN 1; END IF;
        RETURN sign(a - CAST(b AS bigint)); END$$;
CREATE FUNCTION format2.entitydb_despawn() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; IF NOT EXISTS (TABLE _old) OR NOT (NOT (EXISTS (SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed"))) THEN RETURN NULL; END IF; INSERT INTO "entitydb_doomed" ("id") SELECT _touched."game_object_id" 
FROM _old AS _touched; INSERT INTO "entitydb_doomed" ("id") SELECT _rows.id 
FROM (SELECT id FROM (WITH RECURSIVE _found(id) AS (SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed" UNION SELECT _next.id FROM _found, LATERAL (SELECT _t."game_object_id" FROM "owes" AS _t WHERE _t."source" = _found.id UNION ALL SELECT _t."game_object_id" FROM "owes" AS _t WHERE _t."target" = _found.id UNION ALL SELECT _t."game_object_id" FROM "knows" AS _t WHERE _t."source" = _found.id UNION ALL SELECT _t."game_object_id" FROM "knows" AS _t WHERE _t."target" = _found.id OFFSET 0) AS _next(id)) SELECT id FROM _found) AS _all) AS _rows 
WHERE true ON CONFLICT DO NOTHING; DELETE FROM "papers" WHERE ("papers"."game_object_id" = ANY (ARRAY(SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed"))); DELETE FROM "owes" WHERE ("owes"."game_object_id" = ANY (ARRAY(SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed"))); DELETE FROM "body" WHERE ("body"."game_object_id" = ANY (ARRAY(SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed"))); DELETE FROM "view" WHERE ("view"."game_object_id" = ANY (ARRAY(SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed"))); DELETE FROM "knows" WHERE ("knows"."game_object_id" = ANY (ARRAY(SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed"))); DELETE FROM "tile" WHERE ("tile"."game_object_id" = ANY (ARRAY(SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed"))); DELETE FROM "game_object" WHERE ("game_object"."game_object_id" = ANY (ARRAY(SELECT "entitydb_doomed"."id" 
FROM "entitydb_doomed"))); UPDATE "entitydb_clock" SET "next_id"=((SELECT max("entitydb_doomed"."id") AS max_1 
FROM "entitydb_doomed") + 1) WHERE "entitydb_clock"."next_id" <= (SELECT max("entitydb_doomed"."id") AS max_1 
FROM "entitydb_doomed"); DELETE FROM "entitydb_doomed"; RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_divide(a double precision, b double precision) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$BEGIN
        IF abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150 THEN RETURN a / b; END IF;
        IF b = 0 THEN RETURN NULL; ELSIF a = 0 THEN RETURN a / b; END IF;
        BEGIN RETURN a / b;
        EXCEPTION WHEN numeric_value_out_of_range THEN
            RETURN sign(a) * sign(b)
                * CAST(CASE WHEN abs(a) > abs(b) THEN 'Infinity' ELSE '0' END AS float8);
        END; END$$;
CREATE FUNCTION format2.entitydb_fail(message text, entity bigint) RETURNS text
    LANGUAGE plpgsql
    AS $$BEGIN RAISE EXCEPTION USING MESSAGE = message || coalesce(', on entity ' || entity, '');
        END$$;
CREATE FUNCTION format2.entitydb_fmod(a double precision, b double precision) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$DECLARE rest float8 := abs(a); unit float8 := abs(b); step float8 := abs(b); BEGIN
        IF unit = 0 OR NOT rest < 'Infinity' THEN RETURN NULL; END IF;
        IF rest < unit THEN RETURN a; END IF;
        WHILE step <= rest - step LOOP step := step + step; END LOOP;
        LOOP
            IF rest >= step THEN rest := rest - step; END IF;
            EXIT WHEN step = unit;
            step := step / 2;
        END LOOP;
        RETURN CASE WHEN a < 0 THEN -rest ELSE rest END; END$$;
CREATE FUNCTION format2.entitydb_gamma(draw bigint, a double precision, b double precision) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$DECLARE s bigint := greatest(draw, 1); x record; BEGIN
            IF NOT (a > 0 AND a < 1e+300 AND b > 0 AND b < 1e+300) THEN RETURN NULL; END IF;
            x := entitydb_next_gamma(s, a);
            RETURN entitydb_multiply(entitydb_multiply(x.value, CASE WHEN x.exponent > -700 THEN exp(x.exponent) ELSE 0 END), b); END$$;
CREATE FUNCTION format2.entitydb_lock() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format2'
    AS $$#variable_conflict use_column
BEGIN IF (current_schema() = TG_TABLE_SCHEMA AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); END IF; UPDATE entitydb_clock SET tick = tick
        WHERE xmin <> xid(pg_current_xact_id()) AND (pg_try_advisory_xact_lock(1701737577, CAST(tableoid AS integer)) OR pg_notify('entitydb_' || CAST(tableoid AS integer), '') IS NOT NULL);
        RETURN NULL; END$$;
CREATE FUNCTION format2.entitydb_median(terms double precision[]) RETURNS double precision
    LANGUAGE sql IMMUTABLE STRICT
    AS $$SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY term) FROM unnest(terms) AS term$$;
CREATE FUNCTION format2.entitydb_multiply(a double precision, b double precision) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$BEGIN
        IF abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150 THEN RETURN a * b; END IF;
        IF a = 0 OR b = 0 THEN RETURN a * b; END IF;
        BEGIN RETURN a * b;
        EXCEPTION WHEN numeric_value_out_of_range THEN
            RETURN sign(a) * sign(b)
                * CAST(CASE WHEN abs(a) > 1 AND abs(b) > 1 THEN 'Infinity' ELSE '0' END AS float8);
        END; END$$;
CREATE FUNCTION format2.entitydb_new_id(entities regclass) RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'format2'
    AS $_$#variable_conflict use_column
BEGIN IF (current_schema() = (SELECT nspname FROM pg_namespace JOIN pg_class AS _table ON relnamespace = pg_namespace.oid WHERE _table.oid = $1) AND current_setting('entitydb.client', true) = 'on') IS NOT TRUE THEN PERFORM set_config('search_path', quote_ident((SELECT nspname FROM pg_namespace JOIN pg_class AS _table ON relnamespace = pg_namespace.oid WHERE _table.oid = $1)) || ', pg_temp', true); END IF; RETURN greatest((SELECT next_id FROM entitydb_clock),
        (SELECT max(game_object_id) + 1 FROM game_object)); END$_$;
CREATE FUNCTION format2.entitydb_next_beta(INOUT s bigint, a double precision, b double precision, OUT value double precision) RETURNS record
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$DECLARE x record; y record; larger float8; BEGIN
            x := entitydb_next_gamma(s, a);
            y := entitydb_next_gamma(x.s, b);
            s := y.s;
            larger := greatest(x.exponent, y.exponent);
            value := entitydb_multiply(x.value, CASE WHEN x.exponent - larger > -700 THEN exp(x.exponent - larger) ELSE 0 END);
            value := entitydb_divide(
                value, value + entitydb_multiply(y.value, CASE WHEN y.exponent - larger > -700 THEN exp(y.exponent - larger) ELSE 0 END)); END$$;
CREATE FUNCTION format2.entitydb_next_gamma(INOUT s bigint, alpha double precision, OUT value double precision, OUT exponent double precision) RETURNS record
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$DECLARE d float8; z float8; v float8; BEGIN
            exponent := 0;
            IF alpha < 1 THEN
                s := s * 742938285 % 2147483647; exponent := ln((CAST(s AS float8) / 2147483647)) / greatest(alpha, 1e-300);
                alpha := alpha + 1;
            END IF;
            d := alpha - CAST(1 AS float8) / 3;
            LOOP
                s := s * 742938285 % 2147483647; z := sqrt(-2 * ln((CAST(s AS float8) / 2147483647)));
                s := s * 742938285 % 2147483647; z := z * cos(6.283185307179586 * (CAST(s AS float8) / 2147483647));
                v := 1 + z / (3 * sqrt(d));
                v := v * v * v;
                CONTINUE WHEN v <= 0;
                s := s * 742938285 % 2147483647; EXIT WHEN ln((CAST(s AS float8) / 2147483647)) < z * z / 2 + d * (1 - v + ln(v));
            END LOOP;
            value := d * v; END$$;
CREATE FUNCTION format2.entitydb_over(a double precision, b double precision) RETURNS double precision
    LANGUAGE sql IMMUTABLE
    AS $$SELECT CASE WHEN abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150 THEN a / b ELSE entitydb_divide(a, b) END$$;
CREATE FUNCTION format2.entitydb_poisson(draw bigint, mean double precision) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$DECLARE s bigint := greatest(draw, 1); x record; total bigint := 0; n bigint; k bigint := 0;
            rest float8; term float8; BEGIN
            IF NOT (mean >= 0 AND mean <= 1e+18) THEN RETURN NULL; END IF;
            WHILE mean >= 30.0 LOOP
                n := trunc(mean);
                x := entitydb_next_gamma(s, n);
                s := x.s;
                IF x.value >= mean THEN
                    RETURN total + entitydb_binomial(s, n - 1, mean / x.value);
                END IF;
                total := total + n;
                mean := mean - x.value;
            END LOOP;
            s := s * 742938285 % 2147483647; rest := (CAST(s AS float8) / 2147483647);
            term := exp(-mean);
            WHILE rest > term LOOP
                k := k + 1;
                rest := rest - term;
                term := term * mean / k;
            END LOOP;
            RETURN total + k; END$$;
CREATE FUNCTION format2.entitydb_power(a double precision, b double precision) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$BEGIN
        IF (a = 0 AND b < 0) OR (a < 0 AND b <> floor(b)) THEN RETURN NULL; END IF;
        IF a = 0 OR (abs(a) BETWEEN 1e-30 AND 1e30 AND abs(b) <= 10) THEN
            RETURN power(a, b);
        END IF;
        BEGIN RETURN power(a, b);
        EXCEPTION WHEN numeric_value_out_of_range THEN
            RETURN CASE WHEN (abs(a) > 1) <> (b > 0) THEN 0 END;
        END; END$$;
CREATE FUNCTION format2.entitydb_quantile(points point[]) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$DECLARE low float8; high float8; BEGIN
        SELECT min(p[1]), max(p[1]) INTO low, high FROM unnest(points) AS p;
        IF low <> high OR NOT low BETWEEN 0 AND 1 THEN
            RAISE EXCEPTION 'quantile(x, q) takes one q from 0 to 1, the same in every row.';
        END IF;
        RETURN (SELECT percentile_cont(low) WITHIN GROUP (ORDER BY p[0]) FROM unnest(points) AS p);
        END$$;
CREATE FUNCTION format2.entitydb_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = TG_ARGV[0]; END$$;
CREATE FUNCTION format2.entitydb_times(a double precision, b double precision) RETURNS double precision
    LANGUAGE sql IMMUTABLE
    AS $$SELECT CASE WHEN abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150 THEN a * b ELSE entitydb_multiply(a, b) END$$;
CREATE AGGREGATE format2.median(double precision) (
    SFUNC = array_append,
    STYPE = double precision[],
    FINALFUNC = format2.entitydb_median
);
CREATE AGGREGATE format2.quantile(point) (
    SFUNC = array_append,
    STYPE = point[],
    FINALFUNC = format2.entitydb_quantile
);
CREATE AGGREGATE format2.quantile(double precision, double precision) (
    SFUNC = format2.entitydb_add_point,
    STYPE = point[],
    FINALFUNC = format2.entitydb_quantile
);
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE format2.body (
    game_object_id bigint NOT NULL,
    at_x double precision NOT NULL,
    at_y double precision NOT NULL,
    fuel_level bigint DEFAULT (10)::bigint NOT NULL,
    fuel_most bigint DEFAULT (10)::bigint NOT NULL,
    CONSTRAINT "body.at_x must be finite" CHECK ((abs(at_x) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision)),
    CONSTRAINT "body.at_y must be finite" CHECK ((abs(at_y) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision))
)
WITH (fillfactor='45');
CREATE TABLE format2.entitydb_clock (
    tick bigint NOT NULL,
    stepping bigint NOT NULL,
    generation bigint NOT NULL,
    catalog bigint NOT NULL,
    unnoted bigint NOT NULL,
    "time" double precision NOT NULL,
    dt double precision NOT NULL,
    seed bigint NOT NULL,
    next_id bigint NOT NULL,
    draws bigint NOT NULL,
    cursors text NOT NULL
);
CREATE TABLE format2.entitydb_log_4 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    at_x double precision,
    at_y double precision,
    fuel_level bigint,
    fuel_most bigint
);
CREATE TABLE format2.entitydb_moment (
    tick bigint NOT NULL,
    half bigint NOT NULL,
    recorded bigint NOT NULL,
    inputs text NOT NULL,
    "time" double precision NOT NULL,
    dt double precision NOT NULL,
    seed bigint NOT NULL,
    next_id bigint NOT NULL,
    draws bigint NOT NULL,
    cursors text NOT NULL,
    compensated bigint,
    token double precision
);
CREATE VIEW format2.body_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.at_x,
    _then.at_y,
    _then.fuel_level,
    _then.fuel_most
   FROM ((format2.entitydb_moment _moment
     CROSS JOIN format2.entitydb_log_4 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.at_x,
            _then_1.at_y,
            _then_1.fuel_level,
            _then_1.fuel_most
           FROM format2.entitydb_log_4 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_head.entitydb_epoch = ( SELECT max(_epochs.entitydb_epoch) AS max_1
           FROM format2.entitydb_log_4 _epochs
          WHERE (_epochs.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0) AND (_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.at_x,
    _live.at_y,
    _live.fuel_level,
    _live.fuel_most
   FROM (format2.entitydb_clock _clock
     CROSS JOIN format2.body _live);
CREATE TABLE format2.entitydb_delayed_f9ea430eec7f (
    tick bigint,
    game_object_id bigint,
    entitydb_due bigint NOT NULL,
    entitydb_sender text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    entitydb_order bigint NOT NULL
);
CREATE TABLE format2.entitydb_doomed (
    id bigint NOT NULL
);
CREATE TABLE format2.entitydb_journal (
    serial bigint NOT NULL,
    token double precision DEFAULT random(),
    tick bigint,
    type bigint,
    ids text
);
ALTER TABLE format2.entitydb_journal ALTER COLUMN serial ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME format2.entitydb_journal_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE format2.entitydb_log_1 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL
);
CREATE TABLE format2.entitydb_log_10 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    x bigint,
    y bigint,
    wear bigint
);
CREATE TABLE format2.entitydb_log_2 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    name text COLLATE pg_catalog."C",
    serial uuid,
    born date,
    seen timestamp without time zone,
    rank text COLLATE pg_catalog."C",
    gear bigint,
    door_0 bigint,
    door_1 boolean,
    goal_x double precision,
    goal_y double precision
);
CREATE TABLE format2.entitydb_log_3 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    source bigint,
    target bigint,
    coins bigint
);
CREATE TABLE format2.entitydb_log_6 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    wind_x double precision,
    wind_y double precision
);
CREATE TABLE format2.entitydb_log_8 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    value double precision
);
CREATE TABLE format2.entitydb_log_9 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    source bigint,
    target bigint,
    trust double precision
);
CREATE TABLE format2.entitydb_pending (
    stepping bigint NOT NULL,
    type bigint NOT NULL,
    id bigint NOT NULL
);
CREATE TABLE format2.entitydb_suspect (
    type bigint,
    id bigint
);
CREATE TABLE format2.entitydb_type (
    number bigint NOT NULL,
    description text NOT NULL
);
CREATE TABLE format2.entitydb_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE format2.entitydb_world (
    record_every bigint,
    starting_values text NOT NULL,
    forgotten_at bigint,
    set_up text,
    identity text
);
CREATE TABLE format2.follower (
    since text
);
CREATE TABLE format2.game_object (
    game_object_id bigint DEFAULT format2.entitydb_new_id('format2.game_object'::regclass) NOT NULL,
    CONSTRAINT "entity ids count from 1" CHECK ((game_object_id > 0))
);
CREATE VIEW format2.game_object_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id
   FROM ((format2.entitydb_moment _moment
     CROSS JOIN format2.entitydb_log_1 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone
           FROM format2.entitydb_log_1 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_head.entitydb_epoch = ( SELECT max(_epochs.entitydb_epoch) AS max_1
           FROM format2.entitydb_log_1 _epochs
          WHERE (_epochs.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0) AND (_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id
   FROM (format2.entitydb_clock _clock
     CROSS JOIN format2.game_object _live);
CREATE TABLE format2.knows (
    game_object_id bigint NOT NULL,
    source bigint NOT NULL,
    target bigint NOT NULL,
    trust double precision DEFAULT '0.5'::double precision NOT NULL,
    CONSTRAINT "knows.trust must be finite" CHECK ((abs(trust) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision))
)
WITH (fillfactor='45');
CREATE VIEW format2.knows_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.source,
    _then.target,
    _then.trust
   FROM ((format2.entitydb_moment _moment
     CROSS JOIN format2.entitydb_log_9 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.source,
            _then_1.target,
            _then_1.trust
           FROM format2.entitydb_log_9 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_head.entitydb_epoch = ( SELECT max(_epochs.entitydb_epoch) AS max_1
           FROM format2.entitydb_log_9 _epochs
          WHERE (_epochs.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0) AND (_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.source,
    _live.target,
    _live.trust
   FROM (format2.entitydb_clock _clock
     CROSS JOIN format2.knows _live);
CREATE TABLE format2.owes (
    game_object_id bigint NOT NULL,
    source bigint NOT NULL,
    target bigint NOT NULL,
    coins bigint NOT NULL
)
WITH (fillfactor='45');
CREATE VIEW format2.owes_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.source,
    _then.target,
    _then.coins
   FROM ((format2.entitydb_moment _moment
     CROSS JOIN format2.entitydb_log_3 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.source,
            _then_1.target,
            _then_1.coins
           FROM format2.entitydb_log_3 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_head.entitydb_epoch = ( SELECT max(_epochs.entitydb_epoch) AS max_1
           FROM format2.entitydb_log_3 _epochs
          WHERE (_epochs.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0) AND (_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.source,
    _live.target,
    _live.coins
   FROM (format2.entitydb_clock _clock
     CROSS JOIN format2.owes _live);
CREATE TABLE format2.papers (
    game_object_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    serial uuid NOT NULL,
    born date NOT NULL,
    seen timestamp without time zone NOT NULL,
    rank text NOT NULL COLLATE pg_catalog."C",
    gear bigint NOT NULL,
    door_0 bigint NOT NULL,
    door_1 boolean NOT NULL,
    goal_x double precision,
    goal_y double precision,
    CONSTRAINT "papers.born must be in years 1 to 9999" CHECK (((born >= '0001-01-01'::date) AND (born < '10000-01-01'::date))),
    CONSTRAINT "papers.gear must hold only its flags" CHECK (((gear & (7)::bigint) = gear)),
    CONSTRAINT "papers.goal_x must be finite" CHECK ((abs(goal_x) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision)),
    CONSTRAINT "papers.goal_y must be finite" CHECK ((abs(goal_y) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision)),
    CONSTRAINT "papers.goal_y must be set with the rest" CHECK (((goal_y IS NULL) = (goal_x IS NULL))),
    CONSTRAINT "papers.rank must name a member of its enum" CHECK ((rank = ANY (ARRAY['scout'::text, 'guide'::text]))),
    CONSTRAINT "papers.seen must be in years 1 to 9999" CHECK (((seen >= '0001-01-01 00:00:00'::timestamp without time zone) AND (seen < '10000-01-01 00:00:00'::timestamp without time zone)))
)
WITH (fillfactor='45');
CREATE VIEW format2.papers_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.name,
    _then.serial,
    _then.born,
    _then.seen,
    _then.rank,
    _then.gear,
    _then.door_0,
    _then.door_1,
    _then.goal_x,
    _then.goal_y
   FROM ((format2.entitydb_moment _moment
     CROSS JOIN format2.entitydb_log_2 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.name,
            _then_1.serial,
            _then_1.born,
            _then_1.seen,
            _then_1.rank,
            _then_1.gear,
            _then_1.door_0,
            _then_1.door_1,
            _then_1.goal_x,
            _then_1.goal_y
           FROM format2.entitydb_log_2 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_head.entitydb_epoch = ( SELECT max(_epochs.entitydb_epoch) AS max_1
           FROM format2.entitydb_log_2 _epochs
          WHERE (_epochs.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0) AND (_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.name,
    _live.serial,
    _live.born,
    _live.seen,
    _live.rank,
    _live.gear,
    _live.door_0,
    _live.door_1,
    _live.goal_x,
    _live.goal_y
   FROM (format2.entitydb_clock _clock
     CROSS JOIN format2.papers _live);
CREATE TABLE format2.refuel (
    tick bigint,
    game_object_id bigint,
    amount bigint NOT NULL,
    entitydb_order bigint NOT NULL
);
CREATE VIEW format2.tick_history AS
 SELECT entitydb_moment.tick,
    entitydb_moment."time",
    entitydb_moment.dt
   FROM format2.entitydb_moment
  WHERE ((entitydb_moment.half = 0) AND (entitydb_moment.recorded = 1) AND (entitydb_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT entitydb_clock.tick,
    entitydb_clock."time",
    entitydb_clock.dt
   FROM format2.entitydb_clock;
CREATE TABLE format2.tile (
    game_object_id bigint NOT NULL,
    x bigint NOT NULL,
    y bigint NOT NULL,
    wear bigint DEFAULT (0)::bigint NOT NULL
)
WITH (fillfactor='45');
CREATE VIEW format2.tile_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.x,
    _then.y,
    _then.wear
   FROM ((format2.entitydb_moment _moment
     CROSS JOIN format2.entitydb_log_10 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.x,
            _then_1.y,
            _then_1.wear
           FROM format2.entitydb_log_10 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_head.entitydb_epoch = ( SELECT max(_epochs.entitydb_epoch) AS max_1
           FROM format2.entitydb_log_10 _epochs
          WHERE (_epochs.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0) AND (_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.x,
    _live.y,
    _live.wear
   FROM (format2.entitydb_clock _clock
     CROSS JOIN format2.tile _live);
CREATE TABLE format2.view (
    game_object_id bigint NOT NULL,
    value double precision NOT NULL,
    CONSTRAINT "view.value must be finite" CHECK ((abs(value) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision))
)
WITH (fillfactor='45');
CREATE VIEW format2.view_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.value
   FROM ((format2.entitydb_moment _moment
     CROSS JOIN format2.entitydb_log_8 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.value
           FROM format2.entitydb_log_8 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_head.entitydb_epoch = ( SELECT max(_epochs.entitydb_epoch) AS max_1
           FROM format2.entitydb_log_8 _epochs
          WHERE (_epochs.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0) AND (_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.value
   FROM (format2.entitydb_clock _clock
     CROSS JOIN format2.view _live);
CREATE TABLE format2.weather (
    wind_x double precision DEFAULT '0.5'::double precision NOT NULL,
    wind_y double precision DEFAULT '0.25'::double precision NOT NULL,
    CONSTRAINT "weather.wind_x must be finite" CHECK ((abs(wind_x) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision)),
    CONSTRAINT "weather.wind_y must be finite" CHECK ((abs(wind_y) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision))
)
WITH (fillfactor='45');
CREATE VIEW format2.weather_history AS
 SELECT _moment.tick,
    _then.wind_x,
    _then.wind_y
   FROM ((format2.entitydb_moment _moment
     CROSS JOIN format2.entitydb_log_6 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.wind_x,
            _then_1.wind_y
           FROM format2.entitydb_log_6 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_head.entitydb_epoch = ( SELECT max(_epochs.entitydb_epoch) AS max_1
           FROM format2.entitydb_log_6 _epochs
          WHERE (_epochs.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0) AND (_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format2.entitydb_clock)))
UNION ALL
 SELECT _clock.tick,
    _live.wind_x,
    _live.wind_y
   FROM (format2.entitydb_clock _clock
     CROSS JOIN format2.weather _live);
INSERT INTO format2.body VALUES (2, 10.5, 9, 4, 10);
INSERT INTO format2.body VALUES (1, 9, 6, 8, 10);
INSERT INTO format2.body VALUES (3, 9, 9, 10, 10);
INSERT INTO format2.entitydb_clock VALUES (6, 0, 6, 1, 0, 6, 1, 11, 6, 0, '{"refuel": ["refuel", 42949672960]}');
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (1, 1, 3, 'drift', 1, 8589934592);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (1, 2, 3, 'drift', 3, 8589934593);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (2, 1, 4, 'drift', 0, 17179869184);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (2, 2, 4, 'drift', 2, 17179869185);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (3, 1, 5, 'drift', 2, 25769803776);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (3, 2, 5, 'drift', 1, 25769803777);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (4, 1, 6, 'drift', 1, 34359738368);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (4, 2, 6, 'drift', 2, 34359738369);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (5, 1, 7, 'drift', 1, 42949672960);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (5, 2, 7, 'drift', 1, 42949672961);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (6, 1, 8, 'drift', 3, 51539607552);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (6, 2, 8, 'drift', 4, 51539607553);
INSERT INTO format2.entitydb_delayed_f9ea430eec7f VALUES (6, 3, 7, '', 100, 55834574848);
INSERT INTO format2.entitydb_journal VALUES (17, 0.7904702235029337, 0, 0, '0');
INSERT INTO format2.entitydb_journal VALUES (18, 0.1348228950833903, 0, 6, '0');
INSERT INTO format2.entitydb_journal VALUES (19, 0.10911269805536428, 1, 10, '11,18');
INSERT INTO format2.entitydb_journal VALUES (20, 0.35903573937253697, 2, 10, '11,15');
INSERT INTO format2.entitydb_journal VALUES (21, 0.14803003834807127, 3, 10, '9,16');
INSERT INTO format2.entitydb_journal VALUES (22, 0.2868939544638194, 3, 1, '22');
INSERT INTO format2.entitydb_journal VALUES (23, 0.9886423720404529, 3, 3, '22');
INSERT INTO format2.entitydb_journal VALUES (24, 0.6272042656827705, 4, 10, '14,21');
INSERT INTO format2.entitydb_journal VALUES (25, 0.3143060509631912, 5, 10, '9,19');
INSERT INTO format2.entitydb_journal VALUES (26, 0.9850882465684225, 6, 10, '12,15');
INSERT INTO format2.entitydb_journal VALUES (27, 0.03473028557673419, 6, 9, '5');
INSERT INTO format2.entitydb_journal VALUES (28, 0.6486896555665851, 6, 1, '5');
INSERT INTO format2.entitydb_journal VALUES (29, 0.13624466759660847, 6, 4, '3');
INSERT INTO format2.entitydb_log_1 VALUES (0, 1, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 2, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 3, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 4, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 5, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 6, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 7, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 8, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 9, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 10, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 11, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 12, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 13, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 14, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 15, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 16, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 17, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 18, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 19, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 20, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 21, 0, 0, 0);
INSERT INTO format2.entitydb_log_1 VALUES (0, 22, 0, 7, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 6, 0, 0, 0, 0, 0, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 7, 0, 0, 0, 0, 1, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 8, 0, 0, 0, 0, 2, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 9, 0, 0, 0, 0, 3, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 10, 0, 0, 0, 1, 0, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 11, 0, 0, 0, 1, 1, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 12, 0, 0, 0, 1, 2, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 13, 0, 0, 0, 1, 3, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 14, 0, 0, 0, 2, 0, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 15, 0, 0, 0, 2, 1, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 16, 0, 0, 0, 2, 2, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 17, 0, 0, 0, 2, 3, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 18, 0, 0, 0, 3, 0, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 19, 0, 0, 0, 3, 1, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 20, 0, 0, 0, 3, 2, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 21, 0, 0, 0, 3, 3, 0);
INSERT INTO format2.entitydb_log_10 VALUES (0, 11, 2, 0, 0, 1, 1, 10);
INSERT INTO format2.entitydb_log_10 VALUES (0, 18, 2, 0, 0, 3, 0, 9);
INSERT INTO format2.entitydb_log_10 VALUES (0, 11, 4, 0, 0, 1, 1, 18);
INSERT INTO format2.entitydb_log_10 VALUES (0, 15, 4, 0, 0, 2, 1, 9);
INSERT INTO format2.entitydb_log_10 VALUES (0, 9, 6, 0, 0, 0, 3, 8);
INSERT INTO format2.entitydb_log_10 VALUES (0, 16, 6, 0, 0, 2, 2, 7);
INSERT INTO format2.entitydb_log_10 VALUES (0, 14, 8, 0, 0, 2, 0, 8);
INSERT INTO format2.entitydb_log_10 VALUES (0, 21, 8, 0, 0, 3, 3, 6);
INSERT INTO format2.entitydb_log_10 VALUES (0, 9, 10, 0, 0, 0, 3, 13);
INSERT INTO format2.entitydb_log_10 VALUES (0, 19, 10, 0, 0, 3, 1, 7);
INSERT INTO format2.entitydb_log_10 VALUES (0, 12, 12, 0, 0, 1, 2, 8);
INSERT INTO format2.entitydb_log_10 VALUES (0, 15, 12, 0, 0, 2, 1, 13);
INSERT INTO format2.entitydb_log_2 VALUES (0, 1, 0, 0, 0, 'é ''x'' 🐺', '80000000-0000-0000-0000-000000000001', '0001-02-03', '2030-12-31 23:59:00.00025', 'guide', 5, 7, true, NULL, NULL);
INSERT INTO format2.entitydb_log_3 VALUES (0, 22, 0, 7, 0, 1, 3, 5);
INSERT INTO format2.entitydb_log_4 VALUES (0, 1, 0, 0, 0, 0, 0, 10, 10);
INSERT INTO format2.entitydb_log_4 VALUES (0, 2, 0, 0, 0, 3, 4, 10, 10);
INSERT INTO format2.entitydb_log_4 VALUES (2, 2, 0, 0, 0, 3.75, 4.5, 9, 10);
INSERT INTO format2.entitydb_log_4 VALUES (2, 1, 0, 0, 0, 1.5, 1, 10, 10);
INSERT INTO format2.entitydb_log_4 VALUES (4, 2, 0, 0, 0, 5.25, 5.5, 8, 10);
INSERT INTO format2.entitydb_log_4 VALUES (4, 1, 0, 0, 0, 2.25, 1.5, 9, 10);
INSERT INTO format2.entitydb_log_4 VALUES (6, 2, 0, 0, 0, 6, 6, 7, 10);
INSERT INTO format2.entitydb_log_4 VALUES (6, 1, 0, 0, 0, 4.5, 3, 8, 10);
INSERT INTO format2.entitydb_log_4 VALUES (8, 2, 0, 0, 0, 7.5, 7, 6, 10);
INSERT INTO format2.entitydb_log_4 VALUES (8, 1, 0, 0, 0, 6.75, 4.5, 8, 10);
INSERT INTO format2.entitydb_log_4 VALUES (10, 2, 0, 0, 0, 8.25, 7.5, 5, 10);
INSERT INTO format2.entitydb_log_4 VALUES (10, 1, 0, 0, 0, 7.5, 5, 7, 10);
INSERT INTO format2.entitydb_log_4 VALUES (12, 2, 0, 0, 0, 10.5, 9, 4, 10);
INSERT INTO format2.entitydb_log_4 VALUES (12, 1, 0, 0, 0, 9, 6, 8, 10);
INSERT INTO format2.entitydb_log_6 VALUES (0, 0, 0, 0, 0, 0.5, 0.25);
INSERT INTO format2.entitydb_log_6 VALUES (0, 0, 1, 0, 0, 0.75, 0.5);
INSERT INTO format2.entitydb_log_8 VALUES (0, 1, 0, 0, 0, 0);
INSERT INTO format2.entitydb_log_8 VALUES (0, 2, 0, 0, 0, 8);
INSERT INTO format2.entitydb_log_8 VALUES (0, 3, 0, 0, 0, 16);
INSERT INTO format2.entitydb_log_8 VALUES (2, 1, 0, 0, 0, 2);
INSERT INTO format2.entitydb_log_8 VALUES (2, 2, 0, 0, 0, 7);
INSERT INTO format2.entitydb_log_8 VALUES (2, 3, 0, 0, 0, 15);
INSERT INTO format2.entitydb_log_8 VALUES (4, 1, 0, 0, 0, 3.25);
INSERT INTO format2.entitydb_log_8 VALUES (4, 2, 0, 0, 0, 6.75);
INSERT INTO format2.entitydb_log_8 VALUES (4, 3, 0, 0, 0, 14);
INSERT INTO format2.entitydb_log_8 VALUES (6, 1, 0, 0, 0, 4.125);
INSERT INTO format2.entitydb_log_8 VALUES (6, 2, 0, 0, 0, 6.78125);
INSERT INTO format2.entitydb_log_8 VALUES (6, 3, 0, 0, 0, 13.09375);
INSERT INTO format2.entitydb_log_8 VALUES (8, 1, 0, 0, 0, 4.7890625);
INSERT INTO format2.entitydb_log_8 VALUES (8, 2, 0, 0, 0, 6.90625);
INSERT INTO format2.entitydb_log_8 VALUES (8, 3, 0, 0, 0, 12.3046875);
INSERT INTO format2.entitydb_log_8 VALUES (10, 1, 0, 0, 0, 5.318359375);
INSERT INTO format2.entitydb_log_8 VALUES (10, 2, 0, 0, 0, 7.0517578125);
INSERT INTO format2.entitydb_log_8 VALUES (10, 3, 0, 0, 0, 11.6298828125);
INSERT INTO format2.entitydb_log_8 VALUES (12, 1, 0, 0, 0, 5.751708984375);
INSERT INTO format2.entitydb_log_8 VALUES (12, 2, 0, 0, 0, 7.190673828125);
INSERT INTO format2.entitydb_log_8 VALUES (12, 3, 0, 0, 0, 11.0576171875);
INSERT INTO format2.entitydb_log_9 VALUES (0, 4, 0, 0, 0, 2, 1, 0.25);
INSERT INTO format2.entitydb_log_9 VALUES (0, 5, 0, 0, 0, 2, 3, 0.125);
INSERT INTO format2.entitydb_moment VALUES (0, 0, 1, '', 0, 1, 11, 22, 0, '{"refuel": ["refuel", 0]}', 0, 0.5294109627729571);
INSERT INTO format2.entitydb_moment VALUES (0, 1, 0, '6', 0, 1, 11, 22, 0, '{"refuel": ["refuel", 0]}', NULL, NULL);
INSERT INTO format2.entitydb_moment VALUES (1, 0, 1, '', 1, 1, 11, 22, 0, '{"refuel": ["refuel", 4294967296]}', 0, 0.5732547252478188);
INSERT INTO format2.entitydb_moment VALUES (2, 0, 1, '', 2, 1, 11, 22, 0, '{"refuel": ["refuel", 4294967296]}', 0, 0.6054584439011408);
INSERT INTO format2.entitydb_moment VALUES (3, 0, 1, '', 3, 1, 11, 22, 0, '{"refuel": ["refuel", 4294967296]}', 0, 0.2088760771451732);
INSERT INTO format2.entitydb_moment VALUES (3, 1, 0, '1,3', 3, 1, 11, 23, 0, '{"\tentitydb_delayed_f9ea430eec7f": ["entitydb_delayed_f9ea430eec7f", [17179869185, 25769803777]], "\trefuel": ["refuel", [25769803777, 30064771072]], "refuel": ["refuel", 4294967296]}', NULL, NULL);
INSERT INTO format2.entitydb_moment VALUES (4, 0, 1, '', 4, 1, 11, 23, 0, '{"\tentitydb_delayed_f9ea430eec7f": ["entitydb_delayed_f9ea430eec7f", [25769803777]], "refuel": ["refuel", 30064771072]}', 0, 0.4904937004783865);
INSERT INTO format2.entitydb_moment VALUES (5, 0, 1, '', 5, 1, 11, 23, 0, '{"refuel": ["refuel", 34359738368]}', 0, 0.994249404840583);
INSERT INTO format2.entitydb_moment VALUES (6, 0, 1, '', 6, 1, 11, 23, 0, '{"refuel": ["refuel", 42949672960]}', 0, 0.7509010717909073);
INSERT INTO format2.entitydb_pending VALUES (0, 9, 5);
INSERT INTO format2.entitydb_pending VALUES (0, 1, 5);
INSERT INTO format2.entitydb_pending VALUES (0, 4, 3);
INSERT INTO format2.entitydb_type VALUES (1, '{"name": "game_object", "role": "entities", "columns": []}');
INSERT INTO format2.entitydb_type VALUES (2, '{"name": "papers", "role": "component", "unique": ["name"], "columns": [{"name": "name", "kind": "str"}, {"name": "serial", "kind": "uuid"}, {"name": "born", "kind": "date"}, {"name": "seen", "kind": "datetime"}, {"name": "rank", "kind": "enum", "members": ["scout", "guide"]}, {"name": "gear", "kind": "flag", "members": ["ROPE=1", "LAMP=2", "MAP=4"]}, {"name": "door_0", "kind": "int", "path": "door.0"}, {"name": "door_1", "kind": "bool", "path": "door.1"}, {"name": "goal_x", "kind": "float", "optional": true, "path": "goal?.x"}, {"name": "goal_y", "kind": "float", "optional": true, "path": "goal?.y"}]}');
INSERT INTO format2.entitydb_type VALUES (3, '{"name": "owes", "role": "component", "link": "directed", "columns": [{"name": "source", "kind": "entity", "on_despawn": "cascade"}, {"name": "target", "kind": "entity", "on_despawn": "cascade"}, {"name": "coins", "kind": "int"}]}');
INSERT INTO format2.entitydb_type VALUES (4, '{"name": "body", "role": "component", "space": ["at_x", "at_y"], "columns": [{"name": "at_x", "kind": "float", "path": "at.x"}, {"name": "at_y", "kind": "float", "path": "at.y"}, {"name": "fuel_level", "kind": "int", "default": 10, "path": "fuel.level"}, {"name": "fuel_most", "kind": "int", "default": 10, "path": "fuel.most"}]}');
INSERT INTO format2.entitydb_type VALUES (5, '{"name": "refuel", "role": "event", "columns": [{"name": "amount", "kind": "int"}]}');
INSERT INTO format2.entitydb_type VALUES (6, '{"name": "weather", "role": "resource", "columns": [{"name": "wind_x", "kind": "float", "default": 0.5, "path": "wind.x"}, {"name": "wind_y", "kind": "float", "default": 0.25, "path": "wind.y"}]}');
INSERT INTO format2.entitydb_type VALUES (7, '{"name": "entitydb_delayed_f9ea430eec7f", "role": "event", "source": "refuel", "on": "delayed", "columns": [{"name": "entitydb_due", "kind": "int", "index": true}, {"name": "entitydb_sender", "kind": "str"}, {"name": "amount", "kind": "int"}]}');
INSERT INTO format2.entitydb_type VALUES (8, '{"name": "view", "role": "component", "columns": [{"name": "value", "kind": "float"}]}');
INSERT INTO format2.entitydb_type VALUES (9, '{"name": "knows", "role": "component", "link": "symmetric", "columns": [{"name": "source", "kind": "entity", "on_despawn": "cascade"}, {"name": "target", "kind": "entity", "on_despawn": "cascade"}, {"name": "trust", "kind": "float", "default": 0.5}]}');
INSERT INTO format2.entitydb_type VALUES (10, '{"name": "tile", "role": "component", "space": ["x", "y"], "unique": ["x", "y"], "columns": [{"name": "x", "kind": "int"}, {"name": "y", "kind": "int"}, {"name": "wear", "kind": "int", "default": 0}]}');
INSERT INTO format2.entitydb_version VALUES ('2');
INSERT INTO format2.entitydb_world VALUES (1, '{"seed": 11, "resources": {"weather": {"wind_x": 0.5, "wind_y": 0.25}}, "revisions": []}', NULL, '{"tick": 0, "events": {"5": 4294967296, "7": 0}}', 'f0ffc61e466b4c158f9e2abb758e6b6e');
INSERT INTO format2.follower VALUES ('5.25.0.8607211552be.88ade811088f');
INSERT INTO format2.game_object VALUES (1);
INSERT INTO format2.game_object VALUES (2);
INSERT INTO format2.game_object VALUES (3);
INSERT INTO format2.game_object VALUES (4);
INSERT INTO format2.game_object VALUES (6);
INSERT INTO format2.game_object VALUES (7);
INSERT INTO format2.game_object VALUES (8);
INSERT INTO format2.game_object VALUES (9);
INSERT INTO format2.game_object VALUES (10);
INSERT INTO format2.game_object VALUES (11);
INSERT INTO format2.game_object VALUES (12);
INSERT INTO format2.game_object VALUES (13);
INSERT INTO format2.game_object VALUES (14);
INSERT INTO format2.game_object VALUES (15);
INSERT INTO format2.game_object VALUES (16);
INSERT INTO format2.game_object VALUES (17);
INSERT INTO format2.game_object VALUES (18);
INSERT INTO format2.game_object VALUES (19);
INSERT INTO format2.game_object VALUES (20);
INSERT INTO format2.game_object VALUES (21);
INSERT INTO format2.game_object VALUES (22);
INSERT INTO format2.knows VALUES (4, 2, 1, 0.25);
INSERT INTO format2.owes VALUES (22, 1, 3, 5);
INSERT INTO format2.papers VALUES (1, 'é ''x'' 🐺', '80000000-0000-0000-0000-000000000001', '0001-02-03', '2030-12-31 23:59:00.00025', 'guide', 5, 7, true, NULL, NULL);
INSERT INTO format2.refuel VALUES (0, 1, 1, 4294967296);
INSERT INTO format2.refuel VALUES (3, 1, 1, 25769803776);
INSERT INTO format2.refuel VALUES (3, 2, 3, 25769803777);
INSERT INTO format2.refuel VALUES (3, 2, 1000, 30064771072);
INSERT INTO format2.refuel VALUES (4, 1, 0, 34359738368);
INSERT INTO format2.refuel VALUES (5, 1, 2, 42949672960);
INSERT INTO format2.refuel VALUES (6, 1, 1, 51539607552);
INSERT INTO format2.refuel VALUES (6, 2, 2, 51539607553);
INSERT INTO format2.tile VALUES (6, 0, 0, 0);
INSERT INTO format2.tile VALUES (7, 0, 1, 0);
INSERT INTO format2.tile VALUES (8, 0, 2, 0);
INSERT INTO format2.tile VALUES (10, 1, 0, 0);
INSERT INTO format2.tile VALUES (13, 1, 3, 0);
INSERT INTO format2.tile VALUES (17, 2, 3, 0);
INSERT INTO format2.tile VALUES (20, 3, 2, 0);
INSERT INTO format2.tile VALUES (18, 3, 0, 9);
INSERT INTO format2.tile VALUES (11, 1, 1, 18);
INSERT INTO format2.tile VALUES (16, 2, 2, 7);
INSERT INTO format2.tile VALUES (14, 2, 0, 8);
INSERT INTO format2.tile VALUES (21, 3, 3, 6);
INSERT INTO format2.tile VALUES (9, 0, 3, 13);
INSERT INTO format2.tile VALUES (19, 3, 1, 7);
INSERT INTO format2.tile VALUES (12, 1, 2, 8);
INSERT INTO format2.tile VALUES (15, 2, 1, 13);
INSERT INTO format2.view VALUES (1, 5.751708984375);
INSERT INTO format2.view VALUES (2, 7.190673828125);
INSERT INTO format2.view VALUES (3, 11.0576171875);
INSERT INTO format2.weather VALUES (0.75, 0.5);
SELECT pg_catalog.setval('format2.entitydb_journal_serial_seq', 29, true);
ALTER TABLE ONLY format2.body
    ADD CONSTRAINT body_pkey PRIMARY KEY (game_object_id);
ALTER TABLE ONLY format2.entitydb_delayed_f9ea430eec7f
    ADD CONSTRAINT entitydb_delayed_f9ea430eec7f_pkey PRIMARY KEY (entitydb_order);
ALTER TABLE ONLY format2.entitydb_doomed
    ADD CONSTRAINT entitydb_doomed_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format2.entitydb_journal
    ADD CONSTRAINT entitydb_journal_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY format2.entitydb_log_10
    ADD CONSTRAINT entitydb_log_10_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);
ALTER TABLE ONLY format2.entitydb_log_1
    ADD CONSTRAINT entitydb_log_1_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);
ALTER TABLE ONLY format2.entitydb_log_2
    ADD CONSTRAINT entitydb_log_2_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);
ALTER TABLE ONLY format2.entitydb_log_3
    ADD CONSTRAINT entitydb_log_3_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);
ALTER TABLE ONLY format2.entitydb_log_4
    ADD CONSTRAINT entitydb_log_4_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);
ALTER TABLE ONLY format2.entitydb_log_6
    ADD CONSTRAINT entitydb_log_6_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);
ALTER TABLE ONLY format2.entitydb_log_8
    ADD CONSTRAINT entitydb_log_8_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);
ALTER TABLE ONLY format2.entitydb_log_9
    ADD CONSTRAINT entitydb_log_9_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);
ALTER TABLE ONLY format2.entitydb_moment
    ADD CONSTRAINT entitydb_moment_pkey PRIMARY KEY (tick, half);
ALTER TABLE ONLY format2.entitydb_pending
    ADD CONSTRAINT entitydb_pending_pkey PRIMARY KEY (stepping, type, id);
ALTER TABLE ONLY format2.entitydb_type
    ADD CONSTRAINT entitydb_type_pkey PRIMARY KEY (number);
ALTER TABLE ONLY format2.entitydb_version
    ADD CONSTRAINT entitydb_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY format2.game_object
    ADD CONSTRAINT game_object_pkey PRIMARY KEY (game_object_id);
ALTER TABLE ONLY format2.knows
    ADD CONSTRAINT knows_pkey PRIMARY KEY (game_object_id);
ALTER TABLE ONLY format2.owes
    ADD CONSTRAINT owes_pkey PRIMARY KEY (game_object_id);
ALTER TABLE ONLY format2.papers
    ADD CONSTRAINT papers_pkey PRIMARY KEY (game_object_id);
ALTER TABLE ONLY format2.refuel
    ADD CONSTRAINT refuel_pkey PRIMARY KEY (entitydb_order);
ALTER TABLE ONLY format2.tile
    ADD CONSTRAINT tile_pkey PRIMARY KEY (game_object_id);
ALTER TABLE ONLY format2.view
    ADD CONSTRAINT view_pkey PRIMARY KEY (game_object_id);
CREATE INDEX entitydb_index_10_36637ae3a0bd ON format2.tile USING btree (y, x);
CREATE INDEX entitydb_index_10_8164c53b9770 ON format2.tile USING btree (x, y);
CREATE INDEX entitydb_index_2_1c429aa3f774 ON format2.papers USING spgist (name);
CREATE INDEX entitydb_index_3_33c9aa002437 ON format2.owes USING btree (target, source);
CREATE INDEX entitydb_index_3_bad7b155963e ON format2.owes USING btree (source, target);
CREATE INDEX entitydb_index_7_9f0dd6b730f2 ON format2.entitydb_delayed_f9ea430eec7f USING btree (entitydb_due);
CREATE INDEX entitydb_index_9_33c9aa002437 ON format2.knows USING btree (target, source);
CREATE INDEX entitydb_index_9_bad7b155963e ON format2.knows USING btree (source, target);
CREATE TRIGGER entitydb_10_delete AFTER DELETE ON format2.tile REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_10_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_10_delete();
CREATE TRIGGER entitydb_10_insert AFTER INSERT ON format2.tile REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_10_insert,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_10_insert();
CREATE TRIGGER entitydb_10_insert_key AFTER INSERT ON format2.tile FOR EACH ROW WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_10_insert_key,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_10_insert_key();
CREATE TRIGGER entitydb_10_update AFTER UPDATE ON format2.tile REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_10_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_10_update();
CREATE TRIGGER entitydb_10_update_fixed BEFORE UPDATE OF game_object_id ON format2.tile FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_10_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_refuse('tile.game_object_id cannot be changed');
CREATE TRIGGER entitydb_10_update_key AFTER UPDATE OF x, y ON format2.tile FOR EACH ROW WHEN (((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_10_update_key,'::text) = 0) AND ((new.x IS DISTINCT FROM old.x) OR (new.y IS DISTINCT FROM old.y)))) EXECUTE FUNCTION format2.entitydb_10_update_key();
CREATE TRIGGER entitydb_1_delete AFTER DELETE ON format2.game_object REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_1_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_1_delete();
CREATE TRIGGER entitydb_1_insert AFTER INSERT ON format2.game_object REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_1_insert,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_1_insert();
CREATE TRIGGER entitydb_1_update_fixed BEFORE UPDATE OF game_object_id ON format2.game_object FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_1_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_refuse('game_object.game_object_id cannot be changed');
CREATE TRIGGER entitydb_2_delete AFTER DELETE ON format2.papers REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_2_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_2_delete();
CREATE TRIGGER entitydb_2_insert AFTER INSERT ON format2.papers REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_2_insert,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_2_insert();
CREATE TRIGGER entitydb_2_insert_key AFTER INSERT ON format2.papers FOR EACH ROW WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_2_insert_key,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_2_insert_key();
CREATE TRIGGER entitydb_2_update AFTER UPDATE ON format2.papers REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_2_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_2_update();
CREATE TRIGGER entitydb_2_update_fixed BEFORE UPDATE OF game_object_id ON format2.papers FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_2_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_refuse('papers.game_object_id cannot be changed');
CREATE TRIGGER entitydb_2_update_key AFTER UPDATE OF name ON format2.papers FOR EACH ROW WHEN (((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_2_update_key,'::text) = 0) AND (new.name IS DISTINCT FROM old.name))) EXECUTE FUNCTION format2.entitydb_2_update_key();
CREATE TRIGGER entitydb_3_delete AFTER DELETE ON format2.owes REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_3_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_3_delete();
CREATE TRIGGER entitydb_3_insert AFTER INSERT ON format2.owes REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_3_insert,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_3_insert();
CREATE TRIGGER entitydb_3_insert_key AFTER INSERT ON format2.owes FOR EACH ROW WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_3_insert_key,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_3_insert_key();
CREATE TRIGGER entitydb_3_update AFTER UPDATE ON format2.owes REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_3_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_3_update();
CREATE TRIGGER entitydb_3_update_constant BEFORE UPDATE OF source, target ON format2.owes FOR EACH ROW WHEN ((((new.source IS DISTINCT FROM old.source) OR (new.target IS DISTINCT FROM old.target)) AND (strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_3_update,'::text) = 0))) EXECUTE FUNCTION format2.entitydb_refuse('the ends of a owes link cannot be changed; unlink it, and link anew');
CREATE TRIGGER entitydb_3_update_fixed BEFORE UPDATE OF game_object_id ON format2.owes FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_3_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_refuse('owes.game_object_id cannot be changed');
CREATE TRIGGER entitydb_3_update_key AFTER UPDATE OF source, target ON format2.owes FOR EACH ROW WHEN (((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_3_update_key,'::text) = 0) AND ((new.source IS DISTINCT FROM old.source) OR (new.target IS DISTINCT FROM old.target)))) EXECUTE FUNCTION format2.entitydb_3_update_key();
CREATE TRIGGER entitydb_4_delete AFTER DELETE ON format2.body REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_4_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_4_delete();
CREATE TRIGGER entitydb_4_insert AFTER INSERT ON format2.body REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_4_insert,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_4_insert();
CREATE TRIGGER entitydb_4_update AFTER UPDATE ON format2.body REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_4_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_4_update();
CREATE TRIGGER entitydb_4_update_fixed BEFORE UPDATE OF game_object_id ON format2.body FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_4_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_refuse('body.game_object_id cannot be changed');
CREATE TRIGGER entitydb_5_delete AFTER DELETE ON format2.refuel REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_5_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_5_delete();
CREATE TRIGGER entitydb_5_insert_stamp BEFORE INSERT ON format2.refuel FOR EACH ROW WHEN ((new.entitydb_order IS NULL)) EXECUTE FUNCTION format2.entitydb_5_insert_stamp();
CREATE TRIGGER entitydb_5_update AFTER UPDATE ON format2.refuel REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_5_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_5_update();
CREATE TRIGGER entitydb_6_delete AFTER DELETE ON format2.weather REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_6_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_6_delete();
CREATE TRIGGER entitydb_6_insert AFTER INSERT ON format2.weather REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_6_insert,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_6_insert();
CREATE TRIGGER entitydb_6_update AFTER UPDATE ON format2.weather REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_6_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_6_update();
CREATE TRIGGER entitydb_7_delete AFTER DELETE ON format2.entitydb_delayed_f9ea430eec7f REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_7_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_7_delete();
CREATE TRIGGER entitydb_7_insert_stamp BEFORE INSERT ON format2.entitydb_delayed_f9ea430eec7f FOR EACH ROW WHEN ((new.entitydb_order IS NULL)) EXECUTE FUNCTION format2.entitydb_7_insert_stamp();
CREATE TRIGGER entitydb_7_update AFTER UPDATE ON format2.entitydb_delayed_f9ea430eec7f REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_7_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_7_update();
CREATE TRIGGER entitydb_8_delete AFTER DELETE ON format2.view REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_8_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_8_delete();
CREATE TRIGGER entitydb_8_insert AFTER INSERT ON format2.view REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_8_insert,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_8_insert();
CREATE TRIGGER entitydb_8_update AFTER UPDATE ON format2.view REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_8_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_8_update();
CREATE TRIGGER entitydb_8_update_fixed BEFORE UPDATE OF game_object_id ON format2.view FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_8_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_refuse('view.game_object_id cannot be changed');
CREATE TRIGGER entitydb_9_delete AFTER DELETE ON format2.knows REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_9_delete,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_9_delete();
CREATE TRIGGER entitydb_9_insert AFTER INSERT ON format2.knows REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_9_insert,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_9_insert();
CREATE TRIGGER entitydb_9_insert_key AFTER INSERT ON format2.knows FOR EACH ROW WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_9_insert_key,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_9_insert_key();
CREATE TRIGGER entitydb_9_update AFTER UPDATE ON format2.knows REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_9_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_9_update();
CREATE TRIGGER entitydb_9_update_constant BEFORE UPDATE OF source, target ON format2.knows FOR EACH ROW WHEN ((((new.source IS DISTINCT FROM old.source) OR (new.target IS DISTINCT FROM old.target)) AND (strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_9_update,'::text) = 0))) EXECUTE FUNCTION format2.entitydb_refuse('the ends of a knows link cannot be changed; unlink it, and link anew');
CREATE TRIGGER entitydb_9_update_fixed BEFORE UPDATE OF game_object_id ON format2.knows FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_9_update,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_refuse('knows.game_object_id cannot be changed');
CREATE TRIGGER entitydb_9_update_key AFTER UPDATE OF source, target ON format2.knows FOR EACH ROW WHEN (((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_9_update_key,'::text) = 0) AND ((new.source IS DISTINCT FROM old.source) OR (new.target IS DISTINCT FROM old.target)))) EXECUTE FUNCTION format2.entitydb_9_update_key();
CREATE TRIGGER entitydb_despawn AFTER DELETE ON format2.game_object REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((strpos(COALESCE(current_setting('entitydb.suspended'::text, true), ''::text), 'entitydb_despawn,'::text) = 0)) EXECUTE FUNCTION format2.entitydb_despawn();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.body FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.entitydb_delayed_f9ea430eec7f FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.game_object FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.knows FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.owes FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.papers FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.refuel FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.tile FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.view FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format2.weather FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format2.entitydb_lock();
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.body FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.entitydb_delayed_f9ea430eec7f FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.game_object FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.knows FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.owes FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.papers FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.refuel FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.tile FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.view FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format2.weather FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format2.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');
