-- Make a change to views, take each changed row's old values off the rollups and add its new
-- ones. A write that changes no row moves no rollup, so repeats and replays are harmless.
-- Only closed views are rolled up, which spares most beacons this work.
WITH changed AS (
    {change}
    RETURNING
        CASE WHEN NOT old.visible THEN old END AS before,
        CASE WHEN NOT new.visible THEN new END AS after,
        CASE WHEN new.id IS NULL THEN old END AS deleted
),
signed AS (
    SELECT 1 AS sign, false AS pruned, (after).* FROM changed WHERE (after).id IS NOT NULL
    UNION ALL
    SELECT -1, false, (before).* FROM changed WHERE (before).id IS NOT NULL
    UNION ALL
    -- A deleted view's counts move to rollups of their own, which no recount touches.
    SELECT 1, true, (deleted).* FROM changed WHERE (deleted).id IS NOT NULL
),
{tiers},
deltas AS (TABLE tiers),
{add_to_rollups}
SELECT count(*) FROM changed
