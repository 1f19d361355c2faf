-- OFFSET holds the planner to a lookup in the index for each name, whatever it expects of the batch.
SELECT batch.name, found.*
FROM {batch}, LATERAL (
    SELECT id, url, cms_id, xmin::text AS revision FROM articles
    WHERE site_id = :site AND {column} = batch.name
    OFFSET 0
) AS found
