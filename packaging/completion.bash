# Bash completion for weft. Commands, options and their values all come from weft's own help.
# shellcheck shell=bash

_weft_offer() {
	mapfile -t COMPREPLY < <(compgen -P "${3-}" -W "$1" -- "$2")
}

_weft_commands() {
	"$1" --help 2>/dev/null | awk '/^  [a-z]+  / { print $1 }'
}

# The rest of the readers take the help of a command on their standard input.

_weft_options() {
	grep -E '^(usage:| +-)' | sed -E 's/^ +//; s/  .*//' | grep -oE -- '--[a-z][a-z-]*'
}

_weft_formats() {
	awk '/^$/ { listed = 0 } listed && /^  [a-z]/ { print $1 } /^Formats:/ { listed = 1 }'
}

# The name of an option's value, such as FILE, or its literal values. Nothing for a flag.
_weft_value() {
	sed -nE "s/^ +(-[a-z], )?$1(, --[a-z-]+)? ([A-Z][^ ]*|[a-z|]+ ) .*/\3/p" | tr '|' ' '
}

# The words of an option's description that stand in a list, as in "a,b (all)" or "a, b or c (a)".
_weft_listed() {
	sed -nE "s/^ +(-[a-z], )?$1[ ,].*  ([a-z ]+: )?([a-z, ]+) \(.*/\3/p" | sed 's/ or /,/; s/,/ /g'
}

# Completes the value of option $3. Fails if that takes none.
_weft_complete_value() {
	local help=$1 word=$2 option=$3 value last=${2##*,}

	[[ $option =~ ^--?[a-zA-Z][a-z-]*$ ]] || return
	value=$(_weft_value "$option" <<<"$help")
	case $value in
	'') return 1 ;;
	FILE | OUT | DIR | PATH | BINARY*) compopt -o default 2>/dev/null ;;
	FORMAT) _weft_offer "$(_weft_formats <<<"$help")" "$word" ;;
	LIST | KEY) _weft_offer "$(_weft_listed "$option" <<<"$help")" "$last" "${word%"$last"}" ;;
	[[:lower:]]*) _weft_offer "$value" "$word" ;;
	esac
	return 0
}

# What follows "--" is another command's line, which the bash-completion package can complete.
_weft_complete_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif ((COMP_CWORD == $1)); then
		mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
	else
		compopt -o default 2>/dev/null
	fi
}

_weft() {
	local weft=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} help i

	COMPREPLY=()
	if ((COMP_CWORD == 1)) && [[ $word == -* ]]; then
		_weft_offer '--help --version' "$word"
		return
	fi
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		_weft_offer "$(_weft_commands "$weft")" "$word"
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_weft_complete_command $((i + 1))
			return
		fi
	done

	# Bash splits --by=cpu into three words.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	help=$("$weft" help "$command" 2>/dev/null)
	if _weft_complete_value "$help" "$word" "$previous"; then
		return
	elif [[ $word == -* ]]; then
		_weft_offer "$({ echo --help && _weft_options <<<"$help"; } | sort -u)" "$word"
	elif ((COMP_CWORD == 2)) && [[ $help == "usage: weft $command [FORMAT] "* ]]; then
		_weft_offer "$(_weft_formats <<<"$help")" "$word"
		((${#COMPREPLY[@]})) || compopt -o default 2>/dev/null
	else
		compopt -o default 2>/dev/null
	fi
	return 0
}

complete -F _weft weft
