-- The game of format1_game.py as the first release saved it on PostgreSQL 15, dumped with
-- pg_dump --inserts. Its functions name their schema, so it loads only as format1. Never edit it.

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

CREATE SCHEMA format1;

CREATE FUNCTION format1.entitydb_10_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 1024) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 10, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 1024) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_10_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock.unnoted & 1024) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 10, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 1024) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_11_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 11, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 2048) = 0 ON CONFLICT DO NOTHING; DELETE FROM entitydb_changed_f1619e453c0a WHERE game_object_id = ANY (ARRAY(SELECT _touched.game_object_id FROM _old AS _touched)); RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_11_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'position.game_object_id must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 11, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 2048) = 0 ON CONFLICT DO NOTHING; INSERT INTO entitydb_changed_f1619e453c0a SELECT _touched.game_object_id FROM _new AS _touched WHERE true ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_11_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 11, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 2048) = 0 ON CONFLICT DO NOTHING; INSERT INTO entitydb_changed_f1619e453c0a SELECT _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE true ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_12_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 4096) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 12, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 4096) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_12_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'bar.game_object_id must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 12, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 4096) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_12_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock.unnoted & 4096) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 12, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 4096) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_13_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 8192) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 13, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 8192) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_13_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock.unnoted & 8192) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 13, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 8192) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_14_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _old AS _touched WHERE 1 = 1) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'score is a resource and always has one row; use UPDATE'; END IF; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_14_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE 1 = 1) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'score is a resource and always has one row; use UPDATE'; END IF; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_14_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock.unnoted & 16384) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 14, 0 FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 16384) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_15_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 32768) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 15, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 32768) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_15_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'hero.game_object_id must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 15, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 32768) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_15_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock.unnoted & 32768) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 15, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 32768) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_16_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _old AS _touched WHERE 1 = 1) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'entitydb_removed_5a97d4b123be is an event log and only grows; use forget to shorten it'; END IF; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_16_insert_stamp() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN NEW.entitydb_order := greatest((SELECT max(entitydb_order) + 1 FROM "entitydb_removed_5a97d4b123be"), (SELECT 2 * tick + 1 - stepping FROM entitydb_clock) * 4294967296); NEW.tick := (SELECT tick FROM entitydb_clock); RETURN NEW; END$$;

CREATE FUNCTION format1.entitydb_16_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE 1 = 1) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'entitydb_removed_5a97d4b123be is an event log and only grows; use forget to shorten it'; END IF; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_1_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 2) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 1, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 2) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_1_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched.game_object_id <> -1 AND _touched.game_object_id < (SELECT next_id FROM entitydb_clock)) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'entity ids are never reused; insert DEFAULT VALUES to get a new one'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 1, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 2) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_2_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 4) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 2, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 4) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_2_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'pack.game_object_id must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."friend" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."friend") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'pack.friend must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 2, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 4) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_2_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE _touched."friend" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."friend") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'pack.friend must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 2, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 4) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_3_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 8) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 3, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 8) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_3_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'leash.game_object_id must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."holder" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."holder") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'leash.holder must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 3, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 8) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_3_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE _touched."holder" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."holder") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'leash.holder must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 3, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 8) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_4_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 16) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 4, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 16) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_4_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'child_of.game_object_id must be a living entity'; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."parent" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."parent") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'child_of.parent must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 4, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 16) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_4_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE _touched."parent" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."parent") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'child_of.parent must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 4, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 16) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_5_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 5, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 32) = 0 ON CONFLICT DO NOTHING; DELETE FROM entitydb_added_50de84aa16c3 WHERE game_object_id = ANY (ARRAY(SELECT _touched.game_object_id FROM _old AS _touched)); DELETE FROM entitydb_changed_61f8e96f8185 WHERE game_object_id = ANY (ARRAY(SELECT _touched.game_object_id FROM _old AS _touched)); INSERT INTO entitydb_removed_5a97d4b123be (tick, "game_object_id", "hp", entitydb_order) SELECT (SELECT tick FROM entitydb_clock), _touched."game_object_id", _touched."hp", greatest((SELECT coalesce(max(entitydb_order), 0) FROM "entitydb_removed_5a97d4b123be"), (SELECT 2 * tick + 1 - stepping FROM entitydb_clock) * 4294967296 - 1) + row_number() OVER (ORDER BY _touched.game_object_id) FROM _old AS _touched; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_5_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'health.game_object_id must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 5, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 32) = 0 ON CONFLICT DO NOTHING; INSERT INTO entitydb_added_50de84aa16c3 SELECT _touched.game_object_id FROM _new AS _touched WHERE true ON CONFLICT DO NOTHING; INSERT INTO entitydb_changed_61f8e96f8185 SELECT _touched.game_object_id FROM _new AS _touched WHERE true ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_5_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 5, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 32) = 0 ON CONFLICT DO NOTHING; INSERT INTO entitydb_changed_61f8e96f8185 SELECT _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE true ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_6_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _old AS _touched WHERE 1 = 1) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'hit is an event log and only grows; use forget to shorten it'; END IF; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_6_insert_stamp() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN NEW.entitydb_order := greatest((SELECT max(entitydb_order) + 1 FROM "hit"), (SELECT 2 * tick + 1 - stepping FROM entitydb_clock) * 4294967296); NEW.tick := (SELECT tick FROM entitydb_clock); RETURN NEW; END$$;

