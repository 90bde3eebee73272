// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/format_event.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/digits.h"
#include "base/encoding.h"
#include "base/printable.h"
#include "tracepoint/fields.h"
#include "tracepoint/print/guards.h"
#include "tracepoint/print/plugin_formats.h"
#include "tracepoint/print/rewrite.h"

/* Zeros after a record end its last string, and make fixed-size reads near its end safe. */
#define PADDING 256
/* For the words that one input's templates learn. */
#define ROOM_FOR_WORDS (2 << 20)

typedef struct {
	GArray *fields; /* NULL until the first record */
	const RsNamedField *ip, *format, *arguments; /* of bprint */
	const RsNamedField *instruction_size; /* of kvm_emulate_insn */
	unsigned int size; /* up to the end of the last field */
	RsTemplate *template; /* or NULL */
	bool is_bprint, is_runnable;
	bool has_dynamic_field;
	int64_t raw_records;
} Format;

struct RsEventText {
	const RsSource *source;
	RsKernel *kernel;
	RsPrintk *printk;
	struct tep_handle *tep;
	struct tep_plugin_list *plugins;
	Format *formats; /* for each type */
	size_t room_for_words;
	size_t n_symbols; /* that the kernel had when one was first looked up; 0 before */
	GByteArray *copy; /* of the record */
	struct trace_seq printed;
	GString *text;
};

/* libtraceevent's parser and its plugins keep state in globals, whichever handle they work on. */
static pthread_mutex_t tep_lock = PTHREAD_MUTEX_INITIALIZER;

static char *find_function(void *data, unsigned long long *address, G_GNUC_UNUSED char **module)
{
	RsEventText *printer = data;
	uint64_t start = *address;
	const char *name = rs_kernel_find_symbol(printer->kernel, *address, &start);

	if (!printer->n_symbols)
		printer->n_symbols = rs_kernel_count_symbols(printer->kernel);
	*address = start;
	return (char *)name;
}

static void set_up_library(RsEventText *printer)
{
	struct tep_handle *tep = printer->tep;

	tep_set_long_size(tep, (int)printer->source->long_size);
	tep_set_file_bigendian(tep,
			       printer->source->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tep, RS_HOST_IS_BIG ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_function_resolver(tep, find_function, printer);
	/* Until a name is looked up, the sched_switch plugin's list grows with each record. */
	tep_register_comm(tep, "init", 1);
	tep_data_comm_from_pid(tep, 1);
	pthread_mutex_lock(&tep_lock);
	rs_guards_register(tep);
	printer->plugins = tep_load_plugins(tep);
	pthread_mutex_unlock(&tep_lock);
}

static void close_library(RsEventText *printer)
{
	pthread_mutex_lock(&tep_lock);
	tep_unload_plugins(printer->plugins, printer->tep);
	tep_free(printer->tep);
	pthread_mutex_unlock(&tep_lock);
	trace_seq_destroy(&printer->printed);
}

RsEventText *rs_event_text_new(const RsRecord *record)
{
	const RsSource *source = record->source;
	RsKernel *kernel = record->context->symbols->kernels[source->index];
	RsPool *pool = record->context->pool;
	RsEventText *printer = RS_POOL_NEW(pool, RsEventText, 1);

	*printer = (RsEventText){ .source = source,
				  .kernel = kernel,
				  .printk = rs_printk_new(pool, source, kernel),
				  .tep = tep_alloc(),
				  .formats = RS_POOL_NEW(pool, Format, source->types->len),
				  .room_for_words = ROOM_FOR_WORDS,
				  .copy = RS_POOL_ADD(pool, g_byte_array_new(), g_byte_array_unref),
				  .text = rs_pool_string(pool) };
	trace_seq_init(&printer->printed);
	if (printer->tep)
		set_up_library(printer);
	return RS_POOL_ADD(pool, printer, close_library);
}

static bool parse(RsEventText *printer, const RsRecord *record, Format *format)
{
	const GArray *fields = format->fields;
	bool is_understood;
	g_autofree char *text = rs_rewrite_format(printer->source, record->type, fields,
						  record->event->type, &is_understood);
	struct tep_event *event = NULL;
	enum tep_errno status;
	const char *print = is_understood ? rs_find_print_format(record->type) : NULL;

	pthread_mutex_lock(&tep_lock);
	status = tep_parse_format(printer->tep, &event, text, strlen(text), record->type->system);
	pthread_mutex_unlock(&tep_lock);
	if (status || !event || (event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISBPRINT)))
		return false;
	if (event->handler)
		print = rs_plugin_format(event, fields);
	if (print)
		format->template =
			rs_template_new(record->context->pool, print, fields,
					printer->source->long_size, &printer->room_for_words);
	return is_understood || event->handler;
}

