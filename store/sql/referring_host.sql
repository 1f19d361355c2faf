coalesce(nullif(split_part(referrer, '/', 3), ''), referrer)
