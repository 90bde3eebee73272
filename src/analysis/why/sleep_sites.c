// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/sleep_sites.h"

#define RWSEM_FUNCTIONS \
	"down_read down_read_killable down_read_interruptible down_write down_write_killable " \
	"rwsem_down_read_slowpath rwsem_down_write_slowpath rwsem_down_read_failed " \
	"rwsem_down_write_failed rwsem_down_read_failed_killable " \
	"rwsem_down_write_failed_killable __rwsem_down_write_failed_common " \
	"call_rwsem_down_read_failed call_rwsem_down_write_failed " \
	"call_rwsem_down_read_failed_killable call_rwsem_down_write_failed_killable " \
	"__down_read __down_write __rwbase_read_lock rwbase_write_lock"

#define LOCK_ADVICE "Shorten the time for which the lock's holder keeps it, or take it less often."

/*
 * The first row with a function in the stack wins. So a lock comes before the operations that take
 * locks, and those before the places from which they are reached, such as a page fault.
 */
static const RsSleepSite sites[] = {
	{ .name = NULL },
	{ "mmap_lock", "for mmap_lock", RS_NOT_IO,
	  .functions = "mmap_read_lock mmap_read_lock_killable mmap_write_lock "
		       "mmap_write_lock_killable",
	  .rwsem_callers =
		  "lock_mm_and_find_vma get_mmap_lock_carefully do_user_addr_fault "
		  "__do_page_fault do_page_fault vm_mmap_pgoff __vm_munmap vm_munmap "
		  "do_mprotect_pkey __do_sys_brk __se_sys_brk __x64_sys_brk __arm64_sys_brk "
		  "sys_brk SyS_brk __do_sys_mremap do_mremap do_madvise madvise_lock "
		  "__mm_populate do_mlock __access_remote_vm mmap_read_lock_maybe_expand",
	  .advice = "Have the task that holds this process's mmap_lock map, unmap, populate or "
		    "collapse memory less often, or in smaller pieces." },
	{ "spinlock", "for a spinlock", RS_NOT_IO,
	  .functions = "schedule_rtlock rtlock_slowlock_locked rt_spin_lock "
		       "rt_spin_lock_slowlock rt_read_lock rt_write_lock",
	  .advice = LOCK_ADVICE },
	{ "mutex", "for a kernel mutex", RS_NOT_IO,
	  .functions = "__mutex_lock __mutex_lock_slowpath __mutex_lock_common mutex_lock "
		       "mutex_lock_killable mutex_lock_interruptible mutex_lock_nested "
		       "mutex_lock_io __ww_mutex_lock ww_mutex_lock ww_mutex_lock_interruptible",
	  .advice = LOCK_ADVICE },
	{ "rwsem", "for an rwsem", RS_NOT_IO, .functions = RWSEM_FUNCTIONS " percpu_rwsem_wait",
	  .advice = LOCK_ADVICE },
	{ "rt_mutex", "for an rt_mutex", RS_NOT_IO,
	  .functions = "rt_mutex_lock rt_mutex_lock_interruptible rt_mutex_lock_killable",
	  .advice = LOCK_ADVICE },
	/* XFS holds a buffer's semaphore while the buffer is read or written. */
	{ "semaphore", "for a semaphore",
	  .functions = "__down __down_common __down_interruptible __down_killable __down_timeout",
	  .advice = LOCK_ADVICE },

	{ "RCU grace period", "for an RCU grace period", RS_NOT_IO, .has_messenger = true,
	  .functions = "synchronize_rcu synchronize_rcu_normal synchronize_rcu_expedited "
		       "synchronize_sched synchronize_sched_expedited __wait_rcu_gp wait_rcu_gp "
		       "rcu_barrier _rcu_barrier __synchronize_srcu synchronize_srcu",
	  .wakers = "rcuc/ rcuop/ rcuos/ rcu_preempt rcu_sched rcu_exp_", .softirq = "RCU",
	  .advice = "Move the call that waits for a grace period off this path, or shorten the "
		    "wait with /sys/kernel/rcu_expedited." },
	{ "jbd2 commit", "for a jbd2 commit", RS_IS_IO,
	  .functions = "jbd2_log_wait_commit jbd2_complete_transaction wait_transaction_locked "
		       "wait_transaction_switching __jbd2_log_wait_for_space",
	  .wakers = "jbd2/",
	  .advice = "A commit writes out everybody's changes: sync less often, or keep other "
		    "writers off this file system." },
	{ "XFS log", "for the XFS log", RS_IS_IO,
	  .functions = "xlog_wait_on_iclog xlog_cil_force_seq xlog_cil_force_lsn "
		       "xlog_grant_head_wait xfs_log_force_seq xfs_log_force_lsn",
	  .advice = "Sync less often, or keep other writers off this file system." },
	{ "XFS buffer", "for an XFS buffer", RS_IS_IO, .functions = "xfs_buf_iowait" },
	{ "btrfs commit", "for a btrfs commit", RS_IS_IO,
	  .functions = "btrfs_commit_transaction btrfs_sync_log",
	  .advice = "Sync less often, or keep other writers off this file system." },
	{ "NFS server", "for an NFS server", RS_IS_IO,
	  .functions = "rpc_wait_bit_killable nfs_wait_on_request",
	  .advice = "Look at the server and the network, with nfsiostat or mountstats." },
	{ "FUSE server", "for a FUSE server", RS_IS_IO,
	  .functions = "request_wait_answer fuse_simple_request __fuse_simple_request" },
	{ "block request slot", "for a block request slot", RS_IS_IO,
	  .functions = "blk_mq_get_tag rq_qos_wait get_request",
	  .advice = "The disk's queue is full or throttled: limit the other tasks that use it." },
	{ "writeback", "for writeback", RS_IS_IO,
	  .functions = "folio_wait_writeback wait_on_page_writeback __filemap_fdatawait_range "
		       "wb_wait_for_completion",
	  .advice = "Sync less often, or keep other writers off this disk." },
	{ "work item", "for a work item",
	  .functions = "__flush_work flush_work __flush_workqueue flush_workqueue" },
	{ "DMA fence", "for a DMA fence", RS_NOT_IO,
	  .functions = "dma_fence_default_wait dma_fence_wait_timeout" },
	{ "page fault", "in a page fault",
	  .functions = "handle_mm_fault __handle_mm_fault filemap_fault do_swap_page",
	  .advice = "Touch the memory beforehand and keep it there with mlock(), or give the "
		    "task more memory." },
	{ "direct I/O", "for direct I/O",
	  .functions = "__blkdev_direct_IO_simple __blkdev_direct_IO blkdev_direct_IO "
		       "__iomap_dio_rw iomap_dio_rw dio_await_completion __blockdev_direct_IO" },
	{ "file read", "for a file read",
	  .functions = "filemap_read filemap_get_pages generic_file_buffered_read" },
	{ "fsync", "in fsync",
	  .functions = "vfs_fsync_range do_fsync ext4_sync_file xfs_file_fsync",
	  .blocking_syscalls = "fsync fdatasync" },

	{ "futex", "on a futex",
	  .functions = "futex_wait futex_wait_queue futex_wait_queue_me futex_do_wait "
		       "futex_lock_pi futex_wait_requeue_pi futex_wait_multiple",
	  .syscalls = "futex futex_time64 futex_wait futex_waitv" },
	{ "pipe", "on a pipe",
	  .functions = "pipe_read pipe_write pipe_wait anon_pipe_read anon_pipe_write "
		       "pipe_wait_readable pipe_wait_writable wait_for_partner" },
	{ "socket", "on a socket",
	  .functions = "sk_wait_data sk_stream_wait_memory sk_stream_wait_connect tcp_recvmsg "
		       "inet_csk_accept __inet_stream_connect __skb_wait_for_more_packets "
		       "unix_stream_read_generic unix_stream_data_wait unix_wait_for_peer "
		       "sock_alloc_send_pskb __lock_sock",
	  .syscalls = "accept accept4 connect recv recvfrom recvmsg recvmmsg send sendto "
		      "sendmsg sendmmsg" },
	{ "epoll", "in epoll", .functions = "ep_poll do_epoll_wait",
	  .syscalls = "epoll_wait epoll_pwait epoll_pwait2" },
	{ "poll", "in poll or select", .functions = "do_sys_poll do_select",
	  .syscalls = "poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64" },
	{ "eventfd", "on an eventfd", .functions = "eventfd_read" },
	{ "binder", "in binder", .functions = "binder_thread_read binder_wait_for_work" },
	{ "file lock", "for a file lock",
	  .functions = "locks_lock_inode_wait flock_lock_inode_wait do_lock_file_wait",
	  .inlined_in = "fcntl_setlk fcntl_setlk64", .syscalls = "flock" },
	{ "terminal", "on a terminal", .functions = "n_tty_read n_tty_write tty_wait_until_sent" },
	{ "child process", "for a child process",
	  .functions = "do_wait kernel_wait4 wait_for_vfork_done",
	  .inlined_in = "kernel_clone _do_fork", .syscalls = "wait4 waitid waitpid",
	  .blocking_syscalls = "vfork" },
};

