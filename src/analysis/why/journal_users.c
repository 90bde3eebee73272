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

struct RsJournalUsers {
	RsProbes probes;
	RsStackFunc *take;
	void *data;
	Transaction transactions[MOST_TRANSACTIONS];
	unsigned int count;
};

void rs_journal_users_subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes_by_role, G_N_ELEMENTS(probes_by_role));
}

RsJournalUsers *rs_journal_users_new(const RsCapture *capture, RsStackFunc *take, void *data)
{
	RsJournalUsers *users = g_new0(RsJournalUsers, 1);

	rs_probes_init_roles(&users->probes, capture, probes_by_role, G_N_ELEMENTS(probes_by_role));
	users->take = take;
	users->data = data;
	return users;
}

void rs_journal_users_free(RsJournalUsers *users)
{
	rs_probes_clear(&users->probes);
	g_free(users);
}

static Transaction *find_transaction(RsJournalUsers *users, uint32_t device, uint32_t number)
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

static void commit(RsJournalUsers *users, Transaction *transaction, const RsEvent *event)
{
	for (unsigned int i = 0; i < transaction->n_users; i++)
		users->take(users->data, (RsHistoryEntry){ .type = RS_HISTORY_HANDLES,
							   .start = event->time,
							   .end = event->time,
							   .count = transaction->users[i].handles,
							   .task = transaction->users[i].task,
							   .waker = event->task,
							   .detail = transaction->device });
	*transaction = users->transactions[--users->count];
}

void rs_journal_users_take(RsJournalUsers *users, const RsEvent *event)
{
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
