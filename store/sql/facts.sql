-- What each view in `signed` adds to the counters, or takes off them if its sign is -1.
SELECT site_id, credit.article_id, started_at AS starts_at, seen_at, visible, pruned,
    device, source, traits,
    {referring_host} AS referrer,
    own AS views,
    own * (mode_model IS NOT NULL)::int AS scored,
    own * gated::int AS gated,
    own * (length IS NOT DISTINCT FROM 0)::int AS bodiless,
    onward * (length IS DISTINCT FROM 0)::int AS led_on,
    -- Times are held to half an hour, or forgotten tabs would swamp the means.
    own * (least(dwell, {longest}) * 1000)::int AS dwell_ms,
    own * (engaged IS NOT NULL)::int AS engaged_views,
    own * (least(coalesce(engaged, 0), {longest}) * 1000)::int AS engaged_ms,
    own * (depth IS NOT NULL)::int AS depth_views,
    own * coalesce(depth, 0) AS depth_px,
    CASE WHEN mode_model IS NULL THEN 0 ELSE own * (1000 * ln(length::float8 / viewport))::int END
        AS log_screens,
    -- Posteriors, in billionths.
    own * coalesce((bounce * 1e9::float8)::int, 0) AS bounce,
    own * coalesce((shallow * 1e9::float8)::int, 0) AS shallow,
    own * coalesce((scan * 1e9::float8)::int, 0) AS scan,
    own * coalesce((idle * 1e9::float8)::int, 0) AS idle,
    own * coalesce((read * 1e9::float8)::int, 0) AS read,
    own * coalesce((long_read * 1e9::float8)::int, 0) AS long_read,
    own * {one_in_bin}[1 + (ln(1 + least(dwell, {longest})) / ln({time_ratio}::float8))::int]
        AS dwell_bins,
    CASE WHEN engaged IS NULL THEN 0 ELSE
        own * {one_in_bin}[1 + (ln(1 + least(engaged, {longest})) / ln({time_ratio}::float8))::int]
    END AS engaged_bins,
    -- How much of the body came into sight.
    CASE WHEN gated OR depth IS NULL OR coalesce(length, 0) = 0 THEN 0 ELSE
        own * {one_in_bin}[
            1 + least({reach_steps}, greatest(0, depth - coalesce(top, 0)) * {reach_steps} / length)
        ]
    END AS reach_bins
-- A view also counts for the article that led to it.
FROM signed, LATERAL (VALUES (article_id, sign, 0), (from_article, 0, sign))
    AS credit (article_id, own, onward)
WHERE credit.article_id IS NOT NULL
