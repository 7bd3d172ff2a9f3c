#ifndef SLEET_CLI_ALLOCATOR_H
#define SLEET_CLI_ALLOCATOR_H

/* Call before any thread starts. */
void cli_tune_allocator(void);

#endif
