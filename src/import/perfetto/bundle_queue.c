// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/bundle_queue.h"

#define HELD_IN_ALL (48 << 20) /* shared among the CPUs */
#define MOST_READS 64 /* of each bundle, on average */
#define SHORT_RUN 16

void rs_bundle_queue_init(RsBundleQueue *queue, const RsPerfettoStream *stream, RsListFunc *list)
{
	const RsLane *lane = stream->lane;

	*queue = (RsBundleQueue){
		.store = &stream->trace->store,
		.bundles = (const RsBundle *)(void *)lane->bundles->data,
		.n_bundles = lane->bundles->len,
		.list = list,
		.most_held = HELD_IN_ALL / (1 + stream->trace->source->n_cpus),
		.most_read_again = MOST_READS * lane->size,
	};
}

static void free_content(RsContent *content)
{
	if (content)
		rs_content_clear(content);
	g_free(content);
}

void rs_bundle_queue_clear(RsBundleQueue *queue)
{
	for (uint32_t i = 0; i < queue->n_open; i++)
		free_content(queue->open[i].content);
	free_content(queue->spare);
	g_free(queue->open);
	g_free(queue->sorting.bytes);
}

static void sort_by_insertion(RsEntry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		RsEntry entry = entries[i];
		size_t at = i;

		for (; at && entries[at - 1].time > entry.time; at--)
			entries[at] = entries[at - 1];
		entries[at] = entry;
	}
}

/* A stable merge sort, which is quick where the entries are in order already, as most are. */
static void sort_entries(RsEntry *entries, size_t count, RsEntry *spare)
{
	size_t half = count / 2, left = 0, right = half;

	if (count <= SHORT_RUN) {
		sort_by_insertion(entries, count);
		return;
	}
	sort_entries(entries, half, spare);
	sort_entries(entries + half, count - half, spare);
	if (entries[half - 1].time <= entries[half].time)
		return;
	memcpy(spare, entries, half * sizeof(*entries));
	for (RsEntry *out = entries; left < half; out++)
		*out = right < count && entries[right].time < spare[left].time ? entries[right++] :
										 spare[left++];
}

static bool is_sorted(const RsContent *content)
{
	for (uint32_t i = 1; i < content->n_entries; i++)
		if (content->entries[i].time < content->entries[i - 1].time)
			return false;
	return true;
}

static size_t weigh(const RsContent *content)
{
	return content->bytes.capacity + content->entry_capacity * sizeof(RsEntry) +
	       content->compact_capacity * sizeof(RsCompact);
}

static void unload(RsBundleQueue *queue, RsOpenBundle *open)
{
	queue->held -= weigh(open->content);
	free_content(queue->spare);
	queue->spare = g_steal_pointer(&open->content);
}

/* It fails if the file has changed since it was indexed, or an export's bundle is not as listed. */
static bool load(RsBundleQueue *queue, RsOpenBundle *open)
{
	const RsBundle *bundle = &queue->bundles[open->bundle];
	RsContent *content = queue->spare ? g_steal_pointer(&queue->spare) : g_new0(RsContent, 1);
	uint8_t *bytes = rs_scratch_reserve(&content->bytes, bundle->size + RS_BUNDLE_PADDING);
	bool is_sound;

	content->n_entries = content->n_compacts = 0;
	is_sound = rs_packet_store_read(queue->store, bundle->offset, bytes, bundle->size) ==
			   bundle->size &&
		   queue->list(content, (RsWire){ bytes, bytes + bundle->size }) &&
		   open->taken < content->n_entries;
	memset(bytes + bundle->size, 0, RS_BUNDLE_PADDING);
	open->content = content;
	queue->held += weigh(content);
	if (is_sound && !is_sorted(content))
		sort_entries(content->entries, content->n_entries,
			     rs_scratch_reserve(&queue->sorting,
						(content->n_entries / 2 + 1) * sizeof(RsEntry)));
	return is_sound && content->entries[open->taken].time == open->time;
}

/* Events of equal time keep the order of the file. */
RS_HOT_INLINE bool precedes(const RsBundleQueue *queue, const RsOpenBundle *a,
			    const RsOpenBundle *b)
{
	if (G_LIKELY(a->time != b->time))
		return a->time < b->time;
	return queue->bundles[a->bundle].offset < queue->bundles[b->bundle].offset;
}

static void sift_down(RsBundleQueue *queue, RsOpenBundle moved)
{
	RsOpenBundle *open = queue->open;
	size_t slot = 0;

	for (size_t child; (child = 2 * slot + 1) < queue->n_open; slot = child) {
		child += child + 1 < queue->n_open &&
			 precedes(queue, &open[child + 1], &open[child]);
		if (precedes(queue, &moved, &open[child]))
			break;
		open[slot] = open[child];
	}
	open[slot] = moved;
}

