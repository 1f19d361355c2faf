-- How many views were open at a past moment. There is no row if no view is that old.
SELECT count(*) FILTER (WHERE started_at + dwell * interval '1 second' > :moment)
FROM views
WHERE site_id = :site AND started_at > :earliest AND started_at <= :moment
HAVING (SELECT min(started_at) FROM views WHERE site_id = :site) <= :moment
