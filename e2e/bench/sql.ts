// What DuckDB is asked to do, the same in the browser and natively.
import type { Input } from "./inputs";

export interface Queries {
  load: string;
  /** One row, named like the generator's truth. */
  totals: string;
}

const quoted = (file: string) => `'${file.replaceAll("'", "''")}'`;

function jobs([sacct]: string[]): Queries {
  const load = `
    CREATE MACRO clock(t) AS CASE WHEN length(t) = 9
      THEN t[1:2]::INT * 60 + t[4:9]::DOUBLE
      ELSE t[-8:-7]::INT * 3600 + t[-5:-4]::INT * 60 + t[-2:]::INT END;
    CREATE MACRO seconds(t) AS CASE WHEN contains(t, '-')
      THEN split_part(t, '-', 1)::INT * 86400 + clock(t) ELSE clock(t) END;
    CREATE TABLE jobs AS
      SELECT JobIDRaw::UINTEGER AS id, JobName AS name, "User" AS owner, Account AS account, "Partition" AS part,
        State AS state, Submit::TIMESTAMP AS submitted, Start::TIMESTAMP AS started, "End"::TIMESTAMP AS ended,
        ElapsedRaw::INT AS elapsed, TimelimitRaw::INT AS limit_minutes, AllocCPUS::INT AS cpus,
        coalesce(try_cast(regexp_extract(AllocTRES, 'gres/gpu=(\\d+)', 1) AS INT), 0) AS gpus,
        rtrim(ReqMem, 'G')::FLOAT AS memory_gib, seconds(TotalCPU) AS cpu_seconds
      FROM read_csv(${quoted(sacct)}, delim = '|', quote = '', escape = '', header = true, all_varchar = true)
      WHERE NOT contains(JobIDRaw, '.');
    CREATE TABLE users AS
      SELECT owner, count(*) AS records, sum(cpus * elapsed) / 3600 AS cpu_hours,
        sum(gpus * elapsed) / 3600 AS gpu_hours, sum(cpu_seconds) / sum(cpus * elapsed) AS cpu_efficiency
      FROM jobs GROUP BY owner;`;
  const totals = `
    SELECT sum(records)::DOUBLE AS records, sum(cpu_hours) AS cpu_hours, sum(gpu_hours) AS gpu_hours FROM users`;
  return { load, totals };
}

function telemetry([utilization, allocation]: string[]): Queries {
  const load = `
    CREATE TABLE samples AS FROM read_csv(${quoted(utilization)}, header = true, types = {
      timestamp: 'TIMESTAMP', sm_active: 'FLOAT', gr_engine_active: 'FLOAT', tensor_active: 'FLOAT',
      fb_used_mib: 'INT', fb_total_mib: 'INT', power_watts: 'FLOAT' });
    CREATE TABLE requests AS
      SELECT namespace, pod, sum(gpu_requested) / 12 AS requested_gpu_hours
      FROM read_csv(${quoted(allocation)}, header = true) GROUP BY ALL;
    CREATE TABLE pods AS
      FROM (
        SELECT namespace, pod, count(*) FILTER (
          (sm_active < 0.01 AND gr_engine_active < 0.05) OR (sm_active < 0.05 AND gr_engine_active >= 0.5)
        ) / 12 AS waste_gpu_hours
        FROM samples GROUP BY ALL
      ) JOIN requests USING (namespace, pod);`;
  return { load, totals: "SELECT sum(waste_gpu_hours) AS waste_gpu_hours FROM pods" };
}

/** `files` are the input's, as the database knows them. */
export function queries({ section }: Input, files: string[]): Queries {
  return section === "jobs" ? jobs(files) : telemetry(files);
}
