# The command lists what may follow. Where it lists nothing, bash completes file names.
_spimray() {
    local words typed
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
    [[ ${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
    mapfile -t COMPREPLY < <("$1" --complete "${words[@]:1}" 2>/dev/null)

    # Bash replaces only what stands after the last = or : of the word.
    typed=${words[-1]%"$2"}
    COMPREPLY=("${COMPREPLY[@]#"$typed"}")
    [[ ${COMPREPLY[0]-} == *[=:] ]] && compopt -o nospace
    return 0
}
complete -o default -F _spimray spimray
