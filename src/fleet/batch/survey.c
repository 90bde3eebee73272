// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/survey.h"

#include <errno.h>
#include <unistd.h>

#include "base/fail.h"
#include "fleet/batch/archive_contents.h"
#include "fleet/batch/trace_digest.h"
#include "import/common/vfs.h"

#define SAMPLE_SIZE (8 << 20)
/* A glob may name a FIFO that was left behind. */
#define WRITER_PATIENCE_US 3000000
#define PIECE_SIZE 65536

/* Path, whether it lies in the scratch file or else in the found one, start and size. */
#define MEMBERS "a(aybtt)"
/* Path, whether it is a cut, and detail. */
#define FLAWS "a(aybay)"
/* The path to import, and whether it is in an archive. */
#define LAYOUT "(ayb" MEMBERS FLAWS ")"
/* Member, digest, problem, plain size. An empty text stands for none. */
#define REPORT "a(ayayayxm" LAYOUT ")"

static char *unless_empty(const char *text)
{
	return text && *text ? g_strdup(text) : NULL;
}

RsRecording *rs_recording_new(const RsFound *found, const char *member, const char *digest,
			      const char *problem)
{
	RsRecording *recording = g_new(RsRecording, 1);

	*recording = (RsRecording){ .found = found,
				    .member = g_strdup(member),
				    .name = g_strconcat(found->name, member, NULL),
				    .location = g_strconcat(found->location, member, NULL),
				    .digest = unless_empty(digest),
				    .problem = unless_empty(problem),
				    .plain_size = found->size };
	return recording;
}

void rs_recording_free(void *data)
{
	RsRecording *recording = data;

	g_free(recording->member);
	g_free(recording->name);
	g_free(recording->location);
	g_free(recording->digest);
	g_free(recording->problem);
	g_clear_pointer(&recording->scratch, rs_scratch_unref);
	g_clear_pointer(&recording->layout, g_variant_unref);
	g_free(recording);
}

RsFile *rs_scratch_new(const RsFound *found, GError **error)
{
	g_autofree RsFile *file = rs_file_new_temporary(found->path, error);

	return file ? g_rc_box_dup(sizeof(*file), file) : NULL;
}

static void close_scratch(void *data)
{
	RsFile *scratch = data;

	close(scratch->fd);
	g_free(scratch->path);
}

void rs_scratch_unref(RsFile *scratch)
{
	g_rc_box_release_full(scratch, close_scratch);
}

RsCapture *rs_recording_import(const RsRecording *recording, const RsImportOptions *options,
			       GError **error)
{
	const RsFound *found = recording->found;
	g_autoptr(GVariantIter) members = NULL, flaws = NULL;
	g_autoptr(RsUnpacked) unpacked = NULL;
	g_autoptr(RsCapture) capture = NULL;
	const char *wanted, *path, *detail;
	gboolean is_archive, is_unpacked, is_cut;
	const RsFile *file = NULL;
	guint64 start, size;

	if (!recording->layout)
		return rs_import((const char *const[]){ found->path, NULL }, options, error);
	capture = rs_capture_new();
	unpacked = rs_unpacked_new();
	g_variant_get(recording->layout, "(^&ayb" MEMBERS FLAWS ")", &wanted, &is_archive, &members,
		      &flaws);
	unpacked->is_archive = is_archive;
	while (g_variant_iter_next(members, "(^&aybtt)", &path, &is_unpacked, &start, &size)) {
		if (!is_unpacked && !file)
			file = rs_capture_keep_file(capture, rs_file_open(found->path, error));
		if (!is_unpacked && !file)
			return NULL;
		rs_members_add(unpacked->members, path, is_unpacked ? recording->scratch : file,
			       start, size);
	}
	while (g_variant_iter_next(flaws, "(^&ayb^&ay)", &path, &is_cut, &detail))
		rs_unpacked_note(unpacked, path, is_cut, detail);
	return rs_import_unpacked(capture, unpacked, found->path, *wanted ? wanted : NULL, options,
				  error) ?
		       g_steal_pointer(&capture) :
		       NULL;
}

typedef struct {
	const RsFound *found;
	RsFile *scratch;
	bool wants_digests;
	RsCapture *capture;
	RsUnpacked *unpacked;
	GVariantBuilder report;
} Survey;

