// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/paged.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/file.h"

typedef struct {
	RsFile *file;
	void *items;
	size_t size;
} Mapping;

/* A mapping is in the list only while it is mapped, and its owner takes it out to change it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *mappings;

/* NULL if the items are on the heap. */
static Mapping *take_mapping(const void *items)
{
	Mapping *found = NULL;

	pthread_mutex_lock(&lock);
	for (const GSList *link = mappings; link && !found; link = link->next)
		if (((Mapping *)link->data)->items == items)
			found = link->data;
	mappings = g_slist_remove(mappings, found);
	pthread_mutex_unlock(&lock);
	return found;
}

static void *add_mapping(Mapping mapping)
{
	pthread_mutex_lock(&lock);
	mappings = g_slist_prepend(mappings, g_memdup2(&mapping, sizeof(mapping)));
	pthread_mutex_unlock(&lock);
	return mapping.items;
}

void rs_page_out(void)
{
	pthread_mutex_lock(&lock);
	for (const GSList *link = mappings; link; link = link->next) {
		const Mapping *mapping = link->data;

		madvise(mapping->items, mapping->size, MADV_DONTNEED);
	}
	pthread_mutex_unlock(&lock);
}

/* The blocks are allocated first, because a store into a hole on a full disk raises SIGBUS. */
static void *map_file(const RsFile *file, size_t size)
{
	void *items;

	if (!file || posix_fallocate(file->fd, 0, (off_t)size) || !rs_file_may_grow(file))
		return NULL;
	items = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
	return items == MAP_FAILED ? NULL : items;
}

/* Makes a long array of the first `old_size` bytes of `items`, which it frees. */
static void *enlarge(void *items, size_t old_size, uint32_t count, size_t item_size)
{
	g_autofree Mapping *old = take_mapping(items);
	Mapping new = { old ? old->file : rs_file_new_temporary("the tasks", NULL), NULL, 0 };
	void *larger;

	if (g_size_checked_mul(&new.size, count, item_size))
		new.items = map_file(new.file, new.size);
	larger = new.items ? add_mapping(new) : g_malloc0_n(count, item_size);
	if (items && !(old && new.items))
		memcpy(larger, items, old_size);
	if (old)
		munmap(items, old->size);
	else
		g_free(items);
	if (!new.items)
		rs_file_free(new.file);
	rs_page_out();
	return larger;
}

void *rs_paged_grow(void *items, uint32_t *capacity, uint32_t count, size_t item_size)
{
	uint32_t old = *capacity;

	if (count <= RS_MOST_UNPAGED) {
		items = rs_grow(items, capacity, count, item_size);
		*capacity = MIN(*capacity, RS_MOST_UNPAGED);
		return items;
	}
	*capacity = MAX(count, old + MIN(old / 2, UINT32_MAX - old));
	return enlarge(items, old * item_size, *capacity, item_size);
}

void *rs_paged_new(uint32_t count, size_t item_size)
{
	return count <= RS_MOST_UNPAGED ? g_malloc0_n(count, item_size) :
					  enlarge(NULL, 0, count, item_size);
}

void rs_paged_free(void *items)
{
	g_autofree Mapping *mapping = take_mapping(items);

	if (mapping) {
		munmap(items, mapping->size);
		rs_file_free(mapping->file);
	} else {
		g_free(items);
	}
}
