#compdef sleet
# The program knows its own words: see src/cli/completion.h.
local line
local -a found
for line in ${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX")"}; do
    if [[ $line == :files ]]; then
        _files
    else
        found+=("${line/$'\t'/:}")
    fi
done
_describe sleet found
