-- The most frequent wake-ups. One from an interrupt counts for the task that it landed on.
SELECT common_comm AS waker, comm AS woken, count(*) AS times
FROM sched_waking GROUP BY 1, 2 ORDER BY times DESC, 1, 2;
