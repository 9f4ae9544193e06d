/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Packets, ports, cables and the firmware's management agents (reference 10). */
#ifndef MODEL_FABRIC_H
#define MODEL_FABRIC_H

#include "base/containers.h"
#include "base/loop.h"
#include "config.h"

#define GID_BYTES		16
#define LRH_BYTES		8
#define GRH_BYTES		40
#define GRH_SGID		8
#define GRH_DGID		24
#define BTH_BYTES		12
#define DETH_BYTES		8
#define CRC_BYTES		4
#define MAD_BYTES		256
#define SMP_DATA_BYTES		64
#define PSN_MASK		0xffffff
#define PERMISSIVE_LID		0xffff
#define MULTICAST_QP		0xffffff
#define MANAGEMENT_VL		15
#define PORT_GIDS		(1 << LOG_GIDS)
#define PORT_PKEYS		(1 << LOG_PKEYS)

/* A transport opcode is a service in bits 7:5 and one of these. */
enum operation {
	SEND_FIRST,
	SEND_MIDDLE,
	SEND_LAST,
	SEND_LAST_IMMEDIATE,
	SEND_ONLY,
	SEND_ONLY_IMMEDIATE,
	WRITE_FIRST,
	WRITE_MIDDLE,
	WRITE_LAST,
	WRITE_LAST_IMMEDIATE,
	WRITE_ONLY,
	WRITE_ONLY_IMMEDIATE,
	READ_REQUEST,
	READ_RESPONSE_FIRST,
	READ_RESPONSE_MIDDLE,
	READ_RESPONSE_LAST,
	READ_RESPONSE_ONLY,
	ACKNOWLEDGE,
	ATOMIC_ACKNOWLEDGE,
	COMPARE_SWAP,
	FETCH_ADD,
};

enum service {
	SERVICE_RC = 0,
	SERVICE_UC = 1,
	SERVICE_UD = 3,
	SERVICE_MLX = 7,
};

/* The syndrome byte of an acknowledgement. */
enum verdict {
	ACK = 0x1f,
	NAK_RNR = 0x20,		/* plus the timer code */
	NAK_SEQUENCE = 0x60,
	NAK_INVALID_REQUEST = 0x61,
	NAK_ACCESS = 0x62,
	NAK_OPERATION = 0x63,
};

/* Headers are kept decoded, all but the GRH, which a receiver is given as it is. */
struct packet {
	STAILQ_ENTRY(packet) link;
	struct port *destination;

	u8 vl;
	u8 sl;
	u16 dlid;
	u16 slid;
	bool global;
	u8 grh[GRH_BYTES];

	enum service service;
	enum operation operation;
	bool solicited;
	bool migrated;
	bool ack_request;
	u16 pkey;
	u32 destination_qp;
	u32 psn;

	u32 qkey;
	u32 source_qp;
	u64 remote_address;
	u32 rkey;
	u32 total_length;
	u64 operand;		/* the swap value, the addend, or the old value */
	u64 compare;
	u8 verdict;
	u32 immediate;

	u32 length;
	u8 payload[MAX_MTU];
};

/* A QP's address path, or an address vector. */
struct path {
	u8 port;
	u8 pkey_index;
	u8 rnr_retry;
	u8 ack_timeout;
	bool global;
	u8 path_bits;
	u16 dlid;
	u8 sl;
	u8 static_rate;
	u8 gid_index;
	u8 hop_limit;
	u32 class_and_flow;
	u8 dgid[GID_BYTES];
};

enum port_state {
	PORT_DOWN = 1,
	PORT_INIT = 2,
	PORT_ARMED = 3,
	PORT_ACTIVE = 4,
};

enum physical_state {
	PHYSICAL_SLEEP = 1,
	PHYSICAL_POLLING = 2,
	PHYSICAL_DISABLED = 3,
	PHYSICAL_LINK_UP = 5,
};

enum port_counter {
	PORT_LINK_DOWNED,
	PORT_TRANSMIT_DISCARDS,
	PORT_VL15_DROPPED,
	PORT_TRANSMIT_WORDS,
	PORT_RECEIVE_WORDS,
	PORT_TRANSMIT_PACKETS,
	PORT_RECEIVE_PACKETS,
	PORT_COUNTERS,
};

