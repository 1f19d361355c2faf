-- Make a change to views, take each changed row's old values off the rollups and add its new
-- ones. A write that changes no row moves no rollup, so repeats and replays are harmless.
WITH changed AS (
    {change}
    RETURNING old AS before, new AS after
),
signed AS (
    SELECT 1 AS sign, false AS pruned, (after).* FROM changed WHERE (after).id IS NOT NULL
    UNION ALL
    SELECT -1, false, (before).* FROM changed WHERE (before).id IS NOT NULL
    UNION ALL
    -- A deleted view's counts move to rollups of their own, which no recount touches.
    SELECT 1, true, (before).* FROM changed WHERE (after).id IS NULL
),
{tiers},
deltas AS (TABLE tiers),
{add_to_rollups}
SELECT count(*) FROM changed
