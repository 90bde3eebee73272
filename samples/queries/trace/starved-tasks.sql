-- The tasks that spent the largest part of their time awake waiting for a CPU.
SELECT tid, comm, run_ns, runnable_ns,
       round(100.0 * runnable_ns / (run_ns + runnable_ns), 1) AS waiting_percent
FROM tasks WHERE tid != 0 AND runnable_ns > 0 ORDER BY waiting_percent DESC;
