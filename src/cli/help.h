/* The help and the manual page, both made from the commands' tables. */
#ifndef SLEET_CLI_HELP_H
#define SLEET_CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

void cli_print_overview(FILE *to);
void cli_print_help(const cli_command *command);

/* sleet(1), in roff. */
void cli_print_manual(void);

#endif
