# Has the driver compile the usual kernels, which it keeps, so that first pictures need not wait:
# sh warm_up.sh FOLDER-OF-SPIMRAY SECONDS-TO-WAIT [OPTION...]
folder=$1
sleep "$2"
shift 2
for look in '' '--perspective 40' '--mode lit' '--mode iso' '--mode blend' '--mode slice'; do
    kill -0 $PPID || exit
    nice -n 19 "$folder/spimray" bench demo: --crop :16,:16,:16 --size 16x16 --frames 1 "$@" $look
done