static const RsSiteId n_sites = G_N_ELEMENTS(sites);

/* How the names of the functions that any wait goes through begin, after their underscores. */
static const char *const means_of_waiting[] = {
	"schedule",
	"io_schedule",
	"preempt_schedule",
	"switch_to",
	"context_switch",
	"wait_for_common",
	"wait_for_completion",
	"do_wait_for_common",
	"wait_on_bit",
	"out_of_line_wait_on_",
	"bit_wait",
	"wait_woken",
	"mutex_lock",
	"ww_mutex_lock",
	"rt_mutex_",
	"rtlock_",
	"rt_spin_lock",
	"rwbase_",
	"rwsem_down_",
	"call_rwsem_",
	"down_",
	"wait_rcu_gp",
};

const RsSleepSite *rs_sleep_site(RsSiteId site)
{
	return site ? &sites[site] : NULL;
}

static bool is_listed(const char *name, const char *list)
{
	return name && list && rs_function_is_among(name, list);
}

RsSiteId rs_site_named(const char *name)
{
	for (RsSiteId site = 1; site < n_sites; site++)
		if (g_str_equal(sites[site].name, name))
			return site;
	return 0;
}

bool rs_site_is_plain_lock(RsSiteId site)
{
	return site && !g_strcmp0(sites[site].advice, LOCK_ADVICE);
}

