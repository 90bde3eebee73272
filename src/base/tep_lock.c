// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/tep_lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void rs_tep_lock(void)
{
	pthread_mutex_lock(&lock);
}

void rs_tep_unlock(void)
{
	pthread_mutex_unlock(&lock);
}