static void prepare(RsEventText *printer, const RsRecord *record, Format *format)
{
	GArray *fields = rs_list_printable_fields(printer->source, record->type);

	format->fields = RS_POOL_ADD(record->context->pool, fields, g_array_unref);
	for (unsigned int i = 0; i < fields->len; i++) {
		const RsField *field = &g_array_index(fields, RsNamedField, i).field;

		format->size = MAX(format->size, (unsigned int)field->offset + field->size);
		format->has_dynamic_field |= rs_field_is_dynamic(field);
	}
	format->is_bprint = g_str_equal(record->type->system, "ftrace") &&
			    g_str_equal(record->type->name, "bprint");
	if (format->is_bprint) {
		format->ip = rs_find_number_field(fields, "ip");
		format->format = rs_find_number_field(fields, "fmt");
		format->arguments = rs_find_named_field(fields, "buf");
		format->is_runnable = format->ip && format->format && format->arguments;
		return;
	}
	/* The kvm plugin prints as many bytes of `insn` as `len` says. */
	if (rs_find_named_field(fields, "insn"))
		format->instruction_size = rs_find_named_field(fields, "len");
	format->is_runnable = printer->tep && parse(printer, record, format);
}

static bool field_fits(const RsNamedField *named, const RsRecord *record, const uint8_t *bytes)
{
	const RsField *field = &named->field;
	uint32_t size = record->event->size, end = (uint32_t)field->offset + field->size, place;

	/* A stack has only as many frames as it needs. */
	if (record->type->kind == RS_EVENT_STACK && named->item_size &&
	    field->storage == RS_FIELD_INLINE)
		return field->offset <= size;
	if (end > size || !rs_field_is_dynamic(field))
		return end <= size;
	place = (uint32_t)rs_field_unsigned(field, bytes);
	return (field->storage == RS_FIELD_REL_LOC ? end : 0) + (place & 0xffff) + (place >> 16) <=
	       size;
}

static bool is_sound(const Format *format, const RsRecord *record, const uint8_t *bytes)
{
	const RsNamedField *length = format->instruction_size;
	bool surely_fits = format->size <= record->event->size && !format->has_dynamic_field;

	for (unsigned int i = 0; !surely_fits && i < format->fields->len; i++)
		if (!field_fits(&g_array_index(format->fields, RsNamedField, i), record, bytes))
			return false;
	return !length || (!length->is_text && rs_field_unsigned(&length->field, bytes) <= PADDING);
}

/* libtraceevent finds the format by the id in the record, so the copy carries ours. */
static uint8_t *copy_record(RsEventText *printer, const Format *format, const RsEvent *event)
{
	GByteArray *copy = printer->copy;
	uint16_t id = printer->source->big_endian ? GUINT16_TO_BE(event->type) :
						    GUINT16_TO_LE(event->type);

	g_byte_array_set_size(copy, MAX(event->size, format->size) + PADDING);
	memcpy(copy->data, event->payload, event->size);
	memset(copy->data + event->size, 0, copy->len - event->size);
	memcpy(copy->data, &id, sizeof(id));
	return copy->data;
}

static bool append_bprint(RsEventText *printer, const Format *format, const RsEvent *event)
{
	const RsField *packed = &format->arguments->field;
	RsReader arguments = rs_reader_of_memory(event->payload + packed->offset,
						 event->size - packed->offset, packed->swap);

	return rs_printk_append(printer->printk, printer->text,
				rs_field_unsigned(&format->ip->field, event->payload),
				rs_field_unsigned(&format->format->field, event->payload),
				&arguments);
}

static bool append_guarded(RsEventText *printer, const Format *format, const RsRecord *record)
{
	const RsEvent *event = record->event;
	struct tep_record copy = { .ts = (unsigned long long)event->time,
				   .size = (int)event->size,
				   .data = copy_record(printer, format, event),
				   .cpu = event->cpu == RS_NO_CPU ? 0 : event->cpu };
	bool is_printed;

	if (!is_sound(format, record, copy.data))
		return false;
	if (format->is_bprint)
		return append_bprint(printer, format, event);
	pthread_mutex_lock(&tep_lock);
	is_printed = rs_guards_print(printer->tep, printer->printk, &copy, &printer->printed);
	pthread_mutex_unlock(&tep_lock);
	if (is_printed)
		g_string_append(printer->text, printer->printed.buffer);
	if (is_printed && format->template)
		rs_template_learn(format->template, event->payload, event->size,
				  printer->text->str);
	return is_printed;
}