enum key_violation {
	BAD_MKEY,
	BAD_PKEY,
	BAD_QKEY,
};

/* All that a reset forgets about a port. */
struct port_settings {
	bool open;
	bool disabled;
	u16 lid;
	u8 lmc;
	u16 sm_lid;
	u32 capabilities;
	u64 mkey;
	u64 prefix;
	u64 guids[PORT_GIDS];
	u16 pkeys[PORT_PKEYS];
	u8 info[SMP_DATA_BYTES];	/* the rest of PortInfo */
	u8 sl_to_vl[SMP_DATA_BYTES];
	u8 arbitration[2][SMP_DATA_BYTES];
	u8 led[SMP_DATA_BYTES];
	u64 counters[PORT_COUNTERS];

	u8 trap[MAD_BYTES];		/* the latest */
	u16 trap_sm_lid;
	u32 traps_raised;
};

struct port {
	struct card *card;
	u8 number;
	struct port *peer;
	bool pulled;
	enum port_state state;
	struct port_settings set;
	struct timer trap_timer;
	struct timer lease_timer;
};

/* One MAD in the hands of the firmware. */
struct mad_call {
	struct port *port;
	u8 *mad;
	u8 *data;
	bool set;
	bool hide_mkey;
	u32 in_mod;
};

static inline bool lid_is_multicast(u16 lid)
{
	return lid >= 0xc000 && lid != PERMISSIVE_LID;
}

static inline u8 packet_opcode(const struct packet *packet)
{
	return packet->service << 5 | packet->operation;
}

/* packet.c */
struct packet *packet_new(void);
void packet_free(struct packet *packet);
void path_decode(struct path *path, const u8 *layout);
bool rate_supported(const struct card *card, u8 code);
void packet_address(struct packet *packet, const struct port *port, const struct path *path);
bool packet_has_immediate(const struct packet *packet);
u32 packet_transport_bytes(const struct packet *packet);

/* wire.c */
void wire_send(struct port *port, struct packet *packet);
void wire_cross_link(struct port *port, struct packet *packet);
void wire_inject(struct port *port, struct packet *packet);
bool wire_busy(void);
void wire_deliver(void);

/* port.c */
struct port *port_find(struct card *card, u32 number);
void port_reset(struct port *port);
void port_retrain(struct port *port);
void port_drop_link(struct port *port);
void port_set_state(struct port *port, enum port_state state);
enum physical_state port_physical_state(const struct port *port);
bool port_owns_lid(const struct port *port, u16 lid);
bool port_owns_gid(const struct port *port, const u8 *gid);
u16 port_source_lid(const struct port *port, u8 path_bits);
bool pkeys_match(u16 a, u16 b);

/* mad.c */
struct mad_call mad_call_for(struct port *port, u8 *mad);
bool mad_is_smp(u8 *mad);
void mad_make_response(struct mad_call *call);

/* sma.c, port_info.c, pma.c: each returns a MAD status */
u16 sma_answer(struct mad_call *call);
u16 sma_stored(struct mad_call *call, u8 *kept);
u16 sma_stored_halves(struct mad_call *call, u16 *kept);
u16 pma_answer(struct mad_call *call);
u16 port_info_answer(struct mad_call *call);
void port_info_reset(struct port *port);
void port_key_violated(struct port *port, enum key_violation violation, u16 slid);
bool mkey_admits(struct mad_call *call, u16 slid);

/* trap.c */
void trap_capabilities_changed(struct port *port);
void trap_link_changed(struct port *port);
void trap_key_violated(struct port *port, enum key_violation violation, u16 slid);
void trap_repress(struct port *port, u8 *mad);
void smp_check_outgoing(struct port *port, struct packet *packet);

/* multicast.c */
void multicast_deliver(struct port *port, const struct packet *packet);
void multicast_count(const struct card *card, u64 *groups, u64 *members);

/* checksum.c */
void checksum_fill(u8 *message, u32 length, bool ip_header, bool transport);
bool checksum_verify(const u8 *message, u32 length, u16 *sum);

#endif