CREATE FUNCTION format1.entitydb_6_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM (TABLE _new EXCEPT TABLE _old) AS _touched WHERE 1 = 1) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'hit is an event log and only grows; use forget to shorten it'; END IF; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_7_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 128) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 7, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 128) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_7_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'mood.game_object_id must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 7, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 128) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_7_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock.unnoted & 128) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 7, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 128) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_8_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 256) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 8, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 256) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_8_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) THEN RETURN NULL; END IF; IF EXISTS (SELECT 1 FROM _new AS _touched WHERE _touched."game_object_id" IS NOT NULL AND (SELECT 1 FROM game_object AS _entity WHERE _entity.game_object_id = _touched."game_object_id") IS NULL) THEN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = 'log.game_object_id must be a living entity'; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 8, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 256) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_8_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock.unnoted & 256) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 8, _touched.game_object_id FROM (TABLE _new EXCEPT TABLE _old) AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 256) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_9_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (SELECT (_clock.unnoted & 512) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 9, _touched.game_object_id FROM _old AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 512) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_9_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _new) OR NOT (SELECT (_clock.unnoted & 512) = 0 FROM entitydb_clock AS _clock) THEN RETURN NULL; END IF; INSERT INTO entitydb_pending SELECT _clock.stepping, 9, _touched.game_object_id FROM _new AS _touched, entitydb_clock AS _clock WHERE (_clock.unnoted & 512) = 0 ON CONFLICT DO NOTHING; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_compare(a bigint, b double precision) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$BEGIN
        IF a < b OR b >= 9223372036854775808.0 THEN RETURN -1; ELSIF a > b THEN RETURN 1; END IF;
        RETURN sign(a - CAST(b AS bigint)); END$$;

CREATE FUNCTION format1.entitydb_despawn() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    SET enable_seqscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    AS $$#variable_conflict use_column
BEGIN IF NOT EXISTS (TABLE _old) OR NOT (NOT EXISTS (SELECT id FROM entitydb_doomed)) THEN RETURN NULL; END IF; INSERT INTO entitydb_doomed SELECT _touched.game_object_id FROM _old AS _touched; INSERT INTO entitydb_doomed SELECT id FROM (WITH RECURSIVE _found(id) AS (SELECT id FROM entitydb_doomed UNION SELECT _next.game_object_id FROM _found, LATERAL (SELECT _t.game_object_id FROM "child_of" AS _t WHERE _t."parent" = _found.id OFFSET 0) AS _next) SELECT id FROM _found) AS _all WHERE true ON CONFLICT DO NOTHING; DELETE FROM "pack" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); DELETE FROM "leash" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed UNION SELECT game_object_id FROM "leash" WHERE "holder" = ANY (ARRAY(SELECT id FROM entitydb_doomed)))); DELETE FROM "child_of" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); DELETE FROM "health" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); DELETE FROM "mood" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); DELETE FROM "log" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); DELETE FROM "position" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); DELETE FROM "bar" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); DELETE FROM "hero" WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); UPDATE "pack" SET "friend" = CASE WHEN "friend" = ANY (ARRAY(SELECT id FROM entitydb_doomed)) THEN NULL ELSE "friend" END WHERE "friend" = ANY (ARRAY(SELECT id FROM entitydb_doomed)); DELETE FROM game_object WHERE game_object_id = ANY (ARRAY(SELECT id FROM entitydb_doomed)); UPDATE entitydb_clock SET next_id = (SELECT max(id) FROM entitydb_doomed) + 1 WHERE next_id <= (SELECT max(id) FROM entitydb_doomed); DELETE FROM entitydb_doomed; RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_divide(a double precision, b double precision) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$BEGIN
        IF abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150 THEN RETURN a / b; END IF;
        IF b = 0 THEN RETURN NULL; ELSIF a = 0 THEN RETURN a / b; END IF;
        BEGIN RETURN a / b;
        EXCEPTION WHEN numeric_value_out_of_range THEN
            RETURN sign(a) * sign(b)
                * CAST(CASE WHEN abs(a) > abs(b) THEN 'Infinity' ELSE '0' END AS float8);
        END; END$$;

CREATE FUNCTION format1.entitydb_fail(message text, entity bigint) RETURNS text
    LANGUAGE plpgsql
    AS $$BEGIN RAISE EXCEPTION USING MESSAGE = message || coalesce(', on entity ' || entity, '');
        END$$;

CREATE FUNCTION format1.entitydb_fmod(a double precision, b double precision) RETURNS double precision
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

CREATE FUNCTION format1.entitydb_lock() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    AS $$BEGIN
        UPDATE entitydb_clock SET tick = tick WHERE xmin <> xid(pg_current_xact_id());
        RETURN NULL; END$$;

CREATE FUNCTION format1.entitydb_multiply(a double precision, b double precision) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$BEGIN
        IF abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150 THEN RETURN a * b; END IF;
        IF a = 0 OR b = 0 THEN RETURN a * b; END IF;
        BEGIN RETURN a * b;
        EXCEPTION WHEN numeric_value_out_of_range THEN
            RETURN sign(a) * sign(b)
                * CAST(CASE WHEN abs(a) > 1 AND abs(b) > 1 THEN 'Infinity' ELSE '0' END AS float8);
        END; END$$;

CREATE FUNCTION format1.entitydb_next_id() RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'format1'
    AS $$BEGIN RETURN greatest((SELECT next_id FROM entitydb_clock),
        (SELECT max(game_object_id) + 1 FROM game_object)); END$$;

CREATE FUNCTION format1.entitydb_over(a double precision, b double precision) RETURNS double precision
    LANGUAGE sql IMMUTABLE
    AS $$SELECT CASE WHEN abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150 THEN a / b ELSE entitydb_divide(a, b) END$$;

CREATE FUNCTION format1.entitydb_power(a double precision, b double precision) RETURNS double precision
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

CREATE FUNCTION format1.entitydb_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = TG_ARGV[0]; END$$;

CREATE FUNCTION format1.entitydb_times(a double precision, b double precision) RETURNS double precision
    LANGUAGE sql IMMUTABLE
    AS $$SELECT CASE WHEN abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150 THEN a * b ELSE entitydb_multiply(a, b) END$$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE format1.bar (
    game_object_id bigint NOT NULL,
    length bigint NOT NULL
)
WITH (fillfactor='45');

CREATE TABLE format1.entitydb_clock (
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

CREATE TABLE format1.entitydb_log_12 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    length bigint
);

CREATE TABLE format1.entitydb_moment (
    tick bigint NOT NULL,
    half bigint NOT NULL,
    recorded bigint NOT NULL,
    inputs text NOT NULL,
    "time" double precision NOT NULL,
    dt double precision NOT NULL,
    seed bigint NOT NULL,
    next_id bigint NOT NULL,
    draws bigint NOT NULL,
    cursors text NOT NULL
);

