-- How views become rollups, in the order in which it happens. These hold no data, so an upgrade
-- replaces them whenever this file has changed. totals/counters.py reads what they write.
DROP FUNCTION IF EXISTS histogram_units, view_counters, referring_host, segment_id, lone_segments,
    rollups_of, name_segments, counts_something, add_to_rollups, roll_up, visible_views;

-- A histogram is one long number with twelve digits a bin. These are one view in each bin.
CREATE FUNCTION histogram_units() RETURNS numeric[] LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY(SELECT ('1e' || 12 * bin)::numeric FROM generate_series(0, 41) AS bin)
$$;

-- What a view adds to its article's counters, or takes off them if the sign is -1.
-- A second row credits the article that led to it.
CREATE FUNCTION view_counters(v views, sign int) RETURNS TABLE (
    article_id bigint, views int, scored int, gated int, bodiless int, led_on int, dwell_ms int,
    engaged_views int, engaged_ms int, depth_views int, depth_px int, log_screens int,
    bounce int, shallow int, scan int, idle int, read int, long_read int,
    dwell_bins numeric, engaged_bins numeric, reach_bins numeric
) LANGUAGE sql IMMUTABLE AS $$
    SELECT credited,
        weight AS views,
        weight * (v.mode_model IS NOT NULL)::int AS scored,
        weight * v.gated::int AS gated,
        weight * (v.length IS NOT DISTINCT FROM 0)::int AS bodiless,
        onward * (v.length IS DISTINCT FROM 0)::int AS led_on,
        -- Times are held to half an hour, or forgotten tabs would swamp the means.
        weight * (least(v.dwell, 1800) * 1000)::int AS dwell_ms,
        weight * (v.engaged IS NOT NULL)::int AS engaged_views,
        weight * (least(coalesce(v.engaged, 0), 1800) * 1000)::int AS engaged_ms,
        weight * (v.depth IS NOT NULL)::int AS depth_views,
        weight * coalesce(v.depth, 0) AS depth_px,
        CASE WHEN v.mode_model IS NULL THEN 0 ELSE
            weight * (1000 * ln(v.length::float8 / v.viewport))::int
        END AS log_screens,
        -- Posteriors, in billionths.
        weight * coalesce((v.bounce * 1e9::float8)::int, 0) AS bounce,
        weight * coalesce((v.shallow * 1e9::float8)::int, 0) AS shallow,
        weight * coalesce((v.scan * 1e9::float8)::int, 0) AS scan,
        weight * coalesce((v.idle * 1e9::float8)::int, 0) AS idle,
        weight * coalesce((v.read * 1e9::float8)::int, 0) AS read,
        weight * coalesce((v.long_read * 1e9::float8)::int, 0) AS long_read,
        weight * units[1 + (ln(1 + least(v.dwell, 1800)) / ln(1.2::float8))::int] AS dwell_bins,
        CASE WHEN v.engaged IS NULL THEN 0 ELSE
            weight * units[1 + (ln(1 + least(v.engaged, 1800)) / ln(1.2::float8))::int]
        END AS engaged_bins,
        -- How much of the body came into sight, in twentieths.
        CASE WHEN v.gated OR v.depth IS NULL OR coalesce(v.length, 0) = 0 THEN 0 ELSE
            weight * units[1 + least(20, greatest(0, v.depth - coalesce(v.top, 0)) * 20 / v.length)]
        END AS reach_bins
    FROM histogram_units() AS units,
        (VALUES (v.article_id, sign, 0), (v.from_article, 0, sign)) AS _ (credited, weight, onward)
    WHERE credited IS NOT NULL
$$;

