# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Links the C files of SOURCE into PROGRAM. SOURCE/program.mk, if there is one, can change
# the compiler and its flags.

CFLAGS := -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread -MMD -MP \
	-I$(dir $(firstword $(MAKEFILE_LIST)))..
LDLIBS := -Wl,--as-needed -libverbs -lrdmacm -libmad -libumad -lm
objects := $(notdir $(patsubst %.c,%.o,$(wildcard $(SOURCE)/*.c)))
vpath %.c $(SOURCE)

-include $(SOURCE)/program.mk

$(PROGRAM): $(objects)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(objects): $(MAKEFILE_LIST)

-include $(objects:.o=.d)
