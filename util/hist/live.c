#include "util/hist/live.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "util/base/parallel.h"
#include "util/unwind/stage.h"

enum {
	/* The share of the earlier samples that each update keeps. */
	KEPT_NUMERATOR = 7,
	KEPT_DENOMINATOR = 8,
	ROUND_MILLISECONDS = 150,
	ROUNDS_UNDER_WAY = 3, /* the pipeline waits for later rounds to put one in order */
	UPDATES_BETWEEN_SWEEPS = 16,
};

/* What has come since the last update. */
struct arrivals {
	struct profile *profile;
	uint32_t site_count;
	uint64_t samples, kernel_samples, lost;
	uint64_t first_time, last_time;
	bool ended;
};

struct live {
	struct live_options options;
	struct recorder *recorder;
	struct session *session;
	pthread_t recording_thread, reading_thread;
	struct error *recording_error, *reading_error;
	int end_fd;

	pthread_mutex_t lock;
	struct arrivals arrivals;
	bool sweep_wanted; /* the caller's thread is waiting for one */
	pthread_cond_t swept;

	/* The caller's thread has these to itself, except while it waits for a sweep. */
	struct profile *profile;
	struct live_rates rates;
	uint64_t last_update, updates;
	bool zero_next;
};

static void *record(void *context)
{
	struct live *live = context;
	sigset_t broken_pipe;
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
	live->recording_error = recorder_run(live->recorder);
	return NULL;
}

static void count_sample(struct live *live, const struct sample *sample)
{
	if (!live->arrivals.samples++)
		live->arrivals.first_time = sample->time;
	live->arrivals.last_time = sample->time;
	live->arrivals.kernel_samples += sample->cpumode == PERF_RECORD_MISC_KERNEL;
	/* Only this thread makes sites, so none is half made. */
	live->arrivals.site_count = sites_count(live->session->sites);
}

static void take_sample(void *context, struct worker *worker, const struct sample *sample)
{
	struct live *live = context;
	LOCK_SCOPE(&live->lock);
	if (!(sample->cpumode == PERF_RECORD_MISC_KERNEL ? live->options.hide_kernel : live->options.hide_user))
		profile_add(live->arrivals.profile, worker, sample);
	count_sample(live, sample);
}

static void take_excluded(void *context, struct worker *worker, const struct sample *sample)
{
	struct live *live = context;
	LOCK_SCOPE(&live->lock);
	struct profile_total *total = &live->arrivals.profile->totals[worker->event->index];
	total->excluded_samples++;
	total->excluded_period += sample->period;
	count_sample(live, sample);
}

static void count_sites(struct live *live)
{
	/* A count of 0 would mean that the sites are at rest. */
	sites_get(live->session->sites, &(struct site_supply){ 0 },
		  (struct site_key){ .cpumode = PERF_RECORD_MISC_USER });
	live->profile->site_count = live->arrivals.site_count = sites_count(live->session->sites);
}

/* Frees the threads, mappings, sites and binaries that neither the system nor a profile still has. */
static void sweep(struct live *live, struct worker *worker)
{
	struct session *session = live->session;
	struct machine *machine = session->machine;
	struct sites *sites = session->sites;
	session->machine = machine_successor(machine, worker->moment - MIN(worker->moment, NSEC_PER_SEC));
	session->sites = sites_new();
	profile_move(live->profile, sites);
	profile_move(live->arrivals.profile, sites);
	count_sites(live);
	worker_forget(worker);
	sites_free(sites);
	machine_free(machine);
	binaries_sweep(session->binaries);
}

static void take_record(void *context, struct worker *worker, const struct record_header *record,
			const struct sample *id)
{
	struct live *live = context;
	LOCK_SCOPE(&live->lock);
	if (record->type == PERF_RECORD_LOST)
		live->arrivals.lost += ((const struct record_lost *)record)->lost;
	if (live->sweep_wanted) {
		sweep(live, worker);
		live->sweep_wanted = false;
		pthread_cond_signal(&live->swept);
	}
}

static void *read_samples(void *context)
{
	struct live *live = context;
	const struct sink sink = {
		.order = SINK_SERIAL,
		.context = live,
		.sample = take_sample,
		.excluded = take_excluded,
		.record = take_record,
	};
	live->reading_error = pipeline_run(live->session, &sink);
	LOCK_SCOPE(&live->lock);
	live->arrivals.ended = true;
	eventfd_write(live->end_fd, 1);
	return NULL;
}

static struct error *start_recording(struct live *live, struct recorder_options *options, int *read_end)
{
	int ends[2];
	live->end_fd = eventfd(0, EFD_CLOEXEC);
	if (live->end_fd < 0 || pipe2(ends, O_CLOEXEC))
		return error_errno(errno, "cannot make a pipe");
	*read_end = ends[0];
	options->output = "the live recording";
	options->output_fd = ends[1];
	options->no_cache = true;
	options->round_milliseconds = ROUND_MILLISECONDS;
	TRY(recorder_open(options, &live->recorder));
	live->last_update = monotonic_nanoseconds();
	live->recording_thread = thread_start(record, live);
	return NULL;
}

