#include "util/ui/screen.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <slang.h>
#include <termios.h>

#include "util/base/file.h"
#include "util/base/parallel.h"
#include "util/cli/terminal.h"
#include "util/ui/layout.h"
#include "util/ui/shorten.h"

enum {
	CONTROL_C = 3,
	CONTROL_L = 12,
	CONTROL_Z = 26,
	ESCAPE_WAIT_MS = 25, /* for the rest of a key's sequence */
};

static const int fatal_signals[] = { SIGINT,  SIGTERM, SIGHUP,	SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE, SIGILL,
				     SIGTRAP, SIGSYS,  SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ };

/* There is one terminal, and signal handlers must find it. */
static struct {
	volatile sig_atomic_t resized, stop_wanted;
	bool open, color, quitting;
	struct termios modes;
	char reset[128];
	size_t reset_length;
} terminal;

/* Without slang, which another thread or the interrupted code may be using. */
static void restore_in_haste(void)
{
	write_all(STDOUT_FILENO, terminal.reset, terminal.reset_length);
	tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
}

static void note_signal(int number)
{
	*(number == SIGWINCH ? &terminal.resized : &terminal.stop_wanted) = true;
}

/* Leaves alone a signal that is ignored, or that another part of the program handles. */
static void replace_handler(int number, sighandler_t expected, sighandler_t handler)
{
	struct sigaction old;
	if (sigaction(number, NULL, &old) == 0 && old.sa_handler == expected)
		sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART }, NULL);
}

static void prepare_for_signals(void)
{
	CLEANUP(outbuf_deinit) struct outbuf reset = { 0 };
	static const char *const capabilities[] = { "me", "ve", "ke", "te" };
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *sequence = SLtt_tgetstr((char *)capabilities[i]);
		outbuf_string(&reset, sequence ? sequence : "");
	}
	terminal.reset_length = MIN(reset.size, sizeof(terminal.reset));
	memcpy(terminal.reset, outbuf_cstring(&reset), terminal.reset_length);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		replace_handler(fatal_signals[i], SIG_DFL, die_by_signal);
	replace_handler(SIGWINCH, SIG_DFL, note_signal);
}

static void define_style(int style, const char *foreground, const char *background, SLtt_Char_Type emphasis)
{
	if (!terminal.color) {
		SLtt_set_mono(style, NULL, emphasis);
		return;
	}
	SLtt_set_color(style, NULL, (char *)foreground, (char *)background);
	SLtt_add_color_attribute(style, emphasis & SLTT_BOLD_MASK);
}

static void define_styles(void)
{
	static const char *const user[STYLE_SHADES] = { "color209", "color215", "color221",
							"color210", "color216", "color222" };
	static const char *const kernel[STYLE_SHADES] = { "color110", "color117", "color111",
							  "color153", "color75",  "color74" };
	static const char *const inlined[STYLE_SHADES] = { "color114", "color150", "color115",
							   "color151", "color108", "color149" };
	static const char *const series[STYLE_SHADES] = {
		"cyan", "magenta", "brown", "brightblue", "green", "brightred"
	};
	bool rich = SLtt_tgetnum("Co") >= 256;
	define_style(STYLE_PLAIN, "default", "default", 0);
	define_style(STYLE_BAR, "white", rich ? "color24" : "blue", SLTT_REV_MASK);
	define_style(STYLE_SELECTED, "black", rich ? "color253" : "lightgray", SLTT_REV_MASK);
	define_style(STYLE_HEADING, "default", "default", SLTT_BOLD_MASK);
	define_style(STYLE_FAINT, rich ? "color244" : "default", "default", 0);
	define_style(STYLE_HOT, rich ? "color203" : "red", "default", SLTT_BOLD_MASK);
	define_style(STYLE_WARM, "green", "default", 0);
	define_style(STYLE_INLINED, "cyan", "default", 0);
	define_style(STYLE_FLAME_MATCH, "white", "magenta", SLTT_BOLD_MASK);
	for (int shade = 0; shade < STYLE_SHADES; shade++) {
		define_style(STYLE_FLAME_USER + shade, "black", rich ? user[shade] : "brown", SLTT_ULINE_MASK);
		define_style(STYLE_FLAME_KERNEL + shade, "black", rich ? kernel[shade] : "cyan", SLTT_ULINE_MASK);
		define_style(STYLE_FLAME_INLINED + shade, "black", rich ? inlined[shade] : "green", SLTT_ULINE_MASK);
		define_style(STYLE_SERIES + shade, series[shade], "default", 0);
	}
}

