# Commands and options come from the binary's own tables. Anything else completes as a file.
function __perf_command
    set -l commands (perf --list-cmds | string split ' ')
    for word in (commandline -opc)[2..]
        contains -- $word $commands; and echo $word; and return 0
    end
    return 1
end

complete -c perf -f -n 'not __perf_command >/dev/null' -a '(perf --list-cmds | string split " ")'
complete -c perf -f -n 'string match -q -- "-*" (commandline -ct)' -a '(perf (__perf_command) --list-opts 2>/dev/null)'
