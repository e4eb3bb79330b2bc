#compdef spimray
# The command lists what may follow. Where it lists nothing, a file name does.
local -a found=(${(f)"$($words[1] --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (( $#found )); then
    compadd -S '' -- ${(M)found:#*[=:]}
    compadd -- ${found:#*[=:]}
else
    _files
fi