/* Ctrl-C and Ctrl-Z arrive as keys, so that they are handled between two drawings. */
static bool take_terminal(void)
{
	if (SLang_init_tty(-1, 0, 0) < 0)
		return false;
	die_after(restore_in_haste);
	struct termios modes;
	if (tcgetattr(SLang_TT_Read_FD, &modes) == 0) {
		modes.c_cc[VINTR] = _POSIX_VDISABLE;
		tcsetattr(SLang_TT_Read_FD, TCSANOW, &modes);
	}
	SLtt_get_screen_size();
	if (SLsmg_init_smg() < 0) {
		SLang_reset_tty();
		die_after(NULL);
		return false;
	}
	SLtt_set_cursor_visibility(0);
	replace_handler(SIGTSTP, SIG_DFL, note_signal);
	terminal.open = true;
	return true;
}

static void release_terminal(void)
{
	terminal.open = false;
	SLtt_set_cursor_visibility(1);
	SLsmg_reset_smg();
	SLang_reset_tty();
	replace_handler(SIGTSTP, note_signal, SIG_DFL);
	die_after(NULL);
}

struct error *screen_open(void)
{
	if (tcgetattr(STDOUT_FILENO, &terminal.modes))
		return error_new("the browser needs a terminal: use --stdio");
	SLutf8_enable(-1);
	if (SLtt_initialize(NULL) < 0)
		return error_new("the browser cannot drive this kind of terminal: set TERM, or use --stdio");
	terminal.color = SLtt_Use_Ansi_Colors && color_wanted(COLOR_AUTO);
	SLtt_Use_Ansi_Colors = terminal.color;
	prepare_for_signals();
	if (SLkp_init() < 0 || !take_terminal())
		return error_new("cannot take over the terminal: use --stdio");
	SLkp_define_keysym("\033[Z", SL_KEY_F(20));
	SLkp_define_keysym("\033[H", SL_KEY_HOME);
	SLkp_define_keysym("\033[F", SL_KEY_END);
	define_styles();
	log_hold();
	return NULL;
}

void screen_close(void)
{
	if (terminal.open)
		release_terminal();
	log_release();
}

int screen_width(void)
{
	return SLtt_Screen_Cols;
}

int screen_height(void)
{
	return SLtt_Screen_Rows;
}

bool screen_has_color(void)
{
	return terminal.color;
}

const char *screen_glyph(const char *unicode, const char *ascii)
{
	return SLutf8_is_utf8_mode() ? unicode : ascii;
}

void screen_simplify_drawing(char *text)
{
	static const char *const glyphs[][2] = { { "─", "-" }, { "│", "|" }, { "┃", "|" }, { "↓", "v" },
						 { "↑", "^" }, { "╭", "+" }, { "╰", "+" }, { "┬", "+" },
						 { "┴", "+" }, { "┼", "+" }, { "┏", "+" } };
	for (size_t i = 0; !SLutf8_is_utf8_mode() && i < ARRAY_SIZE(glyphs); i++) {
		for (char *found; (found = strstr(text, glyphs[i][0]));) {
			const char *rest = found + strlen(glyphs[i][0]);
			*found = *glyphs[i][1];
			memmove(found + 1, rest, strlen(rest) + 1);
		}
	}
}

int screen_text_width(const char *text)
{
	SLuchar_Type *start = (SLuchar_Type *)text;
	return (int)SLsmg_strwidth(start, start + strlen(text));
}

void screen_clear(void)
{
	SLsmg_set_color(STYLE_PLAIN);
	SLsmg_gotorc(0, 0);
	SLsmg_erase_eos();
}

void screen_write(int y, int x, int width, enum style style, const char *text)
{
	width = MIN(width, screen_width() - x);
	if (width <= 0 || y < 0 || y >= screen_height())
		return;
	SLsmg_set_color(style);
	SLsmg_fill_region(y, MAX(x, 0), 1, MAX(width + MIN(x, 0), 0), ' ');
	SLsmg_gotorc(y, x);
	/* slang counts the bytes that take fewer columns than it is told. */
	SLuchar_Type *start = (SLuchar_Type *)text;
	SLsmg_write_chars(start, start + SLsmg_strbytes(start, start + strlen(text), width + 1));
}

int screen_write_name(int y, int x, int width, enum style style, const char *text)
{
	width = MIN(width, screen_width() - x);
	if (width <= 0)
		return 0;
	CLEANUP(outbuf_deinit) struct outbuf fitted = { 0 };
	shorten_name(text, width, &(struct shortener){ screen_text_width, screen_glyph("…", "~") }, &fitted);
	screen_write(y, x, width, style, outbuf_cstring(&fitted));
	return screen_text_width(fitted.data);
}

void screen_rule(int y, int x, int width, const char *caption)
{
	SLsmg_set_color(STYLE_FAINT);
	SLsmg_gotorc(y, x);
	SLsmg_draw_hline(MAX(width, 0));
	if (*caption)
		screen_write_name(y, x + 1, MIN(screen_text_width(caption), width - 2), STYLE_HEADING, caption);
}

void screen_box(int y, int x, int height, int width)
{
	if (height < 2 || width < 2)
		return;
	SLsmg_set_color(STYLE_PLAIN);
	SLsmg_fill_region(y, x, height, width, ' ');
	SLsmg_draw_box(y, x, height, width);
}

