#include <sleet/run.h>
#define cli_serve(topology, end, err) sleet_run(topology, &(sleet_run_options){.until_end = (end)}, err)
