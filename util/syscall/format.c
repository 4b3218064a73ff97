/* Arguments and results as text or JSON. One walk serves both: only the punctuation differs. */
#include <arpa/inet.h>
#include <asm/ioctl.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <sys/un.h>

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/syscall/call.h"

struct writer {
	struct outbuf *out;
	uint16_t machine;
	bool json;
	bool in_struct, first_member;
};

/* --- strings --- */

void format_quoted(struct outbuf *out, struct span text)
{
	static const char escaped[] = "\"\\\n\t\r", letters[] = "\"\\ntr";
	const char *next = (const char *)text.data, *end = next + text.size;
	outbuf_char(out, '"');
	for (const char *printable_end = next; next < end; next++) {
		if (next >= printable_end)
			printable_end = next + text_printable_prefix(next, end - next);
		const char *escape = *next ? strchr(escaped, *next) : NULL;
		if (escape) {
			outbuf_char(out, '\\');
			outbuf_char(out, letters[escape - escaped]);
		} else if (next < printable_end) {
			outbuf_char(out, *next);
		} else {
			outbuf_string(out, "\\x");
			outbuf_hex_zeroes(out, (uint8_t)*next, 2);
		}
	}
	outbuf_char(out, '"');
}

static bool is_plain(struct span text)
{
	static const bool punctuation[256] = {
		[' '] = 1, [','] = 1, ['"'] = 1, ['\''] = 1, ['\\'] = 1, ['('] = 1, [')'] = 1,
		['['] = 1, [']'] = 1, ['{'] = 1, ['}'] = 1,  ['<'] = 1,	 ['>'] = 1,
	};
	bool ascii = true;
	for (size_t i = 0; i < text.size; i++) {
		if (punctuation[text.data[i]])
			return false;
		ascii &= text.data[i] > ' ' && text.data[i] < 0x7f;
	}
	return ascii || text_printable_prefix((const char *)text.data, text.size) == text.size;
}

void format_path(struct outbuf *out, struct span path)
{
	bool like_a_pointer = path.size >= 2 && memcmp(path.data, "0x", 2) == 0;
	if (path.size && !like_a_pointer && is_plain(path))
		outbuf_bytes(out, path.data, path.size);
	else
		format_quoted(out, path);
}

static void put_string(struct writer *w, struct span text, bool is_path, bool cut)
{
	if (w->json) {
		outbuf_json_string_n(w->out, (const char *)text.data, text.size);
		return;
	}
	if (is_path && !cut)
		format_path(w->out, text);
	else
		format_quoted(w->out, text);
	if (cut)
		outbuf_string(w->out, "...");
}

static struct span until_nul(struct span text)
{
	return (struct span){ text.data, strnlen((const char *)text.data, text.size) };
}

static void put_strings(struct writer *w, struct span rest, bool cut)
{
	const char *separator = "";
	outbuf_char(w->out, '[');
	for (; rest.size; separator = w->json ? "," : ", ") {
		struct span string = until_nul(rest);
		bool whole = string.size < rest.size;
		outbuf_string(w->out, separator);
		put_string(w, string, false, !whole);
		rest = (struct span){ rest.data + string.size + whole, rest.size - string.size - whole };
	}
	outbuf_string(w->out, cut && !w->json ? ", ...]" : "]");
}

/* --- numbers --- */

/* Around what is a bare word in text and a string in JSON. */
static void quote_word(struct writer *w)
{
	if (w->json)
		outbuf_char(w->out, '"');
}

static void put_hex(struct outbuf *out, uint64_t value)
{
	if (value)
		outbuf_string(out, "0x");
	outbuf_hex(out, value, 0);
}

/* Writes the names that fit, and takes their bits out of the value. False if there was none. */
static bool put_names(struct writer *w, const struct constant *row, uint64_t *value)
{
	uint64_t named = 0;
	for (; row->name && named != UINT64_MAX; row++) {
		if ((*value & row->mask) != row->value || row->mask & named ||
		    (row->machine && row->machine != w->machine))
			continue;
		if (named)
			outbuf_char(w->out, '|');
		outbuf_string(w->out, row->name);
		named |= row->mask;
	}
	*value &= ~named;
	return named;
}