static void open_next(RsBundleQueue *queue)
{
	RsOpenBundle new = { queue->bundles[queue->n_opened].first_time, queue->n_opened, 0, NULL };
	size_t slot = queue->n_open++;

	queue->used += queue->bundles[queue->n_opened++].size;
	RS_RESERVE(queue->open, queue->open_capacity, queue->n_open);
	for (; slot && precedes(queue, &new, &queue->open[(slot - 1) / 2]); slot = (slot - 1) / 2)
		queue->open[slot] = queue->open[(slot - 1) / 2];
	queue->open[slot] = new;
}

static void close_first(RsBundleQueue *queue)
{
	if (queue->open->content)
		unload(queue, queue->open);
	queue->n_open--;
	sift_down(queue, queue->open[queue->n_open]);
}

static const char *fetch_first(RsBundleQueue *queue)
{
	if (queue->open->taken)
		queue->read_again += queue->bundles[queue->open->bundle].size;
	if (queue->open->taken && queue->read_again > queue->most_read_again)
		return "its bundles are too far out of order to be sorted";
	if (load(queue, queue->open))
		return NULL;
	queue->lost_until = MAX(queue->lost_until, queue->bundles[queue->open->bundle].last_time);
	return "a bundle is malformed, or the file changed while it was read";
}

bool rs_bundle_queue_peek(RsBundleQueue *queue, RsRun *run)
{
	const RsEntry *last;
	int64_t limit;

	while (queue->n_opened < queue->n_bundles &&
	       (!queue->n_open || queue->bundles[queue->n_opened].first_time <= queue->open->time))
		open_next(queue);
	if (!queue->n_open)
		return false;
	if (!queue->open->content && (queue->damage = fetch_first(queue))) {
		close_first(queue);
		*run = (RsRun){ 0 };
		return true;
	}

	limit = queue->n_opened < queue->n_bundles ? queue->bundles[queue->n_opened].first_time :
						     RS_AFTER_ALL_TIME;
	for (uint32_t i = 1; i < MIN(queue->n_open, 3); i++)
		limit = MIN(limit, queue->open[i].time);
	run->content = queue->open->content;
	run->bundle = queue->open->bundle;
	run->next = run->content->entries + queue->open->taken;
	last = run->content->entries + run->content->n_entries - 1;
	run->end = last->time < limit ? last + 1 : run->next + 1;
	while (run->end <= last && run->end->time < limit)
		run->end++;
	return true;
}

void rs_bundle_queue_advance(RsBundleQueue *queue, const RsRun *run)
{
	RsOpenBundle first;

	if (!run->content)
		return;
	first = *queue->open;
	first.taken = (uint32_t)(run->next - run->content->entries);
	if (first.taken == run->content->n_entries) {
		close_first(queue);
		return;
	}
	first.time = run->next->time;
	/* A run that the block's end has cut goes on at once. */
	if (G_UNLIKELY(queue->held > queue->most_held) && run->next == run->end &&
	    queue->held - weigh(first.content) > queue->most_held)
		unload(queue, &first);
	sift_down(queue, first);
}

/* The bundles' contents are read again, so only their places are kept. */
void rs_bundle_queue_visit(RsBundleQueue *queue, RsSnapshot *snapshot)
{
	uint32_t n_open = queue->n_open;

	RS_SNAPSHOT_VALUE(snapshot, queue->n_opened);
	RS_SNAPSHOT_VALUE(snapshot, queue->used);
	RS_SNAPSHOT_VALUE(snapshot, queue->lost_until);
	RS_SNAPSHOT_VALUE(snapshot, n_open);
	/* Which bundles are in memory decides how often they are read, and so when that stops. */
	if (!rs_snapshot_expect(snapshot, n_open <= queue->n_opened &&
						  queue->n_opened <= queue->n_bundles &&
						  queue->read_again <= queue->most_read_again / 2))
		return;
	for (uint32_t i = 0; rs_snapshot_restores(snapshot) && i < queue->n_open; i++)
		if (queue->open[i].content)
			unload(queue, &queue->open[i]);
	RS_RESERVE(queue->open, queue->open_capacity, n_open);
	queue->n_open = n_open;
	for (RsOpenBundle *open = queue->open; open < queue->open + n_open; open++) {
		RS_SNAPSHOT_STRUCT(snapshot, open, RS_EXCEPT(open->content));
		if (rs_snapshot_restores(snapshot))
			open->content = NULL;
		rs_snapshot_expect(snapshot, open->bundle < queue->n_opened);
	}
}
