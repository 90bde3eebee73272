-- How long each task stays on a CPU once it has one.
SELECT comm, count(*) AS slices, percentile(dur_ns, 50) AS p50_ns,
       percentile(dur_ns, 99) AS p99_ns, max(dur_ns) AS max_ns
FROM spans WHERE tid != 0 AND NOT partial GROUP BY comm ORDER BY max_ns DESC;
