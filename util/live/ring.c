#include "util/live/ring.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "util/base/hash.h"

#define IS_COUNTER BIT(32)
#define LARGEST_RING BIT(31)

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static const uint8_t *data_at(const struct ring *ring, uint64_t position)
{
	return (const uint8_t *)ring->control + ring->control->data_offset + (position & (ring->size - 1));
}

static size_t room_before_wrap(const struct ring *ring, uint64_t position)
{
	return ring->size - (position & (ring->size - 1));
}

static void copy_out(const struct ring *ring, uint64_t position, size_t size, struct outbuf *records)
{
	size_t first = MIN(size, room_before_wrap(ring, position));
	outbuf_bytes(records, data_at(ring, position), first);
	outbuf_bytes(records, data_at(ring, 0), size - first);
}

void ring_take(struct ring *ring, struct outbuf *records)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE), tail = ring->control->data_tail;
	if (head == tail)
		return;
	copy_out(ring, tail, head - tail, records);
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

void ring_visit(struct ring *ring, struct outbuf *records,
		void (*visit)(void *context, const struct record_header *sample), void *context)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	for (uint64_t tail = ring->control->data_tail; tail != head;) {
		const struct record_header *record = (const void *)data_at(ring, tail);
		size_t size = record->size;
		/* The next sample is likely of this size, and ends with how much of its room is used. */
		__builtin_prefetch(data_at(ring, tail + 2 * size - sizeof(uint64_t)));
		bool in_place = record->type == PERF_RECORD_SAMPLE && size <= room_before_wrap(ring, tail);
		if (!in_place)
			copy_out(ring, tail, size, records);
		visit(context, in_place ? record : NULL);
		tail += size;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
}

static void unmap_rings(struct ring_set *set)
{
	vector_for_each(ring, &set->rings)
		if (ring->control)
			munmap(take_pointer(ring->control), ring->size + page_size());
}

/* Gives an errno, or 0. */
static int map_rings(struct ring_set *set, size_t size)
{
	vector_for_each(ring, &set->rings) {
		void *memory = mmap(NULL, size + page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
		if (memory == MAP_FAILED) {
			int number = errno;
			unmap_rings(set);
			return number;
		}
		ring->control = memory;
		ring->size = size;
	}
	return 0;
}

static struct error *map_largest_rings(struct ring_set *set, size_t size)
{
	int number;
	while ((number = map_rings(set, size)) && (number == EPERM || number == ENOMEM) && size > page_size())
		size /= 2;
	if (number == EPERM)
		return error_new("cannot map the event buffers: this user's other recordings hold all the memory that "
				 "may be locked\nRaise 'ulimit -l', or: sudo sysctl kernel.perf_event_mlock_kb=4100");
	return number ? error_errno(number, "cannot map the event buffers") : NULL;
}

static void watch(struct ring_set *set, int fd, uint64_t kind)
{
	/* A watched descriptor that has ended stays readable. If it is a duplicate, closing it does not remove it. */
	struct epoll_event wish = { .events = kind == IS_COUNTER ? EPOLLIN : EPOLLIN | EPOLLET,
				    .data.u64 = kind | (uint32_t)fd };
	if (epoll_ctl(set->poll_fd, EPOLL_CTL_ADD, fd, &wish) == 0 && kind == IS_COUNTER)
		set->living++;
}

/* A counter reports the end only of its own thread, so one is watched for each thread in each ring. */
static struct error *join_rings(struct ring_set *set, const event_list *events, const struct intmap *owners)
{
	CLEANUP(intmap_deinit) struct intmap watched = { 0 };
	vector_for_each(event, events) {
		vector_for_each(counter, &(*event)->counters) {
			int owner = (int)intmap_find(owners, counter_ring(counter))->number;
			if (counter->fd != owner && ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, owner))
				return error_errno(errno, "%s cannot share a buffer with the other events",
						   (*event)->name);
			if (!intmap_put(&watched, (uint64_t)counter->cpu_index << 32 | counter->thread_index)->number++)
				watch(set, counter->fd, IS_COUNTER);
		}
	}
	return NULL;
}

struct error *ring_set_init(struct ring_set *set, const event_list *events, size_t size)
{
	*set = (struct ring_set){ 0 };
	CLEANUP(intmap_deinit) struct intmap owners = { 0 };
	vector_for_each(event, events) {
		vector_for_each(counter, &(*event)->counters) {
			if (intmap_find(&owners, counter_ring(counter)))
				continue;
			intmap_put(&owners, counter_ring(counter))->number = counter->fd;
			vector_push(&set->rings, (struct ring){ NULL, 0, counter->fd, counter->cpu, counter->tid });
		}
	}
	if (!set->rings.count)
		return error_new("none of the events could be opened");
	set->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (set->poll_fd < 0)
		return error_errno(errno, "cannot watch the event buffers");
	TRY(map_largest_rings(set, size));
	return join_rings(set, events, &owners);
}

void ring_set_deinit(struct ring_set *set)
{
	if (set->rings.count)
		close_on_exit(&set->poll_fd);
	unmap_rings(set);
	vector_deinit(&set->rings);
}

void ring_set_watch(struct ring_set *set, int fd)
{
	watch(set, fd, 0);
}

void ring_set_wait(struct ring_set *set, int milliseconds)
{
	struct epoll_event ready[256];
	int count = epoll_wait(set->poll_fd, ready, ARRAY_SIZE(ready), milliseconds);
	for (int i = 0; i < count; i++) {
		/* A counter's hang-up is reported for ever. */
		if (!(ready[i].data.u64 & IS_COUNTER) || !(ready[i].events & (EPOLLHUP | EPOLLERR)))
			continue;
		epoll_ctl(set->poll_fd, EPOLL_CTL_DEL, (int)(uint32_t)ready[i].data.u64, NULL);
		set->living--;
	}
}

struct error *ring_parse_size(const char *text, size_t *size)
{
	uint64_t number;
	bool in_pages = text_to_u64(text, &number);
	if ((!in_pages && !text_to_size(text, &number)) || !number)
		return error_new("'%s' is neither a count of pages nor a size such as 16M", text);
	if (number > LARGEST_RING / (in_pages ? page_size() : 1))
		return error_new("'%s' is more than a buffer's limit of 2G", text);
	for (*size = page_size(); *size < number * (in_pages ? page_size() : 1);)
		*size *= 2;
	return NULL;
}

struct error *option_ring_size(void *target, const char *value, bool negated)
{
	return ring_parse_size(value, target);
}
