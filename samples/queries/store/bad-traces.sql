-- The traces that failed, are damaged or lost events.
SELECT path, status, error,
       (SELECT sum(count) FROM health WHERE trace = path AND kind = 'lost_events') AS lost
FROM traces
WHERE status != 'ok' OR path IN (SELECT trace FROM health WHERE kind = 'lost_events')
ORDER BY path;