static void put_constants(struct writer *w, const struct constant *table, uint64_t value)
{
	quote_word(w);
	bool named = put_names(w, table, &value);
	if (named && value)
		outbuf_char(w->out, '|');
	if (!named && table->mask == UINT64_MAX)
		outbuf_signed(w->out, value <= UINT32_MAX ? (int32_t)value : (int64_t)value, 0);
	else if (!named || value)
		put_hex(w->out, value);
	quote_word(w);
}

static bool names_zero(const struct constant *row)
{
	for (; row && row->name; row++)
		if (!row->value)
			return true;
	return false;
}

static void put_ioctl(struct writer *w, const struct constant *table, uint64_t command)
{
	static const char *const directions[] = { "NONE", "WRITE", "READ", "READ|WRITE" };
	quote_word(w);
	if (!put_names(w, table, &command))
		outbuf_printf(w->out, "(%s, %#x, %#x, %#x)", directions[_IOC_DIR(command)],
			      (unsigned)_IOC_TYPE(command), (unsigned)_IOC_NR(command), (unsigned)_IOC_SIZE(command));
	quote_word(w);
}

static int64_t sign_extended(uint64_t value, unsigned bits)
{
	return (int64_t)bits_extended(value, bits, true);
}

static void put_number(struct writer *w, struct arg_style style, uint64_t value, unsigned bits)
{
	switch (style.kind) {
	case ARG_SIGNED:
		outbuf_signed(w->out, sign_extended(value, bits), 0);
		break;
	case ARG_UNSIGNED:
		outbuf_unsigned(w->out, value, 0);
		break;
	case ARG_OCTAL:
		outbuf_printf(w->out, w->json ? "%u" : "%#o", (unsigned)value);
		break;
	case ARG_CONSTANTS:
		put_constants(w, style.constants, value);
		break;
	case ARG_IOCTL:
		put_ioctl(w, style.constants, value);
		break;
	default:
		quote_word(w);
		put_hex(w->out, value);
		quote_word(w);
	}
}

/* --- structures --- */

static void put_label(struct writer *w, const char *name, size_t length)
{
	char *start = outbuf_reserve(w->out, length + 8), *to = start;
	if (!w->first_member) {
		*to++ = ',';
		if (!w->json)
			*to++ = ' ';
	}
	if (w->json || w->in_struct)
		*to++ = w->json ? '"' : '.';
	to = mempcpy(to, name, length);
	*to++ = w->json ? '"' : ':';
	*to++ = w->json ? ':' : ' ';
	w->out->size += to - start;
	w->first_member = false;
}

static void put_member(struct writer *w, const char *name)
{
	put_label(w, name, strlen(name));
}

static void put_integer_member(struct writer *w, const char *name, int64_t value)
{
	put_member(w, name);
	outbuf_signed(w->out, value, 0);
}

static void put_constants_member(struct writer *w, const char *name, const struct constant *table, uint64_t value)
{
	if (!value && !names_zero(table))
		return;
	put_member(w, name);
	put_constants(w, table, value);
}

static void put_inet_members(struct writer *w, int family, uint16_t port, const void *address)
{
	char text[INET6_ADDRSTRLEN];
	put_integer_member(w, "port", ntohs(port));
	put_member(w, "addr");
	quote_word(w);
	outbuf_string(w->out, inet_ntop(family, address, text, sizeof(text)));
	quote_word(w);
}

static void put_sockaddr_members(struct writer *w, struct span data)
{
	union {
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct sockaddr_nl netlink;
	} address = { 0 };
	memcpy(&address, data.data, MIN(data.size, sizeof(address)));
	int family = address.in.sin_family;
	size_t path_offset = offsetof(struct sockaddr_un, sun_path);
	put_constants_member(w, "family", address_families, family);
	if (family == AF_INET && data.size >= offsetof(struct sockaddr_in, sin_zero)) {
		put_inet_members(w, family, address.in.sin_port, &address.in.sin_addr);
	} else if (family == AF_INET6 && data.size >= offsetof(struct sockaddr_in6, sin6_scope_id)) {
		put_inet_members(w, family, address.in6.sin6_port, &address.in6.sin6_addr);
	} else if (family == AF_NETLINK && data.size >= sizeof(address.netlink)) {
		put_integer_member(w, "pid", address.netlink.nl_pid);
		put_integer_member(w, "groups", address.netlink.nl_groups);
	} else if (family == AF_UNIX && data.size > path_offset) {
		struct span path = { data.data + path_offset, data.size - path_offset };
		bool abstract = !path.data[0];
		put_member(w, abstract ? "abstract" : "path");
		put_string(w, abstract ? (struct span){ path.data + 1, path.size - 1 } : until_nul(path), true, false);
	}
}