CREATE VIEW format1.bar_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.length
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_12 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.length
           FROM format1.entitydb_log_12 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_12.entitydb_epoch) AS max
           FROM format1.entitydb_log_12
          WHERE (entitydb_log_12.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.length
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.bar _live);

CREATE TABLE format1.child_of (
    game_object_id bigint NOT NULL,
    parent bigint NOT NULL
)
WITH (fillfactor='45');

CREATE TABLE format1.entitydb_log_4 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    parent bigint
);

CREATE VIEW format1.child_of_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.parent
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_4 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.parent
           FROM format1.entitydb_log_4 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_4.entitydb_epoch) AS max
           FROM format1.entitydb_log_4
          WHERE (entitydb_log_4.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.parent
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.child_of _live);

CREATE TABLE format1.entitydb_added_50de84aa16c3 (
    game_object_id bigint NOT NULL
);

CREATE TABLE format1.entitydb_changed_61f8e96f8185 (
    game_object_id bigint NOT NULL
);

CREATE TABLE format1.entitydb_changed_f1619e453c0a (
    game_object_id bigint NOT NULL
);

CREATE TABLE format1.entitydb_doomed (
    id bigint NOT NULL
);

CREATE TABLE format1.entitydb_log_1 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL
);

CREATE TABLE format1.entitydb_log_10 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL
);

CREATE TABLE format1.entitydb_log_11 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    x double precision,
    y double precision
);

CREATE TABLE format1.entitydb_log_13 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL
);

CREATE TABLE format1.entitydb_log_14 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    lost bigint,
    wind double precision
);

CREATE TABLE format1.entitydb_log_15 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL
);

CREATE TABLE format1.entitydb_log_2 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    count bigint,
    weight double precision,
    open boolean,
    label text COLLATE pg_catalog."C",
    key bytea,
    team text COLLATE pg_catalog."C",
    items text COLLATE pg_catalog."C",
    notes text COLLATE pg_catalog."C",
    spare bigint,
    friend bigint
);

CREATE TABLE format1.entitydb_log_3 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    holder bigint
);

CREATE TABLE format1.entitydb_log_5 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    hp bigint
);

CREATE TABLE format1.entitydb_log_7 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    state text COLLATE pg_catalog."C"
);

CREATE TABLE format1.entitydb_log_8 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL,
    added bigint,
    changed bigint
);

CREATE TABLE format1.entitydb_log_9 (
    entitydb_epoch bigint NOT NULL,
    entitydb_id bigint NOT NULL,
    entitydb_moment bigint NOT NULL,
    entitydb_born bigint NOT NULL,
    entitydb_gone bigint NOT NULL
);

CREATE TABLE format1.entitydb_pending (
    stepping bigint NOT NULL,
    type bigint NOT NULL,
    id bigint NOT NULL
);

CREATE TABLE format1.entitydb_removed_5a97d4b123be (
    tick bigint,
    game_object_id bigint,
    hp bigint NOT NULL,
    entitydb_order bigint NOT NULL
);

CREATE TABLE format1.entitydb_type (
    number bigint NOT NULL,
    description text NOT NULL
);

CREATE TABLE format1.entitydb_version (
    version_num character varying(32) NOT NULL
);

CREATE TABLE format1.entitydb_world (
    record_every bigint,
    starting_values text NOT NULL
);

CREATE TABLE format1.game_object (
    game_object_id bigint DEFAULT format1.entitydb_next_id() NOT NULL,
    CONSTRAINT "entity ids count from 1" CHECK ((game_object_id > 0))
);

CREATE VIEW format1.game_object_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_1 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone
           FROM format1.entitydb_log_1 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_1.entitydb_epoch) AS max
           FROM format1.entitydb_log_1
          WHERE (entitydb_log_1.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.game_object _live);

CREATE TABLE format1.health (
    game_object_id bigint NOT NULL,
    hp bigint DEFAULT (100)::bigint NOT NULL
)
WITH (fillfactor='45');

CREATE VIEW format1.health_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.hp
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_5 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.hp
           FROM format1.entitydb_log_5 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_5.entitydb_epoch) AS max
           FROM format1.entitydb_log_5
          WHERE (entitydb_log_5.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.hp
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.health _live);

CREATE TABLE format1.hero (
    game_object_id bigint NOT NULL
)
WITH (fillfactor='45');

CREATE VIEW format1.hero_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_15 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone
           FROM format1.entitydb_log_15 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_15.entitydb_epoch) AS max
           FROM format1.entitydb_log_15
          WHERE (entitydb_log_15.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.hero _live);

CREATE TABLE format1.hit (
    tick bigint,
    game_object_id bigint,
    power bigint NOT NULL,
    entitydb_order bigint NOT NULL
);

CREATE TABLE format1.leash (
    game_object_id bigint NOT NULL,
    holder bigint NOT NULL
)
WITH (fillfactor='45');

CREATE VIEW format1.leash_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.holder
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_3 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.holder
           FROM format1.entitydb_log_3 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_3.entitydb_epoch) AS max
           FROM format1.entitydb_log_3
          WHERE (entitydb_log_3.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.holder
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.leash _live);

CREATE TABLE format1.log (
    game_object_id bigint NOT NULL,
    added bigint DEFAULT (0)::bigint NOT NULL,
    changed bigint DEFAULT (0)::bigint NOT NULL
)
WITH (fillfactor='45');

CREATE VIEW format1.log_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.added,
    _then.changed
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_8 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.added,
            _then_1.changed
           FROM format1.entitydb_log_8 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_8.entitydb_epoch) AS max
           FROM format1.entitydb_log_8
          WHERE (entitydb_log_8.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.added,
    _live.changed
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.log _live);

CREATE TABLE format1.mood (
    game_object_id bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT "mood.state must name a member of its enum" CHECK ((state = ANY (ARRAY['CALM'::text, 'ANGRY'::text])))
)
WITH (fillfactor='45');