CREATE FUNCTION referring_host(referrer text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(nullif(split_part(referrer, '/', 3), ''), referrer)
$$;

-- A segment is one combination of dimensions. Only those that a view has enter the second hash, so
-- declaring another changes no id. That matters, since rollups are all there is of pruned views.
CREATE FUNCTION segment_id(device text, source text, host text, traits jsonb, dimensions jsonb)
RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
    SELECT hash_record_extended((device, source, host, traits), 0)
        # coalesce(jsonb_hash_extended(nullif(dimensions, '{}'), 0), 0)
$$;

-- A segment for each of these dimensions that is rolled up alone. `alone` has their names.
CREATE FUNCTION lone_segments(dimensions jsonb, alone text[])
RETURNS TABLE (id bigint, dimension jsonb) LANGUAGE sql STABLE AS $$
    SELECT jsonb_hash_extended(dimension, 0), dimension
    FROM jsonb_each(dimensions), jsonb_build_object(key, value) AS dimension
    WHERE key = ANY (alone)
$$;

-- How the rollups differ once views have changed. Open views are not rolled up, which spares most
-- beacons this work. Pruned views go to rollups of their own, which no recount touches.
-- The tiers' numbers are those of counters.Tier.
CREATE FUNCTION rollups_of(before views[], after views[], gone views[], alone text[])
RETURNS SETOF rollups LANGUAGE sql STABLE AS $$
    WITH finer AS MATERIALIZED (
        SELECT site_id, pruned, placed.import_id, day, quarter, counted.article_id, segment, dimensions,
            sum(views) AS views, sum(scored) AS scored, sum(counted.gated) AS gated,
            sum(bodiless) AS bodiless, sum(led_on) AS led_on, sum(dwell_ms) AS dwell_ms,
            sum(engaged_views) AS engaged_views, sum(engaged_ms) AS engaged_ms,
            sum(depth_views) AS depth_views, sum(depth_px) AS depth_px,
            sum(log_screens) AS log_screens, sum(counted.bounce) AS bounce,
            sum(counted.shallow) AS shallow, sum(counted.scan) AS scan, sum(counted.idle) AS idle,
            sum(counted.read) AS read, sum(counted.long_read) AS long_read,
            sum(dwell_bins) AS dwell_bins, sum(engaged_bins) AS engaged_bins,
            sum(reach_bins) AS reach_bins
        FROM (VALUES (before, -1, false), (after, 1, false), (gone, 1, true))
                AS sides (changed, sign, pruned),
            unnest(changed) AS v
            JOIN sites ON sites.id = v.site_id,
            view_counters(v, sign) AS counted,
            LATERAL (SELECT date_bin('15 minutes', started_at, 'epoch') AS quarter) AS binned,
            LATERAL (
                SELECT date_trunc('day', quarter, sites.timezone) AS day,
                    segment_id(device, source, referring_host(referrer), traits, dimensions - alone)
                        AS segment,
                    CASE WHEN pruned THEN coalesce(v.import_id, 0) ELSE 0 END AS import_id
            ) AS placed
        WHERE pruned OR NOT visible
        GROUP BY site_id, pruned, placed.import_id, day, GROUPING SETS (
            (counted.article_id, segment), counted.article_id, (quarter, counted.article_id),
            (quarter, segment, dimensions)
        )
    )
    SELECT article_id, coalesce(segment, 0), coalesce(quarter, day),
        views, scored, gated, bodiless, led_on, dwell_ms, engaged_views, engaged_ms, depth_views,
        depth_px, log_screens, bounce, shallow, scan, idle, read, long_read,
        site_id, (1 + 2 * (segment IS NOT NULL)::int + 4 * (quarter IS NULL)::int)::smallint, pruned,
        dwell_bins, engaged_bins, reach_bins, import_id
    FROM finer
    WHERE article_id IS NOT NULL
    UNION ALL
    -- The whole site's tiers come from its few quarters by segment, not from every view again.
    SELECT 0, tiers.segment, starts_at,
        sum(views)::int8, sum(scored)::int8, sum(gated)::int8, sum(bodiless)::int8,
        sum(led_on)::int8, sum(dwell_ms)::int8, sum(engaged_views)::int8, sum(engaged_ms)::int8,
        sum(depth_views)::int8, sum(depth_px)::int8, sum(log_screens)::int8, sum(bounce)::int8,
        sum(shallow)::int8, sum(scan)::int8, sum(idle)::int8, sum(read)::int8, sum(long_read)::int8,
        site_id, tier::smallint, pruned,
        sum(dwell_bins), sum(engaged_bins), sum(reach_bins), import_id
    FROM finer, LATERAL (
        VALUES (0, quarter, 0), (2, quarter, segment), (4, day, 0), (6, day, segment)
        UNION ALL
        SELECT 12, day, id FROM lone_segments(dimensions, alone) WHERE dimensions IS NOT NULL
    ) AS tiers (tier, starts_at, segment)
    WHERE article_id IS NULL
    GROUP BY site_id, tier, starts_at, tiers.segment, pruned, import_id
$$;

-- Say what the segments of these views stand for.
CREATE FUNCTION name_segments(given views[], alone text[]) RETURNS void LANGUAGE sql AS $$
    WITH seen AS (
        SELECT DISTINCT site_id, device, source, referring_host(referrer) AS host, traits, dimensions
        FROM unnest(given)
    )
    INSERT INTO segments (site_id, id, device, source, referrer, traits, dimensions)
    SELECT site_id, segment_id(device, source, host, traits, dimensions - alone),
        device, source, host, traits, nullif(dimensions - alone, '{}')
    FROM seen
    UNION ALL
    SELECT site_id, id, NULL, NULL, NULL, NULL, dimension
    FROM seen, lone_segments(dimensions, alone)
    ORDER BY 1, 2
    ON CONFLICT DO NOTHING
$$;

CREATE FUNCTION counts_something(r rollups) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT (
        r.views, r.scored, r.gated, r.bodiless, r.led_on, r.dwell_ms, r.engaged_views, r.engaged_ms,
        r.depth_views, r.depth_px, r.log_screens, r.bounce, r.shallow, r.scan, r.idle, r.read,
        r.long_read, r.dwell_bins, r.engaged_bins, r.reach_bins
    ) <> (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
$$;

CREATE FUNCTION add_to_rollups(changes rollups[]) RETURNS void LANGUAGE sql
SET plan_cache_mode = force_generic_plan AS $$
    INSERT INTO rollups AS r
    SELECT * FROM unnest(changes) AS change
    WHERE counts_something(change)
    -- Every writer locks rows in this order, and takes the site's own, which all want, last.
    ORDER BY site_id, article_id DESC, tier DESC, starts_at, segment, pruned, import_id
    ON CONFLICT ON CONSTRAINT rollups_pkey DO UPDATE SET
        views = r.views + excluded.views,
        scored = r.scored + excluded.scored,
        gated = r.gated + excluded.gated,
        bodiless = r.bodiless + excluded.bodiless,
        led_on = r.led_on + excluded.led_on,
        dwell_ms = r.dwell_ms + excluded.dwell_ms,
        engaged_views = r.engaged_views + excluded.engaged_views,
        engaged_ms = r.engaged_ms + excluded.engaged_ms,
        depth_views = r.depth_views + excluded.depth_views,
        depth_px = r.depth_px + excluded.depth_px,
        log_screens = r.log_screens + excluded.log_screens,
        bounce = r.bounce + excluded.bounce,
        shallow = r.shallow + excluded.shallow,
        scan = r.scan + excluded.scan,
        idle = r.idle + excluded.idle,
        read = r.read + excluded.read,
        long_read = r.long_read + excluded.long_read,
        dwell_bins = r.dwell_bins + excluded.dwell_bins,
        engaged_bins = r.engaged_bins + excluded.engaged_bins,
        reach_bins = r.reach_bins + excluded.reach_bins
$$;

-- Every statement that changes views ends in this, with the rows as they were and as they are.
-- One that changes no row moves no rollup, so repeats and replays are harmless.
CREATE FUNCTION roll_up(before views[], after views[], alone text[], gone views[] DEFAULT '{}')
RETURNS void LANGUAGE sql SET plan_cache_mode = force_generic_plan AS $$
    SELECT name_segments(after || gone, alone);
    SELECT add_to_rollups(array_agg(change))
    FROM rollups_of(before, after, gone, alone) AS change;
$$;

-- The site's views that are not rolled up: the open ones, and those only just fallen silent.
-- OFFSET keeps a caller's conditions out, so that only their own index is ever used.
CREATE FUNCTION visible_views(site int) RETURNS SETOF views LANGUAGE sql STABLE AS $$
    SELECT * FROM views
    WHERE visible AND site_id = site
        AND seen_at BETWEEN (SELECT closed_before FROM installation) AND 'infinity'
    OFFSET 0
$$;