static void put_struct(struct writer *w, enum arg_kind kind, struct span data)
{
	struct writer inner = { w->out, w->machine, w->json, .in_struct = true, .first_member = true };
	struct cursor cursor = cursor_over(data.data, data.size, false);
	outbuf_string(w->out, w->json ? "{" : "{ ");
	if (kind == ARG_TIMESPEC || kind == ARG_TIMESPEC32) {
		unsigned bits = kind == ARG_TIMESPEC ? 64 : 32;
		put_integer_member(&inner, "tv_sec", sign_extended(cursor_uint(&cursor, bits / 8), bits));
		put_integer_member(&inner, "tv_nsec", sign_extended(cursor_uint(&cursor, bits / 8), bits));
	} else if (kind == ARG_OPEN_HOW) {
		put_constants_member(&inner, "flags", open_flags, cursor_u64(&cursor));
		put_constants_member(&inner, "mode", file_modes, cursor_u64(&cursor));
		put_constants_member(&inner, "resolve", resolve_flags, cursor_u64(&cursor));
	} else if (kind == ARG_CLONE_ARGS) {
		put_constants_member(&inner, "flags", clone_flags, cursor_u64(&cursor));
		cursor_seek(&cursor, offsetof(struct clone_args, exit_signal));
		put_constants_member(&inner, "exit_signal", signals, cursor_u64(&cursor));
	} else if (kind == ARG_MESSAGE || kind == ARG_OUT_MESSAGE) {
		put_member(&inner, "msg_name");
		put_struct(w, ARG_SOCKADDR, data);
	} else {
		put_sockaddr_members(&inner, data);
	}
	outbuf_string(w->out, w->json ? "}" : " }");
}

static void put_pointed_to(struct writer *w, enum arg_kind kind, struct span data, bool cut)
{
	struct cursor pair = cursor_over(data.data, data.size, false);
	switch (kind) {
	case ARG_PATH:
	case ARG_OUT_PATH:
		put_string(w, until_nul(data), true, cut);
		break;
	case ARG_STRING:
	case ARG_BUFFER:
	case ARG_OUT_BUFFER:
	case ARG_IOVEC:
	case ARG_OUT_IOVEC:
		put_string(w, data, false, cut);
		break;
	case ARG_STRINGS:
		put_strings(w, data, cut);
		break;
	case ARG_OUT_FD_PAIR:
		outbuf_printf(w->out, "[%d, ", (int)cursor_u32(&pair));
		outbuf_printf(w->out, "%d]", (int)cursor_u32(&pair));
		break;
	default:
		put_struct(w, kind, data);
	}
}

/* --- arguments --- */

static void put_fd(struct writer *w, enum arg_kind kind, int fd, struct span name)
{
	if (kind == ARG_DIRFD && fd == AT_FDCWD && !w->json) {
		outbuf_string(w->out, "CWD");
		return;
	}
	outbuf_signed(w->out, fd, 0);
	if (!name.size || w->json)
		return;
	outbuf_char(w->out, '<');
	/* The brackets of socket:[12] and the like are the kernel's own. */
	if (name.data[0] != '/' && name.data[name.size - 1] == ']' && !memchr(name.data, '>', name.size))
		outbuf_text_n(w->out, (const char *)name.data, name.size);
	else
		format_path(w->out, name);
	outbuf_char(w->out, '>');
}

static bool is_fd(enum arg_kind kind)
{
	return kind == ARG_FD || kind == ARG_DIRFD;
}

static bool is_address(enum arg_kind kind)
{
	return kind == ARG_SOCKADDR || kind == ARG_OUT_SOCKADDR || kind == ARG_MESSAGE || kind == ARG_OUT_MESSAGE;
}

static struct arg_style style_of(const struct call *call, const struct arg_spec *spec)
{
	return spec->refine && call->entered ? spec->refine(spec->style, call->args) : spec->style;
}

