-- Wake-up latency over all the traces that share a label, such as a kernel or a board.
SELECT key, value, count(DISTINCT trace) AS traces, sum(count) AS wakeups,
       percentile(dur_ns, 50, count) AS p50_ns, percentile(dur_ns, 99, count) AS p99_ns,
       max(dur_ns) AS max_ns
FROM buckets JOIN labels USING (trace) WHERE kind = 'wakeup' GROUP BY key, value;
