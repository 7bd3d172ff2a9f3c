/* The SQL of each schema version. A released step never changes: add another. */
#ifndef SLEET_POSTGRES_MIGRATIONS_H
#define SLEET_POSTGRES_MIGRATIONS_H

/* Times before 2000 or from 2100 share a partition each, so that a broken clock cannot make thousands.
 * Attaching, unlike CREATE TABLE ... PARTITION OF, does not wait for readers. */
static const char *const migrations[] = {
    "CREATE TABLE readings ("
    "  at timestamptz NOT NULL, temperature float8 NOT NULL, device_id text COLLATE \"C\" NOT NULL,"
    "  location text NOT NULL, sensor_type text NOT NULL,"
    "  PRIMARY KEY (device_id, at, temperature)"
    ") PARTITION BY RANGE (at);"

    "CREATE TABLE averages ("
    "  hour timestamptz NOT NULL, count bigint NOT NULL, average float8 NOT NULL, min float8 NOT NULL,"
    "  max float8 NOT NULL, final boolean NOT NULL, device_id text COLLATE \"C\" NOT NULL,"
    "  location text NOT NULL,"
    "  PRIMARY KEY (device_id, hour)"
    ") PARTITION BY RANGE (hour);"

    "CREATE TABLE alerts ("
    "  alert_id text COLLATE \"C\" NOT NULL, status text NOT NULL, severity text NOT NULL,"
    "  device_id text COLLATE \"C\" NOT NULL, incident_id text COLLATE \"C\" NOT NULL, type text NOT NULL,"
    "  location text NOT NULL, message text NOT NULL, temperature float8, threshold float8,"
    "  triggered_at timestamptz NOT NULL, late boolean NOT NULL,"
    "  PRIMARY KEY (alert_id, status, severity));"
    "CREATE INDEX ON alerts (device_id, triggered_at);"
    "CREATE INDEX ON alerts (triggered_at);"
    "CREATE INDEX ON alerts (incident_id);"

    "CREATE TABLE acknowledgements ("
    "  incident_id text COLLATE \"C\" NOT NULL, at timestamptz NOT NULL, severity text NOT NULL,"
    "  name text NOT NULL,"
    "  PRIMARY KEY (incident_id, at));"

    "CREATE TABLE partitions (name text PRIMARY KEY, ends timestamptz NOT NULL);"

    "CREATE FUNCTION add_month(parent text, at timestamptz) RETURNS void LANGUAGE plpgsql AS $$ "
    "DECLARE"
    "  starts timestamptz := date_trunc('month', at);"
    "  ends timestamptz := starts + interval '1 month';"
    "  child text := parent || to_char(at, '_YYYY_MM');"
    "BEGIN"
    "  IF at < '2000-01-01' THEN starts := '-infinity'; ends := '2000-01-01'; child := parent || '_early';"
    "  ELSIF at >= '2100-01-01' THEN starts := '2100-01-01'; ends := 'infinity'; child := parent || '_late';"
    "  END IF;"
    "  IF to_regclass(child) IS NOT NULL THEN RETURN; END IF;"
    "  LOCK partitions IN EXCLUSIVE MODE;"
    "  IF to_regclass(child) IS NOT NULL THEN RETURN; END IF;"
    "  EXECUTE format('CREATE TABLE %I (LIKE %I)', child, parent);"
    "  EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',"
    "                 parent, child, starts, ends);"
    "  INSERT INTO partitions VALUES (child, ends) ON CONFLICT DO NOTHING;"
    "END $$;"

    /* An incident is kept whole for as long as any of its alerts is. */
    "CREATE FUNCTION expire(before timestamptz) RETURNS void LANGUAGE plpgsql AS $$ "
    "DECLARE"
    "  horizon timestamptz := date_trunc('month', before);"
    "  child text;"
    "BEGIN"
    "  LOCK partitions IN EXCLUSIVE MODE;"
    "  DELETE FROM alerts old WHERE triggered_at < horizon AND NOT EXISTS ("
    "    SELECT FROM alerts WHERE incident_id = old.incident_id AND triggered_at >= horizon);"
    "  DELETE FROM acknowledgements old WHERE at < horizon AND NOT EXISTS ("
    "    SELECT FROM alerts WHERE incident_id = old.incident_id);"
    "  FOR child IN DELETE FROM partitions WHERE ends <= horizon RETURNING name LOOP"
    "    EXECUTE format('DROP TABLE IF EXISTS %I', child);"
    "  END LOOP;"
    "END $$",
};

#endif
