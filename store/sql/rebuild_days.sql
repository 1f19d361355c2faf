-- Every time zone's midnight falls on a quarter of an hour, so days are sums of quarters.
INSERT INTO rollups (site_id, article_id, daily, starts_at, {counter_names})
SELECT site_id, article_id, true, date_trunc('day', starts_at, :timezone), {counter_sums}
FROM rollups
WHERE site_id = :site AND NOT daily
GROUP BY 1, 2, 4
