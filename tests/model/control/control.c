// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The control socket: its clients and their lines. */
#include <err.h>
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "card.h"

#define MAX_CLIENTS		256
#define LINE_BYTES		1024
#define PATIENCE_SECONDS	1

struct client {
	struct watch watch;
	char input[LINE_BYTES];
	size_t buffered;
	bool overlong;		/* the rest of this line is being skipped */
	bool finished;
};

static struct watch listener;
static struct client clients[MAX_CLIENTS];
static bool waiting;

/* Only reads. Answering lets the cards run, which must not happen inside the loop's callback. */
static void client_readable(struct watch *watch)
{
	struct client *client = container_of(watch, struct client, watch);
	size_t room = LINE_BYTES - client->buffered;
	ssize_t bytes = recv(watch->fd, client->input + client->buffered, room, MSG_DONTWAIT);

	if (bytes > 0)
		client->buffered += bytes;
	else if (room && (!bytes || errno != EAGAIN))
		client->finished = true;
	waiting = true;
}

static void client_arrived(struct watch *watch)
{
	static const char full[] = "error: too many clients\n";
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		return;
	for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
		if (watch_active(&client->watch))
			continue;
		*client = (struct client){};
		watch_start(&client->watch, fd, client_readable);
		return;
	}
	send_all(fd, full, strlen(full), PATIENCE_SECONDS);
	close(fd);
}

static bool answer(struct client *client, char *line)
{
	char *text;
	size_t bytes;
	FILE *out = open_memstream(&text, &bytes);
	bool sent;

	if (!out)
		err(EXIT_FAILURE, "open_memstream");
	if (client->overlong) {
		refuse(out, "a request must be shorter than %d bytes", LINE_BYTES);
	} else {
		cards_settle();
		verbs_serve(line, out);
	}
	client->overlong = false;
	fclose(out);
	sent = send_all(client->watch.fd, text, bytes, PATIENCE_SECONDS);
	free(text);
	return sent;
}

/* The last line of a client that has finished needs no newline. */
static bool take_line(struct client *client, char *line)
{
	char *newline = memchr(client->input, '\n', client->buffered);
	size_t length = newline ? (size_t)(newline - client->input) : client->buffered;

	if (length == LINE_BYTES) {
		client->overlong = true;
		client->buffered = 0;
		return false;
	}
	if (!newline && (!client->finished || !length))
		return false;
	memcpy(line, client->input, length);
	line[length] = '\0';
	length += !!newline;
	client->buffered -= length;
	memmove(client->input, client->input + length, client->buffered);
	return true;
}

bool control_waiting(void)
{
	return waiting;
}

void control_serve(void)
{
	if (!waiting)
		return;
	waiting = false;
	for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
		char line[LINE_BYTES];
		bool listening = true;

		if (!watch_active(&client->watch))
			continue;
		while (listening && take_line(client, line))
			listening = answer(client, line);
		if (!listening || client->finished)
			watch_close(&client->watch);
	}
}

void control_listen(const char *path)
{
	watch_start(&listener, listen_on(path), client_arrived);
}
