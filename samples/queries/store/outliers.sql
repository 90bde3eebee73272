-- The traces in which a task's worst wake-up is over ten times its median in the whole archive.
SELECT trace, comm, l.max_ns, f.p50_ns AS usual_ns
FROM latency AS l JOIN fleet AS f ON (f.kind, f.name) = (l.kind, l.comm)
WHERE l.kind = 'wakeup' AND l.max_ns > 10 * f.p50_ns ORDER BY l.max_ns DESC LIMIT 20;
