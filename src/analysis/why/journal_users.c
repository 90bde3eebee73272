// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/journal_users.h"

#include "tracepoint/match.h"

/* A journal has two at most: one that runs and one that commits. */
#define MOST_TRANSACTIONS 32
#define MOST_USERS 32

enum {
	HANDLE,
	COMMIT
};

static const RsProbe probes_by_role[] = {
	[HANDLE] = { "jbd2:jbd2_handle_start", { "dev", "tid" } },
	[COMMIT] = { "jbd2:jbd2_end_commit", { "dev", "transaction" } },
};

typedef struct {
	RsTaskId task;
	int64_t handles;
} User;

typedef struct {
	uint32_t device, number;
	unsigned int n_users;
	User users[MOST_USERS];
} Transaction;

typedef struct {
	const RsHistorySink *sink;
	RsProbes probes;
	Transaction transactions[MOST_TRANSACTIONS];
	unsigned int count;
} Journals;

static void subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes_by_role, G_N_ELEMENTS(probes_by_role));
}

static void *begin(RsHistorySink *sink)
{
	Journals *users = g_new0(Journals, 1);

	users->sink = sink;
	rs_probes_init_roles(&users->probes, sink->context->capture, probes_by_role,
			     G_N_ELEMENTS(probes_by_role));
	return users;
}

static void end(void *state)
{
	rs_probes_clear(&((Journals *)state)->probes);
	g_free(state);
}

RS_SNAPSHOT_KNOWS(sizeof(Transaction), 528);

static void visit(void *state, RsSnapshot *snapshot)
{
	Journals *users = state;

	rs_probes_visit(&users->probes, snapshot);
	RS_SNAPSHOT_VALUE(snapshot, users->count);
	if (!rs_snapshot_expect(snapshot, users->count <= MOST_TRANSACTIONS))
		return;
	RS_SNAPSHOT_ITEMS(snapshot, users->transactions, users->count);
	for (const Transaction *each = users->transactions;
	     each < users->transactions + users->count; each++)
		for (unsigned int i = 0;
		     rs_snapshot_expect(snapshot, each->n_users <= MOST_USERS) && i < each->n_users;
		     i++)
			rs_snapshot_expect(snapshot, each->users[i].task <
							     users->sink->context->tasks->count);
}

static Transaction *find_transaction(Journals *users, uint32_t device, uint32_t number)
{
	for (Transaction *each = users->transactions; each < users->transactions + users->count;
	     each++)
		if (each->device == device && each->number == number)
			return each;
	/* Their commits may not have been recorded, so a full table starts afresh. */
	users->count %= MOST_TRANSACTIONS;
	users->transactions[users->count] = (Transaction){ device, number, .n_users = 0 };
	return &users->transactions[users->count++];
}

/* In a full list the lightest user makes room, so that a heavy one that comes late is found. */
static void add_handle(Transaction *transaction, RsTaskId task)
{
	User *place = transaction->users;

	for (User *user = place; user < transaction->users + transaction->n_users; user++) {
		if (user->task == task) {
			user->handles++;
			return;
		}
		place = user->handles < place->handles ? user : place;
	}
	if (transaction->n_users < MOST_USERS)
		place = &transaction->users[transaction->n_users++];
	*place = (User){ task, 1 };
}

static void commit(Journals *users, Transaction *transaction, const RsEvent *event)
{
	for (unsigned int i = 0; i < transaction->n_users; i++)
		rs_history_offer(users->sink,
				 (RsHistoryEntry){ .type = RS_HISTORY_HANDLES,
						   .start = event->time,
						   .end = event->time,
						   .count = transaction->users[i].handles,
						   .task = transaction->users[i].task,
						   .waker = event->task,
						   .detail = transaction->device });
	*transaction = users->transactions[--users->count];
}

static void take(void *state, const RsEvent *event)
{
	Journals *users = state;
	const RsHook *hook = rs_probes_find(&users->probes, event);
	Transaction *transaction;

	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&users->probes, event);
	if (!hook || !event->task)
		return;
	transaction = find_transaction(users, (uint32_t)rs_hook_number(hook, 0, event),
				       (uint32_t)rs_hook_number(hook, 1, event));
	if (hook->role == HANDLE)
		add_handle(transaction, event->task);
	else
		commit(users, transaction, event);
}

const RsFollower rs_journal_users_follower = {
	.name = "journal users",
	.kinds = RS_KIND(RS_EVENT_PICKED) | RS_KIND(RS_EVENT_BUFFER_END),
	.subscribe = subscribe,
	.begin = begin,
	.take = take,
	.visit = visit,
	.end = end,
};
