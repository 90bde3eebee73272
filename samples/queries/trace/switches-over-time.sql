-- Context switches in each tenth of a second.
SELECT (time_ns - (SELECT min(start_ns) FROM sources)) / 100000000 * 100 AS from_ms,
       count(*) AS switches
FROM sched_switch GROUP BY 1 ORDER BY 1;
