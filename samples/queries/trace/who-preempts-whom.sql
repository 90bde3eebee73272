-- Which task took the CPU from which, most often.
SELECT victim AS preempted, successor AS preempted_by, count(*) AS times
FROM (SELECT comm AS victim, tid, end_state,
             lead(comm) OVER (PARTITION BY cpu ORDER BY start_ns) AS successor
      FROM spans)
WHERE tid != 0 AND end_state IN ('R', 'R+') AND successor IS NOT NULL
GROUP BY 1, 2 ORDER BY times DESC, 1, 2;
