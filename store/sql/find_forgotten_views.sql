-- The views that upsert_views.sql will store without their reader.
WITH batch AS (
    SELECT unnest(CAST(:id AS uuid[])) AS id,
        unnest(CAST(:reader AS uuid[])) AS reader,
        to_timestamp(unnest(CAST(:started_at AS float8[]))) AS started_at
)
SELECT batch.id
FROM batch
    JOIN forgotten ON forgotten.reader = batch.reader
    LEFT JOIN views ON views.id = batch.id
WHERE forgotten.at >= least(batch.started_at, views.started_at)
