#include "service/stop.h"
#define cli_stopping sleet_stopping
#define cli_stop sleet_stop
#define cli_stop_on_signals sleet_stop_on_signals
