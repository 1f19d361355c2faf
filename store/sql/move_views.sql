-- Give some views, and the credit for leading to them, from each retired article to its target.
-- Of a referrer that is removed, only the host stays.
WITH moved AS (
    SELECT id, coalesce(viewed.target, views.article_id) AS article_id,
        CASE WHEN referring.article_id IS NULL THEN from_article ELSE referring.target END
            AS from_article,
        referrer IN (SELECT unnest(urls) FROM retired_articles) AS is_removed
    FROM views
        LEFT JOIN retired_articles AS viewed ON viewed.article_id = views.article_id
        LEFT JOIN retired_articles AS referring ON referring.article_id = from_article
    WHERE id = ANY (:ids)
    ORDER BY id
    FOR UPDATE OF views
),
changed AS (
    UPDATE views
    SET article_id = moved.article_id, from_article = nullif(moved.from_article, moved.article_id),
        referrer = CASE WHEN is_removed THEN referring_host(referrer) ELSE referrer END
    FROM moved
    WHERE views.id = moved.id
    RETURNING old AS before, new AS after
)
SELECT count(*), roll_up(array_agg(before), array_agg(after), :alone) FROM changed
