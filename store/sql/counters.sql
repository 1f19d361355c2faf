-- What a group of views adds to a rollup. Each counts with its `sign`, 1 or -1.
-- Means hold a view to 30 minutes, or forgotten tabs would swamp them.
sum(sign) AS views,
sum(sign * (mode_model IS NOT NULL)::int) AS scored,
sum(sign * gated::int) AS gated,
sum(sign * (length IS NOT DISTINCT FROM 0)::int) AS bodiless,
sum(sign * (least(dwell, 1800) * 1000)::int) AS dwell_ms,
sum(sign * (engaged IS NOT NULL)::int) AS engaged_views,
sum(sign * (least(coalesce(engaged, 0), 1800) * 1000)::int) AS engaged_ms,
sum(sign * (depth IS NOT NULL)::int) AS depth_views,
sum(sign * coalesce(depth, 0)) AS depth_px,
-- Posteriors, in billionths.
sum(sign * coalesce((bounce * 1e9::float8)::int, 0)) AS bounce,
sum(sign * coalesce((shallow * 1e9::float8)::int, 0)) AS shallow,
sum(sign * coalesce((scan * 1e9::float8)::int, 0)) AS scan,
sum(sign * coalesce((idle * 1e9::float8)::int, 0)) AS idle,
sum(sign * coalesce((read * 1e9::float8)::int, 0)) AS read,
sum(sign * coalesce((long_read * 1e9::float8)::int, 0)) AS long_read
