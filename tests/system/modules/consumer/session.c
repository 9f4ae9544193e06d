// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A kernel consumer of verbs, for testing any driver through ib_core's API.
 *
 * Each opening of the debugfs file "test_consumer" is one conversation. The
 * test writes a line, "SCENARIO device=NAME [OPTION=VALUE...]", and reads:
 *
 *   figure NAME VALUE	something for the test to judge
 *   model REQUEST	the test passes this to the chip model, and writes back
 *			the answer's lines and then the line "ok"
 *   pass		the last line, or:
 *   fail CAUSE
 */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "verbs.h"

#define LINE_SIZE	400

struct session {
	struct options options;
	struct run run;
	bool started;
	bool failed;
	bool ended;

	struct mutex lock;	/* guards all below, and the setting of the flags above */
	wait_queue_head_t spoken;
	char output[4096];
	size_t output_size;
	char answer[2048];
	size_t answer_size;
	char cause[LINE_SIZE];
};

static const struct scenario *const scenario_tables[] = {
	registration_scenarios,
	arming_scenarios, flag_scenarios, transfer_scenarios, limit_scenarios, purge_scenarios,
	flush_scenarios, resize_scenarios, management_scenarios, sharing_scenarios,
	drain_scenarios, race_scenarios, teardown_scenarios, random_scenarios, soak_scenarios,
	tour_scenarios, replay_scenarios,
};

static __printf(2, 3) void say(struct session *session, const char *format, ...)
{
	va_list args;

	mutex_lock(&session->lock);
	va_start(args, format);
	session->output_size += vscnprintf(session->output + session->output_size,
					   sizeof(session->output) - session->output_size,
					   format, args);
	va_end(args);
	mutex_unlock(&session->lock);
	wake_up(&session->spoken);
}

/* Only the first cause counts: the others tend to follow from it. */
void record_failure(struct session *session, const char *format, ...)
{
	va_list args;

	mutex_lock(&session->lock);
	va_start(args, format);
	if (!session->failed)
		vsnprintf(session->cause, sizeof(session->cause), format, args);
	va_end(args);
	WRITE_ONCE(session->failed, true);
	mutex_unlock(&session->lock);
}

bool has_failed(struct session *session)
{
	return READ_ONCE(session->failed);
}

void note(struct run *run, const char *name, s64 value)
{
	say(run->session, "figure %s %lld\n", name, value);
}

static bool is_answered(struct session *session)
{
	bool answered;

	mutex_lock(&session->lock);
	answered = strstr(session->answer, "\nok\n");
	mutex_unlock(&session->lock);
	return answered;
}

static void send_request(struct session *session, const char *request)
{
	mutex_lock(&session->lock);
	session->answer_size = strscpy(session->answer, "\n", sizeof(session->answer));
	mutex_unlock(&session->lock);
	say(session, "model %s\n", request);
}

void ask_model(struct run *run, const char *format, ...)
{
	char request[128];
	va_list args;

	va_start(args, format);
	vsnprintf(request, sizeof(request), format, args);
	va_end(args);

	send_request(run->session, request);
	await(run, is_answered(run->session), "answer from the model to '%s'", request);
}

/* The test may be waiting for the removal, which waits for us. Returns whether it has answered. */
bool ask_model_unless_removed(struct run *run, const char *request)
{
	send_request(run->session, request);
	await(run, is_answered(run->session) || device_is_leaving(run),
	      "answer from the model to '%s'", request);
	return is_answered(run->session);
}

/* The number called @name in the answer to the last request. */
u32 model_answer(struct run *run, const char *name)
{
	const char *line;
	char start[40], digits[12];
	u32 value;

	snprintf(start, sizeof(start), "\n%s ", name);
	line = strstr(run->session->answer, start);
	require(run, line, "the model's answer has no '%s'", name);
	strscpy(digits, line + strlen(start), sizeof(digits));
	*strchrnul(digits, '\n') = '\0';
	must(run, kstrtou32(digits, 0, &value));
	return value;
}

static int give_verdict(void *object)
{
	struct session *session = object;

	if (has_failed(session))
		say(session, "fail %s\n", session->cause);
	else
		say(session, "pass\n");
	WRITE_ONCE(session->ended, true);
	wake_up(&session->spoken);
	return 0;
}

