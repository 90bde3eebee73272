// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of the typed events and the packets that are only counted. */
#include "import/perfetto/event_table.h"

/* Events with consecutive numbers. Each name follows the prefix; "-" is a number out of use. */
static const struct {
	uint16_t first;
	const char *prefix, *names;
} runs[] = {
	/* clang-format off */
	{ 27, "i2c:", "i2c_read i2c_write i2c_result i2c_reply smbus_read smbus_write smbus_result "
	  "smbus_reply" },
	{ 35, "lowmemorykiller:", "lowmemory_kill" },
	{ 38, "sync:sync_", "pt timeline wait" },
	{ 41, "ext4:ext4_", "da_write_begin da_write_end sync_file_enter sync_file_exit" },
	{ 60, "regulator:regulator_", "disable disable_complete enable enable_complete enable_delay "
	  "set_voltage set_voltage_complete" },
	{ 67, "cgroup:cgroup_", "attach_task mkdir remount rmdir transfer_tasks destroy_root release "
	  "rename setup_root" },
	{ 76, "mdss:mdp_", "cmd_kickoff commit perf_set_ot sspp_change - cmd_pingpong_done compare_bw "
	  "perf_set_panic_luts sspp_set cmd_readptr_done misr_crc perf_set_qos_luts - "
	  "cmd_release_bw mixer_update perf_set_wm_levels video_underrun_done cmd_wait_pingpong "
	  "perf_prefill_calc perf_update_bus" },
	{ 96, "mdss:", "rotator_bw_ao_as_context" },
	{ 97, "filemap:mm_filemap_", "add_to_page_cache delete_from_page_cache" },
	{ 100, "compaction:mm_compaction_", "defer_compaction deferred defer_reset - finished "
	  "isolate_freepages isolate_migratepages kcompactd_sleep kcompactd_wake migratepages "
	  "suitable try_to_compact_pages wakeup_kcompactd" },
	{ 115, "block:block_", "bio_backmerge bio_bounce bio_complete bio_frontmerge bio_queue "
	  "bio_remap dirty_buffer getrq plug rq_abort - - - rq_remap - sleeprq split touch_buffer "
	  "unplug" },
	{ 134, "ext4:ext4_", "alloc_da_blocks allocate_blocks allocate_inode begin_ordered_truncate "
	  "collapse_range da_release_space da_reserve_space da_update_reserve_space da_write_pages "
	  "da_write_pages_extent direct_IO_enter direct_IO_exit discard_blocks "
	  "discard_preallocations drop_inode es_cache_extent es_find_delayed_extent_range_enter "
	  "es_find_delayed_extent_range_exit es_insert_extent es_lookup_extent_enter "
	  "es_lookup_extent_exit es_remove_extent es_shrink es_shrink_count es_shrink_scan_enter "
	  "es_shrink_scan_exit evict_inode ext_convert_to_initialized_enter "
	  "ext_convert_to_initialized_fastpath ext_handle_unwritten_extents ext_in_cache "
	  "ext_load_extent ext_map_blocks_enter ext_map_blocks_exit ext_put_in_cache" },
	{ 169, "ext4:ext4_", "ext_remove_space ext_remove_space_done ext_rm_idx ext_rm_leaf "
	  "ext_show_extent fallocate_enter fallocate_exit find_delalloc_range forget free_blocks "
	  "free_inode get_implied_cluster_alloc_exit get_reserved_cluster_alloc "
	  "ind_map_blocks_enter ind_map_blocks_exit insert_range invalidatepage journal_start "
	  "journal_start_reserved journalled_invalidatepage journalled_write_end load_inode "
	  "load_inode_bitmap mark_inode_dirty mb_bitmap_load mb_buddy_bitmap_load" },
	{ 195, "ext4:ext4_", "mb_discard_preallocations mb_new_group_pa mb_new_inode_pa "
	  "mb_release_group_pa mb_release_inode_pa mballoc_alloc mballoc_discard mballoc_free "
	  "mballoc_prealloc other_inode_update_time punch_hole read_block_bitmap_load readpage "
	  "releasepage remove_blocks request_blocks request_inode sync_fs trim_all_free trim_extent "
	  "truncate_enter truncate_exit unlink_enter unlink_exit write_begin" },
	{ 230, "ext4:ext4_", "write_end writepage writepages writepages_result zero_range" },
	{ 243, "f2fs:f2fs_", "do_submit_bio evict_inode fallocate get_data_block get_victim iget "
	  "iget_exit new_inode readpage reserve_new_block set_page_dirty submit_write_page "
	  "sync_file_enter sync_file_exit sync_fs truncate truncate_blocks_enter "
	  "truncate_blocks_exit truncate_data_blocks_range truncate_inode_blocks_enter "
	  "truncate_inode_blocks_exit truncate_node truncate_nodes_enter truncate_nodes_exit "
	  "truncate_partial_nodes unlink_enter unlink_exit vm_page_mkwrite write_begin "
	  "write_checkpoint write_end" },
	{ 274, "kmem:alloc_pages_", "iommu_end iommu_fail iommu_start sys_end sys_fail sys_start" },
	{ 280, "kmem:", "dma_alloc_contiguous_retry iommu_map_range iommu_sec_ptbl_map_range_end "
	  "iommu_sec_ptbl_map_range_start" },
	{ 284, "kmem:ion_", "alloc_buffer_end alloc_buffer_fail alloc_buffer_fallback "
	  "alloc_buffer_start cp_alloc_retry cp_secure_buffer_end cp_secure_buffer_start prefetching" },
	{ 292, "kmem:ion_secure_cma_", "add_to_pool_end add_to_pool_start allocate_end allocate_start "
	  "shrink_pool_end shrink_pool_start" },
	{ 298, "kmem:", "kfree kmalloc kmalloc_node kmem_cache_alloc kmem_cache_alloc_node "
	  "kmem_cache_free migrate_pages_end migrate_pages_start migrate_retry mm_page_alloc "
	  "mm_page_alloc_extfrag mm_page_alloc_zone_locked mm_page_free mm_page_free_batched "
	  "mm_page_pcpu_drain rss_stat ion_heap_shrink ion_heap_grow" },
	{ 316, "fence:fence_", "init destroy enable_signal signaled" },
	{ 320, "clk:clk_", "enable disable set_rate" },
	{ 324, "signal:signal_", "deliver generate" },
	{ 326, "oom:", "oom_score_adj_update" },
	{ 328, "mm_event:", "mm_event_record" },
	{ 334, "oom:", "mark_victim" },
	{ 335, "ion:", "ion_stat" },
	{ 336, "kmem:ion_buffer_", "create destroy" },
	{ 338, "scm:scm_call_", "start end" },
	{ 340, "gpu_mem:", "gpu_mem_total" },
	{ 341, "thermal:", "thermal_temperature cdev_update" },
	{ 343, "cpuhp:cpuhp_", "exit multi_enter enter latency" },
	{ 347, "fastrpc:", "fastrpc_dma_stat" },
	{ 351, "dmabuf_heap:", "dma_heap_stat" },
	{ 352, "cpuhp:", "cpuhp_pause" },
	{ 354, "sde:sde_", "evtlog perf_calc_crtc perf_crtc_update perf_set_qos_luts perf_update_bus" },
	{ 359, "synthetic:", "rss_stat_throttled" },
	{ 360, "net:", "netif_receive_skb net_dev_xmit" },
	{ 362, "sock:", "inet_sock_set_state" },
	{ 363, "tcp:", "tcp_retransmit_skb" },
	{ 364, "cros_ec:", "cros_ec_sensorhub_data" },
	{ 365, "net:napi_gro_receive_", "entry exit" },
	{ 367, "skb:", "kfree_skb" },
	{ 368, "kvm:kvm_", "access_fault ack_irq age_hva age_page arm_clear_debug arm_set_dreg32 "
	  "arm_set_regset arm_setup_debug entry exit fpu get_timer_map guest_fault handle_sys_reg "
	  "hvc_arm64 irq_line mmio mmio_emulate set_guest_debug set_irq set_spte_hva set_way_flush "
	  "sys_access test_age_hva timer_emulate timer_hrtimer_expire timer_restore_state "
	  "timer_save_state timer_update_irq toggle_cache unmap_hva_range userspace_exit "
	  "vcpu_wakeup wfx_arm64" },
	{ 402, "kvm:", "trap_reg vgic_update_irq_pending" },
	{ 406, "ufs:ufshcd_", "command clk_gating" },
	{ 408, "printk:", "console" },
	{ 409, "drm:drm_vblank_", "event event_delivered" },
	{ 411, "gpu_scheduler:drm_", "sched_job run_job sched_process_job" },
	{ 414, "dma_fence:dma_fence_", "init emit signaled wait_start wait_end" },
	{ 419, "f2fs:f2fs_", "iostat iostat_latency" },
	{ 421, "sched:", "sched_cpu_util_cfs" },
	{ 422, "v4l2:", "v4l2_qbuf v4l2_dqbuf vb2_v4l2_buf_queue vb2_v4l2_buf_done vb2_v4l2_qbuf "
	  "vb2_v4l2_dqbuf" },
	{ 428, "panel:dsi_", "cmd_fifo_status rx tx" },
	{ 431, "android_fs:android_fs_", "dataread_end dataread_start datawrite_end datawrite_start "
	  "fsync_end fsync_start" },
	{ 439, "virtio_video:virtio_video_", "cmd cmd_done resource_queue resource_queue_done" },
	{ 443, "vmscan:mm_shrink_slab_", "start end" },
	{ 445, "trusty:trusty_", "smc smc_done std_call32 std_call32_done share_memory "
	  "share_memory_done reclaim_memory reclaim_memory_done irq ipc_handle_event ipc_connect "
	  "ipc_connect_end ipc_write ipc_poll - ipc_read ipc_read_end ipc_rx - enqueue_nop" },
	{ 465, "cma:cma_alloc_", "start info" },
	{ 468, "virtio_gpu:virtio_gpu_cmd_", "queue response" },
	{ 470, "mali:mali_KCPU_", "CQS_SET CQS_WAIT_START CQS_WAIT_END FENCE_SIGNAL FENCE_WAIT_START "
	  "FENCE_WAIT_END" },
	{ 476, "hyp:", "hyp_enter hyp_exit host_hcall host_smc host_mem_abort" },
	{ 482, "mali:mali_CSF_INTERRUPT_", "START END" },
	{ 485, "binder:binder_", "command return" },
	{ 487, "perf_trace_counters:", "sched_switch_with_ctrs" },
	{ 488, "power:", "gpu_work_period" },
	{ 489, "rpm:", "rpm_status" },
	{ 492, "dpu:dsi_", "cmd_fifo_status rx tx" },
	{ 495, "f2fs:f2fs_", "background_gc gc_begin gc_end" },
	{ 498, "fastrpc:fastrpc_dma_", "free alloc unmap map" },
	{ 502, "google_icc_trace:", "google_icc_event" },
	{ 503, "google_irm_trace:", "google_irm_event" },
	{ 506, "thermal_exynos:thermal_exynos_acpm_", "bulk high_overhead" },
	{ 508, "dcvsh:", "dcvsh_freq" },
	{ 509, "kgsl:", "gpu_frequency" },
	{ 510, "mali:mali_PM_MCU_", "HCTL_CORES_DOWN_SCALE_NOTIFY_PEND HCTL_CORES_NOTIFY_PEND "
	  "HCTL_CORE_INACTIVE_PEND HCTL_MCU_ON_RECHECK HCTL_SHADERS_CORE_OFF_PEND "
	  "HCTL_SHADERS_PEND_OFF HCTL_SHADERS_PEND_ON HCTL_SHADERS_READY_OFF IN_SLEEP OFF ON "
	  "ON_CORE_ATTR_UPDATE_PEND ON_GLB_REINIT_PEND ON_HALT ON_HWCNT_DISABLE ON_HWCNT_ENABLE "
	  "ON_PEND_HALT ON_PEND_SLEEP ON_SLEEP_INITIATE PEND_OFF PEND_ON_RELOAD POWER_DOWN "
	  "RESET_WAIT" },
	{ 533, "bcl_exynos:", "bcl_irq_trigger" },
	{ 534, "kgsl:adreno_cmdbatch_", "queued submitted sync retired" },
	{ 538, "pixel_mm:pixel_mm_kswapd_", "wake done" },
	{ 540, "sched:", "sched_wakeup_task_attr" },
	{ 541, "devfreq:", "devfreq_frequency" },
	{ 543, "cpm_trace:", "param_set_value_cpm" },
	{ 544, "fs:", "do_sys_open open_exec" },
	{ 546, "block:block_io_", "start done" },
	{ 548, "mali:", "gpu_power_state" },
	{ 549, "dpu:disp_", "dpu_underrun vblank_irq_enable" },
	{ 561, "dwc3:dwc3_", "alloc_request complete_trb ctrl_req ep_dequeue ep_queue event "
	  "free_request gadget_ep_cmd gadget_ep_disable gadget_ep_enable gadget_generic_cmd "
	  "gadget_giveback prepare_trb readl writel" },
	{ 576, "cma:", "cma_alloc_finish" },
	{ 577, "kmem:", "mm_alloc_contig_migrate_range_info" },
	{ 578, "hyp:", "host_ffa_call iommu_idmap" },
	/* clang-format on */
};