CREATE VIEW format1.mood_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.state
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_7 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.state
           FROM format1.entitydb_log_7 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_7.entitydb_epoch) AS max
           FROM format1.entitydb_log_7
          WHERE (entitydb_log_7.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.state
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.mood _live);

CREATE TABLE format1.pack (
    game_object_id bigint NOT NULL,
    count bigint NOT NULL,
    weight double precision NOT NULL,
    open boolean NOT NULL,
    label text NOT NULL COLLATE pg_catalog."C",
    key bytea NOT NULL,
    team text NOT NULL COLLATE pg_catalog."C",
    items text NOT NULL COLLATE pg_catalog."C",
    notes text NOT NULL COLLATE pg_catalog."C",
    spare bigint,
    friend bigint,
    CONSTRAINT "pack.items must be a JSON array" CHECK ((json_typeof((items)::json) = 'array'::text)),
    CONSTRAINT "pack.notes must be a JSON object" CHECK ((json_typeof((notes)::json) = 'object'::text)),
    CONSTRAINT "pack.team must name a member of its enum" CHECK ((team = ANY (ARRAY['RED'::text, 'BLUE'::text]))),
    CONSTRAINT "pack.weight must be finite" CHECK ((abs(weight) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision))
)
WITH (fillfactor='45');

CREATE VIEW format1.pack_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.count,
    _then.weight,
    _then.open,
    _then.label,
    _then.key,
    _then.team,
    _then.items,
    _then.notes,
    _then.spare,
    _then.friend
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_2 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.count,
            _then_1.weight,
            _then_1.open,
            _then_1.label,
            _then_1.key,
            _then_1.team,
            _then_1.items,
            _then_1.notes,
            _then_1.spare,
            _then_1.friend
           FROM format1.entitydb_log_2 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_2.entitydb_epoch) AS max
           FROM format1.entitydb_log_2
          WHERE (entitydb_log_2.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.count,
    _live.weight,
    _live.open,
    _live.label,
    _live.key,
    _live.team,
    _live.items,
    _live.notes,
    _live.spare,
    _live.friend
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.pack _live);

CREATE TABLE format1."position" (
    game_object_id bigint NOT NULL,
    x double precision DEFAULT '0'::double precision NOT NULL,
    y double precision DEFAULT '0'::double precision NOT NULL,
    CONSTRAINT "position.x must be finite" CHECK ((abs(x) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision)),
    CONSTRAINT "position.y must be finite" CHECK ((abs(y) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision))
)
WITH (fillfactor='45');

CREATE VIEW format1.position_history AS
 SELECT _moment.tick,
    _head.entitydb_id AS game_object_id,
    _then.x,
    _then.y
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_11 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.x,
            _then_1.y
           FROM format1.entitydb_log_11 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_11.entitydb_epoch) AS max
           FROM format1.entitydb_log_11
          WHERE (entitydb_log_11.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.game_object_id,
    _live.x,
    _live.y
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1."position" _live);

CREATE TABLE format1.score (
    lost bigint DEFAULT (0)::bigint NOT NULL,
    wind double precision DEFAULT '0.25'::double precision NOT NULL,
    CONSTRAINT "score.wind must be finite" CHECK ((abs(wind) <= ('179769313486231570000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric)::double precision))
)
WITH (fillfactor='45');

CREATE VIEW format1.score_history AS
 SELECT _moment.tick,
    _then.lost,
    _then.wind
   FROM ((format1.entitydb_moment _moment
     CROSS JOIN format1.entitydb_log_14 _head)
     JOIN LATERAL ( SELECT _then_1.entitydb_epoch,
            _then_1.entitydb_id,
            _then_1.entitydb_moment,
            _then_1.entitydb_born,
            _then_1.entitydb_gone,
            _then_1.lost,
            _then_1.wind
           FROM format1.entitydb_log_14 _then_1
          WHERE ((_then_1.entitydb_epoch = _head.entitydb_epoch) AND (_then_1.entitydb_id = _head.entitydb_id) AND (_then_1.entitydb_moment <= ((2 * _moment.tick) + 1)))
          ORDER BY _then_1.entitydb_moment DESC
         LIMIT 1) _then ON (true))
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)) AND (_head.entitydb_epoch = ( SELECT max(entitydb_log_14.entitydb_epoch) AS max
           FROM format1.entitydb_log_14
          WHERE (entitydb_log_14.entitydb_epoch <= ((2 * _moment.tick) + 1)))) AND (_head.entitydb_moment = 0) AND (_head.entitydb_born <= ((2 * _moment.tick) + 1)) AND (_then.entitydb_gone = 0))
UNION ALL
 SELECT _clock.tick,
    _live.lost,
    _live.wind
   FROM (format1.entitydb_clock _clock
     CROSS JOIN format1.score _live);

CREATE VIEW format1.tick_history AS
 SELECT _moment.tick,
    _moment."time",
    _moment.dt
   FROM format1.entitydb_moment _moment
  WHERE ((_moment.half = 0) AND (_moment.recorded = 1) AND (_moment.tick < ( SELECT entitydb_clock.tick
           FROM format1.entitydb_clock)))
UNION ALL
 SELECT entitydb_clock.tick,
    entitydb_clock."time",
    entitydb_clock.dt
   FROM format1.entitydb_clock;

INSERT INTO format1.bar VALUES
	(3, 0),
	(2, 2),
	(1, 7);

INSERT INTO format1.child_of VALUES
	(3, 2);

INSERT INTO format1.entitydb_changed_f1619e453c0a VALUES
	(1),
	(2);

INSERT INTO format1.entitydb_clock VALUES
	(6, 0, 6, 1, 0, 4.5, 0.5, 11, 5, 1, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 42949672960], "mourn": ["entitydb_removed_5a97d4b123be", 0]}');

INSERT INTO format1.entitydb_log_1 VALUES
	(0, 1, 0, 1, 0),
	(0, 2, 0, 1, 0),
	(0, 3, 0, 1, 0);