static void put_arguments(struct writer *w, const struct call *call, bool only_outputs)
{
	for (unsigned i = 0; call->entered && i < call->syscall->arg_count; i++) {
		const struct arg_spec *spec = &call->syscall->args[i];
		struct arg_style style = style_of(call, spec);
		uint64_t value = bits_extended(call->args[i], spec->bits, false);
		struct span data = call_data(call, i);
		if (is_address(style.kind) && data.size < sizeof(sa_family_t))
			data.data = NULL;
		if (style.kind == ARG_HIDDEN || (only_outputs && (style.kind < ARG_OUT_PATH || !data.data)))
			continue;
		/* Text leaves out the zeroes that say nothing. */
		if (!value && !w->json && !is_fd(style.kind) && !names_zero(style.constants))
			continue;
		put_label(w, spec->name, spec->name_length);
		if (is_fd(style.kind))
			put_fd(w, style.kind, (int)value, data);
		else if (style.kind >= ARG_PATH && data.data)
			put_pointed_to(w, style.kind, data, call->data[i].cut);
		else if (style.kind >= ARG_PATH && w->json)
			outbuf_string(w->out, "null");
		else
			put_number(w, style, value, spec->bits);
	}
}

void call_format_arguments(struct outbuf *out, const struct call *call, bool only_outputs)
{
	put_arguments(&(struct writer){ out, call->syscall->machine, .first_member = true }, call, only_outputs);
}

/* --- results --- */

/* The kernel's own numbers, which a tracer sees and a program does not. */
static const struct internal_error {
	int number;
	const char *name, *description;
} internal_errors[] = {
	{ 512, "ERESTARTSYS", "Restarted if the handler has SA_RESTART" },
	{ 513, "ERESTARTNOINTR", "Restarted after the signal" },
	{ 514, "ERESTARTNOHAND", "Restarted unless a handler runs" },
	{ 515, "ENOIOCTLCMD", "No such ioctl command" },
	{ 516, "ERESTART_RESTARTBLOCK", "Resumed by restart_syscall" },
	{ 524, "ENOTSUPP", "Operation is not supported" },
};

static struct internal_error describe_error(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(internal_errors); i++)
		if (internal_errors[i].number == number)
			return internal_errors[i];
	return (struct internal_error){ number, strerrorname_np(number), strerrordesc_np(number) ?: "Unknown error" };
}

void format_errno_name(struct outbuf *out, int number)
{
	const char *name = describe_error(number).name;
	if (name)
		outbuf_string(out, name);
	else
		outbuf_signed(out, number, 0);
}

static void put_result(struct writer *w, const struct call *call)
{
	const struct arg_spec *spec = &call->syscall->result;
	struct arg_style style = style_of(call, spec);
	if (call_error(call))
		outbuf_string(w->out, "-1");
	else if (!call->returned)
		outbuf_string(w->out, w->json ? "null" : "?");
	else
		put_number(w, w->json && style.kind == ARG_CONSTANTS ? spec->style : style,
			   bits_extended(call->result, spec->bits, false), spec->bits);
}

void call_format_result(struct outbuf *out, const struct call *call)
{
	int error = call_error(call);
	put_result(&(struct writer){ out, call->syscall->machine }, call);
	if (!error)
		return;
	outbuf_char(out, ' ');
	format_errno_name(out, error);
	outbuf_string(out, " (");
	outbuf_string(out, describe_error(error).description);
	outbuf_char(out, ')');
}

/* A member that says more about some arguments, if there is anything to say. */
static void put_json_notes(struct outbuf *out, const struct call *call, bool files)
{
	struct writer w = { out, .json = true, .first_member = true };
	for (unsigned i = 0; i < call->syscall->arg_count; i++) {
		const struct arg_spec *spec = &call->syscall->args[i];
		struct span data = call_data(call, i);
		if (!data.data || !(files ? is_fd(style_of(call, spec).kind) : call->data[i].cut))
			continue;
		if (w.first_member)
			outbuf_string(out, files ? ",\"files\":{" : ",\"cut\":{");
		put_member(&w, spec->name);
		if (files)
			put_string(&w, data, true, false);
		else
			outbuf_string(out, "true");
	}
	if (!w.first_member)
		outbuf_char(out, '}');
}

void call_format_json(struct outbuf *out, const struct call *call)
{
	struct writer w = { out, call->syscall->machine, .json = true, .first_member = true };
	outbuf_string(out, ",\"args\":{");
	put_arguments(&w, call, false);
	outbuf_char(out, '}');
	put_json_notes(out, call, true);
	put_json_notes(out, call, false);
	outbuf_string(out, ",\"result\":");
	put_result(&w, call);
	if (call_error(call)) {
		outbuf_string(out, ",\"error\":\"");
		format_errno_name(out, call_error(call));
		outbuf_char(out, '"');
	}
}