static void append_raw_fields(GString *out, const RsRecord *record)
{
	for (unsigned int i = 0; i < record->fields->len; i++) {
		const RsNamedField *named = &g_array_index(record->fields, RsNamedField, i);
		RsCell value = rs_record_value(record, named);

		g_string_append_printf(out, "%s%s=", i ? " " : "", named->name);
		if (!value.known)
			g_string_append_c(out, '?');
		else if (named->is_text)
			g_string_append(out, value.text);
		/* An unsigned number with its top bit set is nearly always an address. */
		else if (!named->is_signed && value.number < 0)
			g_string_append_printf(out, "0x%" PRIx64, (uint64_t)value.number);
		else
			g_string_append_printf(out, "%" PRId64, value.number);
	}
}

/* Another pass can find that the symbols are not this kernel's. The words may then be wrong. */
static bool has_dropped_symbols(const RsEventText *printer)
{
	return printer->n_symbols && printer->n_symbols != rs_kernel_count_symbols(printer->kernel);
}

static void plan_rendered(RsEventText *printer, const RsRecord *record, RsTextPlan *plan)
{
	const RsEvent *event = record->event;
	Format *format = &printer->formats[event->type];

	if (!format->fields)
		prepare(printer, record, format);
	if (format->template && format->size <= event->size &&
	    is_sound(format, record, event->payload) && !has_dropped_symbols(printer) &&
	    rs_template_find_words(format->template, event->payload, event->size, &plan->words)) {
		plan->template = format->template;
		return;
	}
	g_string_truncate(printer->text, 0);
	if (!format->is_runnable || !append_guarded(printer, format, record)) {
		format->raw_records++;
		append_raw_fields(g_string_truncate(printer->text, 0), record);
	}
}

static void append_frames(const RsEventText *printer, const RsRecord *record)
{
	const RsEvent *event = record->event;
	const RsField *frame = &record->type->stack;

	for (size_t at = 0; rs_field_exists(frame) && frame->offset + at < event->size;
	     at += frame->size) {
		uint64_t address = rs_field_unsigned(frame, event->payload + at), start;
		const char *name = rs_kernel_find_symbol(printer->kernel, address, &start);

		if (name)
			g_string_append_printf(printer->text, "\n=> %s", name);
		else
			g_string_append_printf(printer->text, "\n=> 0x%" PRIx64, address);
	}
}

/* A text input keeps each event's original text, except for stacks. */
static void write_kept(const RsEventText *printer, const RsRecord *record)
{
	const RsEvent *event = record->event;
	const char *kept;
	size_t length;

	g_string_truncate(printer->text, 0);
	append_frames(printer, record);
	kept = rs_field_text(&record->type->printed, event->payload, event->size, &length);
	g_string_prepend_len(printer->text, kept ? kept : "<stack trace>",
			     kept ? (gssize)length : -1);
}

void rs_event_text_plan(RsEventText *printer, const RsRecord *record, RsTextPlan *plan)
{
	plan->template = NULL;
	if (rs_field_exists(&record->type->printed))
		write_kept(printer, record);
	else
		plan_rendered(printer, record, plan);
	plan->printed = plan->template ? NULL : printer->text->str;
}

void rs_event_text_append(const RsTextPlan *plan, const RsEvent *record, GString *out)
{
	size_t start = out->len;

	if (plan->template)
		rs_template_append(plan->template, record->payload, record->size, &plan->words,
				   out);
	else
		rs_append_string(out, plan->printed);
	if (!rs_is_printable_ascii(out->str + start, out->len - start)) {
		g_autofree char *repaired = NULL;

		rs_as_utf8(out->str + start, &repaired);
		if (repaired)
			g_string_append(g_string_truncate(out, start), repaired);
	}
	while (out->len > start && g_ascii_isspace(out->str[out->len - 1]))
		out->str[--out->len] = '\0';
}

void rs_event_text_add_health(const RsEventText *printer, RsHealth *health)
{
	for (unsigned int i = 0; i < printer->source->types->len; i++) {
		const RsEventType *type = rs_source_type(printer->source, i);
		const Format *format = &printer->formats[i];

		if (format->raw_records)
			rs_health_add(health, RS_HEALTH_UNSUPPORTED, RS_ANY_CPU,
				      format->raw_records, "%s:%s is shown as raw fields %s",
				      type->system, type->name,
				      format->is_runnable ?
					      "where a record does not fit its print format" :
					      "because its print format cannot be run");
	}
}
