/* Sends readings to a spout's topic: in its format and mapping, and keyed as Java's producer would. */
#ifndef SLEET_CLI_READING_SENDER_H
#define SLEET_CLI_READING_SENDER_H

#include "temperature/reading.h"
#include "topology/topology.h"

typedef struct cli_sender cli_sender;

/* Fails unless the topic exists. The mapping is the topology file's, whatever a command's flags say. `role`
 * names the client in the log. */
cli_sender *cli_sender_open(const sleet_topology *topology, const sleet_node *spout, const char *role,
                            sleet_error *err);
void cli_sender_close(cli_sender *sender);

/* Waits while the queue is full. SLEET_ERR_INPUT is about this reading alone; after any other error nothing
 * more is sent. */
bool cli_sender_send(cli_sender *sender, const struct reading *reading, sleet_error *err);

/* Waits until Kafka has taken or refused all that was sent. */
bool cli_sender_finish(cli_sender *sender, sleet_error *err);

const char *cli_sender_topic(const cli_sender *sender);

/* How many readings Kafka has confirmed. */
uint64_t cli_sender_delivered(const cli_sender *sender);

#endif
