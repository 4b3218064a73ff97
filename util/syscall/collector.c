#include "util/syscall/collector.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <malloc.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/live/limits.h"

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"collector_object:\n"
	".incbin \"collector.bpf.o\"\n"
	"collector_object_end:\n"
	".popsection");
extern const char collector_object[] __attribute__((visibility("hidden")));
extern const char collector_object_end[] __attribute__((visibility("hidden")));

/* In the order of attachment: no thread may be adopted before its end can be seen. */
static const char *const hooks[] = { "on_gone", "on_exec", "on_fork", "on_exit", "on_enter" };

enum {
	LARGEST_RECORD = 32 << 10,
	SMALLEST_RING = 2 * LARGEST_RECORD,
	LARGEST_RING = 1 << 30,
	LARGEST_TALLY_RING = 4 << 20, /* it carries little but the names of threads */
	LARGEST_WAKE_MARK = 1 << 20,  /* while the records are still in the cache */
	RELEASE_STEP = 32 << 10,
	TALLY_BATCH = 1024,
	/* For maps, programs and links. libbpf takes a lack of them for a lack of features in the kernel. */
	DESCRIPTORS = 24,
};

/*
 * libbpf's own reader hands each record's room back on its own, and chases the writer to the newest byte. Both make
 * the traced program wait for cache lines, so this one works in batches.
 */
struct bpf_ring {
	uint64_t *consumed;
	const uint64_t *produced;
	const uint8_t *data; /* its start is mapped again after its end, so that no record wraps */
	size_t size, wake_mark;
};

struct collector {
	struct bpf_object *object;
	struct bpf_link *links[ARRAY_SIZE(hooks)];
	struct bpf_ring ring;
	struct wire_shared *shared;
	uint64_t lost_taken;
	int epoll_fd;
};

static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (level != LIBBPF_WARN || log_level() < LOG_VERBOSE)
		return 0;
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	outbuf_vprintf(&text, format, arguments);
	outbuf_cstring(&text);
	log_verbose("%s", text_trim(text.data));
	return 0;
}

static struct bpf_map *map_named(const struct collector *collector, const char *name)
{
	return bpf_object__find_map_by_name(collector->object, name);
}

static struct error *configure(struct collector *collector, const struct syscall_catalog *catalog,
			       const struct collector_options *options)
{
	struct stat namespace;
	if (stat("/proc/self/ns/pid", &namespace))
		return error_errno(errno, "cannot identify the PID namespace");
	auto_free struct wire_config *config = xnew(struct wire_config);
	config->wake_bytes = collector->ring.wake_mark;
	config->pid_namespace = namespace.st_ino;
	config->everyone = options->everyone;
	config->one_command = options->one_command;
	config->inherit = options->inherit;
	config->emit_calls = options->emit;
	config->tally_calls = options->tally;
	config->copy_buffers = options->plan.buffer_limit > 0;
	config->some_cpus = options->cpus->count > 0;
	vector_for_each(cpu, options->cpus)
		if (*cpu < WIRE_CPUS)
			config->cpus[*cpu / 8] |= 1 << *cpu % 8;
	plan_calls(catalog, &options->plan, config);
	int status = bpf_map__set_initial_value(map_named(collector, ".rodata"), config, sizeof(*config))
		?: bpf_map__set_max_entries(map_named(collector, "ring"), collector->ring.size)
		?: bpf_map__set_max_entries(map_named(collector, "wanted"), options->most_wants + 1);
	if (!status && !options->tally)
		status = bpf_map__set_max_entries(map_named(collector, "tallies"), 1);
	return status ? error_errno(-status, "cannot configure the BPF program") : NULL;
}

static void *map_memory(const struct collector *collector, const char *name, size_t size, int protection, size_t offset)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, bpf_map__fd(map_named(collector, name)), offset);
	return memory == MAP_FAILED ? NULL : memory;
}

/* From the page that holds `produced`. */
static size_t readable_size(const struct bpf_ring *ring)
{
	return getpagesize() + ring->size + LARGEST_RECORD;
}

static struct error *map_shared_memory(struct collector *collector)
{
	struct bpf_ring *ring = &collector->ring;
	size_t page = getpagesize();
	collector->shared = map_memory(collector, ".bss", page, PROT_READ | PROT_WRITE, 0);
	ring->consumed = map_memory(collector, "ring", page, PROT_READ | PROT_WRITE, 0);
	ring->produced = map_memory(collector, "ring", readable_size(ring), PROT_READ, page);
	if (!collector->shared || !ring->consumed || !ring->produced)
		return error_errno(errno, "cannot map the BPF ring");
	ring->data = (const uint8_t *)ring->produced + page;

	/* Edge-triggered: the ring itself is readable as soon as it holds a byte. */
	struct epoll_event edge = { .events = EPOLLIN | EPOLLET };
	collector->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (collector->epoll_fd < 0 ||
	    epoll_ctl(collector->epoll_fd, EPOLL_CTL_ADD, bpf_map__fd(map_named(collector, "ring")), &edge))
		return error_errno(errno, "cannot watch the BPF ring");
	return NULL;
}

