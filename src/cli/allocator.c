#include "cli/allocator.h"

#ifdef SLEET_MIMALLOC
#include <mimalloc.h>
#endif

/* Longer than a checkpoint takes to come round. By default its buffers are given back to the kernel after a
 * few milliseconds, and faulting them in again costs a fifth of the whole job. */
#define KEEP_FREED_MEMORY_MS 2000

void cli_tune_allocator(void)
{
#if defined(SLEET_MIMALLOC) && MI_MALLOC_VERSION >= 212
    mi_option_set_default(mi_option_purge_delay, KEEP_FREED_MEMORY_MS);
#elif defined(SLEET_MIMALLOC)
    mi_option_set_default(mi_option_decommit_delay, KEEP_FREED_MEMORY_MS);
#endif
}