static void report(Survey *survey, const char *member, const char *digest, const char *problem,
		   uint64_t plain_size, GVariant *layout)
{
	g_variant_builder_add(&survey->report, "(^ay^ay^ayxm@" LAYOUT ")", member,
			      digest ? digest : "", problem ? problem : "", (gint64)plain_size,
			      layout);
}

/* Of the trace at `path`, or with NULL of all that was unpacked. */
static GVariant *lay_out(const Survey *survey, const char *path)
{
	const RsUnpacked *unpacked = survey->unpacked;
	g_autoptr(GPtrArray) own = rs_contents_members(unpacked, path);
	GVariantBuilder members, flaws;

	g_variant_builder_init(&members, G_VARIANT_TYPE(MEMBERS));
	g_variant_builder_init(&flaws, G_VARIANT_TYPE(FLAWS));
	for (unsigned int i = 0; i < own->len; i++) {
		const RsMember *member = own->pdata[i];

		g_variant_builder_add(&members, "(^aybtt)", member->path,
				      member->holder == survey->scratch || survey->found->is_stream,
				      member->start, member->size);
	}
	for (unsigned int i = 0; i < unpacked->flaws->len; i++) {
		const RsUnpackFlaw *flaw = &g_array_index(unpacked->flaws, RsUnpackFlaw, i);

		if (!path || rs_contents_flaw_reaches(survey->capture, flaw, path))
			g_variant_builder_add(&flaws, "(^ayb^ay)", flaw->path, flaw->is_cut,
					      flaw->detail);
	}
	return g_variant_new("(^ayb" MEMBERS FLAWS ")", path ? path : "", unpacked->is_archive,
			     &members, &flaws);
}

static void report_hit(Survey *survey, const RsHit *hit, bool is_alone)
{
	const RsMember *file = rs_vfs_member(survey->capture, hit->path);
	const char *inner = hit->path + strlen(survey->found->path);
	g_autofree char *member = is_alone || !*inner ? g_strdup("") : rs_tidy_path(inner);
	g_autofree char *digest = survey->wants_digests && !hit->problem ?
					  rs_digest_trace(survey->capture, hit->path) :
					  NULL;

	report(survey, member, digest, hit->problem, file ? file->size : 0,
	       hit->problem ? NULL : lay_out(survey, hit->path));
}

static void survey_archive(Survey *survey, const RsFile *file)
{
	const char *root = survey->found->path;
	g_autoptr(GPtrArray) hits = NULL;

	rs_contents_order(survey->unpacked);
	rs_vfs_enter(survey->capture, survey->unpacked->members, root);
	hits = rs_contents_list(survey->capture, survey->unpacked, root);
	for (unsigned int i = 0; i < hits->len; i++)
		report_hit(survey, hits->pdata[i], hits->len == 1);
	/* The archive may hold loose page files. If not, the importer gives the best message. */
	if (!hits->len && survey->found->is_expected) {
		g_autofree char *digest = survey->wants_digests ? rs_digest_file(file) : NULL;

		report(survey, "", digest, NULL, file->size, lay_out(survey, NULL));
	}
	rs_vfs_leave(survey->capture);
}

static RsFile *open_plain(const RsUnpacked *unpacked)
{
	return unpacked->is_archive || !unpacked->members->len ?
		       NULL :
		       rs_member_open(&g_array_index(unpacked->members, RsMember, 0), NULL);
}

static void survey_compressed(Survey *survey, const RsFile *plain)
{
	g_autoptr(RsHit) hit = rs_search_file(survey->capture, plain);
	const char *problem = hit ? hit->problem : NULL;
	g_autofree char *digest = NULL;

	if (!hit && !survey->found->is_expected &&
	    !(survey->unpacked->flaws->len &&
	      rs_contents_may_hide_trace(&g_array_index(survey->unpacked->flaws, RsUnpackFlaw, 0),
					 plain->size)))
		return;
	/* The importer's error names the flaw. */
	if (survey->unpacked->flaws->len || survey->found->is_expected)
		problem = NULL;
	if (survey->wants_digests)
		digest = rs_digest_file(plain);
	report(survey, "", digest, problem, plain->size, lay_out(survey, NULL));
}