void screen_show(void)
{
	SLsmg_gotorc(screen_height() - 1, 0);
	SLsmg_refresh();
}

/* Stops what kill() takes `who` for, and returns when the program goes on. */
static void suspend(pid_t who)
{
	release_terminal();
	terminal.stop_wanted = false;
	kill(who, SIGTSTP);
	terminal.quitting = !take_terminal();
}

static int translate_sequence(void)
{
	if (SLang_input_pending(-ESCAPE_WAIT_MS) <= 0)
		return KEY_ESCAPE;
	/* Escape and then an ordinary key, typed quickly, are two keys. */
	unsigned char next = SLang_getkey();
	SLang_ungetkey(next);
	if (next != '[' && next != 'O')
		return KEY_ESCAPE;
	SLang_ungetkey(KEY_ESCAPE);
	static const int keys[][2] = {
		{ SL_KEY_UP, KEY_UP },	     { SL_KEY_DOWN, KEY_DOWN },	     { SL_KEY_LEFT, KEY_LEFT },
		{ SL_KEY_RIGHT, KEY_RIGHT }, { SL_KEY_PPAGE, KEY_PAGE_UP },  { SL_KEY_NPAGE, KEY_PAGE_DOWN },
		{ SL_KEY_HOME, KEY_HOME },   { SL_KEY_END, KEY_END },	     { SL_KEY_F(1), 'h' },
		{ SL_KEY_ENTER, KEY_ENTER }, { SL_KEY_F(20), KEY_BACK_TAB },
	};
	int symbol = SLkp_getkey();
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] == symbol)
			return keys[i][1];
	if (symbol == SL_KEY_ERR)
		SLang_flush_input();
	return KEY_REDRAW;
}

static int translate_key(void)
{
	unsigned byte = SLang_getkey();
	switch (byte) {
	case SLANG_GETKEY_ERROR:
	case CONTROL_C:
		terminal.quitting = true;
		return KEY_QUIT;
	case CONTROL_Z:
		suspend(0);
		return KEY_REDRAW;
	case CONTROL_L:
		terminal.resized = true;
		return KEY_REDRAW;
	case KEY_ESCAPE:
		return translate_sequence();
	case '\n':
		return KEY_ENTER;
	case '\b':
		return KEY_BACKSPACE;
	default:
		return (int)byte;
	}
}

/* Says whether there is input. A resize or a stop that comes just before the wait still ends it. */
static bool wait_for_input(uint64_t deadline)
{
	sigset_t noted, before;
	sigemptyset(&noted);
	sigaddset(&noted, SIGWINCH);
	sigaddset(&noted, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &noted, &before);
	uint64_t now = monotonic_nanoseconds(), left = deadline > now ? deadline - now : 0;
	struct timespec timeout = { (time_t)(left / NSEC_PER_SEC), (long)(left % NSEC_PER_SEC) };
	struct pollfd input = { SLang_TT_Read_FD, POLLIN };
	bool ready =
		!terminal.resized && !terminal.stop_wanted && ppoll(&input, 1, deadline ? &timeout : NULL, &before) > 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	terminal.quitting = input.revents & (POLLHUP | POLLERR | POLLNVAL);
	return ready && !terminal.quitting;
}

bool screen_key_is_waiting(void)
{
	return SLang_input_pending(0) > 0;
}

int screen_read_key(uint64_t deadline)
{
	if (terminal.quitting)
		return KEY_QUIT;
	screen_show();
	if (SLang_Input_Buffer_Len || wait_for_input(deadline))
		return translate_key();
	if (terminal.stop_wanted)
		suspend(getpid());
	if (terminal.quitting)
		return KEY_QUIT;
	if (!terminal.resized)
		return deadline && monotonic_nanoseconds() >= deadline ? KEY_TIMEOUT : KEY_REDRAW;
	terminal.resized = false;
	SLtt_get_screen_size();
	SLsmg_reinit_smg();
	return KEY_REDRAW;
}

enum style style_of_percent(double percent)
{
	static const enum style styles[] = {
		[HEAT_COLD] = STYLE_PLAIN, [HEAT_WARM] = STYLE_WARM, [HEAT_HOT] = STYLE_HOT
	};
	return styles[heat_of(percent)];
}

bool screen_navigate(int key, size_t *position, size_t count, size_t page)
{
	size_t last = count ? count - 1 : 0;
	if (key == KEY_UP || key == KEY_PAGE_UP)
		*position -= MIN(*position, key == KEY_UP ? 1 : page);
	else if (key == KEY_DOWN || key == KEY_PAGE_DOWN || key == ' ')
		*position = MIN(*position + (key == KEY_DOWN ? 1 : page), last);
	else if (key == KEY_HOME || key == KEY_END)
		*position = key == KEY_HOME ? 0 : last;
	else
		return false;
	return true;
}

size_t screen_scroll(size_t top, size_t position, size_t height)
{
	if (position < top || !height)
		return position;
	return position >= top + height ? position - height + 1 : top;
}