struct error *live_open(struct recorder_options *recorder, const struct session_options *session, uint64_t interval,
			struct live **result)
{
	struct live *live = xnew(struct live);
	pthread_mutex_init(&live->lock, NULL);
	pthread_cond_init(&live->swept, NULL);
	recorder->stages[0] = unwind_stage_new(UPDATES_BETWEEN_SWEEPS * interval);
	auto_close int read_end = -1;
	struct error *error = start_recording(live, recorder, &read_end);
	if (!error) {
		struct session_options options = *session;
		options.input = recorder->output;
		options.input_fd = take_fd(&read_end);
		error = session_open(&options, &live->session);
	}
	if (!error) {
		*result = live;
		return NULL;
	}
	/* If the recorder failed, that is why there was nothing to read. */
	struct error *cause = live_close(live);
	error_free(cause ? error : NULL);
	return cause ? cause : error;
}

const struct session *live_session(const struct live *live)
{
	return live->session;
}

const struct profile *live_start(struct live *live, const struct live_options *options)
{
	live->options = *options;
	live->arrivals.profile = profile_new(live->session, &options->profile);
	live->profile = profile_new(live->session, &options->profile);
	count_sites(live);
	live->reading_thread = thread_start(read_samples, live);
	return live->profile;
}

/* It takes both threads at a standstill. If no record comes to stop the reading one, little has been added. */
static void wait_for_sweep(struct live *live)
{
	uint64_t end = monotonic_nanoseconds() + NSEC_PER_MSEC * 2 * ROUND_MILLISECONDS;
	const struct timespec deadline = { (time_t)(end / NSEC_PER_SEC), (long)(end % NSEC_PER_SEC) };
	LOCK_SCOPE(&live->lock);
	live->sweep_wanted = true;
	while (live->sweep_wanted && !pthread_cond_clockwait(&live->swept, &live->lock, CLOCK_MONOTONIC, &deadline))
		continue;
	live->sweep_wanted = false;
}

static struct arrivals take_arrivals(struct live *live)
{
	struct profile *empty = profile_new(live->session, &live->options.profile);
	LOCK_SCOPE(&live->lock);
	struct arrivals taken = live->arrivals;
	live->arrivals = (struct arrivals){ empty, taken.site_count, .ended = taken.ended };
	return taken;
}

/* Samples arrive late and in rounds, so a steady stream's own times measure it better than the clock does. */
static uint64_t time_covered(const struct arrivals *arrivals, uint64_t elapsed)
{
	uint64_t span = arrivals->last_time > arrivals->first_time ? arrivals->last_time - arrivals->first_time : 0;
	uint64_t lag = NSEC_PER_MSEC * ROUND_MILLISECONDS * ROUNDS_UNDER_WAY;
	bool steady = span >= NSEC_PER_MSEC * ROUND_MILLISECONDS / 2 && span + lag >= elapsed;
	return steady ? span : MAX(elapsed, 1);
}

bool live_update(struct live *live)
{
	if (++live->updates % UPDATES_BETWEEN_SWEEPS == 0)
		wait_for_sweep(live);
	struct arrivals arrivals = take_arrivals(live);
	bool zero = live->zero_next || (live->options.zero && (arrivals.samples || !arrivals.ended));
	profile_decay(live->profile, zero ? 0 : KEPT_NUMERATOR, KEPT_DENOMINATOR);
	profile_merge(live->profile, arrivals.profile);
	live->profile->site_count = arrivals.site_count;
	live->zero_next = false;

	uint64_t now = monotonic_nanoseconds();
	live->rates = (struct live_rates){
		.samples_per_second =
			arrivals.samples * NSEC_PER_SEC / time_covered(&arrivals, now - live->last_update),
		.kernel_percent = 100.0 * (double)arrivals.kernel_samples / (double)MAX(arrivals.samples, 1),
		.lost = live->rates.lost + arrivals.lost,
	};
	live->last_update = now;
	return !arrivals.ended;
}

void live_zero(struct live *live)
{
	live->zero_next = true;
}

struct live_rates live_rates(const struct live *live)
{
	return live->rates;
}

int live_end_fd(const struct live *live)
{
	return live->end_fd;
}

struct error *live_close(struct live *live)
{
	if (live->recorder)
		recorder_stop(live->recorder);
	if (live->profile) {
		pthread_join(live->reading_thread, NULL);
		profile_free(live->profile);
		profile_free(live->arrivals.profile);
	}
	/* Closing the pipe frees a recorder that is waiting for it to drain. */
	if (live->session)
		session_close(live->session);
	if (live->recorder) {
		pthread_join(live->recording_thread, NULL);
		recorder_free(live->recorder);
	}
	if (live->end_fd >= 0)
		close(live->end_fd);
	struct error *error = live->reading_error ? live->reading_error : live->recording_error;
	error_free(live->reading_error ? live->recording_error : NULL);
	pthread_cond_destroy(&live->swept);
	pthread_mutex_destroy(&live->lock);
	free(live);
	return error;
}
