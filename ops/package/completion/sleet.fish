# The program knows its own words: see src/cli/completion.h.
function __sleet_complete
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    for line in ($words[1] --complete $words[2..] "$last")
        if test "$line" = :files
            __fish_complete_path "$last"
        else
            echo $line
        end
    end
end
complete -c sleet -f -a '(__sleet_complete)'
