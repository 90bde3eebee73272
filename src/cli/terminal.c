// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/terminal.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "output/table/text_draw.h"

#define DEFAULT_WIDTH 80
#define NARROWEST 40
#define WIDEST 10000
#define PROGRESS_DELAY_US 250000
#define PROGRESS_INTERVAL_US 100000
#define PROGRESS_BAR 24
#define ERASE_LINE "\r\033[K"

static const int fatal_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };

static gint64 next_update; /* of the progress line */

/* The signal handler reads these. */
static atomic_bool progress_is_shown, has_doomed_file;
static char doomed_file[PATH_MAX];

static bool is_capable_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static unsigned int width_of(int fd)
{
	const char *columns = g_getenv("COLUMNS");
	struct winsize size;
	guint64 width = DEFAULT_WIDTH;

	if (!(columns && g_ascii_string_to_unsigned(columns, 10, 1, WIDEST, &width, NULL)) &&
	    !ioctl(fd, TIOCGWINSZ, &size) && size.ws_col)
		width = size.ws_col;
	return (unsigned int)MAX(width, NARROWEST);
}

RsStyle terminal_style(int fd, ColourChoice colour)
{
	const char *no_colour = g_getenv("NO_COLOR");

	return (RsStyle){
		.width = width_of(fd),
		.colour = colour == COLOUR_ALWAYS ||
			  (colour == COLOUR_AUTO && is_capable_terminal(fd) &&
			   !(no_colour && *no_colour)),
		.unicode = g_get_charset(NULL),
		.is_terminal = isatty(fd),
	};
}

static void erase_progress(void)
{
	if (atomic_exchange(&progress_is_shown, false))
		rs_write_all(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
}

void terminal_say(const char *format, ...)
{
	g_autoptr(GString) out = g_string_new("ringside: ");
	g_autofree char *message = NULL;
	char *rest, *line;
	va_list args;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	rest = message;
	while ((line = rs_next_line(&rest))) {
		rs_append_escaped(out, line);
		g_string_append(out, *rest ? "\n  " : "\n");
	}
	erase_progress();
	rs_write_all(STDERR_FILENO, out->str, out->len);
}

/* The format describes how far the work is, before the bar. */
G_GNUC_PRINTF(3, 4)
static void draw(double fraction, bool is_over, const char *format, ...)
{
	g_autoptr(GString) line = NULL;
	RsStyle style;
	va_list args;

	if (is_over)
		erase_progress();
	if (is_over || g_get_monotonic_time() < next_update)
		return;
	next_update = g_get_monotonic_time() + PROGRESS_INTERVAL_US;
	style = terminal_style(STDERR_FILENO, COLOUR_NEVER);
	line = g_string_new(ERASE_LINE);
	va_start(args, format);
	g_string_append_vprintf(line, format, args);
	va_end(args);
	rs_draw_bar(line, &style, fraction, 0, PROGRESS_BAR);
	progress_is_shown = true;
	rs_write_all(STDERR_FILENO, line->str, line->len);
}

static void draw_progress(void *data, double fraction)
{
	const RsWriter *writer = data;

	draw(fraction, fraction >= 1 || (writer && writer->style.is_terminal && writer->tables),
	     "Reading %2d%% ", (int)(100 * fraction));
}

static void draw_count(unsigned int done, unsigned int all)
{
	draw((double)done / all, done == all, "%u of %u traces ", done, all);
}

void terminal_count_traces(RsBatchOrder *order)
{
	next_update = g_get_monotonic_time() + PROGRESS_DELAY_US;
	order->progress = is_capable_terminal(STDERR_FILENO) ? draw_count : NULL;
}

void terminal_show_progress(RsRequest *request, RsWriter *writer)
{
	next_update = g_get_monotonic_time() + PROGRESS_DELAY_US;
	request->progress = is_capable_terminal(STDERR_FILENO) ? draw_progress : NULL;
	request->progress_data = writer;
}

/* Raising the signal again ends the process at once, and tells a calling shell to stop. */
static void die(int number)
{
	if (has_doomed_file)
		unlink(doomed_file);
	erase_progress();
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

void terminal_catch_signals(void)
{
	struct sigaction action = { .sa_handler = die }, before;

	/* What the caller chose to ignore, as nohup does, stays ignored. */
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
		if (!sigaction(fatal_signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	/* A file that grows past its limit then fails like one on a full disk. */
	(void)signal(SIGXFSZ, SIG_IGN);
}

void terminal_hold_signals(bool hold)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
		sigaddset(&set, fatal_signals[i]);
	pthread_sigmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

bool terminal_has_held_signal(void)
{
	struct sigaction action;
	sigset_t held;

	sigpending(&held);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
		if (sigismember(&held, fatal_signals[i]) &&
		    !sigaction(fatal_signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			return true;
	return false;
}

void terminal_remove_on_signal(const char *path)
{
	has_doomed_file = false;
	if (path && g_strlcpy(doomed_file, path, sizeof(doomed_file)) < sizeof(doomed_file))
		has_doomed_file = true;
}