static bool unpack(Survey *survey, const RsFile *file, uint64_t sample_size, GError **error)
{
	g_clear_pointer(&survey->unpacked, rs_unpacked_free);
	survey->unpacked = rs_unpack_into(survey->scratch, file, sample_size, error);
	return survey->unpacked;
}

/* The start of a compressed log or core dump tells that the rest need not be unpacked. */
static bool survey_packed(Survey *survey, const RsFile *file, GError **error)
{
	const RsFound *found = survey->found;
	bool is_likely = found->is_expected || rs_is_named_like_trace(found->path) ||
			 rs_is_named_like_archive(found->path);
	g_autoptr(RsFile) plain = NULL;

	if (!unpack(survey, file, is_likely ? 0 : SAMPLE_SIZE, error))
		return false;
	if (survey->unpacked->is_sampled) {
		g_autoptr(RsFile) start = open_plain(survey->unpacked);
		g_autoptr(RsHit) hit = start ? rs_search_file(survey->capture, start) : NULL;

		if (start && !hit)
			return true;
		if (!unpack(survey, file, 0, error))
			return false;
	}
	plain = open_plain(survey->unpacked);
	if (plain)
		survey_compressed(survey, plain);
	else
		survey_archive(survey, file);
	return true;
}

/* Copies a pipe's data to the scratch file, so that other workers can read it. */
static RsFile *keep_stream(RsFile *scratch, const char *path, GError **error)
{
	g_autoptr(RsFile) file = rs_file_open_unattended(path, WRITER_PATIENCE_US, error);
	char piece[PIECE_SIZE];
	size_t size;

	while (file && (size = rs_file_read(file, scratch->size, piece, sizeof(piece)))) {
		if (!rs_write_all(scratch->fd, piece, size)) {
			rs_set_error(error, RS_ERROR_INPUT, "%s: cannot keep a copy in %s: %s",
				     path, g_get_tmp_dir(), g_strerror(errno));
			return NULL;
		}
		scratch->size += size;
	}
	return file ? rs_file_slice(scratch, 0, scratch->size, path, error) : NULL;
}

bool rs_survey_write(const RsFound *found, RsFile *scratch, bool wants_digests, FILE *out,
		     GError **error)
{
	g_autoptr(RsCapture) capture = rs_capture_new();
	Survey survey = { found,   scratch, wants_digests,
			  capture, NULL,    G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(REPORT)) };
	g_autoptr(GVariant) all = NULL;
	g_autoptr(RsFile) file = NULL;
	bool done = true;

	if (scratch) {
		file = found->is_stream ? keep_stream(scratch, found->path, error) :
					  rs_file_open(found->path, error);
		done = file && survey_packed(&survey, file, error);
		g_clear_pointer(&survey.unpacked, rs_unpacked_free);
	} else {
		g_autofree char *digest = rs_digest_trace(capture, found->path);

		report(&survey, "", digest, NULL, (uint64_t)found->size, NULL);
	}
	all = g_variant_ref_sink(g_variant_builder_end(&survey.report));
	if (g_variant_get_size(all))
		(void)fwrite(g_variant_get_data(all), 1, g_variant_get_size(all), out);
	return done;
}

GPtrArray *rs_survey_read(const RsFound *found, RsFile *scratch, FILE *file)
{
	g_autoptr(GVariant) all = NULL;
	g_autoptr(GBytes) bytes = NULL;
	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fileno(file), FALSE, NULL);
	const char *member, *digest, *problem;
	GPtrArray *recordings;
	GVariantIter iterator;
	GVariant *layout;
	gint64 plain_size;

	if (!mapped)
		return NULL;
	if (scratch)
		scratch->size = (uint64_t)lseek(scratch->fd, 0, SEEK_END);
	bytes = g_mapped_file_get_bytes(mapped);
	all = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(REPORT), bytes, TRUE));
	recordings = g_ptr_array_new();
	g_variant_iter_init(&iterator, all);
	while (g_variant_iter_next(&iterator, "(^&ay^&ay^&ayxm@" LAYOUT ")", &member, &digest,
				   &problem, &plain_size, &layout)) {
		RsRecording *recording = rs_recording_new(found, member, digest, problem);

		recording->plain_size = plain_size;
		recording->layout = layout;
		recording->scratch = layout ? g_rc_box_acquire(scratch) : NULL;
		g_ptr_array_add(recordings, recording);
	}
	return recordings;
}
