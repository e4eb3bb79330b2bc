# The command lists what may follow. Where it lists nothing, a file name does.
function __spimray_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l found (spimray --complete $words[2..-1] "$typed" 2>/dev/null)
    set -q found[1]; and printf '%s\n' $found
end
complete -c spimray -f -n '__spimray_complete >/dev/null' -a '(__spimray_complete)'
