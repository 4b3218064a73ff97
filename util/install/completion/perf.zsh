#compdef perf
# Commands and options come from the binary's own tables. Anything else completes as a file.
local -a names earlier flags
names=(${=$($words[1] --list-cmds)})
earlier=(${words[2,CURRENT-1]})
local command=${${earlier:*names}[1]}

if [[ $PREFIX == -* ]]; then
	flags=(${(f)"$($words[1] $command --list-opts 2>/dev/null)"})
	flags=(${flags/$'\t'/:})
	_describe option flags
elif [[ -z $command || $command == help ]]; then
	_describe command names
else
	_files
fi
