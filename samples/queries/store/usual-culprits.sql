-- Who or what is behind the worst wake-ups, and in how many traces.
SELECT cause, coalesce(c.comm, detail) AS culprit, count(DISTINCT c.trace) AS traces,
       sum(c.dur_ns) AS dur_ns
FROM causes AS c JOIN delays AS d ON (d.trace, d.id) = (c.trace, c.delay)
WHERE d.kind = 'wakeup' GROUP BY 1, 2 ORDER BY 4 DESC LIMIT 20;
