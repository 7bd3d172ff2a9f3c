#include "cli/completion.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "topology/paths.h"

static void offer(const char *typed, const char *prefix, const char *name, const char *help)
{
    char *word = sleet_format("%s%s", prefix, name);
    if (strncmp(word, typed, strlen(typed)) == 0)
        printf("%s\t%s\n", word, help);
    free(word);
}

static void offer_shipped_topologies(const char *typed)
{
    char *one = sleet_find_topology("temperature");
    char *pattern = sleet_path_beside(one, "*.yaml");
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        *strrchr(found.gl_pathv[i], '.') = '\0';
        offer(typed, "", strrchr(found.gl_pathv[i], '/') + 1, "A shipped topology");
    }
    globfree(&found);
    free(pattern);
    free(one);
}

/* `kind` is how the help names an operand or an option's value. */
static void offer_values(const char *typed, const char *kind)
{
    if (strstr(kind, "TOPOLOGY"))
        offer_shipped_topologies(typed);
    if (strstr(kind, "TOPOLOGY") || strstr(kind, "FILE"))
        puts(":files");
}

static const char *value_after(const cli_command *command, const char *word)
{
    for (size_t i = 0; i < cli_flag_count(command); i++)
        if (strncmp(word, "--", 2) == 0 && strcmp(word + 2, command->flags[i].name) == 0)
            return command->flags[i].value_name;
    return NULL;
}

static void offer_arguments(const cli_command *command, int count, char **before, const char *typed)
{
    size_t operands = 0;
    const char *awaited = NULL;
    for (int i = 0; i < count; i++) {
        if (strcmp(before[i], "=") == 0) /* bash splits NAME=VALUE into three words. */
            awaited = awaited ? awaited : "VALUE";
        else if (awaited)
            awaited = NULL;
        else if (strncmp(before[i], "--", 2) == 0)
            awaited = value_after(command, before[i]);
        else
            operands++;
    }

    if (awaited) {
        offer_values(typed, awaited);
    } else if (typed[0] != '-' && operands < CLI_OPERANDS_MAX && command->operands[operands]) {
        offer_values(typed, command->operands[operands]);
    } else {
        for (size_t i = 0; i < cli_flag_count(command); i++)
            offer(typed, "--", command->flags[i].name, command->flags[i].help);
        offer(typed, "--", "help", "Show this command's help");
    }
}

void cli_print_completions(int count, char **words)
{
    const char *typed = count ? words[count - 1] : "";
    if (count > 1) {
        const cli_command *command = cli_find_command(words[0]);
        if (command)
            offer_arguments(command, count - 2, words + 1, typed);
    } else if (typed[0] == '-') {
        offer(typed, "--", "help", "List the commands");
        offer(typed, "--", "version", "Show the version");
    } else {
        for (const cli_command *const *command = cli_commands; *command; command++)
            offer(typed, "", (*command)->name, (*command)->summary);
    }
}
