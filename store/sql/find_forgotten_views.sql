-- The views that upsert_views.sql will store without their reader.
SELECT batch.id
FROM {batch}
    JOIN forgotten ON forgotten.reader = batch.reader
    LEFT JOIN views ON views.id = batch.id
WHERE forgotten.at >= least(batch.started_at, views.started_at)