INSERT INTO format1.entitydb_log_10 VALUES
	(0, 1, 0, 1, 0),
	(0, 2, 0, 1, 0),
	(2, 1, 0, 0, 0),
	(4, 1, 0, 0, 0),
	(6, 1, 0, 0, 0),
	(8, 1, 0, 0, 0),
	(10, 1, 0, 0, 0),
	(12, 1, 0, 0, 0);

INSERT INTO format1.entitydb_log_11 VALUES
	(0, 1, 0, 1, 0, 0, 0),
	(0, 2, 0, 1, 0, 3, 4),
	(2, 2, 0, 0, 0, 3, 4),
	(2, 1, 0, 0, 0, 0.295929903651555, 0),
	(4, 2, 0, 0, 0, 3, 4),
	(4, 1, 0, 0, 0, 1.0872781922050185, 0),
	(6, 2, 0, 0, 0, 3, 4),
	(6, 1, 0, 0, 0, 2.241599322059937, 0),
	(8, 2, 0, 0, 0, 3, 4),
	(8, 1, 0, 0, 0, 2.812249236303498, 0),
	(10, 2, 0, 0, 0, 3, 4),
	(10, 1, 0, 0, 0, 3.7008911357032566, 0),
	(12, 2, 0, 0, 0, 3, 4),
	(12, 1, 0, 0, 0, 4.762713231152256, 0);

INSERT INTO format1.entitydb_log_12 VALUES
	(2, 1, 0, 0, 0, 10),
	(2, 2, 0, 0, 0, 3),
	(2, 3, 0, 0, 0, 0),
	(4, 2, 0, 0, 0, 3),
	(4, 3, 0, 0, 0, 0),
	(4, 1, 0, 0, 0, 9),
	(8, 3, 0, 0, 0, 0),
	(8, 2, 0, 0, 0, 2),
	(8, 1, 0, 0, 0, 8),
	(12, 3, 0, 0, 0, 0),
	(12, 2, 0, 0, 0, 2),
	(12, 1, 0, 0, 0, 7);

INSERT INTO format1.entitydb_log_13 VALUES
	(0, 1, 0, 1, 0),
	(0, 2, 0, 1, 0),
	(0, 3, 0, 1, 0),
	(0, 1, 2, 0, 1),
	(0, 2, 2, 0, 1),
	(0, 3, 2, 0, 1);

INSERT INTO format1.entitydb_log_14 VALUES
	(0, 0, 0, 1, 0, 0, 0.25),
	(0, 0, 7, 0, 0, 0, 0.14044511138482257);

INSERT INTO format1.entitydb_log_15 VALUES
	(0, 1, 0, 1, 0);

INSERT INTO format1.entitydb_log_2 VALUES
	(0, 1, 0, 1, 0, -9223372036854775808, 0.1, true, 'é ''x'' 🐺', '\x00ff', 'BLUE', '[1,[2.5]]', '{"a":null}', NULL, 2);

INSERT INTO format1.entitydb_log_3 VALUES
	(0, 1, 0, 1, 0, 2);

INSERT INTO format1.entitydb_log_4 VALUES
	(0, 3, 0, 1, 0, 2);

INSERT INTO format1.entitydb_log_5 VALUES
	(0, 1, 0, 1, 0, 100),
	(0, 2, 0, 1, 0, 30),
	(0, 3, 0, 1, 0, 5),
	(4, 2, 0, 0, 0, 30),
	(4, 3, 0, 0, 0, 5),
	(4, 1, 0, 0, 0, 95),
	(6, 2, 0, 0, 0, 30),
	(6, 3, 0, 0, 0, 5),
	(6, 1, 0, 0, 0, 92),
	(8, 2, 0, 0, 0, 28),
	(8, 3, 0, 0, 0, 3),
	(8, 1, 0, 0, 0, 88),
	(10, 2, 0, 0, 0, 28),
	(10, 3, 0, 0, 0, 3),
	(10, 1, 0, 0, 0, 82),
	(12, 2, 0, 0, 0, 28),
	(12, 3, 0, 0, 0, 3),
	(12, 1, 0, 0, 0, 76);

INSERT INTO format1.entitydb_log_7 VALUES
	(0, 1, 0, 1, 0, 'CALM'),
	(4, 1, 0, 0, 0, 'ANGRY'),
	(8, 1, 0, 0, 0, 'ANGRY'),
	(8, 2, 0, 0, 0, 'ANGRY'),
	(8, 3, 0, 0, 0, 'ANGRY');

INSERT INTO format1.entitydb_log_8 VALUES
	(0, 1, 0, 1, 0, 0, 0),
	(0, 2, 0, 1, 0, 0, 0),
	(2, 1, 0, 0, 0, 1, 1),
	(2, 2, 0, 0, 0, 1, 1),
	(4, 2, 0, 0, 0, 1, 1),
	(4, 1, 0, 0, 0, 1, 2),
	(6, 2, 0, 0, 0, 1, 1),
	(6, 1, 0, 0, 0, 1, 3),
	(8, 2, 0, 0, 0, 1, 1),
	(8, 1, 0, 0, 0, 1, 4),
	(10, 2, 0, 0, 0, 1, 1),
	(10, 1, 0, 0, 0, 1, 5),
	(12, 2, 0, 0, 0, 1, 1),
	(12, 1, 0, 0, 0, 1, 6);

INSERT INTO format1.entitydb_log_9 VALUES
	(0, 1, 0, 1, 0),
	(0, 2, 0, 1, 0),
	(0, 3, 0, 1, 0),
	(0, 1, 2, 0, 1),
	(0, 2, 2, 0, 1),
	(0, 3, 2, 0, 1);