static const RsFunction *function_of(const RsStackSet *stacks, RsNodeId frame)
{
	return rs_symbols_get(stacks->symbols, stacks->tree.nodes[frame].function);
}

static bool is_means_of_waiting(const char *name)
{
	name += strspn(name, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(means_of_waiting); i++)
		if (g_str_has_prefix(name, means_of_waiting[i]))
			return true;
	return g_str_equal(name, "down");
}

const char *rs_sleeping_function(const RsStackSet *stacks, RsNodeId stack)
{
	for (; stack && stack != stacks->root; stack = stacks->tree.nodes[stack].parent) {
		const RsFunction *function = function_of(stacks, stack);

		if (!function->is_label && !is_means_of_waiting(function->name))
			return function->name;
	}
	return NULL;
}

RsSiteId rs_site_of_stack(const RsStackSet *stacks, RsNodeId stack)
{
	const char *sleeper = rs_sleeping_function(stacks, stack);
	/* sched_blocked_reason gives one function, and skips those of the scheduler and of locks.
	 */
	bool may_be_rwsem = rs_stack_set_find(stacks, stack, RWSEM_FUNCTIONS) ||
			    (sleeper && stacks->tree.nodes[stack].parent == stacks->root);

	for (RsSiteId site = 1; site < n_sites; site++)
		if ((may_be_rwsem && is_listed(sleeper, sites[site].rwsem_callers)) ||
		    is_listed(sleeper, sites[site].inlined_in) ||
		    rs_stack_set_find(stacks, stack, sites[site].functions))
			return site;
	return 0;
}

RsSiteId rs_site_of_syscall(const char *name, bool is_blocked)
{
	for (RsSiteId site = 1; site < n_sites; site++)
		if (is_listed(name,
			      is_blocked ? sites[site].blocking_syscalls : sites[site].syscalls))
			return site;
	return 0;
}

RsSiteId rs_site_of_waker(const char *thread)
{
	for (RsSiteId site = 1; site < n_sites; site++) {
		for (const char *at = sites[site].wakers; thread && at && *at;) {
			size_t length = strcspn(at, " ");

			if (!strncmp(thread, at, length))
				return site;
			at += length + (at[length] == ' ');
		}
	}
	return 0;
}

RsSiteId rs_site_of_softirq(const char *name)
{
	for (RsSiteId site = 1; site < n_sites; site++)
		if (is_listed(name, sites[site].softirq))
			return site;
	return 0;
}

RsIoSign rs_io_sign_of_stack(const RsStackSet *stacks, RsNodeId stack)
{
	if (rs_stack_set_find(stacks, stack, "io_schedule io_schedule_timeout blk_io_schedule"))
		return RS_IS_IO;
	/* Without the scheduler's own frames, it has no names or is of user space. */
	return rs_stack_set_find(stacks, stack, "schedule __schedule") &&
			       rs_sleeping_function(stacks, stack) ?
		       RS_NOT_IO :
		       RS_MAY_BE_IO;
}
