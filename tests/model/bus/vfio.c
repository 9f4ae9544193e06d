// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The vfio-user socket of a card: connections, framing and passed descriptors. */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "card.h"

#define FLAG_TYPE	GENMASK(3, 0)
#define FLAG_REPLY	BIT(0)
#define FLAG_NO_REPLY	BIT(4)
#define FLAG_ERROR	BIT(5)

#define MAX_BODY_BYTES		(VFIO_MAX_DATA + 64)
#define PATIENCE_SECONDS	30

struct header {
	u16 id;
	u16 command;
	u32 bytes;
	u32 flags;
	u32 error;
};

static void close_fds(struct fd_list *list)
{
	for (int i = 0; i < list->count; i++)
		if (list->fds[i] >= 0)
			close(list->fds[i]);
	list->count = 0;
}

bool vfio_connected(const struct card *card)
{
	return watch_active(&card->vfio.client);
}

void vfio_disconnect(struct card *card)
{
	watch_close(&card->vfio.client);
	close_fds(&card->vfio.passed);
	card->vfio.buffered = 0;
	card_power_off(card);
}

static bool handle(struct card *card, const struct header *header, const u8 *body)
{
	struct {
		struct header header;
		u8 body[MAX_BODY_BYTES];
	} reply;
	struct vfio_request request = {
		.command = header->command,
		.body = body,
		.bytes = header->bytes - sizeof(*header),
		.passed = &card->vfio.passed,
		.reply = reply.body,
	};
	int error = header->flags & FLAG_TYPE ? -EINVAL : vfio_serve(card, &request);

	close_fds(&card->vfio.passed);
	if (header->flags & FLAG_NO_REPLY)
		return true;
	reply.header = (struct header){
		.id = header->id,
		.command = header->command,
		.bytes = sizeof(*header) + (error ? 0 : request.reply_bytes),
		.flags = FLAG_REPLY | (error ? FLAG_ERROR : 0),
		.error = -error,
	};
	return send_all(card->vfio.client.fd, &reply, reply.header.bytes, PATIENCE_SECONDS);
}

static ssize_t receive(struct vfio *vfio, struct fd_list *arrived)
{
	union {
		struct cmsghdr header;
		u8 space[CMSG_SPACE(sizeof(arrived->fds))];
	} control;
	struct iovec room = { vfio->buffer + vfio->buffered, VFIO_BUFFER_BYTES - vfio->buffered };
	struct msghdr message = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t bytes = recvmsg(vfio->client.fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	struct cmsghdr *rights = bytes > 0 ? CMSG_FIRSTHDR(&message) : NULL;

	if (rights && rights->cmsg_type == SCM_RIGHTS) {
		arrived->count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(arrived->fds, CMSG_DATA(rights), arrived->count * sizeof(int));
	}
	return bytes;
}

/* A read ends with the data that descriptors were sent with, so they are its last message's. */
static bool handle_buffered(struct card *card, struct fd_list *arrived)
{
	struct vfio *vfio = &card->vfio;
	size_t start = 0;

	while (start < vfio->buffered) {
		struct header header = { .bytes = sizeof(header) };
		size_t left = vfio->buffered - start;

		if (left >= sizeof(header))
			memcpy(&header, vfio->buffer + start, sizeof(header));
		if (!within(header.bytes, 0, sizeof(header), MAX_BODY_BYTES)) {
			card_log(card, "dropping a client for a message of %u bytes", header.bytes);
			return false;
		}
		if (header.bytes >= left && arrived->count) {
			close_fds(&vfio->passed);
			vfio->passed = *arrived;
			arrived->count = 0;
		}
		if (header.bytes > left)
			break;
		if (!handle(card, &header, vfio->buffer + start + sizeof(header)))
			return false;
		start += header.bytes;
	}
	vfio->buffered -= start;
	memmove(vfio->buffer, vfio->buffer + start, vfio->buffered);
	return true;
}

static void client_readable(struct watch *watch)
{
	struct card *card = container_of(watch, struct card, vfio.client);
	struct fd_list arrived = {};
	ssize_t bytes = receive(&card->vfio, &arrived);

	if (bytes < 0 && errno == EAGAIN)
		return;
	if (bytes > 0)
		card->vfio.buffered += bytes;
	if (bytes <= 0 || !handle_buffered(card, &arrived))
		vfio_disconnect(card);
	close_fds(&arrived);
}

static void client_arrived(struct watch *watch)
{
	struct card *card = container_of(watch, struct card, vfio.listener);
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		return;

	/* The last client may have left with messages still unread. */
	for (int round = 0; round < 64 && vfio_connected(card); round++)
		client_readable(&card->vfio.client);
	if (vfio_connected(card)) {
		card_log(card, "refusing a second client");
		close(fd);
		return;
	}
	card_power_on(card);
	card->vfio.last_read = now();
	watch_start(&card->vfio.client, fd, client_readable);
}

void vfio_listen(struct card *card, const char *path)
{
	watch_start(&card->vfio.listener, listen_on(path), client_arrived);
}
