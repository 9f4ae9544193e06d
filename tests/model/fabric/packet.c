// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Packets, and the addresses that paths give them. */
#include "card.h"

#define GRH_VERSION		6
#define GRH_NEXT_HEADER		0x1b

static STAILQ_HEAD(, packet) spare = STAILQ_HEAD_INITIALIZER(spare);

struct packet *packet_new(void)
{
	struct packet *packet = STAILQ_FIRST(&spare);

	if (!packet)
		return zalloc(sizeof(*packet));
	STAILQ_REMOVE_HEAD(&spare, link);
	return memset(packet, 0, offsetof(struct packet, payload));
}

void packet_free(struct packet *packet)
{
	STAILQ_INSERT_HEAD(&spare, packet, link);
}

/* Decodes what a QP's path and an address vector have in common. */
void path_decode(struct path *path, const u8 *layout)
{
	*path = (struct path){
		.port = get_bits(layout, 0x00, 25, 24),
		.global = get_bit(layout, 0x04, 23),
		.path_bits = get_bits(layout, 0x04, 22, 16),
		.dlid = get_bits(layout, 0x04, 15, 0),
		.gid_index = get_bits(layout, 0x08, 21, 16),
		.static_rate = get_bits(layout, 0x08, 10, 8),
		.hop_limit = get_bits(layout, 0x08, 7, 0),
		.sl = get_bits(layout, 0x0c, 31, 28),
		.class_and_flow = get_bits(layout, 0x0c, 27, 0),
	};
	memcpy(path->dgid, layout + 0x10, GID_BYTES);
}

bool rate_supported(const struct card *card, u8 code)
{
	return (card->config.rate_mask ?: card->chip->sinai ? 0xf : 0x3) & BIT(code);
}

/* The GRH's length is filled in when the packet is sent. */
void packet_address(struct packet *packet, const struct port *port, const struct path *path)
{
	packet->sl = path->sl;
	packet->dlid = path->dlid;
	packet->slid = port_source_lid(port, path->path_bits);
	packet->global = path->global;
	if (!path->global)
		return;
	put32(packet->grh, 0, GRH_VERSION << 28 | path->class_and_flow);
	put32(packet->grh, 4, GRH_NEXT_HEADER << 8 | path->hop_limit);
	put64(packet->grh, GRH_SGID, port->set.prefix);
	put64(packet->grh, GRH_SGID + 8, port->set.guids[path->gid_index % PORT_GIDS]);
	memcpy(packet->grh + GRH_DGID, path->dgid, GID_BYTES);
}

bool packet_has_immediate(const struct packet *packet)
{
	return BIT(packet->operation) & (BIT(SEND_LAST_IMMEDIATE) | BIT(SEND_ONLY_IMMEDIATE) |
					 BIT(WRITE_LAST_IMMEDIATE) | BIT(WRITE_ONLY_IMMEDIATE));
}

/* From the BTH to the invariant CRC. */
u32 packet_transport_bytes(const struct packet *packet)
{
	static const u8 extended_headers[] = {
		[WRITE_FIRST] = 16, [WRITE_ONLY] = 16, [WRITE_ONLY_IMMEDIATE] = 16,
		[READ_REQUEST] = 16, [READ_RESPONSE_FIRST] = 4, [READ_RESPONSE_LAST] = 4,
		[READ_RESPONSE_ONLY] = 4, [ACKNOWLEDGE] = 4, [ATOMIC_ACKNOWLEDGE] = 12,
		[COMPARE_SWAP] = 28, [FETCH_ADD] = 28,
	};

	return BTH_BYTES + (packet->service == SERVICE_UD ? DETH_BYTES : 0) +
	       extended_headers[packet->operation] + packet_has_immediate(packet) * sizeof(u32) +
	       roundup(packet->length, 4) + CRC_BYTES;
}
