-- Give some views, and the credit for leading to them, from each source article to its target.
WITH moves AS (
    SELECT unnest(CAST(:sources AS bigint[])) AS source, unnest(CAST(:targets AS bigint[])) AS target
),
moved AS (
    SELECT id, coalesce(viewed.target, article_id) AS article_id,
        coalesce(referring.target, from_article) AS from_article
    FROM views
        LEFT JOIN moves AS viewed ON viewed.source = article_id
        LEFT JOIN moves AS referring ON referring.source = from_article
    WHERE id = ANY (:ids)
    ORDER BY id
    FOR UPDATE OF views
),
changed AS (
    UPDATE views
    SET article_id = moved.article_id, from_article = nullif(moved.from_article, moved.article_id)
    FROM moved
    WHERE views.id = moved.id
    RETURNING old AS before, new AS after
)
SELECT count(*), roll_up(array_agg(before), array_agg(after), :alone) FROM changed
