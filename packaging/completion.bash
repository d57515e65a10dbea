# Bash completion for warpfit. It reads the program's --help, and so knows every option.

# PROGRAM [COMMAND...]: its --help, with each list of choices on one line.
_warpfit_help() {
    "$@" --help | sed -zE 's/\|\n +/|/g'
}

# PROGRAM [COMMAND]: the commands, or the words that the usage lines put right after this one.
_warpfit_words() {
    if (($# == 1)); then
        "$1" --help | awk '/^  [a-z]/ { print $1 }'
    else
        "$@" --help | sed -nE "s/^(Usage:| {6}) warpfit $2 ([a-z|]+)( .*)?$/\2/p" | tr '|' '\n'
    fi
}

# FLAG, given a --help: what it calls the flag's value, if there is one.
_warpfit_value() {
    sed -nE "s/^  (-., )?$1(, --[^ ]+)? ([^ ]+).*/\3/p"
}

_warpfit() {
    local program=${1/#\~/$HOME} word=$2 flag=$3 command=("${COMP_WORDS[1]}") help value words=
    [[ $word != = ]] || word=
    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
    ((COMP_CWORD < 3)) || [[ ${COMP_WORDS[2]} != [a-z]* ]] || command+=("${COMP_WORDS[2]}")
    help=$(_warpfit_help "$program" "${command[@]}" 2>/dev/null)
    [[ ! $flag =~ ^-[-a-z]+$ ]] || value=$(_warpfit_value "$flag" <<<"$help")

    if ((COMP_CWORD == 1)); then
        words="$(_warpfit_words "$program") --help --version"
    elif [[ ${value:-} ]]; then
        [[ $value != *\|* ]] || words=${value//|/ }
    elif [[ $word == -* ]]; then
        words="$(sed -nE 's/^  (-., )?(--[^ ]+).*/\2/p' <<<"$help") --help"
    elif ((COMP_CWORD == 2)); then
        words=$(_warpfit_words "$program" "${command[0]}" 2>/dev/null)
        # regress takes a table in the same place as predict.
        [[ $words == *$'\n'* || $word ]] || words=
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _warpfit warpfit
