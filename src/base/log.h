#ifndef SLEET_BASE_LOG_H
#define SLEET_BASE_LOG_H

#include <sleet/log.h>

/* Replaces control characters, so that users' text cannot forge a line or steer a terminal. */
void sleet_make_printable(char *text);

#endif
