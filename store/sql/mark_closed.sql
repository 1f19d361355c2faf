-- Up to the first view that is still visible. The mark moves back too, as after a wrong clock.
UPDATE installation
SET closed_before = least(
    :cutoff, (SELECT min(seen_at) FROM views WHERE visible AND seen_at >= closed_before)
)
