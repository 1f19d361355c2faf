-- Add some of what find_differences.sql found, and count the rollups that it mends.
SELECT count(*), add_to_rollups(array_agg(difference))
FROM json_populate_recordset(NULL::rollups, CAST(:differences AS json)) AS difference
-- An article may have been merged away since, with all its rollups.
WHERE article_id = 0
    OR EXISTS (SELECT FROM articles WHERE id = difference.article_id)
    OR EXISTS (SELECT FROM rollups WHERE article_id = difference.article_id)
