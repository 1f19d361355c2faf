-- The segments that have no views. Tiers 2, 6 and 12 are those of the site's that name one.
SELECT id FROM segments WHERE site_id = :site
EXCEPT
SELECT segment FROM rollups WHERE site_id = :site AND tier IN (2, 6, 12) AND views > 0
