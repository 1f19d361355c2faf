-- Store a batch of views, given as an array a column, and count those that are new or newer.
-- The highest seq wins, except that the start is the earliest that any beacon implies. The article,
-- and every dimension but the traits, stay as first stored.
WITH batch AS (
    SELECT unnest(CAST(:id AS uuid[])) AS id,
        unnest(CAST(:site_id AS int[])) AS site_id,
        unnest(CAST(:article_id AS bigint[])) AS article_id,
        to_timestamp(unnest(CAST(:started_at AS float8[]))) AS started_at,
        json_array_elements_text(CAST(:device AS json)) AS device,
        json_array_elements_text(CAST(:source AS json)) AS source,
        json_array_elements_text(CAST(:referrer AS json)) AS referrer,
        json_array_elements_text(CAST(:dimensions AS json))::jsonb AS dimensions,
        unnest(CAST(:seq AS int[])) AS seq,
        to_timestamp(unnest(CAST(:seen_at AS float8[]))) AS seen_at,
        unnest(CAST(:visible AS bool[])) AS visible,
        unnest(CAST(:gated AS bool[])) AS gated,
        unnest(CAST(:reader AS uuid[])) AS reader,
        json_array_elements_text(CAST(:traits AS json))::jsonb AS traits,
        unnest(CAST(:dwell AS float8[])) AS dwell,
        unnest(CAST(:engaged AS float8[])) AS engaged,
        unnest(CAST(:depth AS float8[])) AS depth,
        unnest(CAST(:top AS float8[])) AS top,
        unnest(CAST(:viewport AS float8[])) AS viewport,
        unnest(CAST(:length AS float8[])) AS length,
        unnest(CAST(:relative_depth AS real[])) AS relative_depth,
        unnest(CAST(:speed AS real[])) AS speed,
        unnest(CAST(:normalized_engagement AS real[])) AS normalized_engagement,
        unnest(CAST(:bounce AS real[])) AS bounce,
        unnest(CAST(:shallow AS real[])) AS shallow,
        unnest(CAST(:scan AS real[])) AS scan,
        unnest(CAST(:idle AS real[])) AS idle,
        unnest(CAST(:read AS real[])) AS read,
        unnest(CAST(:long_read AS real[])) AS long_read,
        unnest(CAST(:mode_model AS int[])) AS mode_model
),
changed AS (
    INSERT INTO views (
        id, site_id, article_id, started_at, device, source, referrer, dimensions,
        seq, seen_at, gated, dwell, engaged, depth, top, viewport, length, relative_depth, speed,
        normalized_engagement, bounce, shallow, scan, idle, read, long_read, mode_model,
        visible, generation, reader, traits, import_id, from_article
    )
    SELECT id, site_id, article_id, started_at, device, source, referrer, dimensions,
        seq, seen_at, gated, dwell, engaged, depth, top, viewport, length, relative_depth, speed,
        normalized_engagement, bounce, shallow, scan, idle, read, long_read, mode_model,
        visible AND seen_at >= (SELECT closed_before FROM installation),
        (SELECT generation FROM installation),
        CASE WHEN forgotten.at IS NULL THEN batch.reader END,
        CASE WHEN forgotten.at IS NULL THEN batch.traits END,
        CAST(:import_id AS int),
        CASE WHEN starts_with(referrer, 'https://') THEN nullif(coalesce(
            (
                SELECT names.article_id FROM article_names AS names
                WHERE (names.site_id, kind, name) = (batch.site_id, 'url', referrer)
            ),
            (
                SELECT names.article_id FROM article_names AS names
                WHERE (names.site_id, kind, name) = (batch.site_id, 'alias', referrer)
            ),
            (
                SELECT names.article_id FROM article_names AS names
                WHERE (names.site_id, kind, name)
                    = (batch.site_id, 'alias', split_part(referrer, '?', 1))
            )
        ), batch.article_id) END
    FROM batch
        JOIN (SELECT id AS site, pruned_before FROM sites) AS sites ON site = site_id
        LEFT JOIN forgotten ON forgotten.reader = batch.reader AND forgotten.at >= started_at
    -- A view that was pruned is still in the rollups, and must not come back.
    WHERE CASE WHEN started_at < pruned_before
        THEN (SELECT true FROM views WHERE views.id = batch.id) ELSE true END
    ORDER BY id
    ON CONFLICT (id) DO UPDATE SET
        started_at = least(views.started_at, excluded.started_at),
        (
            seq, seen_at, gated, dwell, engaged, depth, top, viewport, length, relative_depth,
            speed, normalized_engagement, bounce, shallow, scan, idle, read, long_read, mode_model,
            visible, generation, import_id, reader, traits
        ) = (
            SELECT seq, seen_at, gated, dwell, engaged, depth, top, viewport, length,
                relative_depth, speed, normalized_engagement, bounce, shallow, scan, idle, read,
                long_read, mode_model, visible, generation, import_id,
                CASE WHEN forgotten.at IS NULL THEN winner.reader END,
                CASE WHEN forgotten.at IS NULL THEN winner.traits END
            FROM (
                SELECT excluded.* WHERE excluded.seq > views.seq
                UNION ALL
                SELECT views.* WHERE excluded.seq <= views.seq
            ) AS winner
            -- A device's clock stands still while it sleeps, so a beacon can imply too late a start.
            LEFT JOIN forgotten ON forgotten.reader = winner.reader
                AND forgotten.at >= least(views.started_at, excluded.started_at)
        )
    WHERE excluded.seq > views.seq
        OR (excluded.started_at < views.started_at AND excluded.seen_at IS NOT NULL)
    RETURNING CASE WHEN NOT old.visible THEN old END AS before,
        CASE WHEN NOT new.visible THEN new END AS after
)
-- See functions.sql. Heartbeats change no rollup, so they are not even handed over.
SELECT count(*), roll_up(
    array_agg(before) FILTER (WHERE before IS DISTINCT FROM NULL),
    array_agg(after) FILTER (WHERE after IS DISTINCT FROM NULL),
    :alone
)
FROM changed
