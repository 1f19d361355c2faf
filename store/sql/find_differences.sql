-- What mend_rollups.sql must add, as JSON: the segments that have no name, then the differences.
{recount}
SELECT to_json(unnamed)::text
FROM (
    SELECT DISTINCT site_id, segment, device, source, referrer, traits FROM finer
    WHERE article_id IS NULL
        AND NOT EXISTS (SELECT FROM segments WHERE (site_id, id) = (finer.site_id, finer.segment))
) AS unnamed
UNION ALL
SELECT to_json(deltas)::text FROM deltas WHERE {counts_something}
