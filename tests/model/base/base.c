// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Small helpers that know nothing of the chip. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/base.h"

void *zalloc(size_t bytes)
{
	void *memory = calloc(1, bytes);

	if (!memory)
		err(EXIT_FAILURE, "cannot allocate %zu bytes", bytes);
	return memory;
}

bool all_zero(const u8 *data, size_t bytes)
{
	return !bytes || (!data[0] && !memcmp(data, data + 1, bytes - 1));
}

/* FNV-1a. */
u64 digest(const u8 *data, size_t bytes)
{
	u64 hash = 0xcbf29ce484222325;

	while (bytes--)
		hash = (hash ^ *data++) * 0x100000001b3;
	return hash;
}

bool parse_number(const char *text, u64 limit, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !errno && !*end && *value <= limit;
}

/* Returns the index of a name in a list that ends with NULL, or -1. */
int find_name(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++)
		if (!strcasecmp(names[i], name))
			return i;
	return -1;
}

int listen_on(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct stat old;

	if (!*path || strlen(path) >= sizeof(address.sun_path))
		errx(2, "socket path '%s' must have 1 to %zu bytes", path,
		     sizeof(address.sun_path) - 1);
	memcpy(address.sun_path, path, strlen(path));
	if (!lstat(path, &old) && S_ISSOCK(old.st_mode))
		unlink(path);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 64))
		err(2, "cannot listen on %s", path);
	return fd;
}

/* Waiting for a client that does not read holds up every card, so the wait is limited. */
bool send_all(int socket, const void *data, size_t bytes, int patience_seconds)
{
	struct timeval patience = { .tv_sec = patience_seconds };
	ssize_t sent = send(socket, data, bytes, MSG_NOSIGNAL | MSG_DONTWAIT);

	if (sent == (ssize_t)bytes)
		return true;
	if (sent < 0 && errno != EAGAIN)
		return false;
	sent = MAX(sent, 0);
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	return send(socket, (const u8 *)data + sent, bytes - sent, MSG_NOSIGNAL) ==
	       (ssize_t)bytes - sent;
}

/* Tells the user why a request cannot be met. */
bool refuse(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("error: ", out);
	vfprintf(out, format, arguments);
	fputc('\n', out);
	va_end(arguments);
	return false;
}

bool refuse_choice(FILE *out, const char *what, const char *given, const char *const *choices)
{
	fprintf(out, "error: %s '%s' is not one of", what, given);
	for (int i = 0; choices[i]; i++)
		fprintf(out, "%s %s", i ? "," : "", choices[i]);
	fputc('\n', out);
	return false;
}