INSERT INTO format1.entitydb_moment VALUES
	(0, 0, 1, '', 0, 1, 11, 1, 0, '{}'),
	(0, 1, 0, '1,2,3,4,5,7,8,9,10,11,13,14,15', 0, 1, 11, 4, 0, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 0], "mourn": ["entitydb_removed_5a97d4b123be", 0]}'),
	(1, 0, 1, '', 1, 1, 11, 4, 0, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 0], "mourn": ["entitydb_removed_5a97d4b123be", 0]}'),
	(2, 0, 1, '', 2, 1, 11, 4, 0, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 8589934592], "mourn": ["entitydb_removed_5a97d4b123be", 0]}'),
	(3, 0, 1, '', 3, 1, 11, 4, 0, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 17179869184], "mourn": ["entitydb_removed_5a97d4b123be", 0]}'),
	(3, 1, 0, '14', 3, 1, 11, 4, 1, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 17179869184], "mourn": ["entitydb_removed_5a97d4b123be", 0]}'),
	(4, 0, 1, '', 3.5, 0.5, 11, 4, 1, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 30064771072], "mourn": ["entitydb_removed_5a97d4b123be", 0]}'),
	(5, 0, 1, '', 4, 0.5, 11, 4, 1, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 34359738368], "mourn": ["entitydb_removed_5a97d4b123be", 0]}'),
	(6, 0, 1, '', 4.5, 0.5, 11, 4, 1, '{"entitydb_added_50de84aa16c3": ["entitydb_added_50de84aa16c3", 0], "entitydb_changed_61f8e96f8185": ["entitydb_changed_61f8e96f8185", 0], "entitydb_changed_f1619e453c0a": ["entitydb_changed_f1619e453c0a", 0], "hurt": ["hit", 42949672960], "mourn": ["entitydb_removed_5a97d4b123be", 0]}');

INSERT INTO format1.entitydb_pending VALUES
	(0, 1, 4),
	(0, 5, 4),
	(0, 9, 4),
	(0, 13, 4),
	(0, 11, 2),
	(0, 10, 2);

INSERT INTO format1.entitydb_removed_5a97d4b123be VALUES
	(6, 4, 7, 55834574848);

INSERT INTO format1.entitydb_type VALUES
	(1, '{"name": "game_object", "role": "entities", "columns": []}'),
	(2, '{"name": "pack", "role": "component", "columns": [{"name": "count", "kind": "int"}, {"name": "weight", "kind": "float"}, {"name": "open", "kind": "bool"}, {"name": "label", "kind": "str"}, {"name": "key", "kind": "bytes"}, {"name": "team", "kind": "enum", "members": ["RED", "BLUE"]}, {"name": "items", "kind": "list"}, {"name": "notes", "kind": "dict"}, {"name": "spare", "kind": "int", "optional": true}, {"name": "friend", "kind": "entity", "optional": true}]}'),
	(3, '{"name": "leash", "role": "component", "columns": [{"name": "holder", "kind": "entity", "on_despawn": "remove"}]}'),
	(4, '{"name": "child_of", "role": "component", "columns": [{"name": "parent", "kind": "entity", "on_despawn": "cascade"}]}'),
	(5, '{"name": "health", "role": "component", "columns": [{"name": "hp", "kind": "int", "default": 100}]}'),
	(6, '{"name": "hit", "role": "event", "columns": [{"name": "power", "kind": "int"}]}'),
	(7, '{"name": "mood", "role": "component", "machine": true, "columns": [{"name": "state", "kind": "enum", "members": ["CALM", "ANGRY"]}]}'),
	(8, '{"name": "log", "role": "component", "columns": [{"name": "added", "kind": "int", "default": 0}, {"name": "changed", "kind": "int", "default": 0}]}'),
	(9, '{"name": "entitydb_added_50de84aa16c3", "role": "watch", "source": "health", "system": "note_added", "on": "added", "columns": []}'),
	(10, '{"name": "entitydb_changed_f1619e453c0a", "role": "watch", "source": "position", "system": "note_changed", "on": "changed", "columns": []}'),
	(11, '{"name": "position", "role": "component", "space": ["x", "y"], "columns": [{"name": "x", "kind": "float", "default": 0.0}, {"name": "y", "kind": "float", "index": true, "default": 0.0}]}'),
	(12, '{"name": "bar", "role": "component", "columns": [{"name": "length", "kind": "int"}]}'),
	(13, '{"name": "entitydb_changed_61f8e96f8185", "role": "watch", "source": "health", "system": "bar", "on": "changed", "columns": []}'),
	(14, '{"name": "score", "role": "resource", "columns": [{"name": "lost", "kind": "int", "default": 0}, {"name": "wind", "kind": "float", "default": 0.25}]}'),
	(15, '{"name": "hero", "role": "component", "columns": []}'),
	(16, '{"name": "entitydb_removed_5a97d4b123be", "role": "event", "source": "health", "columns": [{"name": "hp", "kind": "int"}]}');

INSERT INTO format1.entitydb_version VALUES
	('1');

INSERT INTO format1.entitydb_world VALUES
	(1, '{"seed": 11, "resources": {"score": {"lost": 0, "wind": 0.25}}, "revisions": []}');

INSERT INTO format1.game_object VALUES
	(1),
	(2),
	(3);

INSERT INTO format1.health VALUES
	(2, 28),
	(3, 3),
	(1, 76);

INSERT INTO format1.hero VALUES
	(1);

INSERT INTO format1.hit VALUES
	(1, 1, 5, 8589934592),
	(2, 1, 3, 17179869184),
	(3, 1, 2, 25769803776),
	(3, NULL, 2, 30064771072),
	(4, 1, 6, 34359738368),
	(5, 1, 6, 42949672960),
	(6, 1, 1, 51539607552),
	(6, 2, 10, 55834574848);

INSERT INTO format1.leash VALUES
	(1, 2);

INSERT INTO format1.log VALUES
	(2, 1, 1),
	(1, 1, 6);

INSERT INTO format1.mood VALUES
	(1, 'ANGRY'),
	(2, 'ANGRY'),
	(3, 'ANGRY');

INSERT INTO format1.pack VALUES
	(1, -9223372036854775808, 0.1, true, 'é ''x'' 🐺', '\x00ff', 'BLUE', '[1,[2.5]]', '{"a":null}', NULL, 2);

INSERT INTO format1."position" VALUES
	(1, 4.762713231152256, 0),
	(2, 5, 5);

INSERT INTO format1.score VALUES
	(0, 0.14044511138482257);

