/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A switch, as the InfiniBand specification has it (volume 1, chapters 14 and 18). */
#ifndef MODEL_SWITCH_H
#define MODEL_SWITCH_H

#include "card.h"

#define SWITCH_PORTS		8
#define SWITCH_UNICAST_LIDS	1024
#define SWITCH_MULTICAST_LIDS	1024
#define FIRST_MULTICAST_LID	0xc000

struct ib_switch {
	/* Gives the ports what they need of a card: a name, GUIDs and counters. */
	struct card node;
	struct port ports[1 + SWITCH_PORTS];	/* port 0 is the switch's own */
	u8 info[SMP_DATA_BYTES];		/* SwitchInfo */
	u8 unicast[SWITCH_UNICAST_LIDS];	/* a port for each LID */
	u16 multicast[SWITCH_MULTICAST_LIDS];	/* a bit for each port */
};

static inline struct ib_switch *switch_of(struct card *node)
{
	return node->chip->is_switch ? container_of(node, struct ib_switch, node) : NULL;
}

/* switch.c */
struct ib_switch *switch_get(void);
void switch_receive(struct port *port, struct packet *packet);
void switch_send(struct ib_switch *sw, struct packet *packet);
void switch_link_changed(struct ib_switch *sw);

/* switch_agent.c */
void switch_agent_init(struct ib_switch *sw);
u16 switch_sma_answer(struct mad_call *call);

#endif