static const struct scenario *find_scenario(struct run *run, const char *name)
{
	const struct scenario *scenario;

	for (int i = 0; i < ARRAY_SIZE(scenario_tables); i++)
		for (scenario = scenario_tables[i]; scenario->name; scenario++)
			if (!strcmp(scenario->name, name))
				return scenario;
	fail(run, "no scenario is called '%s'", name);
}

static bool parse_option(struct options *options, char *word)
{
	const char *name = strsep(&word, "=");

	if (!word)
		return false;
	if (!strcmp(name, "device"))
		return strscpy(options->device, word, sizeof(options->device)) > 0;
	if (!strcmp(name, "variant"))
		return strscpy(options->variant, word, sizeof(options->variant)) > 0;
	if (!strcmp(name, "count"))
		return !kstrtou32(word, 0, &options->count);
	if (!strcmp(name, "seconds"))
		return !kstrtou32(word, 0, &options->seconds);
	if (!strcmp(name, "seed"))
		return !kstrtou32(word, 0, &options->seed);
	if (!strcmp(name, "patience"))
		return !kstrtou32(word, 0, &options->patience);
	return false;
}

static void play(struct run *run)
{
	struct session *session = run->session;
	const struct scenario *scenario;
	char *words = strim(run->shared);

	/* Held first and so released last, when the device has been let go. */
	hold(run, session, give_verdict);

	scenario = find_scenario(run, strsep(&words, " "));
	while (words) {
		char *word = strsep(&words, " ");

		require(run, !*word || parse_option(&session->options, word),
			"unknown option or bad value: '%s'", word);
	}
	prandom_seed_state(&run->random, session->options.seed);
	claim_device(run);
	set_up_verbs(run);
	step(run, "%s", scenario->name);
	scenario->body(run);
}

static int session_open(struct inode *inode, struct file *file)
{
	struct session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return -ENOMEM;
	mutex_init(&session->lock);
	init_waitqueue_head(&session->spoken);
	session->options = (struct options){ .count = 1, .seed = 1, .patience = 60 };
	session->run.session = session;
	session->run.options = &session->options;
	session->run.body = play;
	session->run.shared = session->answer;
	file->private_data = session;
	return stream_open(inode, file);
}

/* The first line names the scenario; all others are answers from the model. */
static ssize_t session_write(struct file *file, const char __user *text, size_t size, loff_t *at)
{
	struct session *session = file->private_data;
	int error = 0;

	mutex_lock(&session->lock);
	if (size >= sizeof(session->answer) - session->answer_size)
		error = -EMSGSIZE;
	else if (copy_from_user(session->answer + session->answer_size, text, size))
		error = -EFAULT;
	else
		session->answer_size += size;
	session->answer[session->answer_size] = '\0';

	if (!error && !session->started && strchr(session->answer, '\n')) {
		error = launch(&session->run);
		session->started = !error;
	}
	mutex_unlock(&session->lock);
	return error ?: size;
}

static ssize_t session_read(struct file *file, char __user *text, size_t size, loff_t *at)
{
	struct session *session = file->private_data;
	loff_t start = 0;
	ssize_t taken;

	if (wait_event_interruptible(session->spoken, READ_ONCE(session->output_size) ||
				     READ_ONCE(session->ended)))
		return -ERESTARTSYS;

	mutex_lock(&session->lock);
	taken = simple_read_from_buffer(text, size, &start, session->output, session->output_size);
	session->output_size -= start;
	memmove(session->output, session->output + start, session->output_size);
	mutex_unlock(&session->lock);
	return taken;
}

static int session_release(struct inode *inode, struct file *file)
{
	struct session *session = file->private_data;

	if (session->started) {
		record_failure(session, "the test has gone");
		wait_for_completion(&session->run.ended);
	}
	kfree(session);
	return 0;
}

static const struct file_operations session_operations = {
	.owner = THIS_MODULE,
	.open = session_open,
	.read = session_read,
	.write = session_write,
	.release = session_release,
};

static struct dentry *session_file;

static int __init consumer_init(void)
{
	int error = client_register();

	if (!error)
		session_file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL,
						   &session_operations);
	return error;
}
module_init(consumer_init);

static void __exit consumer_exit(void)
{
	debugfs_remove(session_file);
	client_unregister();
}
module_exit(consumer_exit);

MODULE_DESCRIPTION("Scenarios that test a verbs driver from the kernel");
MODULE_LICENSE("Dual BSD/GPL");
