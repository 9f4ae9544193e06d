// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* IPoIB checksum offload (reference 08, section 2). */
#include <net/ethernet.h>
#include <netinet/in.h>

#include "card.h"

#define IPOIB_HEADER_BYTES	4
#define IP_HEADER_BYTES		20
#define IP_HEADER_SUM		10
#define IP_ADDRESSES		12
#define TCP_CHECKSUM		16
#define UDP_CHECKSUM		6

struct datagram {
	u32 header_bytes;
	u32 segment_bytes;
	u8 protocol;
	u32 checksum_offset;	/* in the segment; 0 unless it is whole, and TCP or UDP */
};

static u16 add(u32 sum, const u8 *data, u32 bytes)
{
	for (u32 i = 0; i < bytes; i++)
		sum += data[i] << (i % 2 ? 0 : 8);
	while (sum >> 16)
		sum = (sum >> 16) + (u16)sum;
	return sum;
}

static bool dissect(const u8 *message, u32 length, struct datagram *datagram)
{
	const u8 *ip = message + IPOIB_HEADER_BYTES;
	u32 total, offset;

	if (length < IPOIB_HEADER_BYTES + IP_HEADER_BYTES ||
	    get_bits(message, 0, 31, 16) != ETHERTYPE_IP || get_bits(ip, 0, 31, 28) != 4)
		return false;
	total = get_bits(ip, 0, 15, 0);
	datagram->header_bytes = 4 * get_bits(ip, 0, 27, 24);
	datagram->segment_bytes = total - datagram->header_bytes;
	datagram->protocol = get_bits(ip, 8, 23, 16);
	offset = datagram->protocol == IPPROTO_TCP ? TCP_CHECKSUM :
		 datagram->protocol == IPPROTO_UDP ? UDP_CHECKSUM : 0;
	datagram->checksum_offset =
		!get_bits(ip, 4, 13, 0) && offset + 2 <= datagram->segment_bytes ? offset : 0;
	return datagram->header_bytes >= IP_HEADER_BYTES && datagram->header_bytes <= total &&
	       total <= length - IPOIB_HEADER_BYTES;
}

static u16 transport_sum(const u8 *ip, const struct datagram *datagram)
{
	u16 pseudo = add(datagram->protocol + datagram->segment_bytes, ip + IP_ADDRESSES, 8);

	return add(pseudo, ip + datagram->header_bytes, datagram->segment_bytes);
}

static void put16(u8 *field, u16 value)
{
	field[0] = value >> 8;
	field[1] = value;
}

void checksum_fill(u8 *message, u32 length, bool ip_header, bool transport)
{
	u8 *ip = message + IPOIB_HEADER_BYTES;
	struct datagram datagram;

	if (!dissect(message, length, &datagram))
		return;
	if (ip_header) {
		put16(ip + IP_HEADER_SUM, 0);
		put16(ip + IP_HEADER_SUM, ~add(0, ip, datagram.header_bytes));
	}
	if (transport && datagram.checksum_offset) {
		u8 *field = ip + datagram.header_bytes + datagram.checksum_offset;

		put16(field, 0);
		put16(field, (u16)~transport_sum(ip, &datagram) ?: 0xffff);
	}
}

/* Returns "IP OK", and with it the sum over the pseudo-header and the segment. */
bool checksum_verify(const u8 *message, u32 length, u16 *sum)
{
	const u8 *ip = message + IPOIB_HEADER_BYTES;
	struct datagram datagram;

	if (!dissect(message, length, &datagram) || !datagram.checksum_offset ||
	    add(0, ip, datagram.header_bytes) != 0xffff)
		return false;
	*sum = transport_sum(ip, &datagram);
	return true;
}
