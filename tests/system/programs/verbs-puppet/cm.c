// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Connections through librdmacm. A session has one event channel. */

#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include "puppet.h"

static const struct field parameter_fields[] = {
	FIELD(struct rdma_conn_param, responder_resources),
	FIELD(struct rdma_conn_param, initiator_depth),
	FIELD(struct rdma_conn_param, retry_count),
	FIELD(struct rdma_conn_param, rnr_retry_count),
	{}
};

static struct rdma_event_channel *channel;

static int errno_of(int result)
{
	return result ? errno : 0;
}

static struct sockaddr *arg_address(void)
{
	static struct sockaddr_in address = { .sin_family = AF_INET };

	address.sin_port = htons(arg("port"));
	arg_bytes("ip", &address.sin_addr, sizeof(address.sin_addr));
	return (struct sockaddr *)&address;
}

static int cm_create_id(void)
{
	struct rdma_cm_id *cm = NULL;

	if (!channel)
		channel = rdma_create_event_channel();
	if (channel)
		rdma_create_id(channel, &cm, NULL, RDMA_PS_TCP);
	return keep(cm);
}

static int cm_listen(void)
{
	struct rdma_cm_id *cm = arg_object("cm");
	int status = errno_of(rdma_bind_addr(cm, arg_address()) || rdma_listen(cm, 1));

	say("port", ntohs(rdma_get_src_port(cm)));
	return status;
}

static int cm_resolve_addr(void)
{
	return errno_of(rdma_resolve_addr(arg_object("cm"), NULL, arg_address(), PATIENCE_MS));
}

static int cm_resolve_route(void)
{
	return errno_of(rdma_resolve_route(arg_object("cm"), PATIENCE_MS));
}

/* Gives the context that librdmacm has opened a number. */
static int cm_context(void)
{
	struct rdma_cm_id *cm = arg_object("cm");

	return keep(cm->verbs);
}

static int cm_set_ack_timeout(void)
{
	uint8_t timeout = arg("timeout");

	return errno_of(rdma_set_option(arg_object("cm"), RDMA_OPTION_ID,
					RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof(timeout)));
}

static int with_parameters(int (*call)(struct rdma_cm_id *, struct rdma_conn_param *))
{
	struct rdma_conn_param parameters = {};

	arg_fields(parameter_fields, &parameters);
	return errno_of(call(arg_object("cm"), &parameters));
}

static int cm_connect(void)
{
	return with_parameters(rdma_connect);
}

static int cm_accept(void)
{
	return with_parameters(rdma_accept);
}

/* Files the event's identifier under "id": a connection request brings a new one. */
static int cm_get_event(void)
{
	struct rdma_cm_event *event;

	keep_as("id", NULL);
	if (!becomes_readable(channel->fd) || rdma_get_cm_event(channel, &event))
		return errno;
	keep_as("id", event->id);
	say_bytes("name", rdma_event_str(event->event), strlen(rdma_event_str(event->event)));
	say_fields(parameter_fields, &event->param.conn);
	return errno_of(rdma_ack_cm_event(event));
}

const struct verb cm_verbs[] = {
	{ "cm_create_id", cm_create_id },
	{ "cm_listen", cm_listen },
	{ "cm_resolve_addr", cm_resolve_addr },
	{ "cm_resolve_route", cm_resolve_route },
	{ "cm_context", cm_context },
	{ "cm_set_ack_timeout", cm_set_ack_timeout },
	{ "cm_connect", cm_connect },
	{ "cm_accept", cm_accept },
	{ "cm_get_event", cm_get_event },
	{}
};
