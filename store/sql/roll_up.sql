-- Make a change to views, take each changed row's old values off the rollups and add its new
-- ones. A write that changes no row moves no rollup, so repeats and replays are harmless.
WITH changed AS (
    {change}
    RETURNING old AS before, new AS after
),
signed AS (
    SELECT 1 AS sign, (after).* FROM changed WHERE (after).id IS NOT NULL
    UNION ALL
    SELECT -1, (before).* FROM changed WHERE (before).id IS NOT NULL
),
quarters AS (
    SELECT site_id, article_id, date_bin('15 minutes', started_at, 'epoch') AS quarter,
    {counters}
    FROM signed
    GROUP BY 1, 2, 3
),
dated AS (
    SELECT quarters.*, date_trunc('day', quarter, sites.timezone) AS day
    FROM quarters JOIN sites ON sites.id = site_id
),
rolled AS (
    INSERT INTO rollups (site_id, article_id, daily, starts_at, {counter_names})
    SELECT site_id, article_id, quarter IS NULL, coalesce(quarter, day), {counter_sums}
    FROM dated
    GROUP BY site_id, GROUPING SETS ((article_id, quarter), (article_id, day), quarter, day)
    -- Every writer locks rows in this order, and takes the site's own, which all want, last.
    ORDER BY 1, 2 NULLS LAST, 3, 4
    ON CONFLICT (site_id, article_id, daily, starts_at) DO UPDATE SET {counter_increments}
)
SELECT count(*) FROM changed
