-- The longest wake-ups of real-time tasks in the whole archive, with their causes where stored.
SELECT l.trace, l.comm, l.max_ns, d.summary
FROM latency AS l
LEFT JOIN delays AS d ON (d.trace, d.kind, d.tid, d.start_ns) = (l.trace, l.kind, l.tid, l.max_at_ns)
WHERE l.kind = 'wakeup' AND l.prio < 100 AND l.count > 0 ORDER BY l.max_ns DESC LIMIT 20;
