/* `sleet --complete WORD...`, which the scripts in ops/package/completion call. */
#ifndef SLEET_CLI_COMPLETION_H
#define SLEET_CLI_COMPLETION_H

/* Prints what the last of the words may become: a line each, with any help after a tab. The line ":files"
 * asks the shell to add the names of files. */
void cli_print_completions(int count, char **words);

#endif