ALTER TABLE ONLY format1.bar
    ADD CONSTRAINT bar_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.child_of
    ADD CONSTRAINT child_of_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.entitydb_added_50de84aa16c3
    ADD CONSTRAINT entitydb_added_50de84aa16c3_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.entitydb_changed_61f8e96f8185
    ADD CONSTRAINT entitydb_changed_61f8e96f8185_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.entitydb_changed_f1619e453c0a
    ADD CONSTRAINT entitydb_changed_f1619e453c0a_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.entitydb_doomed
    ADD CONSTRAINT entitydb_doomed_pkey PRIMARY KEY (id);

ALTER TABLE ONLY format1.entitydb_log_10
    ADD CONSTRAINT entitydb_log_10_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_11
    ADD CONSTRAINT entitydb_log_11_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_12
    ADD CONSTRAINT entitydb_log_12_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_13
    ADD CONSTRAINT entitydb_log_13_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_14
    ADD CONSTRAINT entitydb_log_14_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_15
    ADD CONSTRAINT entitydb_log_15_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_1
    ADD CONSTRAINT entitydb_log_1_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_2
    ADD CONSTRAINT entitydb_log_2_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_3
    ADD CONSTRAINT entitydb_log_3_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_4
    ADD CONSTRAINT entitydb_log_4_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_5
    ADD CONSTRAINT entitydb_log_5_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_7
    ADD CONSTRAINT entitydb_log_7_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_8
    ADD CONSTRAINT entitydb_log_8_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_log_9
    ADD CONSTRAINT entitydb_log_9_pkey PRIMARY KEY (entitydb_epoch, entitydb_id, entitydb_moment);

ALTER TABLE ONLY format1.entitydb_moment
    ADD CONSTRAINT entitydb_moment_pkey PRIMARY KEY (tick, half);

ALTER TABLE ONLY format1.entitydb_pending
    ADD CONSTRAINT entitydb_pending_pkey PRIMARY KEY (stepping, type, id);

ALTER TABLE ONLY format1.entitydb_removed_5a97d4b123be
    ADD CONSTRAINT entitydb_removed_5a97d4b123be_pkey PRIMARY KEY (entitydb_order);

ALTER TABLE ONLY format1.entitydb_type
    ADD CONSTRAINT entitydb_type_pkey PRIMARY KEY (number);

ALTER TABLE ONLY format1.entitydb_version
    ADD CONSTRAINT entitydb_version_pkc PRIMARY KEY (version_num);

ALTER TABLE ONLY format1.game_object
    ADD CONSTRAINT game_object_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.health
    ADD CONSTRAINT health_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.hero
    ADD CONSTRAINT hero_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.hit
    ADD CONSTRAINT hit_pkey PRIMARY KEY (entitydb_order);

ALTER TABLE ONLY format1.leash
    ADD CONSTRAINT leash_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.log
    ADD CONSTRAINT log_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.mood
    ADD CONSTRAINT mood_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1.pack
    ADD CONSTRAINT pack_pkey PRIMARY KEY (game_object_id);

ALTER TABLE ONLY format1."position"
    ADD CONSTRAINT position_pkey PRIMARY KEY (game_object_id);

CREATE INDEX entitydb_index_11_8fbad084cb75 ON format1."position" USING btree (y);

CREATE INDEX entitydb_index_2_e1abb3690869 ON format1.pack USING btree (friend);

CREATE INDEX entitydb_index_3_1728ecde76b7 ON format1.leash USING btree (holder);

CREATE INDEX entitydb_index_4_be7d1f94ed8c ON format1.child_of USING btree (parent);

CREATE INDEX entitydb_index_7_35627099346e ON format1.mood USING btree (state, game_object_id);

CREATE TRIGGER entitydb_10_delete AFTER DELETE ON format1.entitydb_changed_f1619e453c0a REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_10_delete();

CREATE TRIGGER entitydb_10_insert AFTER INSERT ON format1.entitydb_changed_f1619e453c0a REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_10_insert();

CREATE TRIGGER entitydb_11_delete AFTER DELETE ON format1."position" REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_11_delete();

CREATE TRIGGER entitydb_11_insert AFTER INSERT ON format1."position" REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_11_insert();

CREATE TRIGGER entitydb_11_update AFTER UPDATE ON format1."position" REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_11_update();

CREATE TRIGGER entitydb_11_update_fixed BEFORE UPDATE OF game_object_id ON format1."position" FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('position.game_object_id cannot be changed');

CREATE TRIGGER entitydb_12_delete AFTER DELETE ON format1.bar REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_12_delete();

CREATE TRIGGER entitydb_12_insert AFTER INSERT ON format1.bar REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_12_insert();

CREATE TRIGGER entitydb_12_update AFTER UPDATE ON format1.bar REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_12_update();

CREATE TRIGGER entitydb_12_update_fixed BEFORE UPDATE OF game_object_id ON format1.bar FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('bar.game_object_id cannot be changed');

CREATE TRIGGER entitydb_13_delete AFTER DELETE ON format1.entitydb_changed_61f8e96f8185 REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_13_delete();

CREATE TRIGGER entitydb_13_insert AFTER INSERT ON format1.entitydb_changed_61f8e96f8185 REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_13_insert();

CREATE TRIGGER entitydb_14_delete AFTER DELETE ON format1.score REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_14_delete();

CREATE TRIGGER entitydb_14_insert AFTER INSERT ON format1.score REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_14_insert();

CREATE TRIGGER entitydb_14_update AFTER UPDATE ON format1.score REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_14_update();

CREATE TRIGGER entitydb_15_delete AFTER DELETE ON format1.hero REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_15_delete();

CREATE TRIGGER entitydb_15_insert AFTER INSERT ON format1.hero REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_15_insert();

CREATE TRIGGER entitydb_15_update AFTER UPDATE ON format1.hero REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_15_update();

CREATE TRIGGER entitydb_15_update_fixed BEFORE UPDATE OF game_object_id ON format1.hero FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('hero.game_object_id cannot be changed');

