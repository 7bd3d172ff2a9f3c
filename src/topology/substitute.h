/* Environment variables in one value: ${VAR}, ${VAR:-default}, and $${ for a plain "${". VAR_FILE may stand
 * in for VAR. */
#ifndef SLEET_TOPOLOGY_SUBSTITUTE_H
#define SLEET_TOPOLOGY_SUBSTITUTE_H

#include <sleet/buffer.h>

/* Appends `text` with its variables replaced, and fails once `out` holds more than SLEET_CONFIG_BYTES_MAX.
 * Errors name no file and quote nothing but a variable's name. */
bool sleet_substitute(const char *text, sleet_buf *out, sleet_error *err);

#endif