struct error *collector_open(const struct syscall_catalog *catalog, const struct collector_options *options,
			     struct collector **result)
{
	TRY(error_wrap(descriptor_limit_check(DESCRIPTORS), "cannot load the BPF program"));
	AUTO(collector_close) struct collector *collector = xnew(struct collector);
	collector->epoll_fd = -1;
	collector->ring.size = SMALLEST_RING;
	while (collector->ring.size < MIN(options->ring_size, options->emit ? LARGEST_RING : LARGEST_TALLY_RING))
		collector->ring.size *= 2;
	collector->ring.wake_mark = MIN(collector->ring.size / 8, LARGEST_WAKE_MARK);

	libbpf_set_print(log_libbpf);
	LIBBPF_OPTS(bpf_object_open_opts, open_options, .object_name = "perf");
	collector->object =
		bpf_object__open_mem(collector_object, collector_object_end - collector_object, &open_options);
	if (!collector->object)
		return error_errno(errno, "cannot open the BPF program");
	TRY(configure(collector, catalog, options));
	if (bpf_object__load(collector->object))
		return error_errno(errno, "cannot load the BPF program");
	malloc_trim(0); /* the kernel's types, which libbpf has read and freed */
	TRY(map_shared_memory(collector));
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		collector->links[i] =
			bpf_program__attach(bpf_object__find_program_by_name(collector->object, hooks[i]));
		if (!collector->links[i])
			return error_errno(errno, "cannot attach the BPF program");
	}
	*result = take_pointer(collector);
	return NULL;
}

static void unmap(const void *memory, size_t size)
{
	if (memory)
		munmap((void *)memory, size);
}

void collector_close(struct collector *collector)
{
	size_t page = getpagesize();
	for (size_t i = ARRAY_SIZE(hooks); i--;)
		bpf_link__destroy(collector->links[i]);
	unmap(collector->shared, page);
	unmap(collector->ring.consumed, page);
	unmap(collector->ring.produced, readable_size(&collector->ring));
	close_on_exit(&collector->epoll_fd);
	bpf_object__close(collector->object);
	free(collector);
}

struct error *collector_want(struct collector *collector, int id, enum wire_want want)
{
	uint32_t key = id, value = want;
	if (bpf_map_update_elem(bpf_map__fd(map_named(collector, "wanted")), &key, &value, BPF_ANY))
		return error_errno(errno, "cannot tell the BPF program about %d", id);
	return NULL;
}

void collector_set_running(struct collector *collector, bool running)
{
	__atomic_store_n(&collector->shared->running, running, __ATOMIC_SEQ_CST);
}

int collector_fd(const struct collector *collector)
{
	return collector->epoll_fd;
}

bool collector_read(struct collector *collector, void (*take)(void *context, struct span record), void *context)
{
	struct bpf_ring *ring = &collector->ring;
	epoll_wait(collector->epoll_fd, &(struct epoll_event){ 0 }, 1, 0);
	uint64_t position = *ring->consumed, released = position;
	uint64_t end = __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
	while (position < end) {
		const uint8_t *slot = ring->data + (position & (ring->size - 1));
		uint32_t header = __atomic_load_n((const uint32_t *)slot, __ATOMIC_ACQUIRE);
		if (header & BPF_RINGBUF_BUSY_BIT)
			continue; /* another CPU is copying it in, with preemption off */
		take(context, (struct span){ slot + BPF_RINGBUF_HDR_SZ, header });
		position += ALIGN_UP(header + BPF_RINGBUF_HDR_SZ, 8);
		if (position - released >= RELEASE_STEP)
			__atomic_store_n(ring->consumed, released = position, __ATOMIC_RELEASE);
	}
	__atomic_store_n(ring->consumed, position, __ATOMIC_SEQ_CST);
	__atomic_store_n(&collector->shared->sleeping, true, __ATOMIC_SEQ_CST);
	return __atomic_load_n(ring->produced, __ATOMIC_SEQ_CST) - position >= ring->wake_mark;
}

uint64_t collector_take_lost(struct collector *collector)
{
	uint64_t before = collector->lost_taken;
	collector->lost_taken = __atomic_load_n(&collector->shared->lost, __ATOMIC_RELAXED);
	return collector->lost_taken - before;
}

uint64_t collector_missed(const struct collector *collector)
{
	uint64_t missed = 0;
	struct bpf_program *program;
	bpf_object__for_each_program(program, collector->object)
	{
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);
		if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size) == 0)
			missed += info.recursion_misses;
	}
	return missed;
}

struct error *collector_add_tallies(struct collector *collector, struct syscall_catalog *catalog,
				    struct summary *summary)
{
	auto_free struct wire_tally_key *keys = xcalloc(TALLY_BATCH, sizeof(*keys));
	auto_free struct wire_tally *tallies = xcalloc(TALLY_BATCH, sizeof(*tallies));
	int fd = bpf_map__fd(map_named(collector, "tallies"));
	for (uint32_t bucket = 0;;) {
		uint32_t count = TALLY_BATCH;
		int status = bpf_map_lookup_batch(fd, &bucket, &bucket, keys, tallies, &count, NULL);
		if (status && status != -ENOENT)
			return error_errno(-status, "cannot read the kernel's counts");
		for (uint32_t i = 0; i < count; i++)
			summary_add_tally(
				summary, keys[i].tid,
				syscall_catalog_find(catalog, keys[i].call / WIRE_NUMBERS, keys[i].call % WIRE_NUMBERS),
				keys[i].error, &tallies[i]);
		if (status)
			return NULL;
	}
}