CREATE TRIGGER entitydb_16_delete AFTER DELETE ON format1.entitydb_removed_5a97d4b123be REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_16_delete();

CREATE TRIGGER entitydb_16_insert_stamp BEFORE INSERT ON format1.entitydb_removed_5a97d4b123be FOR EACH ROW WHEN ((new.entitydb_order IS NULL)) EXECUTE FUNCTION format1.entitydb_16_insert_stamp();

CREATE TRIGGER entitydb_16_update AFTER UPDATE ON format1.entitydb_removed_5a97d4b123be REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_16_update();

CREATE TRIGGER entitydb_1_delete AFTER DELETE ON format1.game_object REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_1_delete();

CREATE TRIGGER entitydb_1_insert AFTER INSERT ON format1.game_object REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_1_insert();

CREATE TRIGGER entitydb_1_update_fixed BEFORE UPDATE OF game_object_id ON format1.game_object FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('game_object.game_object_id cannot be changed');

CREATE TRIGGER entitydb_2_delete AFTER DELETE ON format1.pack REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_2_delete();

CREATE TRIGGER entitydb_2_insert AFTER INSERT ON format1.pack REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_2_insert();

CREATE TRIGGER entitydb_2_update AFTER UPDATE ON format1.pack REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_2_update();

CREATE TRIGGER entitydb_2_update_fixed BEFORE UPDATE OF game_object_id ON format1.pack FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('pack.game_object_id cannot be changed');

CREATE TRIGGER entitydb_3_delete AFTER DELETE ON format1.leash REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_3_delete();

CREATE TRIGGER entitydb_3_insert AFTER INSERT ON format1.leash REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_3_insert();

CREATE TRIGGER entitydb_3_update AFTER UPDATE ON format1.leash REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_3_update();

CREATE TRIGGER entitydb_3_update_fixed BEFORE UPDATE OF game_object_id ON format1.leash FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('leash.game_object_id cannot be changed');

CREATE TRIGGER entitydb_4_delete AFTER DELETE ON format1.child_of REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_4_delete();

CREATE TRIGGER entitydb_4_insert AFTER INSERT ON format1.child_of REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_4_insert();

CREATE TRIGGER entitydb_4_update AFTER UPDATE ON format1.child_of REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_4_update();

CREATE TRIGGER entitydb_4_update_fixed BEFORE UPDATE OF game_object_id ON format1.child_of FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('child_of.game_object_id cannot be changed');

CREATE TRIGGER entitydb_5_delete AFTER DELETE ON format1.health REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_5_delete();

CREATE TRIGGER entitydb_5_insert AFTER INSERT ON format1.health REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_5_insert();

CREATE TRIGGER entitydb_5_update AFTER UPDATE ON format1.health REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_5_update();

CREATE TRIGGER entitydb_5_update_fixed BEFORE UPDATE OF game_object_id ON format1.health FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('health.game_object_id cannot be changed');

CREATE TRIGGER entitydb_6_delete AFTER DELETE ON format1.hit REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_6_delete();

CREATE TRIGGER entitydb_6_insert_stamp BEFORE INSERT ON format1.hit FOR EACH ROW WHEN ((new.entitydb_order IS NULL)) EXECUTE FUNCTION format1.entitydb_6_insert_stamp();

CREATE TRIGGER entitydb_6_update AFTER UPDATE ON format1.hit REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_6_update();

CREATE TRIGGER entitydb_7_delete AFTER DELETE ON format1.mood REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_7_delete();

CREATE TRIGGER entitydb_7_insert AFTER INSERT ON format1.mood REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_7_insert();

CREATE TRIGGER entitydb_7_update AFTER UPDATE ON format1.mood REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_7_update();

CREATE TRIGGER entitydb_7_update_fixed BEFORE UPDATE OF game_object_id ON format1.mood FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('mood.game_object_id cannot be changed');

CREATE TRIGGER entitydb_8_delete AFTER DELETE ON format1.log REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_8_delete();

CREATE TRIGGER entitydb_8_insert AFTER INSERT ON format1.log REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_8_insert();

CREATE TRIGGER entitydb_8_update AFTER UPDATE ON format1.log REFERENCING OLD TABLE AS _old NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_8_update();

CREATE TRIGGER entitydb_8_update_fixed BEFORE UPDATE OF game_object_id ON format1.log FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_refuse('log.game_object_id cannot be changed');

CREATE TRIGGER entitydb_9_delete AFTER DELETE ON format1.entitydb_added_50de84aa16c3 REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_9_delete();

CREATE TRIGGER entitydb_9_insert AFTER INSERT ON format1.entitydb_added_50de84aa16c3 REFERENCING NEW TABLE AS _new FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_9_insert();

CREATE TRIGGER entitydb_despawn AFTER DELETE ON format1.game_object REFERENCING OLD TABLE AS _old FOR EACH STATEMENT WHEN ((current_setting('entitydb.quiet'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_despawn();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.bar FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.child_of FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.entitydb_added_50de84aa16c3 FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.entitydb_changed_61f8e96f8185 FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.entitydb_changed_f1619e453c0a FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.entitydb_removed_5a97d4b123be FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.game_object FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.health FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.hero FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.hit FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.leash FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.log FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.mood FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.pack FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1."position" FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_lock BEFORE INSERT OR DELETE OR UPDATE ON format1.score FOR EACH STATEMENT WHEN ((current_setting('entitydb.client'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION format1.entitydb_lock();

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.bar FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.child_of FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.entitydb_added_50de84aa16c3 FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.entitydb_changed_61f8e96f8185 FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.entitydb_changed_f1619e453c0a FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.entitydb_removed_5a97d4b123be FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.game_object FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.health FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.hero FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.hit FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.leash FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.log FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.mood FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.pack FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1."position" FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

CREATE TRIGGER entitydb_truncate BEFORE TRUNCATE ON format1.score FOR EACH STATEMENT WHEN (true) EXECUTE FUNCTION format1.entitydb_refuse('TRUNCATE would bypass history and references; use DELETE');