char *rs_perfetto_event_name(uint32_t number)
{
	for (size_t i = G_N_ELEMENTS(runs); i-- > 0;) {
		g_auto(GStrv) names = NULL;
		uint32_t place = number - runs[i].first;

		if (number < runs[i].first || place >= strlen(runs[i].names))
			continue;
		names = g_strsplit(runs[i].names, " ", 0);
		if (place < g_strv_length(names) && *names[place] != '-')
			return g_strconcat(runs[i].prefix, names[place], NULL);
	}
	return NULL;
}

const char *rs_perfetto_packet_name(uint32_t number)
{
	static const char *const names[] = {
		[4] = "inode_file_map",
		[5] = "chrome_events",
		[7] = "sys_stats",
		[9] = "process_stats",
		[37] = "profile_packet",
		[38] = "battery",
		[39] = "android_log",
		[40] = "power_rails",
		[43] = "process_descriptor",
		[44] = "thread_descriptor",
		[46] = "trigger",
		[47] = "packages_list",
		[51] = "chrome_metadata",
		[52] = "gpu_counter_event",
		[53] = "gpu_render_stage_event",
		[54] = "streaming_profile_packet",
		[56] = "heap_graph",
		[57] = "graphics_frame_event",
		[67] = "cpu_info",
		[68] = "smaps_packet",
		[71] = "gpu_mem_total_event",
		[72] = "extension_descriptor",
		[76] = "frame_timeline_event",
		[77] = "android_energy_estimation_breakdown",
		[84] = "statsd_atom",
		[86] = "android_system_property",
		[88] = "network_packet",
		[91] = "entity_state_residency",
		[92] = "network_packet_bundle",
		[95] = "etw_events",
		[115] = "kernel_wakelock_data",
		[117] = "generic_kernel_task_state_event",
		[135] = "stack_sample",
	};

	return number < G_N_ELEMENTS(names) ? names[number] : NULL;
}
