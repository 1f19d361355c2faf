-- The highest seq wins, except that the start is the earliest that any beacon implies. Site,
-- article, device, source and referrer stay as first stored.
INSERT INTO views ({columns})
SELECT {columns} FROM {batch}, installation
ORDER BY id
ON CONFLICT (id) DO UPDATE SET
    started_at = least(views.started_at, excluded.started_at),
    ({running_totals}) = (
        SELECT {running_totals}
        FROM (
            SELECT excluded.* WHERE excluded.seq > views.seq
            UNION ALL
            SELECT views.* WHERE excluded.seq <= views.seq
        ) AS winner
    )
WHERE excluded.seq > views.seq
    OR (excluded.started_at < views.started_at AND excluded.seen_at IS NOT NULL)
