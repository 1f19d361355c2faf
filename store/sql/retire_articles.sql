-- Give each source article's names to its target or, with none, delete them. Whatever was being
-- merged into a source now goes where that goes.
WITH moves AS (
    SELECT unnest(CAST(:sources AS bigint[])) AS source, unnest(CAST(:targets AS bigint[])) AS target
),
renamed AS (
    UPDATE article_names SET article_id = target FROM moves
    WHERE article_id = source AND target IS NOT NULL
),
unnamed AS (
    DELETE FROM article_names USING moves WHERE article_id = source AND target IS NULL
    RETURNING article_id, kind, name
),
redirected AS (
    UPDATE retired_articles AS earlier SET target = moves.target FROM moves
    WHERE earlier.target = source
),
freed AS (
    UPDATE articles SET cms_id = NULL, fetch_after = NULL FROM moves WHERE id = source
    RETURNING site_id, source, target
)
INSERT INTO retired_articles (article_id, site_id, target, urls)
SELECT source, site_id, target, array_agg(name) FILTER (WHERE kind IN ('url', 'alias'))
FROM freed LEFT JOIN unnamed ON article_id = source
GROUP BY source, site_id, target
ON CONFLICT DO NOTHING
