// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Makes verbs calls on behalf of a test that runs outside the guest (tests/system/verbs/).
 *
 * It reads lines from a terminal:	ROUNDS VERB NAME=VALUE...; VERB NAME=VALUE...
 *
 * A value is a number, or '#' and bytes in hexadecimal. The requests run in order, ROUNDS times,
 * until one's errno differs from its argument "expect". The answer is the last round's records,
 * a line of NAME=VALUE each, and then "done" with the last errno and the rounds completed.
 *
 * Each session is a new process, which the line "exit" ends without destroying anything.
 */

#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "puppet.h"

#define PAUSE_US 500

FILE *answer;

static const char *card_directory;

/* The card's name in a class of sysfs, such as "mthca0" in "infiniband"; empty if it has none. */
const char *card_entry(const char *class)
{
	static char name[NAME_MAX + 1];
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/%s/*", card_directory, class);
	snprintf(name, sizeof(name), "%s",
		 glob(pattern, 0, NULL, &found) ? "" : basename(found.gl_pathv[0]));
	globfree(&found);
	return name;
}

/* Sets errno if it returns false. */
bool becomes_readable(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	errno = ETIMEDOUT;
	return poll(&request, 1, PATIENCE_MS) == 1;
}

/* Pauses between attempts: a guest that spins takes the processor from the model. */
bool still_patient(unsigned int *attempts)
{
	usleep(PAUSE_US);
	return ++*attempts < PATIENCE_MS * 1000 / PAUSE_US;
}

static const struct verb *find_verb(const char *name)
{
	static const struct verb *const tables[] = {
		work_verbs, qp_verbs, object_verbs, cm_verbs, raw_verbs, domain_verbs, NULL
	};

	for (const struct verb *const *table = tables; *table; table++)
		for (const struct verb *verb = *table; verb->name; verb++)
			if (!strcmp(verb->name, name))
				return verb;
	errx(1, "unknown verb '%s'", name);
}

/* Subjects the verb to the kernel's fault injection, which the test has set up. */
static int run_starved(const struct verb *verb)
{
	int fd = open("/proc/self/make-it-fail", O_WRONLY);
	int status;

	if (fd < 0 || write(fd, "1", 1) != 1)
		err(1, "cannot turn fault injection on");
	status = verb->run();
	if (write(fd, "0", 1) != 1)
		err(1, "cannot turn fault injection off");
	close(fd);
	return status;
}

/* Returns whether every request ended as expected. */
static bool run_round(const char *requests, int *status)
{
	char *copy = strdup(requests), *rest = copy;
	bool expected = true;

	if (!copy)
		err(1, "cannot copy the requests");
	while (rest && expected) {
		const struct verb *verb = find_verb(request_begin(strsep(&rest, ";")));

		errno = 0;
		*status = arg("starved") ? run_starved(verb) : verb->run();
		expected = *status == (int)arg("expect");
		request_end();
		end_record();
	}
	free(copy);
	return expected;
}

static void serve_line(char *line, FILE *terminal)
{
	unsigned long rounds = strtoul(line, &line, 10), done;
	int status = 0;
	size_t size;
	char *text;

	answer = open_memstream(&text, &size);
	if (!answer)
		err(1, "cannot hold an answer");
	for (done = 0; done < rounds; done++) {
		rewind(answer);
		if (!run_round(line, &status))
			break;
	}
	fprintf(answer, "done errno=%d rounds=%lu\n", status, done);
	fclose(answer);
	fwrite(text, 1, size, terminal);
	fflush(terminal);
	free(text);
}

static void serve_session(int fd)
{
	FILE *in = fdopen(fd, "r"), *out = fdopen(fd, "w");
	char *line = NULL;
	size_t size;

	if (!in || !out || setvbuf(out, NULL, _IOFBF, BUFSIZ))
		err(1, "cannot use the terminal");
	while (getline(&line, &size, in) > 0) {
		*strchrnul(line, '\n') = '\0';
		if (!strcmp(line, "exit"))
			_exit(0);
		serve_line(line, out);
	}
	errx(1, "the terminal has closed");
}

static int open_terminal(const char *path)
{
	int fd = open(path, O_RDWR | O_NOCTTY);
	struct termios settings;

	if (fd < 0 || tcgetattr(fd, &settings))
		err(1, "%s", path);
	cfmakeraw(&settings);
	if (tcsetattr(fd, TCSAFLUSH, &settings))
		err(1, "%s", path);
	return fd;
}

int main(int argc, char **argv)
{
	struct ibv_device **devices;
	int fd, status = 0;

	if (argc != 3)
		errx(2, "usage: verbs-puppet TERMINAL PCI-DIRECTORY");
	card_directory = argv[2];
	fd = open_terminal(argv[1]);

	/* Loads the providers, which is slow, once for all sessions. */
	devices = ibv_get_device_list(NULL);
	if (devices)
		ibv_free_device_list(devices);

	while (dprintf(fd, "ready status=%d\n", status) > 0) {
		pid_t session = fork();

		if (!session)
			serve_session(fd);
		if (session < 0 || waitpid(session, &status, 0) < 0)
			err(1, "cannot run a session");
	}
	err(1, "%s", argv[1]);
}
